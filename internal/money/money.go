// Package money does exact arithmetic on int64 minor units of ISO 4217 currencies.
package money

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// Max bounds every amount and total. It is below 2^53, so JavaScript reads amounts exactly.
const Max int64 = 1e15

// ErrRange reports an amount outside 0 to Max.
var ErrRange = errors.New("must be between 0 and 10^15 minor units")

// InRange reports whether minor is a legal amount.
func InRange(minor int64) bool { return minor >= 0 && minor <= Max }

// Currency returns code in capitals, or an error if ISO 4217 does not list it.
func Currency(code string) (string, error) {
	upper := strings.ToUpper(code)
	if len(code) != 3 || !currency.IsValid(upper) {
		return "", fmt.Errorf("%.20q is not an ISO 4217 currency code", code)
	}
	return upper, nil
}

// Digits returns how many decimals a currency has: 0 for JPY, 2 for USD, 3 for KWD.
func Digits(code string) int {
	digits, _ := currency.GetDigits(code)
	return int(digits)
}

// Sum adds amounts, refusing any term or total outside the legal range.
func Sum(amounts ...int64) (int64, error) {
	var total int64
	for _, amount := range amounts {
		total += amount
		if !InRange(amount) || total > Max {
			return 0, ErrRange
		}
	}
	return total, nil
}

// Times multiplies a price by a quantity, refusing a result outside the legal range.
func Times(unit, quantity int64) (int64, error) {
	if !InRange(unit) || quantity < 0 || (quantity > 0 && unit > Max/quantity) {
		return 0, ErrRange
	}
	return unit * quantity, nil
}

// Parse reads a plain decimal in major units, such as "8.20" or "-0.04", as minor units.
// It never rounds: decimals beyond the currency's must be zeros.
func Parse(decimal, code string) (int64, error) {
	unsigned, negative := strings.CutPrefix(decimal, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return 0, fmt.Errorf("%.40q is not a decimal number", decimal)
	}
	digits := Digits(code)
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > digits {
		return 0, fmt.Errorf("%.40q has more than the %d decimals of %s", decimal, digits, code)
	}
	minor, err := strconv.ParseInt("0"+whole+fraction+strings.Repeat("0", digits-len(fraction)), 10, 64)
	if err != nil || minor > Max {
		return 0, fmt.Errorf("%.40q %w", decimal, ErrRange)
	}
	if negative {
		return -minor, nil
	}
	return minor, nil
}

// Format writes minor units as a plain decimal in major units, such as "8.20".
func Format(minor int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minor, code)
	if err != nil {
		return strconv.FormatInt(minor, 10)
	}
	return amount.Number()
}

// Display is Format with the currency's code, for messages: "8.20 USD".
func Display(minor int64, code string) string { return Format(minor, code) + " " + code }
