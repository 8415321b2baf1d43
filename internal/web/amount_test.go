package web

import (
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/money"
	"orderd/internal/platform/errs"
)

func TestParseAmount(t *testing.T) {
	for _, c := range []struct {
		typed, currency string
		minor           int64
	}{{"8.2", "USD", 820}, {" 1,250.00 USD", "USD", 125000}, {".5", "USD", 50}, {"1,250", "JPY", 1250}, {"1.250", "KWD", 1250}} {
		minor, err := ParseAmount(c.typed, c.currency)
		assert.NoError(t, err, c.typed)
		assert.Equal(t, c.minor, minor, c.typed)
	}
	for _, typed := range []string{"", "1,250", "1.000", "12,50", "1.250,00", "0.001", "-1", "1e3", "99999999999999999"} {
		_, err := ParseAmount(typed, "USD")
		assert.Error(t, err, typed)
	}
	assert.Equal(t, "-123,456.78 USD", Money(-12345678, "USD"))
}

// What is typed is refused or read exactly, and what a page shows can be typed back.
func FuzzParseAmount(f *testing.F) {
	f.Add(" 1,250.00 USD", int64(125000))
	f.Add("1.250", money.Max)
	f.Fuzz(func(t *testing.T, typed string, shown int64) {
		for currency, perUnit := range map[string]int64{"JPY": 1, "USD": 100, "KWD": 1000} {
			if money.InRange(shown) {
				back, err := ParseAmount(Money(shown, currency), currency)
				require.NoError(t, err)
				require.Equal(t, shown, back)
			}
			minor, err := ParseAmount(typed, currency)
			if err != nil {
				require.Equal(t, errs.InvalidRequest, errs.CodeOf(err))
				continue
			}
			exact, isNumber := new(big.Rat).SetString(strings.TrimSpace(strings.NewReplacer(",", "", currency, "").Replace(typed)))
			require.True(t, isNumber && money.InRange(minor))
			require.Zero(t, exact.Cmp(big.NewRat(minor, perUnit)))
		}
	})
}
