package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func TestAPastedCustomerIDIsTrimmed(t *testing.T) {
	d := apptest.Start(t)
	v := signedIn(t, d, "boss", auth.Admin)
	send := func(form, customer string, fields ...string) {
		query := "?customer=" + url.QueryEscape(customer)
		fields = append(fields, "amount", "5.00", "currency", "CNY")
		v.submit("/console/credit"+query, "/console/credit/"+form+query, fields...).says(t, http.StatusOK)
	}
	send("move", " c-7\u200b ", "direction", "grant")
	assert.Equal(t, 1, d.Count("credit_accounts WHERE customer_id = 'c-7' AND balance = 500"))

	// An id that was stored with a space can still be opened, to move its credit to where it belongs.
	d.Exec("UPDATE credit_accounts SET customer_id = 'c-7 '")
	d.Exec("UPDATE credit_movements SET customer_id = 'c-7 '")
	send("transfer", "c-7 ", "to", "\ufeffc-7 ")
	assert.Equal(t, 1, d.Count("credit_accounts WHERE customer_id = 'c-7' AND balance = 500"))
}
