package console_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
)

func TestForms(t *testing.T) {
	s := startBusyShop(t)
	admin, clerk := signedIn(t, s.Deployment, "boss", auth.Admin), signedIn(t, s.Deployment, "clerk", auth.Write)
	o := s.Create()
	s.Pay(o)
	page := "/console/orders/" + o.OrderNo

	t.Run("a refund acts once, and only for an admin on this site", func(t *testing.T) {
		admin.submit(page, page+"/refund", "amount", "1,000").says(t, http.StatusBadRequest, "two ways", `value="1,000"`)
		admin.submit(page, page+"/refund", "csrf", "").says(t, http.StatusForbidden)
		clerk.post(page+"/refund", clerk.open(page+"/note", "amount", "1")).says(t, http.StatusForbidden, "admin role")
		form := admin.open(page+"/refund", "amount", "10.50")
		admin.header.Set("Sec-Fetch-Site", "cross-site")
		admin.post(page+"/refund", form).says(t, http.StatusForbidden)
		admin.header.Del("Sec-Fetch-Site")
		replies := apptest.Race(8, func(int) apptest.Reply { return apptest.Reply{Status: admin.post(page+"/refund", form).status} })
		assert.Equal(t, map[int]int{http.StatusOK: 8}, apptest.Statuses(replies))
		form.Set("amount", "2")
		admin.post(page+"/refund", form).says(t, http.StatusConflict, "sent before")
		assert.Equal(t, 1, s.Count("refunds WHERE order_no = ?", o.OrderNo))
		assert.Equal(t, 1, s.Count("refunds WHERE amount = 1050 AND actor = 'operator:boss'"))
	})
	t.Run("an expired form is closed, and shows what was typed", func(t *testing.T) {
		back := clerk.submit(page, page+"/note", "token", "00000000-0000-4000-8000-000000000000", "text", "A long story")
		assert.NotContains(t, back.says(t, http.StatusBadRequest, "expired", ">A long story<").html, `name="token"`)
		bosses := admin.get(page + "/note").at.RequestURI()
		assert.NotContains(t, clerk.get(bosses).says(t, http.StatusOK, "another operator").html, `name="token"`)
	})
	t.Run("a stale edit says what changed, and undoes nothing", func(t *testing.T) {
		s.Await("the refund has ended", func() bool { return s.Order(o.OrderNo).AmountRefunded > 0 })
		stale := clerk.open(page+"/edit", "name", "Mine")
		admin.submit(page, page+"/edit", "phone", "555 0199").says(t, http.StatusOK)
		back := clerk.post(page+"/edit", stale).says(t, http.StatusPreconditionFailed, "<ins>555 0199</ins>")
		clerk.post(page+"/edit", back.form(t, page+"/edit")).says(t, http.StatusOK)
		assert.Equal(t, &api.Shipping{Name: "Mine", Phone: "555 0199"}, s.Order(o.OrderNo).Shipping)
		for _, thing := range []string{"/console/products/cup", "/console/sales/launch"} {
			stale := clerk.open(thing+"/edit", "price", "1")
			admin.submit(thing, thing+"/edit", "price", "7.25").says(t, http.StatusOK, "7.25 CNY")
			clerk.post(thing+"/edit", stale).says(t, http.StatusPreconditionFailed, "<ins>7.25")
		}
	})
	t.Run("the other forms act", func(t *testing.T) {
		unpaid, mismatch := "/console"+s.pages["unpaid"], "/console"+s.pages["case"]
		clerk.submit(page, page+"/ship", "tracking_no", "T-1").says(t, http.StatusOK, "T-1")
		clerk.submit(page, page+"/complete").says(t, http.StatusOK, ">Completed<")
		clerk.submit(unpaid, unpaid+"/cancel").says(t, http.StatusOK, "Cancelled by the shop")
		admin.submit(mismatch, mismatch+"/resolve", "action", "refund").says(t, http.StatusOK, ">Resolved<")
		clerk.submit("/console/products", "/console/product/create", "sku", "cup", "name", "Other", "price", "1", "currency", "usd").says(t, http.StatusBadRequest, "already")
		clerk.submit("/console/products", "/console/product/create", "sku", "pot", "name", "Pot", "price", "1,200", "currency", "jpy").says(t, http.StatusOK, "1,200 JPY")
		clerk.submit("/console/products/pot", "/console/products/pot/move", "quantity", "5").says(t, http.StatusOK, "5 in stock")
		clerk.submit("/console/sales", "/console/sale/create?sku=pot", "sale_id", "pots", "price", "900", "quantity", "2",
			"starts_at", "2999-01-01T10:00", "ends_at", "2999-01-01T11:00").says(t, http.StatusOK, "Scheduled")
		clerk.submit("/console/webhooks", "/console/webhooks/resend?event="+apptest.List[api.Event](s.Client, "/api/events")[0].ID+"&receiver="+
			gatewaytest.Must(s.App().Webhooks.Receivers(s.DB().Read(t.Context())))[0].EndpointID).says(t, http.StatusOK, "queued again")

		waiting := s.Create()
		_, _, err := s.Provider.Pay(s.Attempt(waiting.OrderNo).AttemptNo)
		require.NoError(t, err)
		clerk.submit("/console/orders/"+waiting.OrderNo, "/console/orders/"+waiting.OrderNo+"/sync").says(t, http.StatusOK, "Paid 100.00 CNY")

		settle := func(date string) answer {
			var upload strings.Builder
			for name, values := range admin.open("/console/settlements/run", "gateway", "custom", "date", date) {
				upload.WriteString("--b\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + values[0] + "\r\n")
			}
			upload.WriteString("--b\r\nContent-Disposition: form-data; name=file; filename=s.csv\r\n\r\n" + statementHeader + "payment,P-77,,A-7,3.00,CNY,0,2020-01-02T10:00:00Z\r\n--b--\r\n")
			return admin.do(http.MethodPost, "/console/settlements/run", "multipart/form-data; boundary=b", strings.NewReader(upload.String()))
		}
		settle("2020-01-01").says(t, http.StatusBadRequest, "no row of 2020-01-01", "dated 2020-01-02")
		require.Zero(t, s.Count("settlements WHERE date = ?", "2020-01-01"))
		settle("2020-01-02").says(t, http.StatusOK, "Missing here", "P-77")
	})
}

func TestSessionsAndLockout(t *testing.T) {
	redis, stopRedis := testenv.OwnRedis(t)
	d := apptest.Start(t, apptest.Env{"ORDERD_REDIS": redis, "ORDERD_MYSQL": ""})
	v := newVisitor(t, d.App().URL())
	first, err := os.ReadFile(d.App().Settings.Storage.PasswordFile())
	require.NoError(t, err)
	for _, end := range []func(){
		func() { d.Advance(auth.SessionTTL + time.Second) },
		func() { require.NoError(t, auth.RevokeSessions(t.Context(), d.DB(), "admin")) },
		func() { v.post("/console/sign-out", v.get("/console").form(t, "/console/sign-out")) },
		func() { require.NoError(t, auth.SetPassword(t.Context(), d.DB(), "admin", password)) },
	} {
		back := v.post("/console/sign-in", url.Values{"name": {"admin"}, "password": {strings.TrimSpace(string(first))}, "next": {"//127.0.0.1:1/"}})
		require.Equal(t, "/console", back.at.Path)
		end()
		require.Equal(t, "/console/sign-in", v.get("/console").at.Path)
	}
	v.signIn("admin", password).says(t, http.StatusOK, "Overview")

	guesser := newVisitor(t, d.AddInstance().URL())
	guesses := apptest.Race(12, func(int) apptest.Reply { return apptest.Reply{Status: guesser.signIn("admin", "a guess").status} })
	assert.Equal(t, map[int]int{http.StatusUnauthorized: 5, http.StatusTooManyRequests: 7}, apptest.Statuses(guesses))
	v.header.Set("X-Forwarded-For", "192.0.2.1")
	v.signIn("admin", password).says(t, http.StatusTooManyRequests)

	stopRedis()
	v.signIn("admin", password).says(t, http.StatusServiceUnavailable)
	page := "/console/orders/" + d.Create().OrderNo
	v.get(page).says(t, http.StatusOK, "Unpaid")
	v.get(page+"/note").says(t, http.StatusServiceUnavailable, "Forms need Redis")
}
