package statement

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"orderd/internal/money"
)

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
	bothMarks = point | comma
)

func markOf(c byte) marks {
	if c == '.' {
		return point
	}
	return comma
}

// A number is a decimal as written, before its currency is considered.
type number struct {
	negative        bool
	whole, fraction string
	unit            string // a currency code or symbol beside it
	// mark is the decimal mark that the spelling proves, if any. When doubtful, as in 1,234, it is the
	// mark that was written, and fraction may really be the last three digits of whole.
	mark     marks
	doubtful bool
	// abridged is a spreadsheet's scientific display, which hides any digits after those shown.
	abridged bool
}

var (
	errNotNumber = errors.New("is not a number")

	scientific = regexp.MustCompile(`^(\d+)(?:[.,](\d+))?[Ee]([+-]?\d{1,3})$`)
	// Groups of three, or of two and then three as in India.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})$`)

	typography = strings.NewReplacer("−", "-", "–", "-", "’", "'")
)

const maxNumberSize = 64

func parseNumber(text string) (number, error) {
	if len(text) > maxNumberSize {
		return number{}, errNotNumber
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = typography.Replace(norm.NFKC.String(text))
	}
	isDigit := func(r rune) bool { return r >= '0' && r <= '9' }
	start, end := strings.IndexFunc(text, isDigit), strings.LastIndexFunc(text, isDigit)+1
	if start < 0 {
		return number{}, errNotNumber
	}
	if start > 0 && (text[start-1] == '.' || text[start-1] == ',') {
		start--
	}
	n, err := parseDigits(text[start:end])
	around := strings.ReplaceAll(text[:start]+text[end:], " ", "")
	if strings.Contains(text[:start], "(") && strings.Contains(text[end:], ")") {
		around = strings.Replace(strings.Replace(around, "(", "-", 1), ")", "", 1)
	}
	n.negative = strings.Contains(around, "-")
	n.unit = strings.TrimPrefix(strings.Replace(around, "-", "", 1), "+")
	return n, err
}

func parseDigits(text string) (number, error) {
	if strings.ContainsAny(text, "Ee") {
		return parseScientific(text)
	}
	n := number{whole: text}
	if last := strings.LastIndexAny(text, ".,"); last >= 0 {
		n.mark = markOf(text[last])
		if strings.IndexByte(text, text[last]) < last { // a mark that repeats separates thousands
			n.mark ^= bothMarks
		} else {
			n.whole, n.fraction = text[:last], text[last+1:]
			if n.whole == "" {
				n.whole = "0"
			}
			if !isDigits(n.fraction) {
				return n, errNotNumber
			}
			n.doubtful = len(n.fraction) == 3 && len(n.whole) <= 3 && n.whole[0] != '0'
		}
	}
	if first := strings.IndexAny(n.whole, ".,' "); first >= 0 {
		separator := n.whole[first : first+1]
		if !grouped.MatchString(strings.ReplaceAll(n.whole, separator, "_")) {
			return n, errNotNumber
		}
		n.whole = strings.ReplaceAll(n.whole, separator, "")
	}
	if !isDigits(n.whole) {
		return n, errNotNumber
	}
	return n, nil
}

func parseScientific(text string) (number, error) {
	match := scientific.FindStringSubmatch(text)
	if match == nil {
		return number{}, errNotNumber
	}
	exponent, _ := strconv.Atoi(match[3])
	digits, split := match[1]+match[2], len(match[1])+exponent
	if split < 1 {
		digits, split = strings.Repeat("0", 1-split)+digits, 1
	}
	digits += strings.Repeat("0", max(0, split-len(digits)))
	// The Scientific format shows 1.23E+03, and General shows 1.23457E+11 from there up.
	abridged := strings.Contains(text, "E+") && (len(match[2]) == 2 || exponent >= 11)
	return number{whole: digits[:split], fraction: digits[split:], abridged: abridged}, nil
}

// plain writes the number for money.Parse. It undoes the noise of binary floating point, by which a
// workbook stores 8.2 as 8.1999999999999993, by rounding to the digits that a spreadsheet keeps.
func (n number) plain() string {
	text := n.whole + "." + n.fraction
	if n.negative {
		text = "-" + text
	}
	const mostDecimals = 4 // of any currency
	if decimals := spreadsheetDigits - len(n.whole); len(n.fraction) > max(decimals, mostDecimals) {
		if exact, ok := new(big.Rat).SetString(text); ok {
			return exact.FloatString(max(decimals, mostDecimals))
		}
	}
	return text
}

// numberStyle is what the file has shown of its decimal mark.
type numberStyle struct {
	proven   marks
	surveyed bool
	reliedOn bool // a doubtful number was read by it
}

// symbols lists the currencies that each sign may stand for.
var symbols = map[string]string{
	"$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP", "US$": "USD", "HK$": "HKD", "R$": "BRL",
	"€": "EUR", "£": "GBP", "¥": "CNY JPY", "元": "CNY", "円": "JPY", "₹": "INR", "₩": "KRW",
}

func (t *table) parseAmount(text, currency string) (int64, error) {
	digits := money.Digits(currency)
	n, err := t.settleNumber(text, digits)
	if err != nil {
		return 0, err
	}
	if n.unit != "" && !strings.EqualFold(n.unit, currency) && !strings.Contains(symbols[n.unit], currency) {
		return 0, fmt.Errorf("is not an amount of %s", currency)
	}
	minor, err := money.Parse(n.plain(), currency)
	if errors.Is(err, money.ErrRange) {
		return 0, money.ErrRange
	} else if err != nil {
		return 0, fmt.Errorf("has more than the %d decimals of %s", digits, currency)
	}
	return minor, nil
}

// settleNumber parses a number of a currency with so many decimals, and decides a doubtful one.
func (t *table) settleNumber(text string, digits int) (number, error) {
	// The accounting format writes zero as a dash, with or without a currency sign.
	if text == "" || text == "-" {
		return number{whole: "0"}, nil
	}
	if before, after, dashed := strings.Cut(text, "-"); dashed {
		if unit := strings.TrimSpace(norm.NFKC.String(before + after)); symbols[unit] != "" {
			return number{whole: "0", unit: unit}, nil
		}
	}
	n, err := parseNumber(text)
	if err != nil {
		return n, err
	}
	if n.abridged && t.sheet == nil && len(n.fraction) < max(digits, 1) {
		return n, errors.New("was rounded by a spreadsheet and may have lost digits: format the column as a number")
	}
	style := &t.numbers
	if !n.doubtful {
		if style.proven |= n.mark; style.proven == bothMarks && style.reliedOn {
			return n, errors.New("has another decimal mark than the amounts above it, which makes some of them ambiguous")
		}
		return n, nil
	}
	if style.proven == 0 && !style.surveyed {
		style.surveyed = true
		t.survey(amountKind, func(cell string) bool {
			if other, err := parseNumber(cell); err == nil && !other.doubtful {
				style.proven = other.mark
			}
			return style.proven == 0
		})
	}
	decimalMark := style.proven
	if decimalMark == 0 {
		decimalMark = t.impliedMark(n, digits)
	}
	// In a worksheet 1.234 may be a number cell, whatever the text cells around it do.
	if decimalMark == 0 || decimalMark == bothMarks || t.sheet != nil && n.mark == point && decimalMark == comma {
		return n, fmt.Errorf("is ambiguous: its last three digits may be decimals or follow a thousands separator; write it as %[1]s%[2]s or as %[1]s.%[2]s0", n.whole, n.fraction)
	}
	style.reliedOn = true
	if n.mark != decimalMark {
		n.whole, n.fraction = n.whole+n.fraction, ""
	}
	return n, nil
}

// impliedMark returns the decimal mark that the currency and the delimiter leave for a doubtful
// number, or none.
func (t *table) impliedMark(n number, digits int) marks {
	other := n.mark ^ bothMarks
	if t.delimiter == ',' { // a worksheet too; both go with a decimal point
		if (n.mark == point) == (digits >= 3) {
			return point
		}
		return 0
	}
	usual := point
	if t.delimiter == ';' {
		usual = comma
	}
	if digits == 0 || digits < 3 && other == usual && !strings.HasSuffix(n.fraction, "0") {
		return other
	}
	return 0
}
