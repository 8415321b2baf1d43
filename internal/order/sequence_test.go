package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
)

// started is an order of three units at 100, with an attempt "att" for some amount.
func started(t *testing.T, terms order.Terms, amount int64) *order.Change {
	c := order.Order{}.Change("test", time.Unix(1e9, 0).UTC(), policy)
	draft := order.Order{OrderNo: "A", Currency: "USD", PaymentTerms: terms, Items: []order.Item{{Quantity: 3, UnitAmount: 100}}}
	require.NoError(t, c.Create(draft, 0))
	_, _, err := c.StartAttempt(false, payment.Attempt{AttemptNo: "att", Gateway: "card", Amount: amount})
	require.NoError(t, err)
	return c
}

func report(t *testing.T, c *order.Change, what payment.NoticeType, payNo, attemptNo string, amount int64) {
	_, err := c.Apply(payment.Notice{
		Type: what, Gateway: "card", OrderNo: "A", PayNo: payNo, AttemptNo: attemptNo, Amount: amount, Currency: "USD", OccurredAt: c.Now,
	})
	require.NoError(t, err)
}

// One report of a payment names its attempt, and the other does not.
func TestTwoReportsOfAPaymentGiveTheSameBooksInEitherOrder(t *testing.T) {
	for name, story := range map[string]struct {
		terms       order.Terms
		asked, paid int64
		dropped     bool
		want        payment.Disposition
	}{
		"all of it":                     {order.Prepaid, 300, 300, false, payment.Applied},
		"a deposit":                     {order.Prepaid, 50, 50, false, payment.Applied},
		"a wrong amount":                {order.Prepaid, 300, 299, false, payment.Mismatch},
		"the amount from before a drop": {order.Prepaid, 300, 300, true, payment.Duplicate},
		"a part of a hold":              {order.Authorize, 300, 120, false, payment.Applied},
		"more than a hold":              {order.Authorize, 300, 301, false, payment.Mismatch},
		"a whole hold after a drop":     {order.Authorize, 300, 300, true, payment.Duplicate},
	} {
		t.Run(name, func(t *testing.T) {
			books := func(attemptNos ...string) []any {
				c := started(t, story.terms, story.asked)
				if story.terms == order.Authorize {
					report(t, c, payment.PaymentHeld, "hold", "att", story.asked)
				}
				if story.dropped {
					_, err := c.Drop("k", []order.DroppedUnits{{LineUnits: order.LineUnits{Line: 1, Quantity: 1}}})
					require.NoError(t, err)
				}
				for _, attemptNo := range attemptNos {
					report(t, c, payment.PaymentSucceeded, "pay", attemptNo, story.paid)
				}
				require.Equal(t, story.want, c.Payments[0].Disposition)
				return []any{c.Status, c.AmountOutstanding, c.Progress, c.Payments, c.Refunds, c.Attempts[0].Status}
			}
			require.Equal(t, books("att", ""), books("", "att"))
		})
	}
}

func TestACaptureThatIsKnownByItsHoldChangesNothingWhenItComesAgain(t *testing.T) {
	c := started(t, order.Authorize, 300)
	report(t, c, payment.PaymentHeld, "hold", "att", 300)
	report(t, c, payment.PaymentSucceeded, "hold", "", 120)
	again := c.Change("test", c.Now, policy)
	report(t, again, payment.PaymentSucceeded, "hold", "", 120)
	require.False(t, again.DoesAnything())
}

func TestADepositThatIsWonBackAfterACancelCanBeRefunded(t *testing.T) {
	c := started(t, order.OnDelivery, 50)
	report(t, c, payment.PaymentSucceeded, "pay", "att", 50)
	_, err := c.ShipAll("", "")
	require.NoError(t, err)
	report(t, c, payment.DisputeOpened, "pay", "", 50)
	require.NoError(t, c.Cancel(order.ByShop))
	report(t, c, payment.DisputeWon, "pay", "", 50)

	k := c.Cases[len(c.Cases)-1]
	require.Equal(t, order.CaseDisputeReversed, k.Kind)
	_, _, err = c.Resolve(k.CaseNo, cases.Refund, "")
	require.NoError(t, err)
	require.EqualValues(t, 50, c.Funds().Pending)
}
