package console_test

import (
	"html"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
	"orderd/internal/webhook"
)

func hooks(urls ...string) apptest.Env {
	return apptest.Env{"ORDERD_WEBHOOK_URLS": strings.Join(urls, ","), "ORDERD_WEBHOOK_SECRET": customtest.Secret}
}

func TestFailedDeliveriesAreInPlainWords(t *testing.T) {
	t.Parallel()
	broken := gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	rude := gatewaytest.Listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	selfSigned := httptest.NewUnstartedServer(nil)
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	d := apptest.Start(t, apptest.Env{"ORDERD_RETRY_BASE": "1h"},
		hooks(broken, rude, selfSigned.URL, strings.Replace(broken, "http:", "https:", 1), "http://"+testenv.FreeAddr(t)+"/secret-path"))
	d.Create()
	d.Await("all have failed", func() bool { return d.Count("webhook_deliveries WHERE tries > 0") == 5 })

	reader := signedIn(t, d, "reader", auth.Read)
	page := reader.get("/console/webhooks").says(t, http.StatusOK,
		"answered 500", "connection refused", "closed without an answer", "certificate is not trusted", "the URL says https")
	require.NotRegexp(t, `dial tcp|x509|EOF|secret-path|Waiting`, page.html)

	for stored, words := range map[string]string{
		"context deadline exceeded":                                 "no answer in time",
		"dial tcp: lookup shop.test on 127.0.0.53:53: no such host": "host name not found",
		"net/http: something new":                                   "the request failed",
	} {
		d.Exec("UPDATE webhook_deliveries SET last_error = ?", stored)
		require.NotContains(t, reader.get("/console/webhooks").says(t, http.StatusOK, words).html, stored)
	}
}

func TestDeliveriesToARemovedURLSayWhyTheyWait(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	address := gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	d := apptest.Start(t, hooks(address))
	d.Create()
	d.Await("it has failed", func() bool { return d.Count("webhook_deliveries WHERE tries > 0") == 1 })
	d.Stop()
	up.Store(true)

	d.AddInstance(hooks())
	signedIn(t, d, "reader", auth.Read).get("/console/webhooks").says(t, http.StatusOK, "Waiting, because", "removed")
	d.Stop()

	d.AddInstance(hooks(address))
	d.Await("it is delivered", func() bool { return d.Count("webhook_deliveries WHERE status = 'delivered'") == 1 })
	require.NotContains(t, signedIn(t, d, "another", auth.Read).get("/console/webhooks").html, "Waiting")
}

func TestATestEventGoesOnceToOneReceiver(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	got := make(chan gatewaytest.Callback, 10)
	address := gatewaytest.Listen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got <- gatewaytest.Callback{Header: r.Header, Body: gatewaytest.Must(io.ReadAll(r.Body))}
	}))
	shop := gatewaytest.Must(webhook.AddReceiver(t.Context(), d.DB(), "shop", address+"/secret-path", []string{"order.paid"}))
	gatewaytest.Must(webhook.AddReceiver(t.Context(), d.DB(), "other", address, nil))
	clerk, reader := signedIn(t, d, "clerk", auth.Write), signedIn(t, d, "reader", auth.Read)
	action := "/console/webhooks/test?receiver=" + shop.EndpointID

	form := clerk.open(action)
	page := clerk.post(action, form).says(t, http.StatusOK, "webhook.test", "Delivered", "order.paid")
	require.NotRegexp(t, `secret-path|whsec_|Resend`, page.html)
	clerk.post(action, form).says(t, http.StatusOK, "acted once")
	reader.post(action, form).says(t, http.StatusForbidden)
	require.Len(t, got, 1)
	sent := <-got
	typed, err := api.VerifyWebhook(shop.Secret, sent.Body, sent.Header)
	require.NoError(t, err)
	require.Equal(t, "operator:clerk", typed.(api.WebhookTestEvent).Actor)
	require.Empty(t, apptest.List[api.Event](d.Client, "/api/events"))

	form = clerk.open(action)
	gatewaytest.Must(webhook.RemoveReceiver(t.Context(), d.DB(), "shop"))
	clerk.post(action, form).says(t, http.StatusNotFound, "no receiver")
}

func TestThePageShowsWhatArrivedWhereAndResendsToOneReceiver(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_RETRY_BASE": "1h"})
	d.Create(object{"order_no": "before-any-receiver"})
	var toBooks, toWarehouse atomic.Int64
	add := func(name string, tries *atomic.Int64, status int) webhook.Receiver {
		address := gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			w.WriteHeader(status)
		}))
		return gatewaytest.Must(webhook.AddReceiver(t.Context(), d.DB(), name, address, []string{"order.created"}))
	}
	add("books", &toBooks, http.StatusOK)
	warehouse := add("warehouse", &toWarehouse, http.StatusInternalServerError)
	d.Pay(d.Create(object{"order_no": "A-1"}))
	clerk := signedIn(t, d, "clerk", auth.Write)
	deliveries := func(query string) string {
		_, table, _ := strings.Cut(clerk.get("/console/webhooks"+query).html, `id="deliveries"`)
		return table
	}
	d.Await("both are tried", func() bool {
		return strings.Contains(deliveries(""), "Delivered") && strings.Contains(deliveries(""), "answered 500")
	})

	require.NotRegexp(t, `before-any-receiver|order.paid`, deliveries(""))
	require.Contains(t, deliveries("?status=delivered"), "To books")
	require.NotContains(t, deliveries("?status=delivered"), "warehouse")
	require.Contains(t, deliveries("?status=failing"), "To warehouse")
	require.NotContains(t, deliveries("?status=failing"), "books")

	link := regexp.MustCompile(`/console/webhooks/resend[^"]*`).FindString(deliveries("?status=failing"))
	clerk.submit("/console/webhooks", html.UnescapeString(link)).says(t, http.StatusOK, "queued again")
	d.Await("it is resent", func() bool { return d.Count("webhook_deliveries WHERE tries = 2") == 1 })
	require.EqualValues(t, 2, toWarehouse.Load())
	require.EqualValues(t, 1, toBooks.Load())

	page := clerk.submit("/console/webhooks", "/console/webhooks/test?receiver="+warehouse.EndpointID)
	page.says(t, http.StatusUnprocessableEntity, "did not arrive at warehouse", "answered 500")
}
