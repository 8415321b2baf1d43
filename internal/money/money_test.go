package money_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"orderd/internal/money"
	"orderd/internal/platform/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func TestDecimalsAreExactInAndOut(t *testing.T) {
	for _, c := range []struct {
		text, currency string
		minor          int64
	}{{"1000", "JPY", 1000}, {"1.234", "KWD", 1234}, {"8.20", "USD", 820}, {"-0.04", "CNY", -4}, {"0.00", "EUR", 0}} {
		minor, err := money.Parse(c.text, c.currency)
		require.NoError(t, err)
		require.Equal(t, c.minor, minor)
		require.Equal(t, c.text, money.Format(minor, c.currency))
	}
}

func TestParseNeverRoundsOrGuesses(t *testing.T) {
	for _, text := range []string{"", ".", "-", "8.205", "1e3", "1,000", "1.2.3", "+1", "--1", " 1", "NaN", "10000000000000.01", "99999999999999999999"} {
		_, err := money.Parse(text, "USD")
		require.Error(t, err, text)
	}
}

func TestCurrencyIsTakenInAnyCase(t *testing.T) {
	code, err := money.Currency("cNy")
	require.NoError(t, err)
	require.Equal(t, "CNY", code)
	for _, bad := range []string{"", "ABC", "US", "uſd"} {
		_, err = money.Currency(bad)
		require.Error(t, err, bad)
	}
}

func TestArithmeticAgreesWithBigIntegers(t *testing.T) {
	amounts := rapid.OneOf(rapid.Int64(), rapid.Int64Range(0, money.Max), rapid.Int64Range(0, 1000))
	rapid.Check(t, func(t *rapid.T) {
		a, b := amounts.Draw(t, "a"), amounts.Draw(t, "b")
		agree := func(got int64, err error, exact *big.Int, legalTerms bool) {
			if legalTerms && exact.Cmp(big.NewInt(money.Max)) <= 0 {
				require.NoError(t, err)
				require.Equal(t, exact.Int64(), got)
			} else {
				require.ErrorIs(t, err, money.ErrRange)
			}
		}
		sum, err := money.Sum(a, b)
		agree(sum, err, new(big.Int).Add(big.NewInt(a), big.NewInt(b)), a >= 0 && b >= 0)
		product, err := money.Times(a, b)
		agree(product, err, new(big.Int).Mul(big.NewInt(a), big.NewInt(b)), money.InRange(a) && b >= 0)
	})
}

func TestFormatThenParseIsIdentity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		minor := rapid.Int64Range(-money.Max, money.Max).Draw(t, "minor")
		code := rapid.SampledFrom([]string{"JPY", "USD", "KWD", "CLF"}).Draw(t, "currency")
		back, err := money.Parse(money.Format(minor, code), code)
		require.NoError(t, err)
		require.Equal(t, minor, back)
	})
}

func FuzzParse(f *testing.F) {
	f.Add("8.20")
	f.Add("-.5")
	f.Fuzz(func(t *testing.T, text string) {
		if minor, err := money.Parse(text, "USD"); err == nil {
			exact, ok := new(big.Rat).SetString(text)
			require.True(t, ok)
			require.Zero(t, exact.Cmp(big.NewRat(minor, 100)))
		}
	})
}
