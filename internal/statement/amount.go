package statement

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"orderd/internal/money"
)

// symbols lists the currencies that each sign may stand for.
var symbols = map[string]string{
	"$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP", "US$": "USD", "HK$": "HKD", "R$": "BRL",
	"€": "EUR", "£": "GBP", "¥": "CNY JPY", "元": "CNY", "円": "JPY", "₹": "INR", "₩": "KRW",
}

// amount reads a cell as signed minor units. An empty cell is zero.
func (t *table) amount(f field, currency string) int64 {
	if !t.has(f) {
		return 0
	}
	minor, err := t.parseAmount(t.text(f), currency)
	if err != nil {
		t.refuseCell(f, err.Error())
	}
	t.checkAmountIsWhole(f, currency)
	return minor
}

func (t *table) parseAmount(text, currency string) (int64, error) {
	decimal, unit, err := t.readNumber(text, money.Digits(currency))
	if err != nil {
		return 0, err
	}
	if !strings.EqualFold(unit, currency) && !strings.Contains(symbols[unit], currency) && unit != "" {
		return 0, fmt.Errorf("is not an amount of %s", currency)
	}
	minor, err := money.Parse(decimal, currency)
	if errors.Is(err, money.ErrRange) {
		return 0, money.ErrRange
	}
	if err != nil {
		return 0, fmt.Errorf("has more than the %d decimals of %s", money.Digits(currency), currency)
	}
	return minor, nil
}

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
)

// numberStyle is what the file has shown of its decimal mark.
type numberStyle struct {
	proven      marks
	lookedAhead bool
	reliedOn    bool // a number with two readings was decided by it
}

// readNumber returns a plain decimal, and the currency code or sign beside it. A number such as 1,234
// has two readings, and is read by the decimal mark of the file's other amounts.
func (t *table) readNumber(text string, decimals int) (decimal, unit string, err error) {
	n, err := parseNumber(text)
	if err != nil {
		return "", "", err
	}
	if n.abridged && !t.isSheet && n.decimalsShown < max(decimals, 1) {
		return "", "", errors.New("was rounded by a spreadsheet and may have lost digits: format the column as a number")
	}
	style := &t.numbers
	if !n.hasTwoReadings() {
		style.proven |= n.proves()
		if style.proven == point|comma && style.reliedOn {
			return "", "", errors.New("has another decimal mark than the amounts above it, which makes some of them ambiguous")
		}
		return n.onlyReading(), n.unit, nil
	}
	if style.proven == 0 && !style.lookedAhead {
		style.lookedAhead = true
		style.proven = t.firstProvenMark()
	}
	style.reliedOn = true
	mark := style.proven
	if mark == 0 {
		mark = t.impliedMark(n, decimals)
	}
	// In a worksheet 1.234 may be a number cell, whatever the text cells around it do.
	mayBeNumberCell := t.isSheet && strings.Contains(n.digits, ".")
	switch {
	case mark == point:
		return n.withPoint, n.unit, nil
	case mark == comma && !mayBeNumberCell:
		return n.withComma, n.unit, nil
	}
	return "", "", fmt.Errorf("is ambiguous: its last three digits may be decimals or follow a thousands separator; write it as %s%s or as %[1]s.%[2]s0",
		n.digits[:len(n.digits)-4], n.digits[len(n.digits)-3:])
}

func (t *table) firstProvenMark() marks {
	for cell := range t.lookAhead(append([]field{fieldCustomerAmount}, amountFields...)...) {
		if n, _ := parseNumber(cell); n.proves() != 0 {
			return n.proves()
		}
	}
	return 0
}

// impliedMark returns the decimal mark that the delimiter and the currency leave, or none.
func (t *table) impliedMark(n number, decimals int) marks {
	written, other := point, comma
	if strings.Contains(n.digits, ",") {
		written, other = comma, point
	}
	usual := point
	if t.delimiter == ";" {
		usual = comma
	}
	switch commas := t.delimiter == ","; { // A worksheet counts as such a file.
	case commas && written == point && decimals >= 3, commas && written == comma && decimals < 3:
		return point
	case commas:
		return 0
	case decimals == 0, decimals < 3 && other == usual && !strings.HasSuffix(n.digits, "0"):
		return other
	}
	return 0
}

// A number is a cell read both ways. A reading is a plain decimal, or empty if the spelling rules it out.
type number struct {
	withPoint, withComma string // by the decimal mark
	digits               string // as written, with their separators
	unit                 string
	// abridged is set for a spreadsheet's scientific display, which hides any digits after those shown.
	abridged      bool
	decimalsShown int
}

func (n number) hasTwoReadings() bool {
	return n.withPoint != "" && n.withComma != "" && n.withPoint != n.withComma
}

func (n number) onlyReading() string { return cmp.Or(n.withPoint, n.withComma) }

// proves returns the decimal mark that the spelling leaves no doubt of, if any.
func (n number) proves() marks {
	switch {
	case n.withPoint != "" && n.withComma == "":
		return point
	case n.withComma != "" && n.withPoint == "":
		return comma
	}
	return 0
}

const maxNumberSize = 64

var (
	errNotNumber = errors.New("is not a number")
	typography   = strings.NewReplacer("−", "-", "–", "-", "’", "'")
	scientific   = regexp.MustCompile(`^\d+(?:[.,](\d+))?[Ee]([+-]?\d{1,3})$`)
	// Groups of three, or of two and then three as in India.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})$`)
)

func parseNumber(text string) (number, error) {
	if len(text) > maxNumberSize {
		return number{}, errNotNumber
	}
	text = typography.Replace(norm.NFKC.String(text))
	start, end := strings.IndexFunc(text, isDigit), strings.LastIndexFunc(text, isDigit)+1
	if start < 0 {
		// The accounting format writes zero as a dash, with or without a currency sign.
		unit := strings.TrimSpace(strings.Replace(text, "-", "", 1))
		if unit == "" || symbols[unit] != "" && unit != text {
			return number{withPoint: "0", withComma: "0", unit: unit}, nil
		}
		return number{}, errNotNumber
	}
	if start > 0 && (text[start-1] == '.' || text[start-1] == ',') {
		start--
	}
	around := strings.ReplaceAll(text[:start]+text[end:], " ", "")
	if strings.Contains(text[:start], "(") && strings.Contains(text[end:], ")") {
		around = strings.Replace(strings.Replace(around, "(", "-", 1), ")", "", 1)
	}
	sign := ""
	if strings.Contains(around, "-") {
		sign = "-"
	}
	n := number{digits: text[start:end], unit: strings.TrimPrefix(strings.Replace(around, "-", "", 1), "+")}
	n.withPoint = plainDecimal(sign, n.digits, ".")
	n.withComma = plainDecimal(sign, n.digits, ",")
	if n.onlyReading() != "" {
		return n, nil
	}
	match := scientific.FindStringSubmatch(n.digits)
	if match == nil {
		return number{}, errNotNumber
	}
	exact, _ := new(big.Rat).SetString(strings.Replace(n.digits, ",", ".", 1))
	n.withPoint = plainDecimal(sign, exact.FloatString(maxNumberSize), ".")
	n.withComma = n.withPoint
	// The Scientific format shows 1.23E+03, and General shows 1.23457E+11 from there up.
	fraction, exponent := match[1], atoi(match[2])
	n.abridged = strings.Contains(text, "E+") && (len(fraction) == 2 || exponent >= 11)
	n.decimalsShown = len(fraction) - exponent
	return n, nil
}

// plainDecimal reads digits by one decimal mark, and returns "" if they are no number that way.
func plainDecimal(sign, digits, mark string) string {
	whole, fraction, hasMark := strings.Cut(digits, mark)
	if first := strings.IndexAny(whole, ".,' "); first >= 0 {
		separator := whole[first : first+1]
		if !grouped.MatchString(strings.ReplaceAll(whole, separator, "_")) {
			return ""
		}
		whole = strings.ReplaceAll(whole, separator, "")
	}
	whole = cmp.Or(whole, "0")
	if !isDigits(whole) || hasMark && !isDigits(fraction) {
		return ""
	}
	decimal := sign + whole + "." + fraction
	// A workbook stores 8.2 as 8.1999999999999993. Rounding to the digits that it keeps undoes that.
	const mostDecimals = 4 // of any currency
	if kept := max(spreadsheetDigits-len(whole), mostDecimals); len(fraction) > kept {
		exact, _ := new(big.Rat).SetString(decimal)
		return exact.FloatString(kept)
	}
	return decimal
}
