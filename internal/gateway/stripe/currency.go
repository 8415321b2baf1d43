package stripe

import (
	"fmt"
	"math/big"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/money"
)

// digits returns how many decimals Stripe's amounts have. That differs from ISO 4217 for a few
// currencies: Stripe gives ISK two in place of none, and MGA none in place of two.
func digits(currency string) int {
	switch strings.ToUpper(currency) {
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		return 3
	default:
		return 2
	}
}

// toStripe converts ISO minor units to Stripe's. It never rounds.
func toStripe(minor int64, currency string) (int64, error) {
	if currency == "UGX" {
		// Stripe's documentation gives it both no decimals and two: a wrong guess is a factor of 100.
		return 0, fmt.Errorf("orderd takes no %s through Stripe", currency)
	}
	amount, exact := rescale(minor, money.Digits(currency), digits(currency))
	if !exact || (digits(currency) == 3 && amount%10 != 0) {
		return 0, fmt.Errorf("%s is finer than Stripe can charge or refund", money.Display(minor, currency))
	}
	return amount, nil
}

// fromStripe converts a positive amount of Stripe's to ISO minor units and a code in capitals.
func fromStripe(amount int64, currency string) (minor int64, code string, err error) {
	code, err = money.Currency(currency)
	if err != nil {
		return 0, "", fmt.Errorf("currency: %w", err)
	}
	minor, exact := rescale(amount, digits(code), money.Digits(code))
	if !exact || minor == 0 || !money.InRange(minor) {
		return 0, "", fmt.Errorf("%d is not an amount of %s", amount, code)
	}
	return minor, code, nil
}

// rescale changes how many decimals an amount has, and reports whether nothing was lost.
func rescale(amount int64, from, to int) (scaled int64, exact bool) {
	if !money.InRange(amount) {
		return 0, false
	}
	for ; from < to; from++ {
		amount *= 10
	}
	for ; from > to; from-- {
		if amount%10 != 0 {
			return 0, false
		}
		amount /= 10
	}
	return amount, true
}

// major writes an amount of Stripe's as its reports do: a decimal in major units.
func major(amount int64, currency sdk.Currency) string {
	decimals := digits(string(currency))
	unit, _ := rescale(1, 0, decimals)
	return big.NewRat(amount, unit).FloatString(decimals)
}
