package gatewaytest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/gateway"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/testenv"
)

// NewAttempt describes an attempt of 2500 minor units, for tests that call a client directly.
func NewAttempt(p Provider) gateway.AttemptRequest {
	now := time.Now()
	return gateway.AttemptRequest{
		AttemptNo:   ident.New("att_"),
		OrderNo:     "A-1001",
		Amount:      2500,
		Currency:    p.Currency(),
		Subject:     "乌龙茶 & cups, 100% \"real\" 🍵",
		Method:      p.Method(),
		CreatedAt:   now,
		ExpiresAt:   now.Add(30 * time.Minute),
		ReturnURL:   "https://shop.example/thanks?order=A-1001",
		CallbackURL: "https://shop.example/api/callbacks/" + p.Name(),
	}
}

// NewRefund describes a refund of a paid attempt.
func NewRefund(a gateway.AttemptRequest, payNo string, amount int64) gateway.RefundRequest {
	return gateway.RefundRequest{
		RefundNo:      ident.New("ref_"),
		PayNo:         payNo,
		AttemptNo:     a.AttemptNo,
		Amount:        amount,
		PaymentAmount: a.Amount,
		Currency:      a.Currency,
		Reason:        "broken & late",
		CallbackURL:   a.CallbackURL,
	}
}

// Open creates an attempt through a client, and returns it as orderd would store it.
func Open(t testing.TB, g gateway.Gateway, a gateway.AttemptRequest) gateway.AttemptRequest {
	t.Helper()
	require.NoError(t, g.Accepts(a))
	checkout, err := g.Create(t.Context(), a)
	require.NoError(t, err)
	a.Ref = checkout.Ref
	return a
}

// Params decodes the PayParams of a gateway whose parameters are all strings.
func Params(t testing.TB, c payment.Checkout) (params map[string]string) {
	t.Helper()
	require.NoError(t, json.Unmarshal(c.PayParams, &params))
	return params
}

// Paid opens a new attempt and pays it.
func Paid(t testing.TB, p Provider, g gateway.Gateway) (a gateway.AttemptRequest, payNo string, callback Callback) {
	t.Helper()
	a = Open(t, g, NewAttempt(p))
	payNo, callback, err := p.Pay(a.AttemptNo)
	require.NoError(t, err)
	return a, payNo, callback
}

// Read hands a callback to a client, which must accept and acknowledge it.
func Read(t testing.TB, g gateway.Gateway, c Callback) []payment.Notice {
	t.Helper()
	notices, err := g.ReadCallback(t.Context(), c.Header, c.Body)
	require.NoError(t, err)
	answer := httptest.NewRecorder()
	require.True(t, g.Acknowledge(answer, http.StatusOK, nil))
	require.True(t, c.acknowledged(answer.Code, answer.Body.Bytes()), "answer: %d %s", answer.Code, answer.Body)
	return notices
}

// RequireSound checks what a client may make of any callback at all; it is for fuzz tests.
func RequireSound(t testing.TB, notices []payment.Notice, err error) {
	t.Helper()
	if err != nil {
		require.Contains(t, []errs.Code{errs.SignatureInvalid, errs.InvalidRequest}, errs.CodeOf(err))
		require.Empty(t, notices)
	}
	for _, n := range notices {
		require.True(t, money.InRange(n.Amount), "amount %d", n.Amount)
		switch n.Type {
		case payment.PaymentFailed:
			require.NotEmpty(t, n.AttemptNo)
		case payment.PaymentHeld:
			require.NotEmpty(t, n.AttemptNo)
			require.NotEmpty(t, n.PayNo)
		case payment.RefundDone, payment.RefundRefused:
			require.NotEmpty(t, n.RefundNo+n.GatewayRefundNo)
			fallthrough
		default:
			require.NotEmpty(t, n.PayNo)
			require.Positive(t, n.Amount)
		}
	}
}

// LoopbackClient is an HTTP client that cannot reach a real gateway, whatever a test gets wrong.
func LoopbackClient() *http.Client { return &http.Client{Transport: loopbackOnly{}} }

type loopbackOnly struct{}

func (loopbackOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if !net.ParseIP(request.URL.Hostname()).IsLoopback() {
		return nil, errors.New("tests call loopback addresses only")
	}
	return http.DefaultTransport.RoundTrip(request)
}

// Day returns the statement day in which a time falls.
func Day(p Provider, at time.Time) time.Time {
	year, month, day := at.In(p.Zone()).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, p.Zone())
}

// AskNode runs a script of test/node, which reads one JSON value and writes one.
func AskNode[T any](t testing.TB, script string, question Object) (answer T) {
	t.Helper()
	cmd := testenv.Node(t, script)
	cmd.Stdin = bytes.NewReader(JSON(question))
	output, err := cmd.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &answer))
	return answer
}
