package statement

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"orderd/internal/money"
)

// A group is the rows of one type and currency. The type of rows that are skipped is empty.
type group struct {
	kind     Type
	currency string
}

// A sum is what a group's rows add up to, by field.
type sum struct {
	rows             int
	signed, unsigned [fieldCount]int64
	checked          bool // The bill has stated it.
}

func (t *table) sumOf(kind Type, currency string) *sum {
	key := group{kind, currency}
	if t.sums[key] == nil {
		t.sums[key] = &sum{}
	}
	return t.sums[key]
}

func (t *table) addToSums(kind Type, currency string) {
	sum := t.sumOf(kind, currency)
	if sum.checked {
		t.refuse("a row follows the bill's totals")
	}
	sum.rows++
	for _, f := range amountFields {
		sum.signed[f] += t.amounts[f]
		sum.unsigned[f] += abs(t.amounts[f])
		if sum.unsigned[f] > money.Max {
			t.refuse("the amounts so far add up to more than 10^15 minor units")
		}
	}
}

const maxTotalsRows = 500

var (
	totalsLabel = regexp.MustCompile(`^(grand|net)?(total|sum|gesamt|合计|总计|合計)`)
	noteStart   = regexp.MustCompile("^(#|```|\\pL+:? )")
	rowWords    = regexp.MustCompile(`(?i)\b(payment|refund)\b.*\d`)
	// sumDriftMax allows for a spreadsheet's floating-point sum. It is half the smallest unit of any currency.
	sumDriftMax = big.NewRat(1, 20_000)
)

func isTotalsLabel(cell string) bool { return totalsLabel.MatchString(fold(cell)) }

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, isDigit) }

// takeAddedLine takes a line that a person added to a file: totals, a row of units, or a remark.
func takeAddedLine(t *table) bool {
	undated := t.text(fieldTime) == "" || isTotalsLabel(t.text(fieldTime))
	unnamed := t.text(fieldType) == "" && t.text(fieldPayNo) == ""
	if undated && (unnamed && hasDigit(t.text(fieldAmount)) || slices.ContainsFunc(t.cells, isTotalsLabel)) {
		if len(t.totalsRows) == maxTotalsRows {
			t.refuse("more than %d totals rows", maxTotalsRows)
		}
		t.totalsRows = append(t.totalsRows, t.record)
		return true
	}
	if unnamed && t.text(fieldAmount) != "" && !slices.ContainsFunc(t.cells, hasDigit) {
		return true // It puts units under the headings.
	}
	// A remark stands alone in its line, but so does a row that was written with another delimiter.
	note := strings.TrimSpace(t.cells[0])
	return !slices.ContainsFunc(t.cells[1:], filled) && noteStart.MatchString(note) && !rowWords.MatchString(note)
}

// checkAddedTotals compares each totals row with the whole file: with one currency if the row names
// one, and otherwise with the plain sum of the column, as a spreadsheet would add it.
func checkAddedTotals(t *table) {
	for _, t.record = range t.totalsRows {
		only, _ := money.Currency(t.text(fieldCurrency)) // Anything else in that cell names none.
		var column, payments, refunds, fees big.Rat
		decimals := 0
		for group, sum := range t.sums {
			if only != "" && only != group.currency {
				continue
			}
			decimals = max(decimals, money.Digits(group.currency))
			addMajor(&column, sum.signed[fieldAmount], group.currency)
			addMajor(&fees, sum.signed[fieldFee], group.currency)
			switch group.kind {
			case Payment:
				addMajor(&payments, sum.signed[fieldAmount], group.currency)
			case Refund:
				addMajor(&refunds, sum.unsigned[fieldAmount], group.currency)
			default: // It counts only in the column's sum.
			}
		}
		label := fold(strings.Join(t.cells, ""))
		ofPayments, ofRefunds := strings.Contains(label, "payment"), strings.Contains(label, "refund")
		switch {
		case ofPayments && !ofRefunds:
			t.checkTotal(fieldAmount, decimals, &payments)
		case ofRefunds && !ofPayments:
			t.checkTotal(fieldAmount, decimals, &refunds, new(big.Rat).Neg(&refunds))
		default:
			t.checkTotal(fieldAmount, decimals, &column, new(big.Rat).Sub(&payments, &refunds), new(big.Rat).Add(&payments, &refunds))
			t.checkTotal(fieldFee, decimals, &fees)
		}
	}
}

func addMajor(total *big.Rat, minor int64, currency string) {
	major, _ := new(big.Rat).SetString(money.Format(minor, currency))
	total.Add(total, major)
}

// checkTotal refuses a figure that is none of the accepted sums.
func (t *table) checkTotal(f field, decimals int, accepted ...*big.Rat) {
	if t.text(f) == "" || isTotalsLabel(t.text(f)) {
		return
	}
	decimal, _, err := t.readNumber(t.text(f), decimals)
	if err != nil {
		t.refuseCell(f, err.Error())
		return
	}
	stated, _ := new(big.Rat).SetString(decimal)
	for _, sum := range accepted {
		drift := new(big.Rat).Sub(sum, stated)
		if drift.Abs(drift).Cmp(sumDriftMax) < 0 {
			return
		}
	}
	t.refuseCell(f, "is a total, but the rows add up to "+accepted[0].FloatString(decimals))
}
