// Package valid holds the checks that many request fields share. Each refusal names its field.
package valid

import (
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"orderd/internal/money"
	"orderd/internal/platform/errs"
)

// Text checks free text, which may be empty.
func Text(field, value string, charsMax int) error {
	if len(value) > charsMax && utf8.RuneCountInString(value) > charsMax {
		return errs.Invalid("%s is longer than %d characters", field, charsMax)
	}
	if !utf8.ValidString(value) {
		return errs.Invalid("%s is not UTF-8", field)
	}
	return nil
}

// Required checks free text that must say something.
func Required(field, value string, charsMax int) error {
	if strings.TrimSpace(value) == "" {
		return errs.Invalid("%s is required", field)
	}
	return Text(field, value, charsMax)
}

// CustomerID checks the shop's name for a customer.
func CustomerID(value string) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return errs.Invalid("customer_id must not contain control characters")
	}
	return Required("customer_id", value, 128)
}

// Name checks an identifier of 1 to 64 letters, digits and the given punctuation.
func Name(field, value, punctuation string) error {
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	}
	if strings.Trim(value, ".") == "" || len(value) > 64 || strings.ContainsFunc(value, foreign) {
		return errs.Invalid("%s must be 1 to 64 of A-Za-z0-9%s", field, punctuation)
	}
	return nil
}

// Amount checks an amount in minor units.
func Amount(field string, minor int64) error { return Between(field, minor, 0, money.Max) }

// Between checks a whole number, bounds included.
func Between(field string, value, least, most int64) error {
	if value < least || value > most {
		return errs.Invalid("%s must be between %d and %d", field, least, most)
	}
	return nil
}

// Currency checks a currency code and puts it in capitals.
func Currency(code *string) error {
	upper, err := money.Currency(*code)
	if err != nil {
		return errs.Invalid("currency: %v", err)
	}
	*code = upper
	return nil
}

// Time checks that a time is set, and is one that the database can hold.
func Time(field string, t time.Time) error {
	if year := t.UTC().Year(); year < 1970 || year > 9999 {
		return errs.Invalid("%s must be an RFC 3339 time between 1970 and 9999", field)
	}
	return nil
}

// WebURL checks an absolute http or https address.
func WebURL(field, value string) error {
	if u, err := url.Parse(value); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return errs.Invalid("%s must be an http or https URL", field)
	}
	return Text(field, value, 2000)
}

// Clip shortens text from outside, such as a gateway's error, to what is worth storing.
func Clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 1000)], "") }
