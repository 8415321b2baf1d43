package settlement_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/gateway"
	"orderd/internal/gateway/custom"
	"orderd/internal/gateway/custom/customtest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/job"
	"orderd/internal/platform/testenv"
	"orderd/internal/settlement"
	"orderd/internal/shop"
	"orderd/lock"
)

const header = "type,pay_no,refund_no,order_no,amount,currency,fee,occurred_at\n"

func at(rfc3339 string) time.Time { return gt.Must(time.Parse(time.RFC3339, rfc3339)) }

// rig is a shop on a clock of its own, whose gateways "custom" and "other" serve the statements they are given.
type rig struct {
	*settlement.Service
	t testing.TB

	shop       *shop.Shop
	mu         sync.Mutex
	now        time.Time
	statements map[string]string // by gateway/date; one that is absent is not ready
	fetches    map[string]int
	onTick     func() // runs as each transaction begins
}

func newRig(t testing.TB, now string) *rig {
	r := &rig{t: t, now: at(now), statements: map[string]string{}, fetches: map[string]int{}}
	options := dbtest.Options(t)
	options.Clock = r.clock
	d := dbtest.Open(t, options)
	url := gt.Listen(t, http.HandlerFunc(r.serveStatement))
	gateways := map[string]gateway.Gateway{}
	for _, name := range []string{"custom", "other"} {
		gateways[name] = gt.Must(custom.Named(name, custom.Config{Secret: []string{customtest.Secret}, URL: url + "/" + name}, gt.LoopbackClient()))
	}
	r.shop = shop.New(shop.Shop{DB: d, Gateways: gateways, Policy: order.Policy{OrderLife: time.Hour, AutoRefund: true}})
	r.Service = &settlement.Service{
		DB: d, Log: slog.New(slog.DiscardHandler), Schedule: gt.Must(settlement.ParseSchedule("02:00", "UTC")),
		Payments:  r.shop,
		Providers: gateways,
	}
	return r
}

func (r *rig) serveStatement(w http.ResponseWriter, request *http.Request) {
	key := strings.Replace(request.URL.Path[1:], "/statements", "", 1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fetches[key]++
	if body, ready := r.statements[key]; ready {
		_, _ = io.WriteString(w, body)
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
}

func (r *rig) publish(key string, rows ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statements[key] = header + strings.Join(rows, "")
}

func (r *rig) fetched(key string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fetches[key]
}

func (r *rig) clock() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onTick != nil {
		r.onTick()
	}
	return r.now
}

func (r *rig) setClock(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = now
}

// withRedis gives the rig its locks, on a server that no other test takes them from.
func (r *rig) withRedis() (stop func()) {
	url, stop := testenv.OwnRedis(r.t)
	r.Locks = lock.New(testenv.Connect(r.t, url))
	return stop
}

// startInstance runs the background work of one more instance, until stop or the end of the test.
func (r *rig) startInstance() (stop func()) {
	s := &settlement.Service{DB: r.DB, Payments: r.Payments, Providers: r.Providers, Locks: r.Locks, Schedule: r.Schedule, Log: r.Log}
	ctx, cancel := context.WithCancel(r.t.Context())
	var workers sync.WaitGroup
	workers.Go(func() {
		(&job.Runner{DB: s.DB, Log: s.Log, RetryBase: time.Minute, Queues: []job.Queue{s.Queue()}}).Run(ctx)
	})
	for _, task := range s.Tasks() {
		task.Every = time.Millisecond
		workers.Go(func() { task.Run(ctx, s.Log) })
	}
	stop = func() { cancel(); workers.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) eventually(condition func() bool) {
	r.t.Helper()
	require.Eventually(r.t, condition, 30*time.Second, 10*time.Millisecond)
}

func (r *rig) order(orderNo string, amount int64, currency string) {
	gt.Must(r.shop.CreateOrder(r.t.Context(), shop.Request{}, api.NewOrder{
		OrderNo: &orderNo, CustomerID: "c", Currency: currency, Items: []api.NewItem{{Name: "tea", UnitAmount: &amount, Quantity: 1}},
	}))
}

func (r *rig) notify(n payment.Notice) {
	if n.Gateway == "" {
		n.Gateway = "custom"
	}
	gt.Must(r.Payments.EnterNotice(r.t.Context(), n))
}

// pay records a payment of 25.00 CNY for an order of its own, and returns its line of a statement.
func (r *rig) pay(payNo, when string) string {
	r.order("O-"+payNo, 2500, "CNY")
	r.notify(payment.Notice{Type: payment.PaymentSucceeded, PayNo: payNo, OrderNo: "O-" + payNo, Amount: 2500, Currency: "CNY", OccurredAt: at(when)})
	return paymentLine(payNo, when)
}

// refund records a refund of 5.00 CNY made at the gateway, and returns its line of a statement.
func (r *rig) refund(payNo, refundNo, when string) string {
	r.notify(payment.Notice{Type: payment.RefundDone, PayNo: payNo, RefundNo: refundNo, Amount: 500, OccurredAt: at(when)})
	return refundLine(payNo, refundNo, when)
}

func paymentLine(payNo, when string) string {
	return fmt.Sprintf("payment,%s,,O-%s,25.00,CNY,0.15,%s\n", payNo, payNo, when)
}

func refundLine(payNo, refundNo, when string) string {
	return fmt.Sprintf("refund,%s,%s,,5.00,CNY,-0.03,%s\n", payNo, refundNo, when)
}

func file(rows ...string) *io.SectionReader {
	text := header + strings.Join(rows, "")
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func (r *rig) run(date string, file *io.SectionReader) settlement.Report {
	r.t.Helper()
	report, err := r.Run(r.t.Context(), settlement.Request{Gateway: "custom", Date: date, File: file, Actor: "test"})
	require.NoError(r.t, err)
	return report
}

// found words each difference as "kind pay_no refund_no".
func found(report settlement.Report) (words []string) {
	for _, d := range report.Differences.Rows {
		word := strings.TrimSpace(fmt.Sprint(d.Kind, " ", d.PayNo, " ", d.RefundNo))
		if d.Healed {
			word += " healed"
		}
		words = append(words, word)
	}
	return words
}

// cases words the cases of a status as found does differences.
func (r *rig) cases(status cases.Status) (words []string) {
	for _, c := range gt.Must(cases.List(r.t.Context(), r.DB, cases.Case{Status: status}, db.Page{Limit: new(1000)})).Rows {
		words = append(words, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.PayNo, " ", c.RefundNo)))
	}
	return words
}

func (r *rig) openCases() []string { return r.cases(cases.StatusOpen) }

func (r *rig) ledger() []settlement.LedgerRow {
	return gt.Must(settlement.Ledger(r.t.Context(), r.DB, settlement.LedgerFilter{}, db.Page{Limit: new(1000)})).Rows
}

// days returns a gateway's days that have a status, earliest first.
func (r *rig) days(gateway string, status settlement.Status) (dates []string) {
	for _, d := range gt.Must(settlement.List(r.t.Context(), r.DB, settlement.Day{Gateway: gateway, Status: status}, db.Page{})).Rows {
		dates = append([]string{d.Date}, dates...)
	}
	return dates
}
