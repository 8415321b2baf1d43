package behaviour

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/audit"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
	"orderd/internal/store"
)

// secret is in all of the customer's data, so that a dump can be searched for it.
const secret = "quixote"

func personal(orderNo string) Object {
	return Object{
		"order_no": orderNo, "email": secret + "@example.com", "metadata": Object{"for": secret}, "return_url": "https://shop.example/" + secret,
		"shipping": Object{"name": "Don Quixote", "phone": "555 0987 654", "address": "1 Quixote Street", "city": "Quixote"},
	}
}

// startErasing has a Redis of its own, because its tests read all of it.
func startErasing(t *testing.T, env ...Env) *Deployment {
	redisURL, _ := testenv.OwnRedis(t)
	return Start(t, append(env, Env{"ORDERD_REDIS": redisURL})...)
}

func cancelled(d *Deployment, fields Object) api.Order {
	return Decode[api.Order](d.Post("/api/orders/"+d.Create(fields).OrderNo+"/cancel", nil).Is(200))
}

func erase(d *Deployment) Reply { return d.Post("/api/customers/c-7/erase", nil) }

// awaitErasureJobs keeps moving the clock, since a job that is running when it moves goes on to wait again.
func awaitErasureJobs(d *Deployment) {
	d.Await("the erasure's jobs have ended", func() bool {
		d.Advance(5 * time.Second)
		return d.Count("jobs WHERE queue = 'erasures'") == 0
	})
}

func erasures(d *Deployment) []api.Event {
	return List[api.Event](d.Client, "/api/events?type=customer.erased")
}

func TestErasureLeavesNoTraceAndOldKeysStillHold(t *testing.T) {
	t.Parallel()
	shop := startReceiver(t, 503)
	d := startErasing(t, hooks(shop.URL), Env{"ORDERD_SANDBOX": "true"})
	var repeats []func() Reply
	keyed := func(method, path string, body Object, header ...string) Reply {
		header = append(header, KeyHeader, fmt.Sprint("key-", len(repeats)))
		repeats = append(repeats, func() Reply { return d.Do(method, path, body, header...) })
		first := repeats[len(repeats)-1]()
		require.Less(t, first.Status, 300, "%s", first.Body)
		return first
	}

	o := Decode[api.Order](keyed("POST", "/api/orders", NewOrder(personal("A"))))
	awaitIndexed(d)
	keyed("PATCH", "/api/orders/A", Object{"email": secret + "@example.org"}, "If-Match", "1")
	keyed("POST", "/api/orders/A/notes", Object{"text": "Quixote rang"})
	keyed("POST", "/api/orders/A/attempts", Object{"gateway": "sandbox", "payer_id": secret, "client_ip": "203.0.113.77", "return_url": "https://shop.example/" + secret})
	d.Pay(o)
	keyed("POST", "/api/orders/A/ship", Object{"tracking_no": "SF1"})
	keyed("POST", "/api/orders/A/refunds", Object{"amount": 100, "offline": true})
	keyed("POST", "/api/events/"+List[api.Event](d.Client, "/api/events")[0].ID+"/resend", Object{})
	d.Create(personal("B"))
	d.Callback(paid(d, "short", "B", 1, "CNY")).Is(200)
	keyed("POST", "/api/cases/"+openCases(d)[0].ID+"/resolve", Object{"action": "dismiss", "note": "Quixote will pay again"})
	keyed("POST", "/api/orders/B/cancel", Object{})
	other := d.Create(Object{"customer_id": "c-8", "email": "sancho@example.com", "shipping": Object{"name": "Don"}})
	awaitIndexed(d)
	require.ElementsMatch(t, []string{
		"orders", "order_notes", "events", "idempotent_record", "attempts", "sandbox_charges", "cases", "search_terms", "redis",
	}, d.Traces(secret))
	before, ledger := d.Order("A"), d.Get("/api/ledger").Body

	assert.Equal(t, api.Erasure{CustomerID: "c-7", Orders: 2}, Decode[api.Erasure](erase(d).Is(200)))
	for _, text := range []string{secret, "0987 654", "5550987654", "203.0.113.77"} {
		assert.Empty(t, d.Traces(text), text)
	}
	after := d.Order("A")
	require.NotNil(t, after.ErasedAt)
	before.Email, before.Shipping, before.Metadata, before.ReturnURL = "", nil, api.Metadata{}, ""
	before.Version, before.UpdatedAt, before.ErasedAt = before.Version+1, after.UpdatedAt, after.ErasedAt
	assert.Equal(t, before, after)
	assert.Equal(t, ledger, d.Get("/api/ledger").Body)
	assert.Equal(t, other, d.Order(other.OrderNo))
	assert.Empty(t, found(d.Client, secret))
	assert.Equal(t, []string{other.OrderNo}, found(d.Client, "sancho"))
	assert.Equal(t, []string{"A"}, found(d.Client, "sf1"))

	for _, repeat := range repeats {
		again := repeat()
		assert.Contains(t, []errs.Layer{errs.LayerRecord, errs.LayerCache}, again.Layer())
		assert.True(t, again.Replayed(), "%s", again.Body)
		assert.NotContains(t, strings.ToLower(string(again.Body)), secret)
	}
	assert.Nil(t, Decode[api.Order](d.Post("/api/orders", NewOrder(personal("A"))).Is(200)).Shipping)
	assert.Equal(t, 3, d.Count("orders"))
	assert.Zero(t, d.Count("order_notes"))
	d.Keyed("/api/orders/A/notes", Object{"text": secret}).Refused(errs.InvalidTransition)
	d.Do("PATCH", "/api/orders/A", Object{"metadata": Object{"for": secret}}, "If-Match", "*").Refused(errs.InvalidTransition)
	assert.True(t, erase(d).Is(200).Replayed())
	assert.Len(t, erasures(d), 1)

	// A webhook that was on its way during the erasure has been refused by now, and is read again.
	shop.answer(200)
	d.Advance(time.Hour)
	d.Await("every event is delivered", func() bool { return len(shop.accepted()) == d.Count("events") })
	for _, deliveries := range shop.accepted() {
		assert.NotContains(t, strings.ToLower(string(deliveries[0].Body)), secret)
	}
	awaitErasureJobs(d)
	assert.Empty(t, d.Traces(secret))
}

func TestErasureWaitsForOrdersThatNeedTheirData(t *testing.T) {
	t.Parallel()
	d := Start(t)
	cancelled(d, personal("ended"))
	refused := func(orderNo string) {
		assert.Contains(t, erase(d).Refused(errs.InvalidTransition), orderNo)
		assert.NotEmpty(t, d.Order("ended").Email)
	}
	o := d.Create()
	refused(o.OrderNo)
	d.Pay(o)
	refused(o.OrderNo)
	d.Post("/api/orders/"+o.OrderNo+"/ship", nil).Is(200)

	owed := d.Create(Object{"payment_terms": "on_delivery"})
	d.Post("/api/orders/"+owed.OrderNo+"/ship", nil).Is(200)
	refused(owed.OrderNo)
	d.Pay(owed)

	keyOf(t, d, "write").Post("/api/customers/c-7/erase", nil).Refused(errs.Forbidden)
	d.Customer("c-7").Post("/api/customers/c-7/erase", nil).Refused(errs.Forbidden)
	erase(d).Is(200)
	d.Post("/api/orders/"+o.OrderNo+"/complete", nil).Is(200)
	assert.Zero(t, Decode[api.Erasure](d.Post("/api/customers/nobody/erase", nil).Is(200)).Orders)

	for _, id := range []string{"客户 8", "gid://shop/9", "50%", "a%41", "a+b@example.com"} {
		cancelled(d, Object{"customer_id": id})
		assert.Equal(t, api.Erasure{CustomerID: id, Orders: 1}, Decode[api.Erasure](d.Post("/api/customers/"+url.PathEscape(id)+"/erase", nil).Is(200)))
	}
}

func TestErasureRacesEditsNotesReplaysAndTheIndexer(t *testing.T) {
	t.Parallel()
	d := startErasing(t)
	d.AddInstance()
	for round := range 5 {
		orderNo := fmt.Sprint("R", round)
		create := func() Reply { return d.Post("/api/orders", NewOrder(personal(orderNo)), KeyHeader, orderNo) }
		create().Is(201)
		d.Post("/api/orders/"+orderNo+"/cancel", nil).Is(200)
		require.NoError(t, d.App().Redis.FlushAll(t.Context()).Err())
		replies := Race(15, func(i int) Reply {
			switch i % 5 {
			case 0:
				return erase(d)
			case 1:
				return d.Do("PATCH", "/api/orders/"+orderNo, Object{"email": secret + "@example.net"}, "If-Match", "2", KeyHeader, fmt.Sprint(orderNo, "-", i))
			case 2:
				return d.Keyed("/api/orders/"+orderNo+"/notes", Object{"text": secret})
			case 3:
				return d.Get("/api/orders?q=" + secret)
			default:
				return create()
			}
		})
		for i, reply := range replies {
			assert.Contains(t, [][]int{{200}, {200, 412}, {201, 409}, {200}, {201}}[i%5], reply.Status, "%s", reply.Body)
		}
		awaitIndexed(d)
		require.Empty(t, d.Traces(secret))
		require.Len(t, erasures(d), round+1)
	}
}

// A replay reads its answer, the erasure runs, and only then does the replay reach the cache.
func TestARequestThatOverlapsAnErasureCachesNothing(t *testing.T) {
	t.Parallel()
	d := startErasing(t)
	keys, key := d.App().Keys, idempotent.Key{Scope: "test", Name: "k", Hash: "h"}
	claim := keys.Claim(t.Context(), key)
	require.NoError(t, keys.Evict(t.Context(), []idempotent.Key{key}))
	_, err := keys.Finish(t.Context(), claim, idempotent.Answer{Status: 200, Body: []byte(secret)}, nil)
	require.NoError(t, err)
	assert.False(t, keys.Claim(t.Context(), key).Answered())
	assert.Empty(t, d.Traces(secret))
}

func TestWhatAnErasureCouldNotReachIsErasedLater(t *testing.T) {
	t.Parallel()
	d := startErasing(t, noPolling)
	first := d.Post("/api/orders", NewOrder(personal("A")), KeyHeader, "k").Is(201)
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Outage, 1000)
	d.Post("/api/orders/A/attempts", Object{"gateway": "custom", "payer_id": secret}).Refused(errs.GatewayError)
	d.Post("/api/orders/A/cancel", nil).Is(200)
	redis := d.App().Redis
	cacheKey := redis.Keys(t.Context(), "idempotent:result:*").Val()[0]
	cached := redis.Get(t.Context(), cacheKey).Val()
	erase(d).Is(200)

	// This is what a crash after the commit leaves in Redis, and what a slow request stores afterwards.
	require.NoError(t, redis.Set(t.Context(), cacheKey, cached, time.Hour).Err())
	late := idempotent.Answer{Status: 200, Body: first.Body, Effect: "order:A"}
	records := late.Records(d.DB().Now(), idempotent.Key{Scope: "test", Name: "late"})
	require.NoError(t, d.DB().Tx(t.Context(), func(tx *db.Tx) error { return store.InsertRecords(tx, records) }))
	d.Stop()
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Outage, 0)
	d.Advance(3 * time.Hour)
	d.AddInstance(Env{"ORDERD_RETRY_BASE": "50ms"})
	awaitErasureJobs(d)
	assert.Empty(t, d.Traces(secret))
}

func TestACustomerWithManyOrdersIsErasedWithOneEvent(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	const orders = 40
	Race(orders, func(i int) Reply {
		d.Keyed("/api/orders", NewOrder(Object{"order_no": fmt.Sprint("M", i), "email": "many@example.com"}))
		return d.Post(fmt.Sprint("/api/orders/M", i, "/cancel"), nil)
	})
	for _, reply := range Race(2, func(int) Reply { return erase(d) }) {
		assert.EqualValues(t, orders, Decode[api.Erasure](reply.Is(200)).Orders)
	}
	assert.Equal(t, orders, d.Count("orders WHERE email = '' AND version = 3"))
	assert.Len(t, erasures(d), 1)
}

func TestOrdersThatEndedLongAgoAreErased(t *testing.T) {
	t.Parallel()
	d := startErasing(t, Env{"ORDERD_ERASE_AFTER": "240h"})
	cancelled(d, personal("old"))
	for _, orderNo := range []string{"unshipped", "ends-later"} {
		d.Pay(d.Create(Object{"order_no": orderNo, "email": "sancho@example.com"}))
	}
	d.Post("/api/orders/ends-later/ship", nil).Is(200)
	d.Advance(200 * time.Hour)
	d.Post("/api/orders/ends-later/complete", nil).Is(200)
	require.NotEmpty(t, d.Order("old").Email)

	d.Advance(41 * time.Hour)
	d.Await("the old order is erased", func() bool { return len(d.Traces(secret)) == 0 })
	assert.Equal(t, 1, d.Count("orders WHERE erased_at IS NOT NULL"))
	d.Advance(200 * time.Hour)
	d.Await("the later order is erased", func() bool { return d.Order("ends-later").Email == "" })
	assert.Equal(t, "sancho@example.com", d.Order("unshipped").Email)
	assert.Empty(t, erasures(d))
}

func TestTheFirstRequestIsAnnouncedThoughAgeErasedTheOrders(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_ERASE_AFTER": "240h"})
	for round := 1; round <= 2; round++ {
		o := cancelled(d, nil)
		d.Advance(241 * time.Hour)
		d.Await("the order is erased", func() bool { return d.Order(o.OrderNo).ErasedAt != nil })
		var firsts int
		for _, reply := range Race(4, func(int) Reply { return erase(d) }) {
			if !reply.Is(200).Replayed() {
				firsts++
			}
		}
		assert.Equal(t, 1, firsts)
		assert.Len(t, erasures(d), round)
	}
}

func TestACaseOfAnErasedOrderIsResolvedWithoutItsNote(t *testing.T) {
	t.Parallel()
	d := startErasing(t)
	d.Create(personal("A"))
	d.Callback(paid(d, "short", "A", 1, "CNY")).Is(200)
	d.Post("/api/orders/A/cancel", nil).Is(200)
	erase(d).Is(200)
	awaitErasureJobs(d)

	d.Keyed("/api/cases/"+openCases(d)[0].ID+"/resolve", Object{"action": "dismiss", "note": secret}).Is(200)
	assert.Empty(t, openCases(d))
	assert.Empty(t, d.Traces(secret))
	d.Audit()

	d.Damaged = true
	for statement, finding := range map[string]string{
		"UPDATE cases SET note = 'x'": "a case has",
		`UPDATE events SET payload = '{"note":"x"}' WHERE type = 'case.resolved'`: "a case's event has",
		`UPDATE idempotent_record SET response = '{"note":"x"}'`:                  "a case's stored answer has",
	} {
		d.Exec(statement)
		report, err := audit.Run(t.Context(), d.DB())
		require.NoError(t, err)
		assert.Contains(t, strings.Join(report.Findings(), "\n"), finding)
	}
}

func TestTheAuditReportsWhatErasureOrTheIndexMissed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Damaged = true
	cancelled(d, personal("A"))
	erase(d).Is(200)
	awaitIndexed(d)
	awaitErasureJobs(d)
	d.Audit()
	for _, damage := range [][2]string{
		{"UPDATE orders SET return_url = 'x'", "has personal data"},
		{`UPDATE events SET payload = '{"email":"a@example.com"}'`, "an event has"},
		{`UPDATE idempotent_record SET response = '{"shipping":{"name":"A"}}'`, "a stored answer has"},
		{"INSERT INTO order_notes (note_no, order_no, text, actor, created_at) SELECT 'n', 'A', 'x', 'a', created_at FROM orders", "has a note"},
		{"INSERT INTO search_terms (block, term, first_id, members) SELECT 0, 'ada', 0, 1 << id FROM orders", "still has its data"},
		{"DELETE FROM search_terms", "missing from the search index"},
	} {
		d.Exec(damage[0])
		report, err := audit.Run(t.Context(), d.DB())
		require.NoError(t, err)
		assert.Contains(t, strings.Join(report.Findings(), "\n"), damage[1])
	}
}
