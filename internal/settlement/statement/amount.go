package statement

import (
	"errors"
	"fmt"
	"strings"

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
	if unit != "" && !strings.EqualFold(unit, currency) && !strings.Contains(symbols[unit], currency) {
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
	reliedOn    bool // A number with two readings was decided by it.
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
