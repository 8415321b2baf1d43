package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
