package release

import (
	"net/http"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

// checkBackgroundWork waits for all that orderd must finish unasked.
func (u upgrade) checkBackgroundWork() {
	u.awaitRefunded(refundUnsent)
	u.awaitRefunded(refundUnheard)
	u.AwaitStatus(paidUnheard, api.OrderStatusPAID)
	u.AwaitStatus(sandboxUnheard, api.OrderStatusPAID)

	u.Await("the attempt is opened", func() bool { return u.attemptOf(attemptUnopened).PayURL != "" })
	_, paid, err := u.Provider.Pay(u.attemptOf(attemptUnopened).AttemptNo)
	require.NoError(u.t, err)
	u.Callback(paid).Is(http.StatusOK)
	u.AwaitStatus(attemptUnopened, api.OrderStatusPAID)

	u.AwaitStatus(expiring, api.OrderStatusCANCELLED)
	_, _, err = u.Provider.Pay(u.attemptOf(expiring).AttemptNo)
	assert.ErrorIs(u.t, err, gatewaytest.ErrClosed)

	// Of 20 cups, one is in a completed order and one was bought in the sale.
	u.Await("the expired order and the ended sale have returned their cups", func() bool {
		return apptest.Decode[api.Product](u.Get("/api/products/cup")).Stock == 18
	})
}

// checkWaitingWork brings what the stored rows have been waiting for.
func (u upgrade) checkWaitingWork() {
	u.Create(apptest.Object{"order_no": orderMissing})
	u.AwaitStatus(orderMissing, api.OrderStatusPAID)

	u.report("payment.succeeded", noticeEarly)
	u.awaitRefunded(noticeEarly)

	u.resolve(refundFailed, api.CaseActionRetry)
	u.awaitRefunded(refundFailed)

	u.resolve(mismatched, api.CaseActionRefund)
	u.awaitRefunded(mismatched)

	u.report("dispute.won", disputed)
	assert.Zero(u.t, u.paymentOf(disputed).AmountDisputed)

	// A callback that the release has had is a repeat, and not a second payment.
	u.report("payment.succeeded", disputed)
	assert.Equal(u.t, api.DispositionApplied, u.paymentOf(disputed).Disposition)
}

// checkWebhooks expects every event that the release had not delivered, and none that it had.
func (u upgrade) checkWebhooks() {
	for _, c := range apptest.List[api.Case](u.Client, "/api/cases?status=open&limit=1000") {
		if c.Kind == "webhook_dead" {
			u.Post("/api/cases/"+c.ID+"/resolve", api.Resolution{Action: api.CaseActionRetry}).Is(http.StatusOK)
		}
	}
	var due []string
	for _, e := range apptest.List[api.Event](u.Client, "/api/events?limit=1000") {
		due = append(due, deliveriesOf(e)...)
	}
	u.Await("every event is delivered", func() bool {
		delivered := slices.Concat(u.released.Delivered, u.receiver.taken())
		return !slices.ContainsFunc(due, func(delivery string) bool { return !slices.Contains(delivered, delivery) })
	})
	for _, id := range u.receiver.taken() {
		assert.NotContains(u.t, u.released.Delivered, id, "an event was delivered again")
	}
}

// awaitRefunded waits until both books show one partial refund of an order's payment.
func (u upgrade) awaitRefunded(orderNo string) {
	u.Await(orderNo+" is refunded", func() bool { return u.paymentOf(orderNo).AmountRefunded > 0 })
	payment := u.paymentOf(orderNo)
	assert.EqualValues(u.t, partAmount, payment.AmountRefunded, orderNo)
	assert.EqualValues(u.t, partAmount, u.Provider.Books().Refunded(payment.PayNo), orderNo)
}

func (u upgrade) paymentOf(orderNo string) api.Payment {
	payments := apptest.List[api.Payment](u.Client, "/api/payments?order_no="+orderNo)
	require.Len(u.t, payments, 1, orderNo)
	return payments[0]
}

func (u upgrade) attemptOf(orderNo string) api.Attempt {
	attempts := apptest.List[api.Attempt](u.Client, "/api/attempts?order_no="+orderNo)
	require.Len(u.t, attempts, 1, orderNo)
	return attempts[0]
}

func (u upgrade) resolve(orderNo string, action api.CaseAction) {
	open := apptest.List[api.Case](u.Client, "/api/cases?status=open&order_no="+orderNo)
	require.Len(u.t, open, 1, orderNo)
	u.Post("/api/cases/"+open[0].ID+"/resolve", api.Resolution{Action: action}).Is(http.StatusOK)
}

// report sends a callback about the whole of an order's payment.
func (u upgrade) report(kind, orderNo string) {
	payments := u.Provider.Books().Payments
	at := slices.IndexFunc(payments, func(p gatewaytest.Payment) bool { return p.OrderNo == orderNo })
	require.NotEqual(u.t, -1, at, orderNo)
	u.Callback(u.Provider.Callback(apptest.Object{
		"type":     kind,
		"pay_no":   payments[at].PayNo,
		"order_no": orderNo,
		"amount":   payments[at].Amount,
		"currency": currency,
	})).Is(http.StatusOK)
}
