package behaviour

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

func (p paidOrder) openCases() []api.Case {
	return List[api.Case](p.Client, "/api/cases?status=open&order_no="+p.orderNo)
}

func (p paidOrder) casesOf(kind string) []api.Case {
	return slices.DeleteFunc(p.openCases(), func(c api.Case) bool { return c.Kind != kind })
}

// openCase returns the order's one open case of a kind.
func (p paidOrder) openCase(kind string) api.Case {
	p.t.Helper()
	found := p.casesOf(kind)
	require.Len(p.t, found, 1, kind)
	return found[0]
}

// failRefund makes a refund of 30.00 that the provider refuses, and returns its case.
func (p paidOrder) failRefund() api.Case {
	p.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	awaitRefund(p.Deployment, p.refund(Object{"amount": 3000}), api.RefundStatusFailed)
	return p.casesOf("refund_failed")[0]
}

func (p paidOrder) reportSuccess(refundNo string, more ...any) {
	body := Object{"type": "refund.succeeded", "refund_no": refundNo, "pay_no": p.payNo, "amount": 3000}
	for i := 0; i < len(more); i += 2 {
		body[more[i].(string)] = more[i+1]
	}
	p.Callback(p.Provider.Callback(body)).Is(200)
}

// stickRefund makes a refund of all that is left, whose calls go wrong for a day, and returns its case.
func (p paidOrder) stickRefund(fault gatewaytest.Fault) api.Case {
	p.Provider.Inject(gatewaytest.OpRefund, fault, math.MaxInt)
	p.refund(nil)
	return p.awaitStuck()
}

func (p paidOrder) awaitStuck() api.Case {
	p.Advance(25 * time.Hour)
	p.Await("the refund is stuck", func() bool { return len(p.casesOf("refund_stuck")) > 0 })
	return p.openCase("refund_stuck")
}

func TestARetryIsRefusedAfterAnotherRefund(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for name, byHand := range map[string]func(paidOrder){
		"here":    func(p paidOrder) { p.refund(Object{"amount": 3000}) },
		"offline": func(p paidOrder) { p.refund(Object{"amount": 3000, "offline": true}) },
		"dashboard": func(p paidOrder) {
			d.Callback(gatewaytest.Must(d.Provider.RefundInDashboard(p.payNo, 3000))).Is(200)
		},
	} {
		p := newPaidOrder(t, d)
		c := p.failRefund()
		byHand(p)
		require.Contains(t, resolve(d, c, "retry").Refused(errs.InvalidTransition), refundsOf(d, p.orderNo)[0].RefundNo, name)
		d.Await("the other refund has succeeded", func() bool { return p.refunded() == 3000 })
		require.Len(t, refundsOf(d, p.orderNo), 2)
		resolve(d, c, "dismiss").Is(200)
	}
}

func TestEarlierAndFailedRefundsDoNotStopARetry(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	awaitRefund(d, p.refund(Object{"amount": 1000}), api.RefundStatusSucceeded)
	both := []api.Case{p.failRefund(), p.failRefund()}

	// The second may have been a try by hand at the first, so only one of them can be retried.
	replies := Race(2, func(i int) Reply { return resolve(d, both[i], "retry") })
	require.Equal(t, map[int]int{200: 1, 409: 1}, Statuses(replies))
	d.Await("the retry has succeeded", func() bool { return p.refunded() == 4000 })
	require.EqualValues(t, 4000, d.Provider.Books().Refunded(p.payNo))
}

func TestASuccessOfARefundThatWasRetriedOpensACase(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for name, fail := range map[string]func(paidOrder){
		"refused": func(p paidOrder) { p.failRefund() },
		"failed after a success": func(p paidOrder) {
			refundNo := p.refund(Object{"amount": 3000})
			awaitRefund(d, refundNo, api.RefundStatusSucceeded)
			p.end(refundNo, payment.RefundFailed)
		},
		"an earlier warning was dismissed": func(p paidOrder) {
			p.reportSuccess(p.failRefund().RefundNo)
			resolve(d, p.openCase("contradiction"), "dismiss").Is(200)
		},
	} {
		p := newPaidOrder(t, d)
		fail(p)
		failure := p.openCase("refund_failed")
		resolve(d, failure, "retry").Is(200)
		d.Await("the retry has succeeded", func() bool { return p.refunded() == 3000 })
		require.Empty(t, p.openCases(), name)

		p.reportSuccess(failure.RefundNo)
		p.reportSuccess(failure.RefundNo)
		c := p.openCase("contradiction")
		require.Equal(t, failure.RefundNo, c.RefundNo, name)
		require.Contains(t, c.Detail, refundsOf(d, p.orderNo)[0].RefundNo, name)
		require.EqualValues(t, 3000, p.refunded(), name)
	}
}

func TestASecondSuccessIsNewsOnlyIfItIsDatedAfterTheFailure(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	refundNo := p.refund(Object{"amount": 3000})
	awaitRefund(d, refundNo, api.RefundStatusSucceeded)
	p.end(refundNo, payment.RefundFailed)
	p.reportSuccess(refundNo)
	p.reportSuccess(refundNo, "occurred_at", time.Now().Add(-time.Minute))
	require.Empty(t, p.casesOf("contradiction"))
	p.reportSuccess(refundNo, "occurred_at", time.Now().Add(time.Minute))
	p.openCase("contradiction")
}

func TestAStuckRefundThatTheGatewayLacksCanBeAbandoned(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	c := p.stickRefund(gatewaytest.Outage)
	require.Equal(t, []api.CaseAction{api.CaseActionAbandon, api.CaseActionDismiss}, c.Actions)
	for _, fault := range []gatewaytest.Fault{gatewaytest.Outage, gatewaytest.Refusal} {
		d.Provider.Inject(gatewaytest.OpRefundQuery, fault, 1)
		resolve(d, c, "abandon").Refused(errs.GatewayError)
	}
	p.ask(nil).Refused(errs.RefundExceedsPayment)

	done := Decode[api.Case](oneFresh(t, Race(6, func(int) Reply { return resolve(d, c, "abandon") })))
	require.Equal(t, []any{"abandon", "key:admin"}, []any{done.Resolution, done.Actor})
	require.Equal(t, 3, d.Provider.Calls(gatewaytest.OpRefundQuery))
	require.Equal(t, api.RefundStatusFailed, refundsOf(d, p.orderNo)[0].Status)
	resolve(d, c, "dismiss").Refused(errs.InvalidTransition)

	d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 0)
	awaitIdle(d)
	require.Empty(t, d.Provider.Books().Refunds)
	failure := p.openCase("refund_failed") // the customer is still owed the money
	resolve(d, failure, "abandon").Refused(errs.InvalidRequest)
	resolve(d, failure, "retry").Is(200)
	d.AwaitStatus(p.orderNo, api.OrderStatusREFUNDED)
	p.reportSuccess(c.RefundNo, "amount", 10_000)
	p.openCase("contradiction")
}

func TestARefundThatTheGatewayHasIsNotAbandoned(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	d.Provider.HoldRefunds(true)
	c := p.stickRefund(gatewaytest.LostAnswer)
	require.Contains(t, resolve(d, c, "abandon").Refused(errs.InvalidTransition), "may still pay")
	p.ask(nil).Refused(errs.RefundExceedsPayment)
	p.openCase("refund_stuck")

	gatewaytest.Must(d.Provider.EndRefund(c.RefundNo, payment.RefundSucceeded)) // and its callback is lost
	require.Contains(t, resolve(d, c, "abandon").Refused(errs.InvalidTransition), "succeeded")
	require.Equal(t, api.OrderStatusREFUNDED, p.status())
	require.Empty(t, p.openCases())
}

func TestADismissedStuckRefundGetsAnotherCase(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	first := p.stickRefund(gatewaytest.Outage)
	resolve(d, first, "dismiss").Is(200)
	resolve(d, first, "abandon").Refused(errs.InvalidTransition)
	second := p.awaitStuck()
	require.NotEqual(t, first.ID, second.ID)

	resolve(d, second, "abandon").Is(200)
	p.refund(Object{"offline": true})
}
