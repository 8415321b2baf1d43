package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func TestAFormActsOnlyOnWhatItsOperatorSaw(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Provider.HoldRefunds(true)
	first, second := signedIn(t, d, "first", auth.Admin), signedIn(t, d, "second", auth.Admin)
	paidOrder := func() (api.Order, string) {
		o := d.Create()
		d.Pay(o)
		return o, "/console/orders/" + o.OrderNo
	}
	mismatch := func() string {
		o := d.Create()
		_, short := d.Provider.PayOutside(o.OrderNo, 5000, "CNY")
		d.Callback(short).Is(http.StatusOK)
		return "/console/cases/" + apptest.List[api.Case](d.Client, "/api/cases?order_no="+o.OrderNo)[0].ID
	}

	t.Run("a pending refund stops every older form", func(t *testing.T) {
		o, page := paidOrder()
		ship, edit := second.open(page+"/ship", "tracking_no", "T-1"), second.open(page+"/edit", "name", "Mine")
		refund := second.open(page+"/refund", "amount", "10", "reason", "Chipped")
		first.submit(page, page+"/refund", "amount", "10").says(t, http.StatusOK, ">Pending<")
		second.post(page+"/ship", ship).says(t, http.StatusPreconditionFailed, `value="T-1"`)
		second.post(page+"/edit", edit).says(t, http.StatusPreconditionFailed, `value="Mine"`)
		back := second.post(page+"/refund", refund).says(t, http.StatusPreconditionFailed, "<ins>10.00 CNY</ins>", `value="Chipped"`)
		assert.Equal(t, 1, d.Count("refunds WHERE order_no = ?", o.OrderNo))
		assert.Equal(t, o.Version+1, d.Order(o.OrderNo).Version)

		second.post(page+"/refund", back.form(t, page+"/refund")).says(t, http.StatusOK)
		second.get(page+"/refund").says(t, http.StatusOK, "80.00 CNY is left")
	})
	t.Run("a refusal for another reason does not count as having seen", func(t *testing.T) {
		_, page := paidOrder()
		refund, ship := second.open(page+"/refund", "amount", "ten"), second.open(page+"/ship", "tracking_no", "T-2")
		first.submit(page, page+"/ship", "tracking_no", "T-1").says(t, http.StatusOK)
		back := second.post(page+"/refund", refund).says(t, http.StatusBadRequest)
		second.post(page+"/refund", back.form(t, page+"/refund", "amount", "10")).says(t, http.StatusPreconditionFailed, "<ins>Shipped</ins>")
		second.post(page+"/ship", ship).says(t, http.StatusPreconditionFailed, "<ins>T-1</ins>", ">T-2<")
	})
	t.Run("of many refunds at once, one is made", func(t *testing.T) {
		o, page := paidOrder()
		var pages []answer
		for range 6 {
			pages = append(pages, first.get(page+"/refund"))
		}
		replies := apptest.Race(len(pages), func(i int) apptest.Reply {
			return apptest.Reply{Status: first.post(page+"/refund", pages[i].form(t, page+"/refund", "amount", "10")).status}
		})
		assert.Equal(t, map[int]int{http.StatusOK: 1, http.StatusPreconditionFailed: 5}, apptest.Statuses(replies))
		assert.Equal(t, 1, d.Count("refunds WHERE order_no = ?", o.OrderNo))
	})
	t.Run("the second admin to resolve a case is told, and keeps the note", func(t *testing.T) {
		page := mismatch()
		late := second.open(page+"/resolve", "action", "dismiss", "note", "Rang the customer")
		first.submit(page, page+"/resolve", "action", "dismiss").says(t, http.StatusOK)
		second.post(page+"/resolve", late).says(t, http.StatusPreconditionFailed, "<ins>operator:first</ins>", "What you typed", ">Rang the customer<")
	})
	t.Run("a case's payment is not refunded twice", func(t *testing.T) {
		page := mismatch()
		refund, resolve := second.open(page+"/refund", "amount", "20"), second.open(page+"/resolve", "action", "refund")
		first.submit(page, page+"/refund", "amount", "20").says(t, http.StatusOK)
		second.post(page+"/refund", refund).says(t, http.StatusPreconditionFailed, "<ins>30.00 CNY</ins>")
		second.post(page+"/resolve", resolve).says(t, http.StatusPreconditionFailed)
	})
	t.Run("a case that a later settlement rewrote is not resolved, and a resolved one looks so", func(t *testing.T) {
		const day = "/console/settlements/custom/2020-01-02"
		settle := func(amount string) string {
			report, err := d.App().Settlement.Run(t.Context(), settlementOf("2020-01-02", "payment,P-99,,A-9,"+amount+",CNY,0,2020-01-02T10:00:00Z"))
			require.NoError(t, err)
			return "/console/cases/" + report.Differences.Rows[0].CaseNo
		}
		page := settle("25.00")
		old := first.open(page+"/resolve", "action", "dismiss")
		require.Equal(t, page, settle("2500.00"))
		back := first.post(page+"/resolve", old).says(t, http.StatusPreconditionFailed, "2500.00 CNY")
		first.get(day).says(t, http.StatusOK, ">Open</span>", ">Differences</span>")

		first.post(page+"/resolve", back.form(t, page+"/resolve", "action", "dismiss")).says(t, http.StatusOK)
		for _, address := range []string{day, "/console/settlements"} {
			assert.NotRegexp(t, `>(Open|Differences)</span>`, first.get(address).says(t, http.StatusOK, ">Resolved</span>").html)
		}
	})
	t.Run("signing in again after a refused form leads back to it", func(t *testing.T) {
		_, page := paidOrder()
		for _, action := range []string{page + "/refund", "/console/product/create", "/console/settlements/run"} {
			d.Advance(auth.SessionTTL + time.Second)
			first.header.Set("Referer", first.base+action)
			door := first.post(action, nil)
			back := first.post("/console/sign-in", door.form(t, "/console/sign-in", "name", "first", "password", password))
			assert.Equal(t, action, back.says(t, http.StatusOK).at.Path)
		}
	})
}
