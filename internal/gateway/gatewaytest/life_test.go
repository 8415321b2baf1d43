package gatewaytest_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"orderd/internal/gateway"
	"orderd/internal/gateway/alipay"
	"orderd/internal/gateway/alipay/alipaytest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// eachGateway runs a test of gateway.Gateway's promises on each client and its stand-in.
// The client is set up from the stand-in's Env, as orderd would be.
func eachGateway(t *testing.T, test func(*testing.T, gt.Provider, gateway.Gateway)) {
	t.Run("stripe", func(t *testing.T) { p := stripetest.Start(t); test(t, p, connect(t, p, stripe.New)) })
	t.Run("alipay", func(t *testing.T) { p := alipaytest.Start(t); test(t, p, connect(t, p, alipay.New)) })
	t.Run("wechat", func(t *testing.T) { p := wechattest.Start(t); test(t, p, connect(t, p, wechat.New)) })
}

func connect[C any, G gateway.Gateway](t *testing.T, p gt.Provider, open func(C, *http.Client) (G, error)) G {
	for name, value := range p.Env() {
		t.Setenv(name, value)
	}
	var config C
	parser, err := kong.New(&config, kong.DefaultEnvars("ORDERD_"+p.Name()))
	require.NoError(t, err)
	_, err = parser.Parse(nil)
	require.NoError(t, err)
	g, err := open(config, gt.LoopbackClient())
	require.NoError(t, err)
	return g
}

func requireUnknownOutcome(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	_, rejected := errors.AsType[*payment.Rejection](err)
	require.False(t, rejected, "%v", err)
	require.NotContains(t, err.Error(), "http://", "a URL may carry a signature")
}

func requireState(t *testing.T, want gateway.RemoteState, call func(context.Context, gateway.AttemptRequest) (gateway.AttemptReport, error), a gateway.AttemptRequest) {
	t.Helper()
	report, err := call(t.Context(), a)
	require.NoError(t, err)
	require.Equal(t, want, report.State)
}

func requireRefund(t *testing.T, want payment.RefundStatus, g gateway.Gateway, r gateway.RefundRequest) payment.RefundReport {
	t.Helper()
	report, err := g.Refund(t.Context(), r)
	require.NoError(t, err)
	require.Equal(t, want, report.Status, report.Reason)
	return report
}

func TestCallbackQueryAndCloseTellOfTheSamePayment(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		a := gt.Open(t, g, gt.NewAttempt(p))
		requireState(t, gateway.RemotePending, g.Query, a)
		payNo, callback, err := p.Pay(a.AttemptNo)
		require.NoError(t, err)
		at := p.Books().Payments[0].At

		require.Equal(t, []payment.Notice{{
			Type: payment.PaymentSucceeded, Gateway: p.Name(), PayNo: payNo, AttemptNo: a.AttemptNo,
			Amount: a.Amount, Currency: a.Currency, OccurredAt: at,
		}}, gt.Read(t, g, callback))
		want := gateway.AttemptReport{State: gateway.RemotePaid, PayNo: payNo, Amount: a.Amount, Currency: a.Currency, PaidAt: at}
		report, err := g.Query(t.Context(), a)
		require.NoError(t, err)
		require.Equal(t, want, report)
		report, err = gateway.CloseAttempt(t.Context(), g, a)
		require.NoError(t, err)
		require.Equal(t, want, report)
	})
}

func TestCreateSurvivesEveryFaultWithOneAttempt(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		a := gt.NewAttempt(p)
		p.Inject(gt.OpCreate, gt.Outage, 1)
		_, err := g.Create(t.Context(), a)
		requireUnknownOutcome(t, err)
		requireState(t, gateway.RemoteUnknown, g.Query, a)
		requireState(t, gateway.RemoteUnknown, closer(g), a)

		p.Inject(gt.OpCreate, gt.LostAnswer, 1)
		_, err = g.Create(t.Context(), a)
		requireUnknownOutcome(t, err)
		requireState(t, gateway.RemotePending, g.Query, a)

		first, err := g.Create(t.Context(), a)
		require.NoError(t, err)
		require.NotEmpty(t, first.PayURL+first.QRCode)
		second, err := g.Create(t.Context(), a)
		require.NoError(t, err)
		if p.Name() != "wechat" { // It gives a new code, and ends the earlier one.
			require.Equal(t, first, second)
		}
		require.Len(t, p.Books().Attempts, 1)
	})
}

func TestASilentGatewayIsGivenUpOn(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		p.Inject(gt.OpCreate, gt.Stall, 1)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := g.Create(ctx, gt.NewAttempt(p))
		requireUnknownOutcome(t, err)
	})
}

func TestCreateIsRejectedOnlyForGood(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		var rejection *payment.Rejection
		p.Inject(gt.OpCreate, gt.Refusal, 1)
		_, err := g.Create(t.Context(), gt.NewAttempt(p))
		require.ErrorAs(t, err, &rejection)

		late := gt.NewAttempt(p)
		late.ExpiresAt = time.Now().Add(-time.Second)
		_, err = g.Create(t.Context(), late)
		require.ErrorAs(t, err, &rejection)
		require.Empty(t, p.Books().Attempts)

		brief := gt.NewAttempt(p)
		brief.ExpiresAt, brief.Subject = time.Now().Add(30*time.Second), "🍵"
		gt.Open(t, g, brief)
	})
}

func TestCloseStopsPaymentEvenWithoutARef(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		a := gt.Open(t, g, gt.NewAttempt(p))
		a.Ref = ""
		p.Inject(gt.OpClose, gt.Outage, 1)
		_, err := gateway.CloseAttempt(t.Context(), g, a)
		requireUnknownOutcome(t, err)

		requireState(t, gateway.RemoteClosed, closer(g), a)
		requireState(t, gateway.RemoteClosed, closer(g), a)
		requireState(t, gateway.RemoteClosed, g.Query, a)
		_, _, err = p.Pay(a.AttemptNo)
		require.ErrorIs(t, err, gt.ErrClosed)
	})
}

func TestRefundSurvivesEveryFaultWithOneRefund(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		a, payNo, _ := gt.Paid(t, p, g)
		for _, amount := range []int64{500, 2000} { // the second empties the payment
			r := gt.NewRefund(a, payNo, amount)
			for _, fault := range []gt.Fault{gt.Outage, gt.LostAnswer} {
				p.Inject(gt.OpRefund, fault, 1)
				_, err := g.Refund(t.Context(), r)
				requireUnknownOutcome(t, err)
				r.LastSentAt = time.Now().Add(-time.Hour)
			}
			p.Inject(gt.OpRefundQuery, gt.Outage, 1)
			_, err := g.Refund(t.Context(), r)
			requireUnknownOutcome(t, err)
			requireRefund(t, payment.RefundSucceeded, g, r)
		}
		require.Len(t, p.Books().Refunds, 2)
		require.Equal(t, a.Amount, p.Books().Refunded(payNo))
	})
}

func TestQueryRefundOnlyLooks(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		a, payNo, _ := gt.Paid(t, p, g)
		gt.Must(p.RefundInDashboard(payNo, 700))
		r := gt.NewRefund(a, payNo, 500)
		_, err := g.QueryRefund(t.Context(), r)
		require.ErrorIs(t, err, gateway.ErrNoSuchRefund)
		require.Zero(t, p.Calls(gt.OpRefund))

		p.Inject(gt.OpRefundQuery, gt.Outage, 1)
		_, err = g.QueryRefund(t.Context(), r)
		requireUnknownOutcome(t, err)
		require.NotErrorIs(t, err, gateway.ErrNoSuchRefund)

		requireRefund(t, payment.RefundSucceeded, g, r)
		require.Equal(t, payment.RefundSucceeded, gt.Must(g.QueryRefund(t.Context(), r)).Status)

		dashboard := p.Books().Refunds[0]
		r.RefundNo, r.GatewayRefundNo = dashboard.RefundNo, dashboard.GatewayRefundNo
		require.True(t, gt.Must(g.QueryRefund(t.Context(), r)).Stuck, "it is for another amount")
		r.Amount = dashboard.Amount
		require.Equal(t, payment.RefundSucceeded, gt.Must(g.QueryRefund(t.Context(), r)).Status)
	})
}

func TestARefusedRefundIsAReportWithAReason(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		a, payNo, _ := gt.Paid(t, p, g)
		p.Inject(gt.OpRefund, gt.Refusal, 1)
		require.NotEmpty(t, requireRefund(t, payment.RefundFailed, g, gt.NewRefund(a, payNo, 500)).Reason)
		require.NotEmpty(t, requireRefund(t, payment.RefundFailed, g, gt.NewRefund(a, payNo, a.Amount+1)).Reason)
		require.Empty(t, p.Books().Refunds)
	})
}

func TestAPendingRefundIsFollowedToItsEnd(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		p.HoldRefunds(true)
		for end, noticeType := range map[payment.RefundStatus]payment.NoticeType{
			payment.RefundSucceeded: payment.RefundDone, payment.RefundFailed: payment.RefundRefused,
		} {
			a, payNo, _ := gt.Paid(t, p, g)
			r := gt.NewRefund(a, payNo, 500)
			requireRefund(t, payment.RefundPending, g, r)
			r.LastSentAt = time.Now().Add(-time.Hour)
			requireRefund(t, payment.RefundPending, g, r)

			callback, err := p.EndRefund(r.RefundNo, end)
			require.NoError(t, err)
			requireRefund(t, end, g, r)
			if p.Name() == "alipay" && end == payment.RefundFailed {
				continue // it has no notice of failure
			}
			notices := gt.Read(t, g, callback)
			require.Len(t, notices, 1)
			n := notices[0]
			require.Equal(t, []string{string(noticeType), payNo, a.AttemptNo, r.RefundNo}, []string{string(n.Type), n.PayNo, n.AttemptNo, n.RefundNo})
			require.EqualValues(t, 500, n.Amount)
		}
	})
}

func TestADashboardRefundIsNoticed(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		_, payNo, _ := gt.Paid(t, p, g)
		callback, err := p.RefundInDashboard(payNo, 700)
		require.NoError(t, err)
		notices, err := g.ReadCallback(t.Context(), callback.Header, callback.Body)
		gt.RequireSound(t, notices, err)
		require.Len(t, notices, 1)
		require.Equal(t, payment.RefundDone, notices[0].Type)
		require.Equal(t, payNo, notices[0].PayNo)
		require.EqualValues(t, 700, notices[0].Amount)
	})
}

func TestAnAlteredCallbackIsRefused(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		_, _, callback := gt.Paid(t, p, g)
		for _, body := range [][]byte{bytes.Replace(callback.Body, []byte("2"), []byte("3"), 1), nil} {
			_, refusal := g.ReadCallback(t.Context(), callback.Header, body)
			require.Equal(t, errs.SignatureInvalid, errs.CodeOf(refusal))
			if answer := httptest.NewRecorder(); g.Acknowledge(answer, http.StatusBadRequest, refusal) {
				require.Equal(t, http.StatusBadRequest, answer.Code)
			}
		}
	})
}

func TestAStatementIsEmptyOnlyOnTheGatewaysWord(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		today := gt.Day(p, time.Now())
		require.ErrorIs(t, g.FetchStatement(t.Context(), today, io.Discard), gateway.ErrStatementNotReady)
		lastWeek := today.AddDate(0, 0, -7)
		require.ErrorIs(t, g.FetchStatement(t.Context(), lastWeek, io.Discard), gateway.ErrNoActivity)

		p.Inject(gt.OpStatement, gt.Outage, 1)
		err := g.FetchStatement(t.Context(), lastWeek, io.Discard)
		requireUnknownOutcome(t, err)
		require.NotErrorIs(t, err, gateway.ErrNoActivity)
	})
}

func TestAFetchedStatementReadsAsTheBooks(t *testing.T) {
	eachGateway(t, func(t *testing.T, p gt.Provider, g gateway.Gateway) {
		day := gt.Day(p, time.Now().AddDate(0, 0, -3))
		p.Backdate(time.Since(day.Add(12 * time.Hour)))
		a, payNo, _ := gt.Paid(t, p, g)
		r := gt.NewRefund(a, payNo, 500)
		requireRefund(t, payment.RefundSucceeded, g, r)

		var file bytes.Buffer
		require.NoError(t, g.FetchStatement(t.Context(), day, &file))
		rows := map[statement.Type]statement.Row{}
		options := statement.Options{Zone: g.Traits().Zone, Day: day}
		require.NoError(t, statement.Read(g.Traits().StatementFormat, bytes.NewReader(file.Bytes()), int64(file.Len()), options, func(row statement.Row) error {
			rows[row.Type] = row
			return nil
		}))
		paid, refunded, booked := rows[statement.Payment], rows[statement.Refund], p.Books().Payments[0]
		require.Equal(t, booked, gt.Payment{
			PayNo: paid.PayNo, AttemptNo: paid.AttemptNo, OrderNo: booked.OrderNo,
			Amount: paid.Amount, Fee: paid.Fee, Currency: paid.Currency, At: paid.OccurredAt.UTC(),
		})
		require.Equal(t, []string{payNo, r.RefundNo}, []string{refunded.PayNo, refunded.RefundNo})
		require.Equal(t, r.Amount, refunded.Amount)
	})
}

func closer(g gateway.Gateway) func(context.Context, gateway.AttemptRequest) (gateway.AttemptReport, error) {
	return func(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
		return gateway.CloseAttempt(ctx, g, a)
	}
}
