package httpapi

// Some fields narrow a request: without them a refund or a shipment takes all that is left. A caller who
// sends one as null or empty meant to narrow and failed to, so the request is refused, and never widened.

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderd/internal/platform/errs"
)

// narrowing has the fields of any body that narrow it.
type narrowing struct {
	Amount          jsontext.Value `json:"amount"`
	Items           jsontext.Value `json:"items"`
	IncludeShipping jsontext.Value `json:"include_shipping"`
	PayNo           jsontext.Value `json:"pay_no"`
	Replaces        jsontext.Value `json:"replaces"`
	Scopes          jsontext.Value `json:"scopes"`
}

func refuseWidening(text []byte) error {
	var n narrowing
	if err := json.Unmarshal(text, &n); err != nil {
		return explain(err)
	}
	// Any one of these three says how much is refunded, and the others may then be empty.
	sized := slices.ContainsFunc([]jsontext.Value{n.Amount, n.Items, n.IncludeShipping}, func(v jsontext.Value) bool {
		return v != nil && !isEmpty(v)
	})
	switch {
	case isEmpty(n.Amount): // JavaScript writes NaN as null.
		return errs.Invalid("amount must not be null")
	case isEmpty(n.Items) && !sized:
		return errs.Invalid("items must not be null or empty: name at least one")
	case isEmpty(n.IncludeShipping) && !sized:
		return errs.Invalid("include_shipping that is not true needs items or an amount; to refund everything, leave it out")
	case isEmpty(n.PayNo):
		return errs.Invalid("pay_no must not be null or empty")
	case isEmpty(n.Replaces):
		return errs.Invalid("replaces must not be null or empty")
	case isEmpty(n.Scopes):
		return errs.Invalid("scopes must name at least one scope; leave it out for read and pay")
	default:
		return nil
	}
}

// isEmpty reports whether a field was sent, and selects nothing.
func isEmpty(v jsontext.Value) bool {
	switch v.Kind() {
	case 'n', 'f':
		return true
	case '"', '[':
		return len(bytes.TrimSpace(v[1:len(v)-1])) == 0
	default:
		return false
	}
}
