package order_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
)

// upTo favours the ends of a range, and numbers of every length between them.
func upTo(random *rand.Rand, most int64) int64 {
	switch random.IntN(6) {
	case 0:
		return 0
	case 1:
		return most
	default:
		return random.Int64N(most>>random.IntN(50) + 1)
	}
}

func randomOrder(t *testing.T, random *rand.Rand) order.Order {
	o := order.Order{Status: order.Paid, Currency: []string{"JPY", "USD", "KWD"}[random.IntN(3)]}
	room := money.Max
	for range 1 + random.IntN(5) {
		item := order.Item{Quantity: 1 + random.Int64N(7)}
		if random.IntN(5) == 0 {
			item.Quantity = max(1, upTo(random, 1e15))
		}
		item.UnitAmount = upTo(random, room/item.Quantity)
		room -= item.UnitAmount * item.Quantity
		o.Items = append(o.Items, item)
	}
	o.TaxAmount = upTo(random, room)
	o.ShippingAmount = upTo(random, room-o.TaxAmount)
	o.DiscountAmount = upTo(random, money.Max-room+o.TaxAmount+o.ShippingAmount)
	var err error
	o.Amount, err = o.Total()
	require.NoError(t, err)
	return o
}

// distanceFromExact compares a share with price - discount + tax, in fractions.
func distanceFromExact(o order.Order, item payment.RefundedItem) (distance float64, applies bool) {
	prices := o.Amount + o.DiscountAmount - o.TaxAmount - o.ShippingAmount
	if prices == 0 || o.DiscountAmount > prices+o.TaxAmount {
		return 0, false
	}
	price := o.Items[item.Line-1].UnitAmount * item.Quantity
	exact := new(big.Rat).Mul(big.NewRat(price, prices), big.NewRat(o.TaxAmount-o.DiscountAmount, 1))
	distance, _ = exact.Add(exact, big.NewRat(price-item.Share, 1)).Abs(exact).Float64()
	return distance, true
}

func TestAnySequenceOfReturnsAddsUpToTheTotal(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		o := randomOrder(t, random)
		failures := random.IntN(2) * 4
		exact := failures == 0

		for left := o.LeftToRefund(); len(left) > 0; left = o.LeftToRefund() {
			line := left[random.IntN(len(left))]
			wanted := []payment.RefundedItem{{Line: line.Line, Quantity: max(1, upTo(random, line.Quantity))}}
			goods, err := o.Preview(wanted, false)
			require.NoError(t, err, "seed %d", seed)
			require.GreaterOrEqual(t, o.ShareOf(goods), int64(0), "seed %d", seed)
			if distance, applies := distanceFromExact(o, goods.Items[0]); applies && exact {
				require.LessOrEqual(t, distance, 1.0, "seed %d", seed)
			}
			o.Refunds = append(o.Refunds, payment.Refund{Goods: goods})
			if failures > 0 && random.IntN(3) == 0 {
				o.Refunds[random.IntN(len(o.Refunds))].Status = payment.RefundFailed
				failures--
			}
		}

		sum := o.ShippingShare()
		for _, r := range o.Refunds {
			if r.Status != payment.RefundFailed {
				sum += o.ShareOf(r.Goods)
			}
		}
		require.Equal(t, o.Amount, sum, "seed %d: %+v", seed, o)
	}
}
