package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func openSupportDesk(t *testing.T, d *apptest.Deployment) tab {
	addOperator(t, d, "desk", auth.Read)
	p := newTab(t, startChromium(t))
	p.signIn(d.App().URL(), "desk", password)
	return p
}

func (p tab) searchFor(text string) {
	p.fill("#search", text)
	p.leave(`() => document.querySelector("#search").form.requestSubmit()`, "")
}

func TestInABrowserTheSearchBoxSaysWhyEachRowMatched(t *testing.T) {
	d := apptest.Start(t, apptest.Env{"ORDERD_TIME_ZONE": "UTC"})
	stranger := orderFor("stranger", "c-1", "Bo Rosewood", 100)
	stranger["shipping"] = object{"name": "Bo Rosewood", "phone": "4999 123456"}
	d.Create(stranger)
	wanted := d.Create(orderFor("wanted", "c-2", "Ada Rosen", 4999))
	d.Callback(d.Provider.Callback(object{
		"type": "dispute.opened", "pay_no": d.Pay(wanted), "order_no": "wanted", "dispute_no": "dp_9Qz", "amount": 4999, "currency": "CNY",
	})).Is(http.StatusOK)
	d.Do(http.MethodPut, "/api/products/k-1", object{"name": "Théière en fonte", "unit_amount": 900, "currency": "CNY"}).Is(http.StatusOK)
	p := openSupportDesk(t, d)

	p.searchFor("49.99")
	p.shows("tbody", "wanted")
	p.shows("tbody", "Matches total")
	p.until(`() => !document.body.innerText.includes("stranger")`)
	p.searchFor(wanted.CreatedAt.UTC().Format(time.DateOnly))
	p.shows("tbody", "Matches day")
	p.searchFor("rose")
	p.shows("tbody", "Matches name Bo Rosewood")
	p.fitsAPhone("search-reasons")

	for text, path := range map[string]string{
		"dp_9Qz": "/console/orders/wanted", "DP_9QZ": "/console/orders/wanted", "fonte theiere": "/console/products/k-1",
	} {
		p.searchFor(text)
		p.until(`path => location.pathname === path`, path)
	}
}

func TestInABrowserARefusedFilterKeepsItsForm(t *testing.T) {
	d := apptest.Start(t)
	p := openSupportDesk(t, d)
	for _, list := range []string{"orders", "orders.csv", "ledger", "ledger.csv"} {
		p.open(d.App().URL() + "/console/" + list + "?from=2020-03-02&to=2020-03-01")
		p.shows("[role=alert]", "before the From date")
		assert.Equal(t, "2020-03-02", p.value(".filters [name=from]"), list)
		p.until(`() => !document.querySelector(".empty, .message.warn")`)

		p.leave(`to => { const form = document.querySelector(".filters"); form.to.value = to; form.requestSubmit() }`, "2020-03-03")
		p.until(`() => !!document.querySelector(".empty") && !document.querySelector("[role=alert]")`)
	}
}

func TestTheAmountFilterAssumesNoCurrency(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Create(orderFor("in-yuan", "c-1", "Ada", 5000))
	d.Create(orderFor("in-yen", "c-1", "Ada", 50), object{"currency": "JPY"})
	d.Create(orderFor("in-dollars", "c-1", "Ada", 9000), object{"currency": "USD"})
	v := signedIn(t, d, "viewer", auth.Read)

	assert.NotContains(t, v.get("/console/orders?least=50&most=50").says(t, http.StatusOK, "in-yuan", "in-yen").html, "in-dollars")
	assert.NotRegexp(t, "in-yuan|in-dollars", v.get("/console/orders?least=50&currency=jpy").says(t, http.StatusOK, "in-yen").html)
	assert.NotRegexp(t, "in-yuan|in-yen", v.get("/console/orders?currency=USD").says(t, http.StatusOK, "in-dollars").html)
	v.get("/console/orders?least=1,250").says(t, http.StatusBadRequest, "name its currency", "Lowest total")
}

func TestTheSearchBoxSaysThatOlderOrdersAreBeingIndexed(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Damaged = true // The index loses its table, so that it stays behind.
	d.Create(orderFor("A-1", "c-1", "Ada", 5000))
	d.Exec("DROP TABLE search_terms")
	d.Exec("UPDATE search_backlog SET last_id = (SELECT MAX(id) FROM orders)")
	v := signedIn(t, d, "viewer", auth.Read)

	assert.NotContains(t, v.get("/console/search?q=ada").says(t, http.StatusServiceUnavailable, "still being indexed").html, "Nothing matches")
	v.get("/console/orders?q=ada").says(t, http.StatusServiceUnavailable, "still being indexed", "Lowest total")
	assert.Equal(t, "/console/orders/A-1", v.get("/console/search?q=A-1").at.Path)
}
