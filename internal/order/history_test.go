package order_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

var policy = order.Policy{
	Gateways:   map[string]payment.Traits{"card": {Name: "card"}},
	AutoRefund: true,
	OrderLife:  time.Hour,
}

// history is one order, what has been done to it, and books that are kept from the changes alone.
type history struct {
	*rand.Rand
	order.Order
	now   time.Time
	steps []string

	taken   stock.Units // This is what the order has out of stock,
	credit  int64       // and this what it has added to the customer's credit.
	version int64
}

func pick[T any](h *history, among []T) (chosen T, found bool) {
	if len(among) == 0 {
		return chosen, false
	}
	return among[h.IntN(len(among))], true
}

func (h *history) chance(in int) bool { return h.IntN(in) == 0 }

func (h *history) name() string { return fmt.Sprint("n", len(h.steps)) }

// amount is mostly one that means something to the order.
func (h *history) amount() int64 {
	amount, _ := pick(h, []int64{h.AmountOutstanding, h.AmountOutstanding, h.AmountOutstanding / 2, h.Funds().Refundable(), h.Int64N(h.Amount + 2)})
	return max(1, amount)
}

func (h *history) someUnits() order.LineUnits {
	line, _ := pick(h, h.Lines())
	return order.LineUnits{Line: line.Number, Quantity: 1 + h.Int64N(line.Quantity)}
}

// try decides a step, and keeps it unless it is refused.
func (h *history) try(t *testing.T, name string, step func(*history, *order.Change) error) (done bool) {
	h.now = h.now.Add(time.Minute)
	c := h.Change("test", h.now, policy)
	before := fmt.Sprintf("%+v", h.Order)
	err := step(h, c)
	h.steps = append(h.steps, fmt.Sprint(name, ": ", err))
	require.Equal(t, before, fmt.Sprintf("%+v", h.Order), "a decision changed the order that was loaded")
	if errs.Definite(err) || errors.Is(err, order.ErrTooEarly) {
		return false
	}
	require.NoError(t, err, h.steps)

	movements, _ := c.Stock()
	for _, m := range movements {
		h.taken[m.SKU] -= m.Quantity
	}
	for _, m := range c.Credit {
		h.credit += m.Amount
		require.Equal(t, m.Kind == credit.Spent, m.Amount < 0)
	}
	for _, e := range c.Events {
		if e.Order != nil {
			h.version++
			require.Equal(t, h.version, e.Order.Version, "each version has one event")
		}
	}
	h.Order = c.Order
	return c.DoesAnything()
}

func create(h *history, c *order.Change) error {
	draft := order.Order{OrderNo: "A", CustomerID: "c"}
	draft.Currency, _ = pick(h, []string{"USD", "JPY", "KWD"})
	draft.PaymentTerms, _ = pick(h, []order.Terms{order.Prepaid, order.Prepaid, order.OnDelivery, order.Authorize})
	for range 1 + h.IntN(3) {
		sku, _ := pick(h, []string{"", "cup", "pot"})
		draft.Items = append(draft.Items, order.Item{SKU: sku, Quantity: 1 + h.Int64N(3), UnitAmount: h.Int64N(4) * 333})
	}
	draft.ShippingAmount = h.Int64N(2) * 499
	price(h.Rand, &draft)
	total, err := draft.Total()
	if h.chance(4) && err == nil {
		draft.CreditAmount = h.Int64N(total + 1)
	}
	return c.Create(draft, 0)
}

// notice is a step in which the gateway reports something. The same report again must change nothing.
func notice(report func(*history) (payment.Notice, bool)) func(*history, *order.Change) error {
	return func(h *history, c *order.Change) error {
		n, possible := report(h)
		if !possible {
			return nil
		}
		n.Gateway, n.OrderNo, n.Currency, n.OccurredAt = "card", "A", h.Currency, h.now
		if _, err := c.Apply(n); err != nil {
			return err
		}
		again := c.Change("test", h.now, policy)
		if outcome, err := again.Apply(n); err != nil || !outcome.IsRepeat() || again.DoesAnything() {
			return fmt.Errorf("%+v had an effect when it came again: %v, %w", n, outcome, err)
		}
		return nil
	}
}

func (h *history) cardPayment() (payment.Payment, bool) {
	return pick(h, slices.DeleteFunc(slices.Clone(h.Payments), func(p payment.Payment) bool { return p.Gateway != "card" }))
}

var steps = map[string]func(*history, *order.Change) error{
	"attempt": func(h *history, c *order.Change) error {
		_, _, err := c.StartAttempt(false, payment.Attempt{AttemptNo: h.name(), Gateway: "card", Amount: h.Int64N(2) * h.amount()})
		return err
	},
	"hold": notice(func(h *history) (payment.Notice, bool) {
		a, found := pick(h, h.Attempts)
		return payment.Notice{Type: payment.PaymentHeld, AttemptNo: a.AttemptNo, PayNo: "hold-" + a.AttemptNo, Amount: a.Amount}, found && a.Hold
	}),
	"lapse": notice(func(h *history) (payment.Notice, bool) {
		a, found := pick(h, h.Attempts)
		return payment.Notice{Type: payment.PaymentFailed, AttemptNo: a.AttemptNo}, found && h.chance(3)
	}),
	"capture": func(h *history, c *order.Change) error {
		_, err := c.Capture(new(h.amount()))
		return err
	},
	"pay": notice(func(h *history) (payment.Notice, bool) {
		a, _ := pick(h, h.Attempts)
		amount, _ := pick(h, []int64{max(1, a.Amount), h.amount()})
		return payment.Notice{Type: payment.PaymentSucceeded, PayNo: h.name(), AttemptNo: a.AttemptNo, Amount: amount}, !h.IsPaid() || h.chance(5)
	}),
	"pay offline": func(h *history, c *order.Change) error {
		_, err := c.RecordPayment(payment.Payment{PayNo: h.name(), Amount: h.amount(), PaidAt: h.now}, h.chance(2))
		return err
	},
	"cancel": func(h *history, c *order.Change) error {
		if !h.chance(4) {
			return c.Expire()
		}
		err := c.Cancel(order.ByShop)
		if err == nil && h.chance(2) {
			c.RestockParcels()
		}
		return err
	},
	"void": func(h *history, c *order.Change) error {
		p, _ := pick(h, h.Payments)
		if p.Gateway != payment.GatewayOffline || p.VoidedAt != nil {
			return nil
		}
		return c.Void(c.Payment(p.Gateway, p.PayNo), "")
	},
	"drop": func(h *history, c *order.Change) error {
		_, err := c.Drop(h.name(), []order.DroppedUnits{{LineUnits: h.someUnits(), WriteOff: h.chance(3)}})
		return err
	},
	"ship again": func(h *history, c *order.Change) error {
		first, _ := pick(h, h.Shipments)
		_, _, err := c.Ship(h.name(), order.Shipment{Replaces: first.ShipmentNo, Lost: first.ShipmentNo != "" && h.chance(2)}, nil)
		return err
	},
	"ship some": func(h *history, c *order.Change) error {
		_, _, err := c.Ship(h.name(), order.Shipment{Items: []order.LineUnits{h.someUnits()}}, nil)
		return err
	},
	"ship": func(h *history, c *order.Change) error {
		if !h.chance(3) {
			return nil
		}
		_, err := c.ShipAll("", "")
		return err
	},
	"refund an amount": func(h *history, c *order.Change) error {
		request := order.RefundRequest{Key: h.name(), Amount: new(h.amount()), Offline: h.chance(4), Restock: stock.Units{}}
		request.ToCredit = !request.Offline && h.chance(4)
		if h.chance(2) {
			request.Restock["cup"] = 1 + h.Int64N(2)
		}
		_, _, err := c.Refund(request)
		return err
	},
	"refund units": func(h *history, c *order.Change) error {
		units := h.someUnits()
		item := payment.RefundedItem{Line: units.Line, Quantity: units.Quantity, Restock: h.chance(2), OnlyShipped: h.chance(4)}
		item.WriteOff = !item.Restock && h.chance(3)
		_, _, err := c.Refund(order.RefundRequest{Key: h.name(), Items: []payment.RefundedItem{item}, Shipping: h.chance(4), ToCredit: h.chance(5)})
		return err
	},
	"end a refund": notice(func(h *history) (payment.Notice, bool) {
		r, found := pick(h, h.Refunds)
		end, _ := pick(h, []payment.NoticeType{payment.RefundDone, payment.RefundDone, payment.RefundRefused})
		return payment.Notice{Type: end, PayNo: r.PayNo, RefundNo: r.MerchantNo}, found && r.MerchantNo != "" && !r.Offline
	}),
	"refund in the dashboard": notice(func(h *history) (payment.Notice, bool) {
		p, found := h.cardPayment()
		return payment.Notice{Type: payment.RefundDone, PayNo: p.PayNo, RefundNo: h.name(), Amount: min(p.Amount, h.amount())}, found && h.chance(3)
	}),
	"dispute": notice(func(h *history) (payment.Notice, bool) {
		p, found := h.cardPayment()
		step, _ := pick(h, []payment.NoticeType{payment.DisputeOpened, payment.DisputeLost, payment.DisputeWon})
		return payment.Notice{Type: step, PayNo: p.PayNo, Amount: min(p.Amount, h.amount())}, found && h.chance(2)
	}),
	"resolve a case": func(h *history, c *order.Change) error {
		k, found := pick(h, h.Cases)
		if !found {
			return nil
		}
		action, _ := pick(h, k.Actions)
		_, _, err := c.Resolve(k.CaseNo, action, "")
		return err
	},
}

func (h *history) checkGoods(t *testing.T) {
	shipped, reserved, out := map[int64]int64{}, map[int64]int64{}, stock.Units{}
	for _, s := range h.Shipments {
		for _, item := range s.Items {
			if s.Replaces == "" {
				shipped[item.Line] += item.Quantity
			}
		}
	}
	refundedUnshipped := map[int64]int64{}
	for _, r := range h.Refunds {
		for _, item := range r.Goods.Items {
			if r.Status == payment.RefundPending {
				reserved[item.Line] += item.Reserved
			}
			if r.Status != payment.RefundFailed {
				refundedUnshipped[item.Line] += item.Unshipped
			}
		}
		for line, units := range r.Goods.Reserved {
			if r.Status == payment.RefundPending {
				reserved[line] += units
			}
		}
	}
	for _, l := range h.Lines() {
		check := func(holds bool, rule string) { require.True(t, holds, "%s: %+v\n%q", rule, l, h.steps) }
		check(min(l.Waiting(), l.Reserved, l.Dropped-l.WrittenOff, l.Shipped-l.Returned, l.Quantity-l.Refunded) >= 0, "no count is negative")
		check(l.Shipped == shipped[l.Number], "what has shipped is in the shipments")
		check(l.Reserved == reserved[l.Number], "what is reserved is in the pending refunds")
		check(l.Dropped+l.Reserved >= refundedUnshipped[l.Number], "a unit that was refunded unshipped cannot ship")
		check(l.Waiting() == 0 || !h.Ended() && h.Status != order.Shipped, "no unit waits in an order that is over")
		if l.SKU != "" {
			out[l.SKU] += l.OutOfStock()
		}
	}
	for sku := range out {
		require.Equal(t, out[sku], h.taken[sku], "the movements of %s add up to its lines\n%q", sku, h.steps)
	}
}

func (h *history) checkMoney(t *testing.T) {
	check := func(holds bool, rule string) { require.True(t, holds, "%s: %+v\n%q", rule, h.Order, h.steps) }
	var byOrderd, credited int64
	for _, r := range h.OwnRefunds() {
		credited += r.Credited()
		if r.Status == payment.RefundFailed {
			byOrderd += r.Credited()
		} else if r.Origin != payment.OriginGateway {
			byOrderd += r.Amount
		}
	}
	check(byOrderd <= h.Funds().Received, "orderd gives back no more than came in")
	spent := h.CreditAmount
	if h.Status == order.Cancelled {
		spent = 0
	}
	check(h.credit == credited-spent, "credit is spent once, and comes back once")

	for _, p := range h.Payments {
		hasCase := func(kinds ...cases.Kind) bool {
			return slices.ContainsFunc(h.Cases, func(k cases.Case) bool { return slices.Contains(kinds, k.Kind) && k.Resolution != cases.Cleared })
		}
		check(p.AmountReserved <= p.Amount, "orderd refunds no more than a payment")
		check(!h.Overpaid(p) || hasCase(order.CaseRefundOverlap), "money that went back twice has a case")
		accounted := p.Disposition == payment.Applied || p.Refundable() == 0 || hasCase(cases.Kind(p.Disposition), order.CaseRefundFailed)
		check(accounted, "money that paid no order goes back, or has a case")
	}
	check((h.Hold() != nil) == (h.Status == order.Authorized), "only an AUTHORIZED order keeps a hold")

	f := h.Funds()
	if h.Can(order.ActionPay) {
		check(h.AmountOutstanding > 0, "an order that waits for nothing is paid")
		covered := min(f.Received, h.AmountWaived+max(0, f.Kept()))
		check(h.AmountOutstanding == h.AmountDue()-covered, "what is outstanding is what has not come, or has gone back")
	} else {
		check(h.AmountOutstanding == 0, "only an order that can be paid has something outstanding")
	}
	check(f.Received <= h.Amount || len(h.Refunds)+len(h.Disputes) > 0, "no more is applied than is owed")
	check(!h.IsPaid() || f.Received >= h.Amount || h.PaymentTerms == order.Authorize, "a paid order got its money")
	hasCase := slices.ContainsFunc(h.Cases, func(k cases.Case) bool { return k.Resolution != cases.Cleared })
	check(h.Status != order.Cancelled || f.Kept() <= 0 || hasCase, "a cancelled order keeps no money unseen")
}

func TestNoHistoryBreaksTheBooks(t *testing.T) {
	t.Parallel()
	names := slices.Sorted(maps.Keys(steps))
	done := map[string]int{}
	for seed := range uint64(1200) {
		h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0).UTC(), taken: stock.Units{}}
		h.steps = []string{fmt.Sprint("seed ", seed)}
		if !h.try(t, "create", create) {
			continue
		}
		for range 40 {
			name, _ := pick(h, names)
			if h.try(t, name, steps[name]) {
				done[name]++
				h.checkGoods(t)
				h.checkMoney(t)
			}
		}
	}
	for _, name := range names {
		require.Greater(t, done[name], 10, "too few histories get as far as to %s", name)
	}
}
