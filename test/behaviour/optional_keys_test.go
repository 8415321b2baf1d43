package behaviour

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

const tokenHeader = "Idempotent-Token"

func formToken(d *Deployment) string {
	return Decode[api.Token](d.Get("/api/order/token").Is(200)).Token
}

func TestAnAttemptHonoursItsKey(t *testing.T) {
	t.Parallel()
	redisURL, stopRedis := testenv.OwnRedis(t)
	d := startTwo(t, noPolling, Env{"ORDERD_REDIS": redisURL})
	o := d.Create()
	path, body := "/api/orders/"+o.OrderNo+"/attempts", Object{"gateway": "custom"}
	start := func(int) Reply { return d.Post(path, body, KeyHeader, "k") }
	replies := Race(20, start)
	first := oneFresh(t, replies).Is(201)
	for _, r := range replies {
		require.Equal(t, first.Body, r.Is(201).Body)
	}
	d.Post(path, Object{"gateway": "custom", "method": "qr"}, KeyHeader, "k").Refused(errs.KeyReused)
	d.Post("/api/orders/"+d.Create().OrderNo+"/attempts", body, KeyHeader, "k").Refused(errs.KeyReused)
	d.Customer("c-8").Post(path, body, KeyHeader, "k").Refused(errs.NotFound)

	// Once the attempt has ended, a request without the key would start another.
	d.Callback(d.Provider.Callback(Object{"type": "payment.failed", "attempt_no": Decode[api.Attempt](first).AttemptNo})).Is(200)
	for _, lose := range []func(){func() {}, stopRedis} {
		lose()
		require.Equal(t, first.Body, start(0).Is(201).Body)
	}
	require.Len(t, List[api.Attempt](d.Client, "/api/attempts"), 1)
	d.Post(path, body, KeyHeader, "another").Is(201)
	d.Pay(o)
	require.Equal(t, first.Body, start(0).Is(201).Body)
}

func TestAnAttemptsKeyOutlivesAGatewayError(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	path := "/api/orders/" + d.Create().OrderNo + "/attempts"
	start := func() Reply { return d.Post(path, Object{"gateway": "custom"}, KeyHeader, "k") }
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Refusal, 1)
	start().Refused(errs.GatewayRefused)
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.LostAnswer, 1)
	start().Refused(errs.GatewayError)
	require.Equal(t, start().Is(200).Body, start().Is(200).Body)
	require.Len(t, d.Provider.Books().Attempts, 1)
}

func TestSyncHonoursItsKey(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	o := d.Create()
	a, path := d.Attempt(o.OrderNo), "/api/orders/"+o.OrderNo+"/sync"
	first := d.Post(path, nil, KeyHeader, "k").Is(200)
	_, _, err := d.Provider.Pay(a.AttemptNo)
	require.NoError(t, err)
	again := d.Post(path, nil, KeyHeader, "k").Is(200)
	require.Equal(t, []any{first.Body, true, `"1"`}, []any{again.Body, again.Replayed(), again.Header.Get("ETag")})
	require.Equal(t, 1, d.Provider.Calls(gatewaytest.OpQuery))
	require.Equal(t, api.OrderStatusPAID, Decode[api.Order](d.Post(path, nil).Is(200)).Status)
}

func TestACustomerTokenIsReplayedWithoutBeingStored(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	mint := func(customerID string) Reply {
		return d.Post("/api/customer-tokens", Object{"customer_id": customerID}, KeyHeader, "k")
	}
	mint("").Refused(errs.InvalidRequest)
	first := mint("c-7").Is(201)
	d.Advance(time.Minute)
	again := mint("c-7").Is(201)
	require.Equal(t, []any{first.Body, true}, []any{again.Body, again.Replayed()})
	mint("c-8").Refused(errs.KeyReused)
	d.As(Decode[api.Token](again).Token).Get("/api/orders").Is(200)
	require.Equal(t, 1, d.Count("idempotent_record"))
	require.Zero(t, d.Count("idempotent_record WHERE INSTR(response, 'odc_') > 0"))
}

func TestAFormMakesOneOrderIfItsTokenOrItsKeyRepeats(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	submit := func(token, key string, fields ...Object) Reply {
		return d.Post("/api/order/create", NewOrder(fields...), tokenHeader, token, KeyHeader, key)
	}
	one, two, three := formToken(d), formToken(d), formToken(d)
	first := submit(one, "a").Is(201)
	require.False(t, first.Replayed())
	// Each shares a token or a key with one before it.
	for _, pair := range [][2]string{{one, "a"}, {two, "a"}, {two, ""}, {two, "b"}, {three, "b"}, {"expired", "b"}} {
		again := submit(pair[0], pair[1]).Is(201)
		require.Equal(t, []any{first.Body, true}, []any{again.Body, again.Replayed()}, pair)
	}
	other, fresh := Object{"tax_amount": 1}, formToken(d)
	submit(one, "a", other).Refused(errs.TokenUsed)
	submit(one, "c", other).Refused(errs.TokenUsed)
	submit(fresh, "a", other).Refused(errs.KeyReused)
	submit("expired", "c").Refused(errs.TokenInvalid)
	require.Len(t, List[api.Order](d.Client, "/api/orders"), 1)
	require.False(t, submit(fresh, "c", other).Is(201).Replayed()) // the refusals spent neither

	d.Stock("cup", 1)
	var tokens []string
	for range 12 {
		tokens = append(tokens, formToken(d))
	}
	oneFresh(t, Race(12, func(i int) Reply { return submit(tokens[i], "raced", items("cup", 1)) }))
	token := formToken(d)
	oneFresh(t, Race(12, func(i int) Reply { return submit(token, fmt.Sprint("key-", i)) }))
	require.Len(t, List[api.Order](d.Client, "/api/orders"), 4)
}

func TestAFormsRecordOutlivesItsToken(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_KEY_RETENTION": "200ms", "ORDERD_TOKEN_TTL": "48h"})
	token := formToken(d)
	submit := func() Reply { return d.Post("/api/order/create", NewOrder(), tokenHeader, token) }
	first := submit().Is(201)
	notes := "/api/orders/" + Decode[api.Order](first).OrderNo + "/notes"
	note := func() Reply { return d.Post(notes, Object{"text": "a"}, KeyHeader, "k").Is(201) }
	note()
	d.Advance(47 * time.Hour)
	d.Await("a key that is as old has been purged", func() bool { return !note().Replayed() })
	require.Equal(t, first.Body, submit().Is(201).Body)
	require.Len(t, List[api.Order](d.Client, "/api/orders"), 1)

	d.Advance(3 * time.Hour)
	d.Await("the form's record is purged in the end", func() bool { return d.Count("idempotent_record") == 0 })
}
