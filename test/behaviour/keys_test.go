package behaviour

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

func TestTwoHundredCopiesOfEachWriteHaveOneEffect(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	storm := func(method, path string, body any, header ...string) Reply {
		t.Helper()
		replies := Race(200, func(int) Reply { return d.Do(method, path, body, header...) })
		fresh := oneFresh(t, replies)
		for _, r := range replies {
			require.JSONEq(t, string(fresh.Body), string(r.Body))
		}
		return fresh
	}
	key := []string{KeyHeader, "one-key"}
	storm("PUT", "/api/products/cup", Object{"name": "Cup", "unit_amount": 900, "currency": "CNY"})
	storm("POST", "/api/products/cup/movements", Object{"quantity": 4}, key...)
	storm("PUT", "/api/sales/s", saleOf("cup", 1))
	storm("POST", "/api/sales/s/orders", Object{"customer_id": "c-7"})
	cup := NewOrder(items("cup", 1))
	storm("POST", "/api/order/create", cup, "Idempotent-Token", Decode[api.Token](d.Get("/api/order/token")).Token)
	unwanted := Decode[api.Order](storm("POST", "/api/orders", cup, key...))
	storm("POST", "/api/orders", NewOrder(items("cup", 1), Object{"order_no": "A"})) // the last unit
	storm("POST", "/api/orders/"+unwanted.OrderNo+"/cancel", nil)
	storm("PATCH", "/api/orders/A", Object{"metadata": Object{"a": "b"}}, "If-Match", "1", KeyHeader, "one-key")
	storm("POST", "/api/orders/A/notes", Object{"text": "hello"}, key...)
	attempt := Decode[api.Attempt](storm("POST", "/api/orders/A/attempts", Object{"gateway": "custom"}))
	_, callback, err := d.Provider.Pay(attempt.AttemptNo)
	require.NoError(t, err)
	oneFresh(t, Race(200, func(int) Reply { return d.Callback(callback) }))
	storm("POST", "/api/orders/A/ship", nil)
	storm("POST", "/api/orders/A/complete", nil)
	storm("POST", "/api/orders/A/refunds", Object{"amount": 100}, key...)
	_, stray := d.Provider.PayOutside("nowhere", 1, "CNY")
	oneFresh(t, Race(200, func(int) Reply { return d.Callback(stray) }))
	storm("POST", "/api/cases/"+openCases(d)[0].ID+"/resolve", Object{"action": "refund"})
	d.Await("both refunds are made", func() bool { return d.Count("refunds WHERE status = 'succeeded'") == 2 })

	for table, want := range map[string]int{"orders": 4, "order_notes": 1, "attempts": 1, "payment_record": 2, "refunds": 2, "cases": 1} {
		require.Equal(t, want, d.Count(table), table)
	}
	require.EqualValues(t, 1, stockOf(d, "cup"))
	require.Len(t, d.Provider.Books().Refunds, 2)
}

func TestAKeyReplaysItsFirstAnswerFromEitherLayer(t *testing.T) {
	t.Parallel()
	redisURL, stopRedis := testenv.OwnRedis(t)
	d := Start(t, Env{"ORDERD_REDIS": redisURL})
	body := `{"customer_id":"c","currency":"CNY","items":[{"name":"x","unit_amount":1,"quantity":1}],"metadata":{"a":"1","b":"2"}}`
	respelled := `{ "metadata": {"b":"2", "a":"\u0031"}, "items":[{"quantity":1,"unit_amount":1,"name":"x"}], "currency":"CNY", "customer_id":"c" }`
	first := d.Post("/api/orders", body, KeyHeader, "k").Is(201)
	d.Pay(Decode[api.Order](first))
	replay := func(layer errs.Layer) {
		t.Helper()
		again := keyOf(t, d, auth.Write).Post("/api/orders", respelled, "X-Idempotency-Key", `"k"`).Is(201)
		require.Equal(t, first.Body, again.Body)
		require.Equal(t, []any{`"1"`, true, layer}, []any{again.Header.Get("ETag"), again.Replayed(), again.Layer()})
		d.Post("/api/orders", NewOrder(), KeyHeader, "k").Refused(errs.KeyReused)
		keyOf(t, d, auth.Read).Post("/api/orders", body, KeyHeader, "k").Refused(errs.Forbidden)
	}
	replay(errs.LayerCache)
	require.NoError(t, d.App().Redis.FlushAll(t.Context()).Err())
	replay(errs.LayerRecord)
	stopRedis()
	replay(errs.LayerRecord)
	require.Equal(t, 1, d.Count("orders"))
	require.Regexp(t, `orderd_duplicates_total\{layer="record"\} [34]\n`, string(d.Get("/metrics").Body))
}

func TestAKeyCoversThePath(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Post("/api/orders/"+d.Create().OrderNo+"/notes", Object{"text": "a"}, KeyHeader, "k").Is(201)
	d.Post("/api/orders/"+d.Create().OrderNo+"/notes", Object{"text": "a"}, KeyHeader, "k").Refused(errs.KeyReused)
}

func TestAKnownOrderNoIsComparedByItsFirstContent(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Post("/api/orders", NewOrder(Object{"order_no": "A"})).Is(201)
	d.Do("PATCH", "/api/orders/A", Object{"metadata": Object{"a": "b"}}, "If-Match", "1").Is(200)
	again := d.Keyed("/api/orders", NewOrder(Object{"order_no": "A", "currency": "cny", "tax_amount": 0})).Is(200)
	require.Equal(t, errs.LayerUniqueIndex, again.Layer())
	require.EqualValues(t, 2, Decode[api.Order](again).Version)
	d.Post("/api/orders", NewOrder(Object{"order_no": "A", "tax_amount": 1})).Refused(errs.OrderNoTaken)
}

func TestTheAnswerToASlowCreateIsLost(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 5)
	end := hold(t, d, "UPDATE products SET version = version WHERE sku = 'cup'")
	impatient, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	body := gatewaytest.JSON(NewOrder(items("cup", 1)))
	request, _ := http.NewRequestWithContext(impatient, http.MethodPost, d.App().URL()+"/api/orders", bytes.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + AdminKey}, KeyHeader: {"k"}}
	_, err := http.DefaultClient.Do(request) //nolint:bodyclose // there is no answer
	require.ErrorIs(t, err, context.DeadlineExceeded)
	end(false)

	d.Await("the abandoned create has committed", func() bool { return d.Count("orders") == 1 })
	require.True(t, d.Post("/api/orders", body, KeyHeader, "k").Is(201).Replayed())
	require.EqualValues(t, 4, stockOf(d, "cup"))
}

func TestADuplicateOfAStuckRequestIsToldInProgress(t *testing.T) {
	t.Parallel()
	d := Start(t)
	path := "/api/orders/" + d.Create().OrderNo + "/cancel"
	end := hold(t, d, "UPDATE orders SET version = version")
	first := make(chan Reply)
	go func() { first <- d.Post(path, nil, KeyHeader, "k") }()
	time.Sleep(300 * time.Millisecond)
	duplicate := d.Post(path, nil, KeyHeader, "k")
	end(false)
	replies := []Reply{<-first, duplicate}
	require.Equal(t, 1, Statuses(replies)[409], "%s %s", replies[0].Body, replies[1].Body)
	for _, r := range replies {
		if r.Status == 409 {
			r.Refused(errs.InProgress)
			require.NotEmpty(t, r.Header.Get("Retry-After"))
		}
	}
	require.EqualValues(t, 2, Decode[api.Order](d.Post(path, nil, KeyHeader, "k").Is(200)).Version)
}

func TestIdentifiersCompareByteForByte(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_AUTO_REFUND": "false"})
	for _, name := range []string{"aB", "Ab"} {
		require.False(t, d.Post("/api/orders", NewOrder(), KeyHeader, name).Is(201).Replayed())
		require.Equal(t, name, d.Create(Object{"order_no": name}).OrderNo)
	}
	for _, payNo := range []string{"aB", "Ab", "x", "x "} {
		require.False(t, d.Callback(paid(d, payNo, "aB", 10_000, "CNY")).Is(200).Replayed())
	}
	require.Len(t, payments(d, "order_no=aB"), 4)
	require.Len(t, payments(d, "pay_no=x"), 1)
	require.Equal(t, api.OrderStatusINIT, d.Order("Ab").Status)
}

func TestTwinsOfAnInsertThatRollsBack(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	redisURL, stopRedis := testenv.OwnRedis(t)
	stopRedis() // so that both go straight to the database
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL})
	end := hold(t, d, `INSERT INTO idempotent_record (biz_type, biz_key, request_hash, effect, status, etag, response, created_at)
		VALUES ('order.create shop', 'k', '', '', 201, '', '', NOW())`)
	replies := make(chan []Reply)
	go func() {
		replies <- Race(2, func(int) Reply { return d.Post("/api/orders", NewOrder(), KeyHeader, "k") })
	}()
	d.Await("both wait for the first", func() bool {
		return statementsLike(d, "INSERT IGNORE INTO idempotent_record%") == 2
	})
	end(false)
	oneFresh(t, <-replies)
	require.Equal(t, 1, d.Count("orders"))
}

func TestAFormTokenIsSpentOnOneContent(t *testing.T) {
	t.Parallel()
	redisURL, stopRedis := testenv.OwnRedis(t)
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL})
	d.Stock("cup", 1)
	newToken := func(c *Client) string { return Decode[api.Token](c.Get("/api/order/token").Is(200)).Token }
	submit := func(token string, body Object) Reply {
		return d.Post("/api/order/create", body, "Idempotent-Token", token)
	}
	for _, token := range []string{"", "made-up", newToken(d.Customer("c-7")), strings.Repeat("0", 32)} {
		require.Equal(t, errs.LayerToken, submit(token, NewOrder()).Is(400).Layer())
	}

	token := newToken(d.Client)
	submit(token, NewOrder(items("cup", 2))).Refused(errs.OutOfStock)
	first := submit(token, NewOrder(items("cup", 1))).Is(201) // corrected, with the same token

	raced, unspent := newToken(d.Client), newToken(d.Client)
	replies := Race(50, func(i int) Reply { return submit(raced, NewOrder(Object{"tax_amount": i})) })
	require.Equal(t, map[int]int{201: 1, 409: 49}, Statuses(replies))

	for _, lose := range []func(){func() {}, func() { d.App().Redis.FlushAll(t.Context()) }, stopRedis} {
		lose()
		require.Equal(t, first.Body, submit(token, NewOrder(items("cup", 1))).Is(201).Body)
		submit(token, NewOrder()).Refused(errs.TokenUsed)
	}
	submit(unspent, NewOrder()).Refused(errs.Unavailable)
	d.Get("/api/order/token").Refused(errs.Unavailable)
	require.Equal(t, 2, d.Count("orders"))
}

func TestWithoutRedisMoneyStillMoves(t *testing.T) {
	t.Parallel()
	redisURL, stopRedis := testenv.OwnRedis(t)
	hook := startReceiver(t, 200)
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL, "ORDERD_WEBHOOK_URLS": hook.URL, "ORDERD_WEBHOOK_SECRET": webhookSecret})
	d.Stock("cup", 2)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	stopRedis()
	o := Decode[api.Order](oneFresh(t, Race(50, func(int) Reply { return d.Post("/api/orders", NewOrder(), KeyHeader, "k") })))
	d.Pay(o)
	oneFresh(t, Race(50, func(int) Reply { return d.Post("/api/orders/"+o.OrderNo+"/refunds", nil, KeyHeader, "k") }))
	d.AwaitStatus(o.OrderNo, api.OrderStatusREFUNDED)
	unpaid := d.Customer("c-7").Create(items("cup", 1))
	d.Post("/api/sales/s/orders", Object{"customer_id": "c-7"}).Refused(errs.Unavailable)
	d.Advance(31 * time.Minute)
	d.AwaitStatus(unpaid.OrderNo, api.OrderStatusCANCELLED)
	d.Await("every event is delivered", func() bool { return len(hook.accepted()) == 9 })
	d.Get("/readyz").Is(200)
}

func TestDeploymentsThatShareARedisShareNoAnswers(t *testing.T) {
	t.Parallel()
	shared := Env{"ORDERD_REDIS": testenv.RedisURL(t)}
	one, other := Start(t, shared), Start(t, shared)
	one.Post("/api/orders", NewOrder(), KeyHeader, "k").Is(201)
	require.False(t, other.Post("/api/orders", NewOrder(), KeyHeader, "k").Is(201).Replayed())
	token := Decode[api.Token](one.Get("/api/order/token")).Token
	other.Post("/api/order/create", NewOrder(), "Idempotent-Token", token).Refused(errs.TokenInvalid)
}

func TestOldKeysArePurgedButNeverRefundTwice(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_KEY_RETENTION": "300ms"})
	o := d.Create()
	d.Pay(o)
	refund := func() api.Refund {
		return Decode[api.Refund](d.Post("/api/orders/"+o.OrderNo+"/refunds", Object{"amount": 1}, KeyHeader, "k").Is(201))
	}
	first := refund()
	d.Await("the keys are purged", func() bool { return d.Count("idempotent_record") == 0 })
	require.Equal(t, first.RefundNo, refund().RefundNo)
	require.Equal(t, 1, d.Count("refunds"))
}

func TestRepeatsThatRedisForgotSpoilNoNeighbour(t *testing.T) {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	d := Start(t, Env{"ORDERD_REDIS": redisURL})
	d.Stock("tea", 60)
	create := func(i int) Reply { return d.Post("/api/orders", NewOrder(items("tea", 1)), KeyHeader, fmt.Sprint(i)) }
	first := Race(30, create)
	require.NoError(t, d.App().Redis.FlushAll(t.Context()).Err())
	again := Race(60, create)
	require.Equal(t, map[int]int{201: 60}, Statuses(again))
	for i, r := range first {
		require.Equal(t, r.Body, again[i].Body)
	}
	require.Equal(t, 60, d.Count("orders"))
}
