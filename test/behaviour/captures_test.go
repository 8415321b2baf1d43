package behaviour

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

// orderToHold is an order of 100.00 on the terms "authorize", with an attempt.
type orderToHold struct {
	paidOrder
	attemptNo string
}

func newOrderToHold(t *testing.T, d *Deployment) orderToHold {
	o := d.Create(Object{"payment_terms": "authorize"})
	return orderToHold{paidOrder{d, t, o.OrderNo, ""}, d.Attempt(o.OrderNo).AttemptNo}
}

// report sends a callback that names the attempt, and need not agree with the provider's books.
func (h orderToHold) report(kind, payNo string, amount int64) Reply {
	return h.Callback(h.Provider.Callback(Object{
		"type": "payment." + kind, "attempt_no": h.attemptNo, "pay_no": payNo, "amount": amount, "currency": "CNY",
	})).Is(200)
}

func (h orderToHold) capture(amount int64) Reply {
	return h.Post("/api/orders/"+h.orderNo+"/capture", Object{"amount": amount})
}

// startOutOfReach has a provider that answers no call about a hold, so that callbacks alone tell its story.
func startOutOfReach(t *testing.T) *Deployment {
	d := Start(t, noPolling)
	d.Provider.Inject(gatewaytest.OpQuery, gatewaytest.Outage, math.MaxInt)
	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Outage, math.MaxInt)
	d.Provider.Inject(gatewaytest.OpClose, gatewaytest.Outage, math.MaxInt)
	return d
}

func TestAPollFindsThatAMismatchWasACaptureInTheDashboard(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	h := newOrderToHold(t, d)
	authorized := gatewaytest.Must(d.Provider.Authorize(h.attemptNo, gatewaytest.HoldLife))
	gatewaytest.Must(d.Provider.CaptureInDashboard(h.attemptNo, 6000))
	held, _ := d.Provider.Books().Hold(h.attemptNo)
	d.Callback(paid(d, held.PayNo, h.orderNo, 6000, "CNY")).Is(200)
	h.openCase("mismatch")

	d.Callback(authorized).Is(200)
	require.EqualValues(t, 6000, d.AwaitStatus(h.orderNo, api.OrderStatusPAID).AmountPaid)
	require.Empty(t, h.openCases())
}

func TestACaptureUnderANewNumberIsRecognisedByItsSecondReport(t *testing.T) {
	t.Parallel()
	d := startOutOfReach(t)
	captureUnnamed := func(payNo string, amount int64) orderToHold {
		h := newOrderToHold(t, d)
		h.report("authorized", "hold-"+payNo, 10_000)
		h.capture(amount).Is(200)
		d.Callback(paid(d, payNo, h.orderNo, amount, "CNY")).Is(200)
		return h
	}
	for payNo, amount := range map[string]int64{"part": 6000, "whole": 10_000} {
		h := captureUnnamed(payNo, amount)
		Race(4, func(int) Reply { return h.report("succeeded", payNo, amount) })
		require.Equal(t, amount, d.Order(h.orderNo).AmountPaid)
		require.Equal(t, h.attemptNo, payments(d, "pay_no="+payNo)[0].AttemptNo)
		require.Empty(t, h.openCases())
		h.capture(amount).Is(200)
	}

	// A person has dealt with the payment, so it pays nothing, and the order has no hold left.
	dismissed := captureUnnamed("dismissed", 6000)
	resolve(d, dismissed.openCase("mismatch"), "dismiss").Is(200)
	dismissed.report("succeeded", "dismissed", 6000)
	require.Equal(t, api.OrderStatusCANCELLED, dismissed.status())
	d.Audit()
}

func TestOnlyTheOrdersOwnHoldCanPayItShort(t *testing.T) {
	t.Parallel()
	d := startOutOfReach(t)
	wrong := newOrderToHold(t, d)
	wrong.report("authorized", "wrong", 100)
	wrong.report("succeeded", "wrong", 100)
	wrong.openCase("mismatch")
	require.Zero(t, d.Order(wrong.orderNo).AmountPaid)

	for payNo, announced := range map[string]bool{"announced": true, "unannounced": false} {
		first := newOrderToHold(t, d)
		second := first
		another := d.Post("/api/orders/"+first.orderNo+"/attempts", Object{"gateway": "custom", "method": "wap"})
		second.attemptNo = Decode[api.Attempt](another.Is(201)).AttemptNo
		first.report("authorized", "before-"+payNo, 10_000)
		if announced {
			second.report("authorized", payNo, 10_000)
		}
		second.report("succeeded", payNo, 100)
		first.openCase("mismatch")
		require.Equal(t, api.OrderStatusAUTHORIZED, first.status())
	}
}

func TestACaptureOfAnotherAmountThanWasAskedForOpensACase(t *testing.T) {
	t.Parallel()
	d := startOutOfReach(t)
	h := newOrderToHold(t, d)
	h.report("authorized", "H-1", 10_000)
	h.capture(8000).Is(200)
	h.report("succeeded", "H-1", 6000)
	require.EqualValues(t, 6000, d.Order(h.orderNo).AmountPaid)
	require.Contains(t, h.openCase("contradiction").Detail, "asked to capture 80.00")
	h.capture(8000).Refused(errs.InvalidTransition)
}

func TestAnotherHoldOnOneAttemptOpensACase(t *testing.T) {
	t.Parallel()
	d := startOutOfReach(t)
	h := newOrderToHold(t, d)
	h.report("authorized", "H-1", 10_000)
	h.report("authorized", "H-1", 10_000)
	require.Empty(t, h.openCases())
	h.report("authorized", "H-2", 10_000)
	h.report("authorized", "H-2", 10_000)
	require.Len(t, h.openCases(), 1)
	require.Contains(t, h.openCase("contradiction").Detail, "H-2")
	require.Equal(t, api.OrderStatusAUTHORIZED, h.status())
}
