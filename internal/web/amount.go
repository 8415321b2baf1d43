package web

import (
	"regexp"
	"strconv"
	"strings"

	"orderd/internal/money"
	"orderd/internal/platform/errs"
)

// Money shows minor units in major ones: "1,250.00 USD".
func Money(minor int64, currency string) string {
	return grouped(money.Format(minor, currency)) + " " + currency
}

// Number shows a count: "1,250".
func Number(n int64) string { return grouped(strconv.FormatInt(n, 10)) }

func grouped(decimal string) string {
	whole, _, _ := strings.Cut(decimal, ".")
	for at := len(whole) - 3; at > 0 && decimal[at-1] != '-'; at -= 3 {
		decimal = decimal[:at] + "," + decimal[at:]
	}
	return decimal
}

var (
	plainAmount   = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)
	groupedAmount = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	// Half the world reads "1,250" and "1.250" as a thousand and more, the other half as one and a bit.
	oneSeparator = regexp.MustCompile(`^([1-9]\d{0,2})([.,])(\d{3})$`)
)

// ParseAmount reads what a person typed in major units. It never rounds and never guesses.
func ParseAmount(typed, currency string) (int64, error) {
	typed = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(typed), currency))
	digits := money.Digits(currency)
	// A separator is in no doubt where it is how Money shows this currency.
	if m := oneSeparator.FindStringSubmatch(typed); m != nil && (m[2] != "," || digits != 0) && (m[2] != "." || digits < 3) {
		return 0, errs.Invalid("the amount %q can be read in two ways: type %s for the large one, or use a point and at most %d decimals",
			typed, m[1]+m[3], digits)
	}
	if groupedAmount.MatchString(typed) {
		typed = strings.ReplaceAll(typed, ",", "")
	}
	if !plainAmount.MatchString(typed) {
		return 0, errs.Invalid("type the amount in %s with digits, and a point before any decimals, such as %s", currency, money.Format(123450, currency))
	}
	minor, err := money.Parse(typed, currency)
	if err != nil {
		return 0, errs.Invalid("the amount %v", err)
	}
	return minor, nil
}
