package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func orderFor(orderNo, customerID, name string, amount int) apptest.Object {
	return apptest.Object{
		"order_no": orderNo, "customer_id": customerID, "email": customerID + "@example.com",
		"items":    []apptest.Object{{"name": "Oolong", "unit_amount": amount, "quantity": 1}},
		"shipping": apptest.Object{"name": name, "address": "1 Tea Street", "city": "Leeds", "country": "GB"},
	}
}

func TestOrdersAreFilteredAndDownloaded(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Create(orderFor("cheap-1", "c-1", "Ada Smith", 500))
	d.Create(orderFor("dear-2", "c-2", "Bo <b>Smith", 5000))
	d.Create(orderFor("dear-3", "c-3", "Cy Jones", 5001))
	v := signedIn(t, d, "viewer", auth.Read)

	assert.NotContains(t, v.get("/console/search?q=smith").says(t, http.StatusOK, "cheap-1", "dear-2").html, "<b>Smith")
	assert.Equal(t, "/console/orders/dear-3", v.get("/console/search?q=JONES").at.Path)
	for _, page := range []string{"/console/orders", "/console/orders.csv"} {
		for _, query := range []string{"?q=smith&least=5.01", "?least=50&most=50.00&currency=cny"} {
			listed := v.get(page + query).html
			assert.Contains(t, listed, "dear-2", page+query)
			assert.NotRegexp(t, "cheap-1|dear-3", listed, page+query)
		}
	}
	v.get("/console/orders?least=1&currency=USD").says(t, http.StatusOK, "No orders")
	v.get("/console/orders?least=9&most=1").says(t, http.StatusBadRequest, "less than the lowest")
}

func TestEditingAnAddressKeepsItsOtherFields(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	o := d.Create(orderFor("A", "c-1", "Ada Smith", 500))
	v := signedIn(t, d, "clerk", auth.Write)
	v.submit("/console/orders/A", "/console/orders/A/edit", "country", "UK").says(t, http.StatusBadRequest, "Country must be")
	v.submit("/console/orders/A", "/console/orders/A/edit", "address", "1 Tea Street", "postal_code", "LS1 4AP").says(t, http.StatusOK, "LS1 4AP")
	o.Shipping.PostalCode = "LS1 4AP"
	assert.Equal(t, o.Shipping, d.Order("A").Shipping)
	assert.Equal(t, o.Email, d.Order("A").Email)
}

func TestInABrowserAnOrderIsFoundBySurnameAndItsCustomerErased(t *testing.T) {
	d := apptest.Start(t)
	d.Pay(d.Create(orderFor("A", "c-1", "Ada Lovelace", 500)))
	d.Create(orderFor("B", "c-1", "Ada Lovelace", 700))
	d.Create(orderFor("C", "c-2", "Cy Jones", 900))
	d.Post("/api/orders/A/ship", nil).Is(http.StatusOK)
	addOperator(t, d, "boss", auth.Admin)
	p := newTab(t, startChromium(t))
	p.signIn(d.App().URL(), "boss", password)
	searchFor := func(text string) {
		p.fill("#search", text)
		p.leave(`() => document.querySelector("#search").form.requestSubmit()`, "")
	}
	erase := func() {
		p.tick("[name=sure]")
		p.send()
	}

	searchFor("lovelace")
	p.shows("td", "Ada Lovelace")
	p.fitsAPhone("found")
	p.follow(`a[href="/console/orders/A"]`)
	p.shows("dd", "c-1@example.com")
	p.openForm("erase")
	erase()
	p.shows("[role=alert]", "Order B is unpaid")
	p.fitsAPhone("erase")

	d.Post("/api/orders/B/cancel", nil).Is(http.StatusOK)
	erase()
	p.shows("[role=status]", "erased")
	p.shows(".timeline", "Personal data erased")
	require.NotRegexp(t, "Lovelace|Leeds|c-1@", p.MustHTML())
	assert.Empty(t, d.Order("B").Email)
	searchFor("lovelace")
	p.shows("h2", "Nothing matches")
	p.open(d.App().URL() + "/console/orders")
	p.shows("td", "Cy Jones")
	p.fitsAPhone("orders")
}
