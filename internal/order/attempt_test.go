package order_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/order"
	"orderd/internal/payment"
)

func TestACallThatOutlastsItsClaimLeavesTheNextCallAlone(t *testing.T) {
	for name, lateErr := range map[string]error{"a link": nil, "a time-out": context.DeadlineExceeded, "a refusal": &payment.Rejection{}} {
		t.Run(name, func(t *testing.T) {
			c := order.Order{}.Change("test", time.Now(), policy)
			require.NoError(t, c.Create(order.Order{OrderNo: "A", Currency: "USD", Items: []order.Item{{Quantity: 1, UnitAmount: 100}}}, 0))
			a, _, err := c.StartAttempt(false, payment.Attempt{AttemptNo: "att_1", Gateway: "card"})
			require.NoError(t, err)
			require.True(t, c.ClaimAttempt(a))
			frozen := *a

			c = c.Change("test", c.Now.Add(time.Minute), policy)
			a = c.Attempt("att_1")
			require.True(t, c.ClaimAttempt(a))
			next := *a

			c.EnterCheckout(frozen, payment.Checkout{Ref: "old"}, lateErr)
			require.False(t, c.ClaimAttempt(a), "a third call could end the link that the second is making")
			entered := c.EnterCheckout(next, payment.Checkout{Ref: "new"}, nil)
			require.Equal(t, "new", entered.Checkout.Ref)
			require.True(t, entered.Live(c.Now))
		})
	}
}
