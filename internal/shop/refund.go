package shop

import (
	"cmp"
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/idempotent"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
	"orderd/internal/store"
)

// RefundOrder gives back what was paid for an order. The request must have a key or a token. The refund
// commits as pending, with a job. sendRefund then takes it to the gateway.
func (s *Shop) RefundOrder(ctx context.Context, r Request, orderNo string, wanted api.NewRefund) (Answer, error) {
	request, err := RefundRequestOf(wanted, r.key().Name)
	if err != nil {
		return Answer{}, err
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) { return refundReply(c.Refund(request)) })
}

// RefundPayment refunds a payment that paid no order. The request must have a key or a token.
func (s *Shop) RefundPayment(ctx context.Context, r Request, gateway, payNo string, wanted api.NewPaymentRefund) (Answer, error) {
	request, err := RefundRequestOf(api.NewRefund{Amount: wanted.Amount, Reason: wanted.Reason, Offline: wanted.Offline}, r.key().Name)
	if err != nil {
		return Answer{}, err
	}
	return s.doToPayment(ctx, r, gateway, payNo, func(c *order.Change, p *payment.Payment) (reply, error) {
		return refundReply(c.RefundUnapplied(p, request))
	})
}

// doToPayment is do for a request that names a payment, which need not have an order.
func (s *Shop) doToPayment(ctx context.Context, r Request, gateway, payNo string, decide func(*order.Change, *payment.Payment) (reply, error)) (Answer, error) {
	return s.unlessRepeat(ctx, r, func(ctx context.Context, _ idempotent.Claim) (Answer, error) {
		return s.change(ctx, r, store.OrderOfPayment(gateway, payNo), func(c *order.Change) (reply, error) {
			p := c.Payment(gateway, payNo)
			if p == nil {
				return reply{}, errs.New(errs.NotFound, "there is no payment %.80q on gateway %.40q", payNo, gateway)
			}
			if err := r.check(c.Order); err != nil {
				return reply{}, err
			}
			return decide(c, p)
		})
	})
}

// refundReply is a 201 also for a refund that its key made before, as the first answer was.
func refundReply(refund payment.Refund, repeat bool, err error) (reply, error) {
	return replyWith(http.StatusCreated, refund.View(), "refund:"+refund.RefundNo).repeatIf(repeat), err
}

// RefundRequestOf checks a request, and puts it in the rules' terms.
func RefundRequestOf(wanted api.NewRefund, key string) (order.RefundRequest, error) {
	request := order.RefundRequest{
		Key:      key,
		PayNo:    wanted.PayNo,
		Amount:   wanted.Amount,
		Shipping: wanted.IncludeShipping,
		Restock:  stock.Units{},
		Offline:  wanted.Offline,
		ToCredit: wanted.ToCredit,
		Reason:   wanted.Reason,
	}
	for _, item := range wanted.Items {
		request.Items = append(request.Items, payment.RefundedItem{
			Line:        item.Line,
			Quantity:    item.Quantity,
			Restock:     api.OrZero(item.Restock),
			WriteOff:    isFalse(item.Restock),
			OnlyShipped: item.Shipped,
		})
		if api.OrZero(item.Restock) && len(wanted.Restock) > 0 {
			return request, errs.Invalid("send restock on the items or by sku, not both: they could mean the same units")
		}
	}
	for _, units := range wanted.Restock {
		request.Restock[units.SKU] += units.Quantity
	}
	return request, checkRefund(wanted)
}

func checkRefund(wanted api.NewRefund) error {
	if wanted.Offline && wanted.ToCredit {
		return errs.Invalid("send offline or to_credit, not both")
	}
	least := int64(1)
	if len(wanted.Items) > 0 {
		least = 0 // Units may come back for no money.
	}
	if len(wanted.Restock) == 0 {
		wanted.Restock = nil
	}
	return cmp.Or(
		valid.Between("amount", *cmp.Or(wanted.Amount, &least), least, money.Max),
		valid.Text("reason", wanted.Reason, 1000),
		checkQuantities("items", wanted.Items, func(item api.NewRefundItem) int64 { return item.Quantity }),
		checkQuantities("restock", wanted.Restock, func(units api.Units) int64 { return units.Quantity }),
	)
}
