package statement

import (
	"strings"
	"time"

	"orderd/internal/money"
)

// A table reads a cursor's cells as values, learning on the way how the file writes them.
type table struct {
	*cursor
	input   *input
	options Options
	yield   func(Row) error

	numbers    numberStyle
	dates      dateStyle
	longIDs    []longIDs // by field
	currencies map[string]string
	lastCell   lastCell
}

func newTable(cursor *cursor, input *input, options Options, yield func(Row) error) *table {
	return &table{
		cursor: cursor, input: input, options: options, yield: yield,
		dates:      dateStyle{orders: anyOrder},
		longIDs:    make([]longIDs, len(cursor.positions)),
		currencies: map[string]string{},
	}
}

// emit hands over a row, unless one of its cells was refused.
func (t *table) emit(row Row) {
	if t.err == nil {
		row.Line = t.line
		t.err = t.yield(row)
	}
}

// survey shows visit the cells of one kind, from the top of the file until it returns false.
// Reading the file twice lets a later line settle an earlier one without holding rows in memory.
// Errors are left for the main pass to meet.
func (t *table) survey(kind kind, visit func(cell string) bool) {
	t.input.counting = false
	defer func() { t.input.counting = true }()
	ahead, err := openCursor(t.part, t.layout)
	if err != nil {
		return
	}
	defer ahead.source.close()
	for ahead.next() {
		for f, column := range t.layout.columns {
			if column.kind == kind && !visit(ahead.text(field(f))) {
				return
			}
		}
	}
}

func (t *table) currency(f field) string {
	text := t.text(f)
	code, seen := t.currencies[text]
	if !seen {
		var err error
		if code, err = money.Currency(text); err != nil {
			t.refuseCell(f, "is not an ISO 4217 currency code")
			return ""
		}
		t.currencies[strings.Clone(text)] = code
	}
	return code
}

// amount reads a cell as signed minor units. An empty cell, or a dash, is zero.
func (t *table) amount(f field, currency string) int64 {
	text := t.text(f)
	minor, err := t.parseAmount(text, currency)
	if err != nil {
		t.refuseCell(f, err.Error())
	}
	if t.endsLine(f) && t.lastCell.amountLooksCut(text, currency) && t.source.unterminated() {
		t.refuseCell(f, looksCut)
	}
	return minor
}

// moved reads the amount of a payment or refund. Only a refund may be written negative.
func (t *table) moved(f field, currency string, kind Type) int64 {
	minor := t.amount(f, currency)
	if minor == 0 {
		t.refuseCell(f, "is zero")
	} else if minor < 0 && kind == Payment {
		t.refuseCell(f, "is negative on a payment")
	}
	return abs(minor)
}

func (t *table) time(f field, zone *time.Location) time.Time {
	text := t.text(f)
	at, err := t.parseTime(text, zone)
	if err != nil {
		t.refuseCell(f, err.Error())
	}
	if t.endsLine(f) && t.source.unterminated() && t.lastCell.timeLooksCut(text) {
		t.refuseCell(f, looksCut)
	}
	t.lastCell.time = text
	return at
}

// add keeps a running total within the range of money.
func (t *table) add(total *int64, minor int64) {
	if *total += minor; abs(*total) > money.Max {
		t.refuse("the amounts so far add up to more than 10^15 minor units")
	}
}

func abs(n int64) int64 { return max(n, -n) }

func (t *table) endsLine(f field) bool { return t.positions[f] == len(t.cells)-1 }

const looksCut = "ends the file and is shorter than the values above it; the file looks cut short (if it is whole, end it with a line break)"

// lastCell remembers how the last column is written. A file cut within its last cell can leave a
// valid value, such as 2 of 25.00, which only the lines above give away.
type lastCell struct {
	time            string
	padded, trimmed bool // some amount ended in a decimal zero; some amount lacked decimals
}

func (l *lastCell) amountLooksCut(text, currency string) bool {
	digits := money.Digits(currency)
	if digits == 0 {
		return false
	}
	if mark := strings.LastIndexAny(text, ".,"); mark >= 0 && len(text)-mark > digits {
		l.padded = l.padded || strings.HasSuffix(text, "0")
		return false
	}
	cut := l.padded && !l.trimmed
	l.trimmed = true
	return cut
}

func (l *lastCell) timeLooksCut(text string) bool {
	// A whole second among fractional ones is how many programs print .000.
	rest, isPrefix := strings.CutPrefix(shape(l.time), shape(text))
	return isPrefix && strings.Trim(rest, ".0") != ""
}

func shape(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, text)
}
