package statement

import (
	"cmp"
	"errors"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A number is a cell read both ways. A reading is a plain decimal, or empty if the spelling rules it out.
type number struct {
	withPoint, withComma string // There is one reading for each decimal mark.
	digits               string // They are as written, with their separators.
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
	if utf8.RuneCountInString(text) != len(text) { // ASCII needs none of this.
		text = typography.Replace(norm.NFKC.String(text))
	}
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
	const mostDecimals = 4 // No currency has more.
	if kept := max(spreadsheetDigits-len(whole), mostDecimals); len(fraction) > kept {
		exact, _ := new(big.Rat).SetString(decimal)
		return exact.FloatString(kept)
	}
	return decimal
}
