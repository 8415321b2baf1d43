package console

// A refund is from one payment. Where the API would choose among several, the console makes the operator
// choose, since only some of them send money.

import (
	"cmp"
	"slices"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

// source is a payment of which something can still go back.
type source struct {
	payment.Payment
	Left int64
}

func sourcesOf(o order.Order) (sources []source) {
	most := o.Funds().Refundable()
	for _, p := range o.Payments {
		if left := min(p.Refundable(), most); left > 0 && p.Disposition == payment.Applied {
			sources = append(sources, source{Payment: p, Left: left})
		}
	}
	return sources
}

func (s story) Sources() []source { return sourcesOf(s.Order) }

// HasOfflineSource reports whether some of what is left came by no gateway, so that none can send it back.
func (s story) HasOfflineSource() bool {
	return slices.ContainsFunc(s.Sources(), func(p source) bool { return p.Gateway == payment.GatewayOffline })
}

// CanCall reports whether orderd itself can send a gateway's payment back.
func (f frame) CanCall(gateway string) bool { return f.r.Policy.CanCall(gateway) }

// checkSource refuses a refund whose money might not go the way that its operator expects.
func checkSource(o order.Order, wanted api.NewRefund) error {
	if len(sourcesOf(o)) > 1 && wanted.PayNo == "" && api.OrZero(wanted.Amount) > 0 && !wanted.ToCredit {
		return errs.Invalid("choose the payment that the refund is from")
	}
	return nil
}

// submitRefund adds the fields that both forms of a refund have. The source is checked in the write, so that
// a repeat of the form is still answered as the first was.
func (r *request) submitRefund(of subject, wanted api.NewRefund) error {
	wanted.PayNo = r.field("pay_no")
	wanted.Reason = r.field("reason")
	wanted.Offline = r.field("offline") != ""
	wanted.ToCredit = r.field("to_credit") != ""
	return r.submitSeen(of, orderPath(r.orderNo()), "refunded", func(form shop.Request) (shop.Answer, error) {
		checkFacts := form.CheckOrder
		form.CheckOrder = func(o order.Order) error { return cmp.Or(checkFacts(o), checkSource(o, wanted)) }
		return r.RefundOrder(r.ctx, form, r.orderNo(), wanted)
	})
}
