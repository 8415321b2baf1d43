package settlement

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// DifferencesMax is the most that a run may find. Beyond it the file is surely not this day's.
const DifferencesMax = 250_000

// comparison is a hash join of a statement, which streams by, with the day's records, which are held
// in memory. The few rows that it does not find there are looked up in the database. It writes nothing.
type comparison struct {
	*run
	day    Day
	window window

	records   []record
	index     []indexed      // It finds the day's records by name.
	otherDays map[name]int32 // It finds the records that were looked up.
	strays    []statement.Row
	stripe    stripeList

	corrections []statement.Row
	failed      []string // The statement takes back these payments, which orderd never had.

	otherDates span            // The rows that were set aside have these dates.
	stragglers []statement.Row // A settled day may have missed these.

	missing      []statement.Row // These are ours, but not on record.
	missingTwice map[name]bool   // It says of each missing row whether it was listed again.
	differences  []Difference    // These leave out the missing rows.
	carried      []Difference    // These are unlisted, but so near the day's edge that the next statement may list them.
	totals       totals
	matched      int64
	foreign      int64
	rows         int64 // It counts the rows of the day.
	unlisted     int64 // It counts the records that are missing at the gateway.
}

type indexed struct {
	name     name
	position int32
}

func (r *run) compare(ctx context.Context) (*comparison, error) {
	own, w, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	c := &comparison{run: r, day: own, window: w, otherDays: map[name]int32{}, missingTwice: map[name]bool{}, totals: totals{}}
	if err := c.load(ctx, w); err != nil {
		return nil, err
	}
	if err := c.readStatement(ctx); err != nil {
		return nil, err
	}
	if err := c.checkDayIsCovered(); err != nil {
		return nil, err
	}
	if c.isAnotherDays() {
		return c, c.refuseAnotherDays()
	}
	c.index, c.otherDays = nil, nil
	slices.SortFunc(c.records, compareRecords)
	if err := c.conclude(ctx); err != nil {
		return nil, err
	}
	return c, c.refuseEmptyFile()
}

func (c *comparison) load(ctx context.Context, w window) error {
	// Counting first spares the copies that a growing slice leaves behind.
	var counts [2]int64
	for i, b := range books {
		if err := b.between(c.DB.Read(ctx), c.Gateway, w.from, w.to).Count(&counts[i]).Error; err != nil {
			return err
		}
	}
	total := counts[0] + counts[1]
	c.records, c.index = make([]record, 0, total+total/32), make([]indexed, 0, total+counts[1]+total/32)
	for _, b := range books {
		err := b.each(b.between(c.DB.Read(ctx), c.Gateway, w.from, w.to), func(r booked) {
			position := c.keep(r)
			c.records[position].carried = w.carries(r.at.Time)
			for _, name := range r.names() {
				c.index = append(c.index, indexed{name, position})
			}
			if position%keysPerQuery == 0 {
				c.progress(StageLoad, int64(position), total)
			}
		})
		if err != nil {
			return err
		}
	}
	slices.SortFunc(c.index, func(a, b indexed) int { return bytes.Compare(a.name[:], b.name[:]) })
	return nil
}

func (c *comparison) keep(b booked) (position int32) {
	expected := b.expected(c.traits)
	c.records = append(c.records, record{
		id:       b.id,
		refund:   b.typ == statement.Refund,
		amount:   expected.Amount,
		currency: codeOf(expected.Currency),
	})
	return int32(len(c.records) - 1)
}

func (c *comparison) held(names []name) *record {
	for _, wanted := range names {
		if i, ok := slices.BinarySearchFunc(c.index, wanted, func(e indexed, n name) int { return bytes.Compare(e.name[:], n[:]) }); ok {
			return &c.records[c.index[i].position]
		}
		if position, ok := c.otherDays[wanted]; ok {
			return &c.records[position]
		}
	}
	return nil
}

// hold returns the record of b, which it adds to those in memory if it is another day's.
func (c *comparison) hold(b booked) *record {
	if r := c.held(b.names()); r != nil {
		return r
	}
	position := c.keep(b)
	for _, name := range b.names() {
		c.otherDays[name] = position
	}
	return &c.records[position]
}

func (c *comparison) readStatement(ctx context.Context) error {
	if c.File == nil {
		return nil // This is the gateway's word that nothing happened.
	}
	options := statement.Options{
		Zone:     c.traits.Zone,
		Day:      c.start,
		Progress: func(done, total int64) { c.progress(StageMatch, done, total) },
	}
	err := statement.Read(c.traits.StatementFormat, c.File, c.File.Size(), options, func(row statement.Row) error {
		return c.takeRow(ctx, row)
	})
	if err != nil {
		return err
	}
	if err := c.matchStragglers(ctx); err != nil {
		return err
	}
	if err := c.placeStrays(ctx); err != nil {
		return err
	}
	return c.judgeCorrections(ctx)
}

func (c *comparison) takeRow(ctx context.Context, row statement.Row) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.checkLimit(); err != nil {
		return err
	}
	if row.Type == statement.Refund && row.RefundNo+row.GatewayRefundNo+row.TransactionID == "" {
		row.RefundNo = row.AttemptNo // Alipay's notice does the same for a refund that was given no number.
	}
	if row.ZoneUnknown {
		if err := c.date(ctx, &row); err != nil {
			return err
		}
	}
	// A gateway decides what its own statement of a day holds. A person's file may cover any range.
	if !c.fetched && !c.isInDay(row.OccurredAt) {
		return c.setAside(ctx, row)
	}
	if !c.fetched && c.traits.StatementFormat == "stripe" {
		if err := c.complete(ctx, &row); err != nil {
			return err
		}
	}
	c.rows++
	if err := c.totals.add(row); err != nil {
		return err
	}
	if row.Type.IsCorrection() {
		c.corrections = append(c.corrections, row)
		return nil
	}
	if r := c.held(namesOf(row)); r != nil {
		c.match(r, row)
		return nil
	}
	c.strays = append(c.strays, row)
	if len(c.strays) < keysPerQuery {
		return nil
	}
	return c.placeStrays(ctx)
}

func (c *comparison) match(r *record, row statement.Row) {
	switch {
	case r.line == 0:
		r.line, r.fee, r.feeCurrency = int32(row.Line), row.Fee, codeOf(row.FeeCurrency)
		r.differs = !r.has(row)
		if r.differs {
			c.differences = append(c.differences, c.listing(AmountDiffers, r.id, row))
		}
	case !r.twice:
		r.twice = true
		c.differences = append(c.differences, c.listing(ListedTwice, r.id, row))
	}
}

// placeStrays finds out whether rows that are not among the day's records are another day's,
// another system's, or missing here.
func (c *comparison) placeStrays(ctx context.Context) error {
	rows := c.strays
	c.strays = c.strays[:0]
	if len(rows) == 0 {
		return nil
	}
	records, err := lookUp(c.DB.Read(ctx), c.Gateway, rows)
	if err != nil {
		return err
	}
	orders, err := c.ordersOfAttempts(ctx, rows)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if b, onRecord := records.of(row); onRecord {
			c.match(c.hold(b), row)
			continue
		}
		paid, refundsOurs := records.of(statement.Row{Type: statement.Payment, PayNo: row.PayNo})
		orderNo, issued := orders[row.AttemptNo]
		if c.traits.Shared && !issued && !refundsOurs && !c.Payments.MayHaveIssued(row.AttemptNo) {
			c.countForeign(row)
			continue
		}
		row.OrderNo = cmp.Or(paid.orderNo, orderNo, row.OrderNo)
		if again, third := c.addMissing(row); again && !third {
			c.differences = append(c.differences, c.listing(ListedTwice, 0, row))
		}
	}
	return nil
}

// addMissing notes a row as missing here, and reports whether it was listed before, and more than once.
func (c *comparison) addMissing(row statement.Row) (again, third bool) {
	name := namesOf(row)[0]
	third, again = c.missingTwice[name]
	c.missingTwice[name] = again
	if !again {
		c.missing = append(c.missing, row)
	}
	return again, third
}

// countForeign notes that a row in the totals belongs to another system.
func (c *comparison) countForeign(row statement.Row) {
	if payments, refunds := sharesOf(row); payments != refunds {
		c.foreign++
		c.totals.in(row.Currency).Foreign += payments - refunds
	}
}

// ordersOfAttempts tells which of the rows' attempts orderd issued, and for which orders.
func (c *comparison) ordersOfAttempts(ctx context.Context, rows []statement.Row) (map[string]string, error) {
	var numbers []string
	for _, row := range rows {
		if row.AttemptNo != "" {
			numbers = append(numbers, row.AttemptNo)
		}
	}
	var issued []payment.Attempt
	err := c.DB.Read(ctx).Select("attempt_no, order_no").Where("attempt_no IN ? AND gateway = ?", numbers, c.Gateway).Find(&issued).Error
	orders := map[string]string{}
	for _, a := range issued {
		orders[a.AttemptNo] = a.OrderNo
	}
	return orders, err
}

// conclude weighs the records against what other days' statements list.
func (c *comparison) conclude(ctx context.Context) error {
	var done int64
	for _, b := range books {
		for chunk := range slices.Chunk(sortedRecords(c.records).of(b.typ), keysPerQuery) {
			elsewhere, err := listings(c.DB.Read(ctx).Where("settlement_id <> ?", c.day.ID), b.typ, chunk.ids())
			if err != nil {
				return err
			}
			for _, r := range chunk {
				c.judge(r, elsewhere[r.id].Date)
			}
			if err := c.checkLimit(); err != nil {
				return err
			}
			done += int64(len(chunk))
			c.progress(StageCheck, done, int64(len(c.records)))
		}
	}
	if c.fetched && len(c.missing) > 0 { // Only healing asks whose the carried records are.
		if err := c.describe(ctx, c.carried); err != nil {
			return err
		}
	}
	return c.describe(ctx, c.differences)
}

func (c *comparison) judge(r record, otherDate string) {
	d := Difference{Gateway: c.Gateway, Date: c.Date, Type: r.typ(), RecordID: r.id, Line: int(r.line)}
	switch listed := r.line != 0; {
	case listed && otherDate != "" && !r.twice:
		d.Kind, d.OtherDate = ListedTwice, otherDate
		c.differences = append(c.differences, d)
	case listed && !r.differs:
		c.matched++
	case listed || otherDate != "":
	case r.carried:
		d.Kind = MissingAtGateway
		c.carried = append(c.carried, d)
	default:
		d.Kind = MissingAtGateway
		c.unlisted++
		if !c.isWrongStatement() {
			c.differences = append(c.differences, d)
		}
	}
}

// describe reads the numbers and amounts of the records that differ, which were not kept in memory.
func (c *comparison) describe(ctx context.Context, differences []Difference) error {
	for chunk := range slices.Chunk(differences, keysPerQuery) {
		for _, b := range books {
			var ids []int64
			positions := map[int64][]int{}
			for i, d := range chunk {
				if d.Type == b.typ && d.RecordID != 0 {
					ids, positions[d.RecordID] = append(ids, d.RecordID), append(positions[d.RecordID], i)
				}
			}
			err := b.each(c.DB.Read(ctx).Table(b.table).Where("id IN ?", ids), func(r booked) {
				for _, i := range positions[r.id] {
					chunk[i].describe(r, c.traits)
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Difference) describe(r booked, t payment.Traits) {
	d.RecordID, d.PayNo, d.RefundNo, d.GatewayRefundNo = r.id, r.payNo, r.refundNo, r.gatewayRefundNo
	d.OrderNo, d.Here = r.orderNo, r.expected(t)
}

// listing is a difference that starts from a row of the statement.
func (r *run) listing(kind Kind, recordID int64, row statement.Row) Difference {
	return Difference{
		Gateway:         r.Gateway,
		Date:            r.Date,
		Kind:            kind,
		Type:            row.Type,
		RecordID:        recordID,
		Line:            row.Line,
		PayNo:           row.PayNo,
		RefundNo:        row.RefundNo,
		GatewayRefundNo: row.GatewayRefundNo,
		DisputeNo:       row.DisputeNo,
		OrderNo:         row.OrderNo,
		Listed:          Money{row.Amount, row.Currency},
		Fee:             Money{row.Fee, row.FeeCurrency},
	}
}

func (c *comparison) checkLimit() error {
	if max(len(c.missing)+len(c.differences), len(c.corrections)) > DifferencesMax {
		return errs.New(errs.TooLarge, "the statement differs in more than the limit of %d rows: is it this gateway's, of %s?", DifferencesMax, c.Date)
	}
	return nil
}
