package statement

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"orderd/internal/money"
)

const maxTotalsRows = 500

// sumDriftMax allows for a spreadsheet's floating-point sum. It is half the smallest unit of any currency.
var sumDriftMax = big.NewRat(1, 20_000)

var totalsLabel = regexp.MustCompile(`^(grand|net)?(total|sum|gesamt|合计|总计|合計)`)

// totals checks the totals rows that someone added to a file whose format has none.
type totals struct {
	amount, fee, currency field
	sums                  map[string]*sums
	rows                  []totalsRow
}

type sums struct{ written, payments, refunds, fees int64 }

type totalsRow struct {
	line  int
	cells []string
}

// add counts a row's amount as it was written. kind is empty for a row that is not passed on.
func (s *totals) add(t *table, kind Type, currency string, written, fee int64) {
	sum := s.sums[currency]
	if sum == nil {
		sum = &sums{}
		s.sums[currency] = sum
	}
	t.add(&sum.written, written)
	t.add(&sum.fees, fee)
	switch kind {
	case Payment:
		t.add(&sum.payments, written)
	case Refund:
		t.add(&sum.refunds, abs(written))
	}
}

// keep takes the current line if it is a totals row: one without a time, and either labelled or
// holding nothing but sums.
func (s *totals) keep(t *table, kind, id, time field) bool {
	isLabel := func(cell string) bool { return totalsLabel.MatchString(fold(cell)) }
	labelled := slices.ContainsFunc(t.cells, isLabel)
	bare := t.text(kind) == "" && t.text(id) == "" && strings.ContainsAny(t.text(s.amount), "0123456789")
	if at := t.text(time); at != "" && !isLabel(at) || !labelled && !bare {
		return false
	}
	if len(s.rows) == maxTotalsRows {
		t.refuse("more than %d totals rows", maxTotalsRows)
	}
	s.rows = append(s.rows, totalsRow{t.line, slices.Clone(t.cells)})
	return true
}

// check compares each totals row with the whole file: with one currency if the row names one, and
// otherwise with the plain sum of the column, as a spreadsheet would add it.
func (s *totals) check(t *table) {
	for _, row := range s.rows {
		t.line, t.cells = row.line, row.cells
		only, _ := money.Currency(t.text(s.currency))
		digits := 0
		sum := func(pick func(*sums) int64) *big.Rat {
			total := new(big.Rat)
			for currency, sums := range s.sums {
				if only == "" || only == currency {
					major, _ := new(big.Rat).SetString(money.Format(pick(sums), currency))
					total.Add(total, major)
					digits = max(digits, money.Digits(currency))
				}
			}
			return total
		}
		compare := func(f field, accepted ...*big.Rat) {
			if text := t.text(f); text == "" || totalsLabel.MatchString(fold(text)) {
				return
			}
			n, err := t.settleNumber(t.text(f), digits)
			if err != nil {
				t.refuseCell(f, err.Error())
				return
			}
			stated, _ := new(big.Rat).SetString(n.plain())
			agrees := func(sum *big.Rat) bool {
				off := new(big.Rat).Sub(sum, stated)
				return off.Abs(off).Cmp(sumDriftMax) < 0
			}
			if !slices.ContainsFunc(accepted, agrees) {
				t.refuseCell(f, "is a total, but the rows add up to "+accepted[0].FloatString(digits))
			}
		}
		payments, refunds := sum(func(s *sums) int64 { return s.payments }), sum(func(s *sums) int64 { return s.refunds })
		label := fold(strings.Join(row.cells, ""))
		switch ofPayments, ofRefunds := strings.Contains(label, "payment"), strings.Contains(label, "refund"); {
		case ofPayments && !ofRefunds:
			compare(s.amount, payments)
		case ofRefunds && !ofPayments:
			compare(s.amount, refunds, new(big.Rat).Neg(refunds))
		default:
			compare(s.amount, sum(func(s *sums) int64 { return s.written }), new(big.Rat).Sub(payments, refunds), new(big.Rat).Add(payments, refunds))
			compare(s.fee, sum(func(s *sums) int64 { return s.fees }))
		}
	}
}
