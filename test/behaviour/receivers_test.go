package behaviour

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app"
	. "orderd/internal/app/apptest"
	"orderd/internal/event"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/webhook"
)

func addReceiver(t *testing.T, d *Deployment, name, address string, types ...string) webhook.Receiver {
	r, err := webhook.AddReceiver(t.Context(), d.DB(), name, address, types)
	require.NoError(t, err)
	return r
}

func signedWith(secret string, sent gatewaytest.Callback) bool {
	_, err := api.VerifyWebhook(secret, sent.Body, sent.Header)
	return err == nil
}

func TestEachReceiverHasItsOwnSecretAndTypes(t *testing.T) {
	t.Parallel()
	configured, orders, paidOnly := startReceiver(t, 200), startReceiver(t, 200), startReceiver(t, 200)
	d := startTwo(t, hooks(configured.URL))
	d.Create()
	ofOrders := addReceiver(t, d, "orders", orders.URL, "order.*")
	ofPaid := addReceiver(t, d, "paid", paidOnly.URL, "order.paid", " refund.*")
	d.Pay(d.Create())
	d.Await("each has its events", func() bool {
		return len(configured.accepted()) == 3 && len(orders.accepted()) == 2 && len(paidOnly.accepted()) == 1
	})
	events := feed(d, "").Data
	sent := paidOnly.accepted()[events[2].ID][0]
	require.True(t, signedWith(ofPaid.Secret, sent))
	require.False(t, signedWith(ofOrders.Secret, sent))
	require.False(t, signedWith(webhookSecret, sent))

	awaitIdle(d)
	d.Post("/api/events/"+events[1].ID+"/resend", nil).Is(200)
	awaitIdle(d)
	require.Len(t, orders.accepted()[events[1].ID], 2)
	require.Len(t, paidOnly.accepted(), 1)
}

func TestAReceiverAddedUnderLoadMissesNothingAfterwards(t *testing.T) {
	t.Parallel()
	hook, d := startReceiver(t, 200), startTwo(t)
	create := func(int) Reply { return d.Keyed("/api/orders", NewOrder()) }
	written := make(chan []Reply)
	go func() { written <- Race(40, create) }()
	addReceiver(t, d, "shop", hook.URL)
	later := Race(20, create)
	<-written
	for _, reply := range later {
		e := List[api.Event](d.Client, "/api/events?order_no="+Decode[api.Order](reply).OrderNo)[0]
		d.Await("it has arrived", func() bool { return len(hook.accepted()[e.ID]) > 0 })
	}
}

func TestEachOldSecretSignsUntilItsOverlapEnds(t *testing.T) {
	t.Parallel()
	hook, d := startReceiver(t, 200), Start(t, Env{"ORDERD_ORDER_TTL": "1000h"})
	secrets := []string{addReceiver(t, d, "shop", hook.URL).Secret}
	rotate := func(overlap time.Duration) {
		secrets = append(secrets, gatewaytest.Must(webhook.RotateSecret(t.Context(), d.DB(), "shop", overlap)).Secret)
	}
	awaitSigners := func(want ...bool) {
		var sent gatewaytest.Callback
		d.Await("the newest secret signs", func() bool {
			e := List[api.Event](d.Client, "/api/events?order_no="+d.Create().OrderNo)[0]
			d.Await("it has arrived", func() bool { return len(hook.accepted()[e.ID]) > 0 })
			sent = hook.accepted()[e.ID][0]
			return signedWith(secrets[len(secrets)-1], sent)
		})
		for i, secret := range secrets {
			require.Equal(t, want[i], signedWith(secret, sent), "secret %d in %d signatures", i, strings.Count(sent.Header.Get("webhook-signature"), "v1,"))
		}
	}
	rotate(24 * time.Hour)
	d.Advance(time.Hour)
	rotate(24 * time.Hour)
	awaitSigners(true, true, true)
	d.Advance(23*time.Hour + time.Minute)
	awaitSigners(false, true, true)
	rotate(0)
	awaitSigners(false, false, false, true)
}

func TestWhatWaitedForARemovedReceiverGoesOnlyToTheSameURL(t *testing.T) {
	t.Parallel()
	first, second, d := startReceiver(t, 500), startReceiver(t, 200), Start(t)
	remove := func() int64 {
		waiting := gatewaytest.Must(webhook.RemoveReceiver(t.Context(), d.DB(), "shop"))
		d.Await("the instance has followed", func() bool { return !d.App().Webhooks.HasReceivers() })
		return waiting
	}
	addReceiver(t, d, "shop", first.URL)
	d.Create()
	d.Await("it has failed", func() bool { return d.Count("webhook_deliveries WHERE tries > 0") == 1 })
	require.EqualValues(t, 1, remove())
	d.Await("no try is under way", func() bool { return d.Count("jobs WHERE queue = 'webhooks' AND claim <> ''") == 0 })
	first.answer(200)

	addReceiver(t, d, "shop", second.URL)
	d.Create()
	d.Await("the new URL has the new event", func() bool { return len(second.accepted()) == 1 })
	require.Zero(t, remove())
	require.Empty(t, first.accepted())

	again := addReceiver(t, d, "shop", first.URL)
	awaitIdle(d)
	require.Len(t, first.accepted(), 1)
	require.Len(t, second.accepted(), 1)
	require.True(t, signedWith(again.Secret, first.accepted()[feed(d, "").Data[0].ID][0]))
}

func TestEventsThatARemovedReceiverWasBehindWithWaitForIt(t *testing.T) {
	t.Parallel()
	hook, d := startReceiver(t, 200), Start(t)
	settings := gatewaytest.Must(app.ParseSettings(d.Env()))
	d.Stop()
	stored := gatewaytest.Must(settings.Storage.Open(t.Context(), false))
	defer stored.Close()
	gatewaytest.Must(webhook.AddReceiver(t.Context(), stored, "shop", hook.URL, nil))
	require.NoError(t, stored.Tx(t.Context(), func(tx *db.Tx) error {
		return event.Add(tx, event.Event{Type: event.CustomerErased, Data: []byte(`{"customer_id":"c","orders":0}`)})
	}))
	require.EqualValues(t, 1, gatewaytest.Must(webhook.RemoveReceiver(t.Context(), stored, "shop")))

	d.AddInstance()
	addReceiver(t, d, "shop", hook.URL)
	d.Await("it has arrived", func() bool { return len(hook.accepted()) == 1 })
}
