package order

// This is the one account of an order's goods. Each unit of a line is waiting, reserved, shipped or dropped.
// Rules move units between those states, and never touch stock: what stock does follows from the moves.

import (
	"slices"

	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

// Progress is what has become of the units of one line. Those that it does not count are waiting to ship.
type Progress struct {
	// Reserved units belong to a pending refund. They are dropped if it succeeds, and wait again if it fails.
	Reserved int64 `json:"reserved,omitzero"`
	// Shipped units have left. Returned of them are in stock again.
	Shipped  int64 `json:"shipped,omitzero"`
	Returned int64 `json:"returned,omitzero"`
	// Lost counts the units that were taken from stock again, for parcels that never arrived.
	Lost int64 `json:"lost,omitzero"`
	// Dropped units will never ship, and are in stock again unless they were written off. That stands
	// even if their refund fails later, since they may have been sold again.
	Dropped    int64 `json:"dropped,omitzero"`
	WrittenOff int64 `json:"written_off,omitzero"`
	// Removed of the dropped units went before the order was paid, so they were never sold.
	Removed int64 `json:"removed,omitzero"`
	// Drops are the requests to remove units that named this line first.
	Drops []Drop `json:"drops,omitempty"`

	// Refunded counts the units, shipped or dropped, whose money has gone back.
	Refunded int64 `json:"refunded,omitzero"`
}

// Line is an item, and what has become of it.
type Line struct {
	Item
	Progress
	Number int64 // Lines count from 1.
}

// Waiting counts the units that can still ship.
func (l Line) Waiting() int64 { return l.Quantity - l.Reserved - l.Shipped - l.Dropped }

// Sold counts the units that the customer pays for.
func (l Line) Sold() int64 { return l.Quantity - l.Removed }

// OutOfStock counts the units that the order has taken from stock, and not given back.
func (l Line) OutOfStock() int64 {
	return l.Quantity + l.Lost - l.Returned - (l.Dropped - l.WrittenOff)
}

// Units counts the order's units by sku.
func (o Order) Units() stock.Units {
	units := stock.Units{}
	for _, item := range o.Items {
		if item.SKU != "" {
			units[item.SKU] += item.Quantity
		}
	}
	return units
}

// LineUnits is so many units of one line.
type LineUnits struct {
	Line     int64 `json:"line"`
	Quantity int64 `json:"quantity"`
}

// Lines returns the order's lines.
func (o Order) Lines() []Line {
	lines := make([]Line, len(o.Items))
	for i := range lines {
		lines[i] = o.line(int64(i + 1))
	}
	return lines
}

// unitsBy counts some units of each line, and leaves out the lines that have none.
func (o Order) unitsBy(count func(Line) int64) (units []LineUnits) {
	for _, l := range o.Lines() {
		if n := count(l); n > 0 {
			units = append(units, LineUnits{Line: l.Number, Quantity: n})
		}
	}
	return units
}

func (o Order) line(number int64) Line {
	l := Line{Item: o.Items[number-1], Number: number}
	if number <= int64(len(o.Progress)) {
		l.Progress = o.Progress[number-1]
	}
	return l
}

// checkLine checks the line that entry i of a request's items names.
func (o Order) checkLine(i int, number int64) error {
	if number < 1 || number > int64(len(o.Items)) {
		return errs.Invalid("items[%d].line must be between 1 and %d, the order's last line", i, len(o.Items))
	}
	return nil
}

// progress points at a line's counts, for a rule to change them.
func (c *Change) progress(line int64) *Progress {
	if len(c.Progress) == 0 {
		c.Progress = make([]Progress, len(c.Items))
	}
	return &c.Progress[line-1]
}

func (c *Change) dropWaitingUnits() {
	for _, left := range c.LeftToShip() {
		c.progress(left.Line).Dropped += left.Quantity
	}
}

func (o Order) anyLine(matches func(Line) bool) bool { return slices.ContainsFunc(o.Lines(), matches) }

// HasShipped reports whether any unit has left, which the status does not say of an order that ships in parts.
func (o Order) HasShipped() bool {
	return slices.ContainsFunc(o.Progress, func(p Progress) bool { return p.Shipped > 0 })
}

// AllRefunded reports whether every unit has been refunded, whatever is left of the money.
func (o Order) AllRefunded() bool {
	return !o.anyLine(func(l Line) bool { return l.Refunded < l.Sold() })
}

// finishGoods takes the step that is due once every unit has shipped or been dropped. It reports whether there was one.
func (c *Change) finishGoods() bool {
	if c.anyLine(func(l Line) bool { return l.Shipped+l.Dropped < l.Quantity }) {
		return false
	}
	if c.HasShipped() {
		return c.move(ActionShip) == nil
	}
	return c.move(ActionRefund) == nil
}

// Stock returns the movements that follow from the change, and whether it frees the unit of a sale.
// A sale's unit left its product when the sale was made. It returns to the sale unless it has shipped.
func (c *Change) Stock() (movements []stock.Movement, freesSaleUnit bool) {
	ordered, restocked, dropped, resent := stock.Units{}, stock.Units{}, stock.Units{}, stock.Units{}
	whyDropped := "refunded"
	for _, l := range c.Lines() {
		if l.SKU == "" {
			continue
		}
		var before Line
		if c.Before.Exists() {
			before = c.Before.line(l.Number)
		}
		ordered[l.SKU] -= l.Quantity - before.Quantity
		restocked[l.SKU] += l.Returned - before.Returned
		dropped[l.SKU] += (l.Dropped - l.WrittenOff) - (before.Dropped - before.WrittenOff)
		resent[l.SKU] -= l.Lost - before.Lost
		if l.Removed > before.Removed {
			whyDropped = "dropped"
		}
	}

	movements = append(restocked.Movements(c.OrderNo, "restocked", c.Now), resent.Movements(c.OrderNo, "resent", c.Now)...)
	if c.SaleID != "" {
		return movements, dropped[c.Items[0].SKU] > 0
	}
	if c.Status == Cancelled {
		whyDropped = "cancelled"
	}
	movements = append(movements, dropped.Movements(c.OrderNo, whyDropped, c.Now)...)
	return append(movements, ordered.Movements(c.OrderNo, "ordered", c.Now)...), false
}
