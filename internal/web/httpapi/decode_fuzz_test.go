package httpapi

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/platform/errs"
)

// A refund or a shipment that names a field to narrow it is never read as one of all that is left.
func FuzzNarrowedBodyStaysNarrow(f *testing.F) {
	f.Add(`{"amount": null}`)
	f.Add(`{"items": [ ], "include_shipping": false}`)
	f.Add(`{"items": [{"line": 1, "quantity": 2}], "pay_no": "p"}`)
	f.Add(`{"replaces": "", "lost": true}`)
	f.Fuzz(func(t *testing.T, body string) {
		var sent map[string]json.RawMessage
		_ = json.Unmarshal(bytes.TrimPrefix([]byte(body), []byte("\ufeff")), &sent) // What is not an object names nothing.
		accepted := func(err error) bool {
			require.Contains(t, []errs.Code{"", errs.InvalidRequest, errs.TooLarge}, errs.CodeOf(err))
			return err == nil
		}
		if refund, err := decode[api.NewRefund](requestWith(body)); accepted(err) {
			sized := sent["amount"] != nil || sent["items"] != nil || sent["include_shipping"] != nil
			require.True(t, !sized || refund.Amount != nil || len(refund.Items) > 0 || refund.IncludeShipping)
			require.True(t, sent["pay_no"] == nil || refund.PayNo != "")
		}
		if parcel, err := decode[api.NewParcel](requestWith(body)); accepted(err) {
			require.True(t, sent["items"] == nil || len(parcel.Items) > 0)
			require.True(t, sent["replaces"] == nil || parcel.Replaces != "")
		}
	})
}
