package order_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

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
			require.GreaterOrEqual(t, o.CostOf(goods).Share, int64(0), "seed %d", seed)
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
				sum += o.CostOf(r.Goods).Share
			}
		}
		require.Equal(t, o.Amount, sum, "seed %d: %+v", seed, o)
	}
}

// price gives an order any mixture of tax and discount by line, on its shipping and as a whole.
func price(random *rand.Rand, o *order.Order) {
	some := func(most int64) int64 { return random.Int64N(2) * random.Int64N(most+1) }
	o.TaxIncluded = random.IntN(3) == 0
	byLine := random.IntN(3) > 0
	for i := 0; i < len(o.Items) && byLine; i++ {
		item := &o.Items[i]
		item.DiscountAmount = some(item.UnitAmount * item.Quantity)
		item.TaxAmount = some((item.UnitAmount*item.Quantity - item.DiscountAmount) / 5)
	}
	o.ShippingDiscountAmount = some(o.ShippingAmount)
	o.ShippingTaxAmount = some((o.ShippingAmount - o.ShippingDiscountAmount) / 5)
	o.TaxAmount, o.DiscountAmount = o.SumOfParts()
	o.TaxAmount += some(50)
	o.DiscountAmount += some(300)
}

func TestAnySequenceOfDropsAndReturnsAddsUpInMoneyAndInTax(t *testing.T) {
	t.Parallel()
	var finished int
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		draft := order.Order{OrderNo: "A", Currency: []string{"JPY", "USD", "KWD"}[seed%3], ShippingAmount: random.Int64N(2) * 499}
		for range 1 + random.IntN(4) {
			draft.Items = append(draft.Items, order.Item{Quantity: 1 + random.Int64N(7), UnitAmount: 1 + random.Int64N(3000)})
		}
		price(random, &draft)
		c := order.Order{}.Change("test", time.Unix(1e9, 0), policy)
		if c.Create(draft, 0) != nil {
			continue // Its discount is more than its total.
		}
		step := func(decide func(*order.Change) error) error {
			next := c.Change("test", c.Now, policy)
			err := decide(next)
			if err == nil {
				c = next
			}
			return err
		}

		for range random.IntN(4) {
			units := order.LineUnits{Line: 1 + random.Int64N(int64(len(c.Items))), Quantity: 1 + random.Int64N(3)}
			_ = step(func(c *order.Change) error {
				_, err := c.Drop(strconv.FormatInt(c.Version, 10), []order.DroppedUnits{{LineUnits: units}})
				return err
			})
		}
		if c.IsPaid() {
			continue // What is left of it is free.
		}
		require.NoError(t, step(func(c *order.Change) error {
			_, err := c.RecordPayment(payment.Payment{PayNo: "P", Amount: c.AmountOutstanding, PaidAt: c.Now}, false)
			return err
		}))

		refund := func(request order.RefundRequest) {
			request.Key = fmt.Sprint(len(c.Refunds))
			require.NoError(t, step(func(c *order.Change) error { _, _, err := c.Refund(request); return err }), "seed %d", seed)
		}
		for left := c.LeftToRefund(); len(left) > 0; left = c.LeftToRefund() {
			line := left[random.IntN(len(left))]
			refund(order.RefundRequest{Items: []payment.RefundedItem{{Line: line.Line, Quantity: 1 + random.Int64N(line.Quantity)}}})
		}
		if c.ShippingShare() > 0 {
			refund(order.RefundRequest{Shipping: true})
		}

		var amount, tax, taxOfUnits int64
		for _, r := range c.Refunds {
			amount += r.Amount
			tax += r.TaxAmount
			for _, item := range r.Goods.Items {
				taxOfUnits += item.Tax
			}
		}
		wantTax, _ := c.TaxAndDiscount()
		require.Equal(t, c.Amount, amount, "seed %d", seed)
		require.Equal(t, wantTax, tax, "seed %d", seed)
		require.Equal(t, wantTax, taxOfUnits+c.ShippingTaxAmount, "seed %d", seed)
		finished++
	}
	require.Greater(t, finished, 2000)
}
