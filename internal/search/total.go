package search

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"orderd/internal/money"
)

// finestCurrency has four decimals, which is the most that any has.
const finestCurrency = "CLF"

// Total is an amount as it is written, whatever its currency, in ten-thousandths of the major unit.
type Total uint64

// TotalMax is above every order's.
const TotalMax Total = math.MaxUint64

// TotalOf converts an amount in a currency's minor units.
func TotalOf(minor int64, currency string) Total {
	return Total(minor) * Total(math.Pow10(money.Digits(finestCurrency)-money.Digits(currency)))
}

// notations are the ways to write an amount, each with what turns it into a plain decimal.
var notations = []struct {
	pattern *regexp.Regexp
	plain   *strings.Replacer
}{
	{regexp.MustCompile(`^\d+([.,]\d{1,3})?$`), strings.NewReplacer(",", ".")},
	{regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d{1,3})?$`), strings.NewReplacer(",", "")},
	{regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3}|(\.\d{3})+,\d{1,2})$`), strings.NewReplacer(".", "", ",", ".")},
}

// ParseTotal returns what a typed number can mean: nothing, one total, or two, as "1,250" can.
func ParseTotal(typed string) (meanings []Total) {
	typed = fold(typed)
	for _, notation := range notations {
		if !notation.pattern.MatchString(typed) {
			continue
		}
		if total, err := money.Parse(notation.plain.Replace(typed), finestCurrency); err == nil {
			meanings = append(meanings, Total(total))
		}
	}
	return slices.Compact(meanings)
}
