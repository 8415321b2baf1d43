package behaviour

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
)

// noPolling leaves an attempt alone until it is closed or synced.
var noPolling = Env{"ORDERD_RETRY_BASE": "1h"}

func startTwo(t *testing.T, env ...Env) *Deployment {
	d := Start(t, env...)
	d.AddInstance()
	return d
}

func needMySQL(t *testing.T) {
	if !testenv.HasMySQL() {
		t.Skip("SQLite has one writer, so this cannot happen there")
	}
}

// oneFresh requires that exactly one reply is not a replay, and that none failed.
func oneFresh(t *testing.T, replies []Reply) (fresh Reply) {
	t.Helper()
	count := 0
	for _, r := range replies {
		require.Less(t, r.Status, 300, "%s", r.Body)
		if r.Replayed() {
			// A PUT that changes nothing is a repeat by its nature. Any other was stopped by a layer.
			require.Equal(t, r.Method == http.MethodPut, r.Layer() == "")
		} else {
			fresh, count = r, count+1
		}
	}
	require.Equal(t, 1, count)
	return fresh
}

// paid is a callback that need not agree with the provider's books.
func paid(d *Deployment, payNo, orderNo string, amount int64, currency string) gatewaytest.Callback {
	return d.Provider.Callback(Object{"type": "payment.succeeded", "pay_no": payNo, "order_no": orderNo, "amount": amount, "currency": currency})
}

func payments(d *Deployment, query string) []api.Payment {
	return List[api.Payment](d.Client, "/api/payments?"+query)
}

func openCases(d *Deployment) []api.Case { return List[api.Case](d.Client, "/api/cases?status=open") }

func stockOf(d *Deployment, sku string) int64 {
	return Decode[api.Product](d.Get("/api/products/" + sku).Is(200)).Stock
}

func awaitRefund(d *Deployment, refundNo string, status api.RefundStatus) (r api.Refund) {
	d.Await("the refund is "+string(status), func() bool {
		r = Decode[api.Refund](d.Get("/api/refunds/" + refundNo).Is(200))
		return r.Status == status
	})
	return r
}

func awaitIdle(d *Deployment) {
	d.Await("no job is left", func() bool {
		webhooks := gatewaytest.Must(d.App().Webhooks.Backlog(context.Background()))
		return webhooks.Depth == 0 && d.Count("jobs WHERE queue IN ('attempts', 'refunds', 'webhooks')") == 0
	})
}

func keyOf(t *testing.T, d *Deployment, role auth.Role) *Client {
	_, secret, err := auth.CreateKey(t.Context(), d.DB(), string(role), role)
	require.NoError(t, err)
	return d.As(secret)
}

func items(skuAndQuantity ...any) Object {
	var list []Object
	for i := 0; i < len(skuAndQuantity); i += 2 {
		list = append(list, Object{"sku": skuAndQuantity[i], "quantity": skuAndQuantity[i+1]})
	}
	return Object{"items": list}
}

// hold runs a statement in a transaction that stays open until end is called.
func hold(t *testing.T, d *Deployment, statement string, values ...any) (end func(commit bool)) {
	return holdOpen(t, d, func(tx *db.Tx) { assert.NoError(t, tx.Exec(statement, values...).Error) })
}

func holdOpen(t *testing.T, d *Deployment, write func(*db.Tx)) (end func(commit bool)) {
	held, verdict, done := make(chan struct{}), make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		_ = d.DB().Tx(context.Background(), func(tx *db.Tx) error {
			write(tx)
			close(held)
			for {
				select {
				case err := <-verdict:
					return err
				case <-t.Context().Done(): // The test has failed, and its database must be free to drop.
					return t.Context().Err()
				case <-time.After(time.Second): // MySQL drops a writer that stays silent
					tx.Exec("SELECT 1")
				}
			}
		})
	}()
	<-held
	return func(commit bool) {
		verdict <- map[bool]error{false: errors.New("rolled back")}[commit]
		<-done
	}
}

const webhookSecret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"

// receiver is a shop's webhook endpoint.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	status int // 0 never answers
	got    []gatewaytest.Callback
}

func startReceiver(t *testing.T, status int) *receiver {
	r := &receiver{status: status}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		status := r.status
		if status == 200 {
			r.got = append(r.got, gatewaytest.Callback{Header: request.Header, Body: body})
		}
		r.mu.Unlock()
		if status == 0 {
			<-request.Context().Done()
			return
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

// accepted returns the deliveries by webhook-id.
func (r *receiver) accepted() map[string][]gatewaytest.Callback {
	r.mu.Lock()
	defer r.mu.Unlock()
	byID := map[string][]gatewaytest.Callback{}
	for _, c := range r.got {
		id := c.Header.Get("webhook-id")
		byID[id] = append(byID[id], c)
	}
	return byID
}

func refundsOf(d *Deployment, orderNo string) []api.Refund {
	return List[api.Refund](d.Client, "/api/refunds?order_no="+orderNo)
}

func resolve(d *Deployment, c api.Case, action string) Reply {
	return d.Post("/api/cases/"+c.ID+"/resolve", Object{"action": action})
}
