package shop

import (
	"cmp"
	"net/mail"
	"strings"

	"golang.org/x/text/language"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// checkShipping checks an optional address, and puts its country in capitals.
func checkShipping(s *api.Shipping) error {
	if s == nil {
		return nil
	}
	s.Country = strings.ToUpper(s.Country)
	return cmp.Or(
		valid.Text("shipping.name", s.Name, 255),
		valid.Text("shipping.phone", s.Phone, 255),
		valid.Text("shipping.address", s.Address, 1000),
		valid.Text("shipping.line2", s.Line2, 1000),
		valid.Text("shipping.city", s.City, 255),
		valid.Text("shipping.region", s.Region, 255),
		valid.Text("shipping.postal_code", s.PostalCode, 32),
		checkCountry(s.Country),
	)
}

func checkCountry(code string) error {
	if code == "" {
		return nil
	}
	region, err := language.ParseRegion(code)
	// The parser also takes three letters, groups such as EU, and aliases such as UK.
	if err != nil || !region.IsCountry() || region.Canonicalize().String() != code {
		return errs.Invalid("shipping.country must be an ISO 3166 alpha-2 code, such as CN, GB or US")
	}
	return nil
}

// checkEmail checks an optional email address.
func checkEmail(email string) error {
	if email == "" {
		return nil
	}
	if err := valid.Text("email", email, 254); err != nil {
		return err
	}
	// Japanese carriers gave out addresses with dots in a row, or before the @. They break the standard, and work.
	at := max(strings.LastIndex(email, "@"), 0)
	dotless := strings.ReplaceAll(email[:at], ".", "") + email[at:]
	parsed, err := mail.ParseAddress(dotless)
	if err != nil || parsed.Address != dotless {
		return errs.Invalid("email must be one bare address, such as name@example.com, with no name or spaces around it")
	}
	return nil
}
