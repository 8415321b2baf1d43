package console_test

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/event"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/job"
	"orderd/internal/platform/testenv"
	"orderd/internal/search"
	"orderd/internal/web/console/tally"
)

const (
	pageTimeMax = 200 * time.Millisecond
	seedChunk   = 10_000
)

// seeds make the orders numbered {first} onwards, over 30 days. Four in five are paid, and one in a
// hundred has a refund and a case. Each row is like a real one, but the books would fail the audit.
var seeds = []string{
	`INSERT INTO orders (id, order_no, customer_id, status, version, currency, items, shipping_amount, tax_amount, discount_amount, amount,
		amount_paid, amount_refunded, shipping, metadata, carrier, tracking_no, sale_id, cancel_reason, content_hash, checkout_token,
		created_at, updated_at, expires_at, paid_at)
		SELECT n, CONCAT('B-', {n}), CONCAT('c-', n % 50000), ELT(n % 5 + 1, 'CANCELLED', 'PAID', 'SHIPPED', 'COMPLETED', 'PAID'), 2,
		{currency}, '[{"name":"Oolong","unit_amount":1250,"quantity":2}]', 0, 0, 0, 2500, IF(n % 5, 2500, 0), 0, {shipping}, NULL, '', '', '', '', '', 'token',
		at, at, at, IF(n % 5, at, NULL) FROM {rows}`,
	`INSERT INTO events SELECT 2 * n + k, IF(k = 0, 'order.created', IF(n % 5, 'order.paid', 'order.cancelled')), CONCAT('B-', {n}), k + 1, 'key:admin',
		'{"amount":2500,"currency":"USD"}', at FROM {rows}, (SELECT 0 AS k UNION SELECT 1) versions ORDER BY 1`,
	`INSERT INTO payment_record (id, gateway, pay_no, order_no, attempt_no, disposition, amount, currency,
		amount_reserved, amount_external, amount_refunded, amount_disputed, paid_at, created_at)
		SELECT n, 'custom', CONCAT('P-', {n}), CONCAT('B-', {n}), '', 'applied', 2500, {currency}, 0, 0, 0, 0, at, at FROM {rows} WHERE n % 5`,
	`INSERT INTO attempts (id, attempt_no, order_no, gateway, method, status, closing_at, amount, currency, subject,
		return_url, payer_id, client_ip, checkout, last_error, created_at, expires_at)
		SELECT n, CONCAT('att_', {n}), CONCAT('B-', {n}), 'custom', 'page', 'paid', NULL, 2500, {currency}, 'Oolong', '', '', '', NULL, '', at, at
		FROM {rows} WHERE n % 5`,
	`INSERT INTO refunds (id, refund_no, order_no, gateway, pay_no, merchant_no, gateway_refund_no, status, amount, currency,
		origin, offline, reason, actor, last_error, created_at, succeeded_at, failed_at)
		SELECT n, CONCAT('ref_', {n}), CONCAT('B-', {n}), 'custom', CONCAT('P-', {n}), '', '', 'succeeded', 100, {currency}, 'shop', FALSE, '', '', '',
		at, at, NULL FROM {rows} WHERE n % 100 = 1`,
	`INSERT INTO cases SELECT n, CONCAT('cas_', {n}), 'dispute', IF(n % 1000 = 1, 'open', 'resolved'), 'Seeded', CONCAT('B-', {n}), 'custom', CONCAT('P-', {n}), '', '',
		'["dismiss"]', '', '', '', at, NULL FROM {rows} WHERE n % 100 = 1`,
	`INSERT INTO webhook_deliveries SELECT n, 'whe_1', CONCAT('evt_', {n}), 'order.paid', CONCAT('B-', {n}), 'delivered', 1, '', at, at FROM {rows} WHERE n % 10 = 1`,
}

// shipping makes one buyer in 16 a Smith and one in 16 a Jones. The rest share 5,000 surnames.
const shipping = `JSON_OBJECT('phone', CONCAT('138 ', LPAD(n, 8, '0')),
	'name', CASE CRC32(n) % 16 WHEN 0 THEN 'Ann Smith' WHEN 1 THEN 'Cy Jones' ELSE CONCAT('Bo Name', CRC32(-n) % 5000, 'son') END)`

func seed(b testing.TB, d *apptest.Deployment, orders int) {
	d.Exec(`CREATE TABLE numbers (i INT PRIMARY KEY) WITH RECURSIVE h (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM h WHERE i < 99)
		SELECT a.i * 100 + b.i AS i FROM h a, h b`)
	const span = 29 * 24 * time.Hour
	start, gap := time.Now().UTC().Add(-span).Format(time.DateTime), (span / time.Duration(orders)).Microseconds()
	for first := 1; first <= orders; first += seedChunk {
		fill := strings.NewReplacer("{n}", "LPAD(n, 9, '0')", "{shipping}", shipping, "{currency}", "ELT(n % 3 + 1, 'USD', 'CNY', 'EUR')", "{rows}", fmt.Sprintf(
			"(SELECT i + %[1]d AS n, TIMESTAMP '%[2]s' + INTERVAL (i + %[1]d) * %[3]d MICROSECOND AS at FROM numbers WHERE i + %[1]d <= %[4]d) r", first, start, gap, orders))
		for _, statement := range seeds {
			d.Exec(fill.Replace(statement))
		}
	}
	for first := 0; first <= 2*orders+1; first += seedChunk {
		d.Exec("INSERT INTO feed SELECT id, id, type FROM events WHERE id >= ? AND id < ?", first, first+seedChunk)
	}
	d.Exec("UPDATE feed_cursors SET seq = ? WHERE name = 'search'", 2*orders+1)
	d.Exec("UPDATE search_backlog SET last_id = ?", orders)
	for d.Count("search_backlog WHERE last_id > 0") > 0 {
		if err := search.Backlog(d.DB()).Do(b.Context()); err != nil {
			require.ErrorIs(b, err, job.ErrMore)
		}
	}
	d.Exec("UPDATE event_counter SET last_seq = ?", 2*orders+1)
	for behind := int64(1); behind > 0; behind = gatewaytest.Must(event.Behind(d.DB().Read(b.Context()), "tally")) {
		if err := tally.Orders(d.DB()).Step(b.Context(), d.DB()); !errors.Is(err, event.ErrCursorMoved) {
			require.NoError(b, err)
		}
	}
}

// CI runs no benchmark, so this is what notices a migration that the seeds no longer fit.
func TestTheBenchmarksSeedsFitTheSchema(t *testing.T) {
	t.Parallel()
	if !testenv.HasMySQL() {
		t.Skip("needs ORDERD_TEST_MYSQL")
	}
	d := apptest.Start(t, withSandbox)
	d.Damaged = true
	seed(t, d, 10)
	signedIn(t, d, "boss", auth.Admin).get("/console/orders/B-000000001").says(t, http.StatusOK, "Oolong")
}

// BenchmarkPagesAndLists prints the slowest answer of each page and list route, the first included.
func BenchmarkPagesAndLists(b *testing.B) {
	if !testenv.HasMySQL() {
		b.Skip("needs ORDERD_TEST_MYSQL")
	}
	orders, err := strconv.Atoi(cmp.Or(os.Getenv("ORDERD_TEST_ORDERS"), "1000000"))
	require.NoError(b, err)
	d, began := apptest.Start(b, withSandbox), time.Now()
	d.Damaged = true
	seed(b, d, orders)
	fmt.Printf("seeded and tallied %d orders in %s\n", orders, time.Since(began).Round(time.Second))
	d.Stock("cup", 5)
	d.Do(http.MethodPut, "/api/sales/s", object{"sku": "cup", "unit_amount": 1, "quantity": 1, "starts_at": began, "ends_at": began.AddDate(0, 0, 1)}).Is(http.StatusOK)
	_, err = d.App().Settlement.Run(b.Context(), settlementOf("2020-01-02", "payment,X-1,,X,1.00,CNY,0,2020-01-02T10:00:00Z"))
	require.NoError(b, err)
	v, middle := signedIn(b, d, "boss", auth.Admin), began.UTC().AddDate(0, 0, -15)
	v.header.Set("Authorization", "Bearer "+apptest.AdminKey)
	paths := strings.Fields(strings.NewReplacer("#", "000000001", "DAY", middle.Format(time.DateOnly), "TIME", middle.Format(time.RFC3339), "MID", strconv.Itoa(orders/2)).Replace(`
		/console /console?currency=EUR /console/sign-in /console/orders /console/orders?status=SHIPPED&cursor=MID /console/orders?status=REFUNDED
		/console/orders?customer=c-1 /console/orders?from=DAY&to=DAY /console/orders/B-# /console/search?q=P-# /console/search?q=c-1 /console/search?q=none
		/console/search?q=smith /console/search?q=smith+ann /console/search?q=smith+jones /console/search?q=name77son+bo /console/search?q=138+0000+0007
		/console/search?q=25.00 /console/search?q=DAY /console/orders?least=25&currency=EUR
		/console/cases /console/cases?status=resolved /console/cases/cas_# /console/settlements /console/settlements/custom/2020-01-02
		/console/ledger /console/ledger?from=DAY&gateway=custom /console/products /console/products/cup /console/sales /console/sales/s
		/console/webhooks /console/webhooks?status=dead /console/webhooks?status=delivered /console/playground /checkout/B-#/token
		/api/orders /api/orders?limit=1000&cursor=MID /api/orders?customer_id=c-1&status=PAID /api/orders?status=PAID /api/orders?status=INIT
		/api/orders?created_from=TIME /api/orders?status=PAID&created_to=TIME /api/orders/B-#/notes
		/api/attempts /api/attempts?order_no=B-# /api/attempts?attempt_no=att_#
		/api/payments /api/payments?order_no=B-# /api/payments?pay_no=P-# /api/payments?disposition=applied&cursor=MID /api/payments?disposition=late
		/api/payments?gateway=custom /api/payments?gateway=stripe /api/payments?gateway=stripe&disposition=applied
		/api/refunds /api/refunds?order_no=B-# /api/refunds?status=failed /api/cases /api/cases?status=open /api/cases?order_no=B-#
		/api/events /api/events?order_no=B-# /api/events?type=order.paid&cursor=MID /api/events?type=dispute.won
		/api/ledger /api/ledger?from=TIME /api/ledger?to=TIME&gateway=custom /api/ledger?gateway=sandbox /api/settlements /api/products /api/products/cup/movements`))
	slowest := map[string]time.Duration{}
	for b.Loop() {
		for _, path := range paths {
			asked := time.Now()
			v.get(path).says(b, http.StatusOK)
			slowest[path] = max(slowest[path], time.Since(asked))
		}
	}
	var worst time.Duration
	for _, path := range paths {
		fmt.Printf("%8.1f ms  %s\n", slowest[path].Seconds()*1000, path)
		worst = max(worst, slowest[path])
	}
	b.ReportMetric(worst.Seconds()*1000, "slowest-ms")
	require.Less(b, worst, pageTimeMax)
}
