package behaviour

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
)

// The expected answers are read from the table "Which layer answered" in docs/idempotency.md.
func TestTheHeadersAreAsTheManualSays(t *testing.T) {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	d := Start(t, noPolling, Env{"ORDERD_REDIS": redisURL})
	got := map[string][]Reply{}
	row := func(request string, replies ...Reply) { got[request] = replies }
	flush := func() { require.NoError(t, d.App().Redis.FlushAll(t.Context()).Err()) }
	postTwice := func(path string, body any, header ...string) Reply {
		require.False(t, d.Post(path, body, header...).Replayed())
		return d.Post(path, body, header...)
	}
	deliverTwice := func(callback gatewaytest.Callback) Reply {
		require.False(t, d.Callback(callback).Is(200).Replayed())
		return d.Callback(callback)
	}

	token := Decode[api.Token](d.Get("/api/order/token").Is(200)).Token
	row("The same form again", postTwice("/api/order/create", NewOrder(), "Idempotent-Token", token))
	row("A form whose token is spent on other content", d.Post("/api/order/create", NewOrder(Object{"tax_amount": 1}), "Idempotent-Token", token))
	row("A form whose token is unknown", d.Post("/api/order/create", NewOrder(), "Idempotent-Token", "6f1d0c1e-8a55-4f0b-9d0a-3c2b1a090807"))

	same, other := NewOrder(Object{"order_no": "A"}), NewOrder(Object{"order_no": "A", "tax_amount": 1})
	row("A new create", d.Post("/api/orders", same, KeyHeader, "k"))
	row("The same key again", d.Post("/api/orders", same, KeyHeader, "k"))
	row("The same key with another request", d.Post("/api/orders", other, KeyHeader, "k"))
	flush()
	row("The same key again, after Redis forgot it", d.Post("/api/orders", same, KeyHeader, "k"))
	d.Post("/api/orders", same, KeyHeader, "k") // This waits until the answer is back in Redis.
	flush()
	row("The same key with another request, after Redis forgot it", d.Post("/api/orders", other, KeyHeader, "k"))
	row("The same order number again, without the key", d.Post("/api/orders", same))
	row("The same order number with other content", d.Post("/api/orders", other))

	d.Do("PATCH", "/api/orders/A", Object{"metadata": Object{"by": "first"}}, "If-Match", `"1"`).Is(200)
	row("An edit with an old `If-Match`", d.Do("PATCH", "/api/orders/A", Object{"metadata": Object{"by": "second"}}, "If-Match", `"1"`))
	row("A step that the status does not allow", d.Post("/api/orders/A/ship", nil))
	attempt := d.Attempt("A")
	row("An attempt, while the same one is live", d.Post("/api/orders/A/attempts", Object{"gateway": "custom"}))
	failure := deliverTwice(d.Provider.Callback(Object{"type": "payment.failed", "attempt_no": attempt.AttemptNo}))

	payNo, payment := d.Provider.PayOutside("A", 10000, "CNY")
	row("A payment's callback again", deliverTwice(payment))
	_, second := d.Provider.PayOutside("A", 10000, "CNY")
	row("A second payment of a paid order, which is recorded", d.Callback(second))
	row("Cancel, ship or complete again",
		postTwice("/api/orders/"+d.Create().OrderNo+"/cancel", nil),
		postTwice("/api/orders/A/ship", nil),
		postTwice("/api/orders/A/complete", nil))

	refund := Object{"amount": 100, "offline": true}
	postTwice("/api/orders/A/refunds", refund, KeyHeader, "r").Is(201)
	d.Exec("DELETE FROM idempotent_record WHERE biz_key = 'r'")
	flush()
	row("A refund's key again, after its record was purged", d.Post("/api/orders/A/refunds", refund, KeyHeader, "r"))
	row("A refusal on the merits, such as a refund of too much", d.Keyed("/api/orders/A/refunds", Object{"amount": 10000}))
	row("A refund, dispute or failure notice again",
		deliverTwice(gatewaytest.Must(d.Provider.RefundInDashboard(payNo, 200))),
		deliverTwice(d.Provider.Dispute(d.Pay(d.Create()), "opened")),
		failure)
	row("A refund or dispute notice again, while its payment is unknown",
		deliverTwice(d.Provider.Callback(Object{"type": "refund.succeeded", "pay_no": "early", "refund_no": rand.Text(), "amount": 1})),
		deliverTwice(d.Provider.Callback(Object{"type": "dispute.opened", "pay_no": "early", "amount": 1})))

	d.Stock("cup", 5)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 2)).Is(200)
	row("A `PUT` that changes nothing",
		d.Do("PUT", "/api/sales/s", saleOf("cup", 2)),
		d.Do("PUT", "/api/products/cup", Object{"name": "A cup", "unit_amount": 900, "currency": "CNY"}))
	row("A customer's second purchase in a sale", postTwice("/api/sales/s/orders", Object{"customer_id": "a"}))

	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "idempotency.md"))
	require.NoError(t, err)
	table := regexp.MustCompile("(?m)^\\| (.+) \\| (\\d{3}) \\| (yes|no) \\| (?:none|`(.+)`) \\|$").FindAllStringSubmatch(string(manual), -1)
	require.Len(t, table, len(got))
	for _, cells := range table {
		request, status, replayed, layer := cells[1], cells[2], cells[3], cells[4]
		assert.NotEmpty(t, got[request], "nothing sends %q", request)
		for _, reply := range got[request] {
			assert.Equal(t, status, strconv.Itoa(reply.Status), "%s: %s", request, reply.Body)
			assert.Equal(t, replayed == "yes", reply.Replayed(), request)
			assert.EqualValues(t, layer, reply.Layer(), request)
		}
	}
}
