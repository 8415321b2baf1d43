package sandbox_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/gateway"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/payment"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/ident"
	"orderd/internal/settlement/statement"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// rig is a sandbox, and in orderd's place a receiver that verifies and keeps its callbacks.
type rig struct {
	gateway.Gateway
	t       *testing.T
	url     string
	restart func() gateway.Gateway

	mu      sync.Mutex
	now     time.Time
	notices []payment.Notice
}

func start(t *testing.T) *rig {
	t.Parallel()
	mux := http.NewServeMux()
	r := &rig{t: t, url: gt.Listen(t, mux), now: noon}
	options := dbtest.Options(t)
	options.Clock = func() time.Time { r.mu.Lock(); defer r.mu.Unlock(); return r.now }
	serve := func(mux *http.ServeMux, url string) gateway.Gateway {
		p := gt.Must(sandbox.New(dbtest.Open(t, options), url, url, gt.LoopbackClient(), slog.New(slog.DiscardHandler)))
		mux.Handle("/sandbox/", p.Handler())
		return p.Gateway()
	}
	r.Gateway = serve(mux, r.url)
	r.restart = func() gateway.Gateway { mux := http.NewServeMux(); return serve(mux, gt.Listen(t, mux)) }
	mux.HandleFunc("POST /api/callbacks/sandbox", func(_ http.ResponseWriter, request *http.Request) {
		notices, err := r.ReadCallback(request.Context(), request.Header, gt.Must(io.ReadAll(request.Body)))
		assert.NoError(t, err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.notices = append(r.notices, notices...)
	})
	return r
}

func (r *rig) open(amount int64, currency string) (a gateway.AttemptRequest, payURL string) {
	a = gateway.AttemptRequest{
		AttemptNo: ident.New("att_"), OrderNo: "A-1", Amount: amount, Currency: currency, Method: payment.MethodPage,
		ExpiresAt: noon.Add(time.Hour), ReturnURL: `https://shop.example/?q="><script>`,
	}
	return a, gt.Must(r.Create(r.t.Context(), a)).PayURL
}

// press returns the answer's status, and the callbacks that the button caused.
func (r *rig) press(payURL, action string) (status int, notices []payment.Notice) {
	response, err := gt.LoopbackClient().PostForm(payURL, url.Values{"action": {action}})
	require.NoError(r.t, err)
	require.NoError(r.t, response.Body.Close())
	r.mu.Lock()
	defer r.mu.Unlock()
	notices, r.notices = r.notices, nil
	return response.StatusCode, notices
}

func (r *rig) get(url string) (status int, body string) {
	response, err := gt.LoopbackClient().Get(url)
	require.NoError(r.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(gt.Must(io.ReadAll(response.Body)))
}

func TestEachButton(t *testing.T) {
	r := start(t)
	for action, want := range map[string]struct {
		state     gateway.RemoteState
		notice    payment.NoticeType
		callbacks int
		then      string
	}{
		"pay":     {gateway.RemotePaid, payment.PaymentSucceeded, 1, "decline"},
		"repeat":  {gateway.RemotePaid, payment.PaymentSucceeded, 5, "decline"},
		"lose":    {gateway.RemotePaid, "", 0, "decline"},
		"decline": {gateway.RemoteClosed, payment.PaymentFailed, 1, "pay"},
	} {
		a, payURL := r.open(2500, "CNY")
		status, notices := r.press(payURL, action)
		require.Equal(t, http.StatusOK, status)
		require.Len(t, notices, want.callbacks, action)

		status, late := r.press(payURL, want.then)
		require.Equal(t, http.StatusConflict, status)
		require.Empty(t, late)
		report := gt.Must(r.Close(t.Context(), a))
		require.Equal(t, want.state, report.State)
		for _, n := range notices {
			require.Equal(t, []string{string(want.notice), "sandbox", a.AttemptNo, report.PayNo}, []string{string(n.Type), n.Gateway, n.AttemptNo, n.PayNo})
		}
	}
}

func TestAClosedOrExpiredAttemptCannotBePaid(t *testing.T) {
	r := start(t)
	closed, closedURL := r.open(100, "USD")
	expired, expiredURL := r.open(100, "USD")
	require.Equal(t, gateway.RemoteClosed, gt.Must(r.Close(t.Context(), closed)).State)
	status, _ := r.press(closedURL, "pay")
	require.Equal(t, http.StatusConflict, status)
	status, _ = r.press(expiredURL, "steal")
	require.Equal(t, http.StatusBadRequest, status)

	r.mu.Lock()
	r.now = expired.ExpiresAt
	r.mu.Unlock()
	require.Equal(t, gateway.RemoteClosed, gt.Must(r.Query(t.Context(), expired)).State)
	status, _ = r.press(expiredURL, "pay")
	require.Equal(t, http.StatusConflict, status)
}

func TestRefundsAreCappedAndTheBooksOutliveARestart(t *testing.T) {
	r := start(t)
	a, payURL := r.open(1234, "KWD")
	_, notices := r.press(payURL, "pay")
	payNo := notices[0].PayNo
	requests := []gateway.RefundRequest{gt.NewRefund(a, payNo, 700), gt.NewRefund(a, payNo, 700), gt.NewRefund(a, "other", 1)}
	var racers sync.WaitGroup
	for i := range 12 {
		racers.Go(func() {
			_, err := r.Refund(t.Context(), requests[i%len(requests)])
			assert.NoError(t, err)
		})
	}
	racers.Wait()

	g := r.restart()
	var statuses []payment.RefundStatus
	for _, request := range requests {
		report := gt.Must(g.Refund(t.Context(), request))
		require.Equal(t, report, gt.Must(g.QueryRefund(t.Context(), request)))
		statuses = append(statuses, report.Status)
	}
	_, err := g.QueryRefund(t.Context(), gt.NewRefund(a, payNo, 1))
	require.ErrorIs(t, err, gateway.ErrNoSuchRefund)
	require.ElementsMatch(t, []payment.RefundStatus{payment.RefundSucceeded, payment.RefundFailed, payment.RefundFailed}, statuses)
	requests[0].Amount++
	_, err = g.Refund(t.Context(), requests[0])
	require.ErrorContains(t, err, "other terms")

	var file bytes.Buffer
	require.NoError(t, g.FetchStatement(t.Context(), noon, &file))
	var amounts []int64
	require.NoError(t, statement.Read("custom", bytes.NewReader(file.Bytes()), int64(file.Len()), statement.Options{}, func(row statement.Row) error {
		require.Equal(t, payNo, row.PayNo)
		amounts = append(amounts, row.Amount, row.Fee)
		return nil
	}))
	require.Equal(t, []int64{1234, 7, 700, 0}, amounts)
	require.ErrorIs(t, g.FetchStatement(t.Context(), noon.AddDate(0, 0, 1), io.Discard), gateway.ErrStatementNotReady)
}

func TestThePageIsPublicAndTheProtocolIsNot(t *testing.T) {
	r := start(t)
	a, payURL := r.open(820, "USD")
	status, page := r.get(payURL)
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, page, "Pay 8.20 USD")
	require.Contains(t, page, "Play money")
	require.NotContains(t, page, "<script>")

	a.Method = payment.MethodQR
	require.Equal(t, payURL, gt.Must(r.Create(t.Context(), a)).QRCode)
	status, _ = r.get(payURL + "x")
	require.Equal(t, http.StatusNotFound, status)
	status, _ = r.get(strings.Replace(payURL, "/pay/", "/gateway/attempts/", 1))
	require.Equal(t, http.StatusUnauthorized, status)
}
