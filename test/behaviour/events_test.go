package behaviour

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/event"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

func hooks(urls string) Env {
	return Env{"ORDERD_WEBHOOK_URLS": urls, "ORDERD_WEBHOOK_SECRET": customtest.Secret + "," + webhookSecret}
}

func feed(d *Deployment, cursor string) api.EventList {
	return Decode[api.EventList](d.Get("/api/events?limit=1000&cursor=" + cursor).Is(200))
}

func TestAnEventThatCommitsLateIsNotSkipped(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	hook := startReceiver(t, 200)
	d := Start(t, hooks(hook.URL))
	d.Callback(paid(d, "P", "nowhere", 1, "CNY")).Is(200)
	start := feed(d, "")
	end := holdOpen(t, d, func(tx *db.Tx) {
		assert.NoError(t, event.Add(tx, event.Event{Type: event.Type(start.Data[0].Type), Actor: "slow", Data: event.Data(start.Data[0].Data)}))
	})
	d.Create()
	early := feed(d, start.NextCursor)
	require.Len(t, early.Data, 1)
	end(true)

	late := feed(d, early.NextCursor)
	require.Len(t, late.Data, 1)
	require.Equal(t, "slow", late.Data[0].Actor)
	require.Equal(t, api.EventList{Data: []api.Event{}, NextCursor: late.NextCursor}, feed(d, late.NextCursor))
	d.Await("all four are delivered", func() bool { return len(hook.accepted()) == 4 })
}

func TestAReaderWhoPollsUnderLoadMissesNothing(t *testing.T) {
	t.Parallel()
	hook := startReceiver(t, 200)
	d := startTwo(t, hooks(hook.URL))
	written := make(chan []Reply)
	go func() { written <- Race(150, func(int) Reply { return d.Keyed("/api/orders", NewOrder()) }) }()
	seen, cursor := map[string]bool{}, ""
	d.Await("the feed has shown all", func() bool {
		page := feed(d, cursor)
		for _, e := range page.Data {
			require.False(t, seen[e.ID])
			seen[e.ID] = true
		}
		cursor = page.NextCursor
		return len(seen) == 150
	})
	require.Equal(t, map[int]int{201: 150}, Statuses(<-written))
	d.Await("all are delivered", func() bool { return len(hook.accepted()) == 150 })
}

func TestEachReceiverIsServedOnItsOwn(t *testing.T) {
	t.Parallel()
	good, hung, flaky, added := startReceiver(t, 200), startReceiver(t, 0), startReceiver(t, 307), startReceiver(t, 200)
	d := Start(t, hooks(hung.URL+","+flaky.URL+","+good.URL))
	Race(70, func(int) Reply { return d.Keyed("/api/orders", NewOrder()) }) // more than one receiver has workers
	d.Await("the good receiver has all", func() bool { return len(good.accepted()) == 70 })
	require.Regexp(t, `orderd_queue_depth\{queue="webhooks"\} [12]\d\d\n`, string(d.Get("/metrics").Body))
	flaky.answer(200)
	d.Await("the flaky one has all", func() bool { return len(flaky.accepted()) == 70 })

	d.Stop()
	d.AddInstance(hooks(good.URL + "," + added.URL))
	d.Create()
	d.Await("the new one has the new event", func() bool { return len(added.accepted()) > 0 })
	require.Len(t, added.accepted(), 1)

	e := feed(d, "").Data[0]
	d.Post("/api/events/"+e.ID+"/resend", nil).Is(200)
	d.Await("it is sent again", func() bool { return len(good.accepted()[e.ID]) >= 2 })
	require.JSONEq(t, string(gatewaytest.Must(json.Marshal(e))), string(good.accepted()[e.ID][1].Body))
	d.Post("/api/events/evt_1_1/resend", nil).Refused(errs.NotFound)
}

func TestAReceiverThatStaysDeadOpensOneCase(t *testing.T) {
	t.Parallel()
	hook := startReceiver(t, 500)
	d := Start(t, hooks(hook.URL+"/secret-path"), Env{"ORDERD_ORDER_TTL": "1000h"})
	d.Create()
	d.Create()
	d.Await("both have failed", func() bool { return d.Count("webhook_deliveries WHERE tries > 0") == 2 })
	d.Advance(73 * time.Hour)
	d.Await("both are given up", func() bool { return d.Count("webhook_deliveries WHERE status = 'dead'") == 2 })
	c := openCases(d)
	require.Len(t, c, 1)
	require.NotContains(t, c[0].Detail, "secret-path")

	hook.answer(200)
	awaitIdle(d)
	d.Post("/api/cases/"+c[0].ID+"/resolve", Object{"action": "retry"}).Is(200)
	d.Await("they and the case's two events arrive", func() bool { return len(hook.accepted()) == 4 })
}

func TestTheNpmPackageAgreesBothWays(t *testing.T) {
	t.Parallel()
	hook := startReceiver(t, 200)
	d := Start(t, hooks(hook.URL))
	o := d.Create(Object{"metadata": Object{"tea": "乌龙 <&>"}})
	d.Await("the event is delivered", func() bool { return len(hook.accepted()) == 1 })
	sent := hook.accepted()[feed(d, "").Data[0].ID][0]
	headers := map[string]string{}
	for name := range sent.Header {
		headers[name] = sent.Header.Get(name)
	}
	callback := paid(d, "P", o.OrderNo, o.Amount, o.Currency).Body
	answer := gatewaytest.AskNode[struct {
		Verified json.RawMessage
		Headers  []string
	}](t, "standardwebhooks.js", Object{
		"webhook":  Object{"secret": webhookSecret, "body": string(sent.Body), "headers": headers},
		"callback": Object{"secret": customtest.Secret, "body": string(callback)},
	})
	require.JSONEq(t, string(sent.Body), string(answer.Verified))
	d.As("").Post("/api/callbacks/custom", callback, answer.Headers...).Is(200)
	require.Equal(t, api.OrderStatusPAID, d.Order(o.OrderNo).Status)
}

func TestARemovedReceiverIsNoBacklog(t *testing.T) {
	t.Parallel()
	d := Start(t, hooks(startReceiver(t, 500).URL))
	d.Create()
	d.Await("it has failed", func() bool { return d.Count("webhook_deliveries WHERE tries > 0") == 1 })
	d.Stop()
	d.AddInstance(hooks(startReceiver(t, 200).URL))
	require.Contains(t, string(d.Get("/metrics").Body), `orderd_queue_depth{queue="webhooks"} 0`)
}
