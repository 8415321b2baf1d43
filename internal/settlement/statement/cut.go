package statement

import (
	"regexp"
	"strings"

	"orderd/internal/money"
)

const looksCut = "ends the file and is shorter than the values above it; the file looks cut short (if it is whole, end it with a line break)"

var digit = regexp.MustCompile(`\d`)

// lastColumn remembers how the last column is written. A file cut within its last cell can leave a
// valid value, such as 2 of 25.00, which only the lines above give away.
type lastColumn struct {
	time    string
	padded  bool // Some amount ended in a decimal zero.
	trimmed bool // Some amount lacked decimals.
}

func (t *table) endsLine(f field) bool { return t.positions[f] == len(t.cells)-1 }

func (t *table) checkAmountIsWhole(f field, currency string) {
	decimals := money.Digits(currency)
	if !t.endsLine(f) || decimals == 0 {
		return
	}
	text, above := t.text(f), &t.lastColumn
	if mark := strings.LastIndexAny(text, ".,"); mark >= 0 && len(text)-mark > decimals {
		above.padded = above.padded || strings.HasSuffix(text, "0")
		return
	}
	if above.padded && !above.trimmed && t.unterminated {
		t.refuseCell(f, looksCut)
	}
	above.trimmed = true
}

func (t *table) checkTimeIsWhole(text string) {
	above := t.lastColumn.time
	t.lastColumn.time = text
	if !t.endsLine(fieldTime) || !t.unterminated {
		return
	}
	// A whole second among fractional ones is how many programs print .000, so that is no cut.
	rest, isPrefix := strings.CutPrefix(digit.ReplaceAllString(above, "0"), digit.ReplaceAllString(text, "0"))
	if isPrefix && strings.Trim(rest, ".0") != "" {
		t.refuseCell(fieldTime, looksCut)
	}
}
