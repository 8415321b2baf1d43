package payment

import "orderd/api"

// View is the attempt as callers see it.
func (a Attempt) View() api.Attempt {
	checkout := api.OrZero(a.Checkout)
	return api.Attempt{
		AttemptNo: a.AttemptNo,
		OrderNo:   a.OrderNo,
		Gateway:   a.Gateway,
		Method:    string(a.Method),
		Amount:    a.Amount,
		Status:    api.AttemptStatus(a.Status),
		PayURL:    checkout.PayURL,
		QRCode:    checkout.QRCode,
		PayParams: checkout.PayParams,
		LastError: api.OrNull(a.LastError),
		CreatedAt: a.CreatedAt,
		ExpiresAt: a.ExpiresAt,

		CaptureAmount: a.CaptureAmount,
	}
}

// View is the payment as callers see it.
func (p Payment) View() api.Payment {
	return api.Payment{
		Gateway:        p.Gateway,
		PayNo:          p.PayNo,
		OrderNo:        p.OrderNo,
		AttemptNo:      p.AttemptNo,
		Method:         p.Method,
		Disposition:    api.Disposition(p.Disposition),
		Amount:         p.Amount,
		Fee:            p.Fee,
		Currency:       p.Currency,
		AmountRefunded: p.AmountRefunded,
		AmountDisputed: p.AmountDisputed,
		PaidAt:         p.PaidAt,
		CreatedAt:      p.CreatedAt,
		VoidedAt:       p.VoidedAt,
		VoidReason:     p.VoidReason,
	}
}

// View is the refund as callers see it.
func (r Refund) View() api.Refund {
	return api.Refund{
		RefundNo:        r.RefundNo,
		OrderNo:         r.OrderNo,
		Gateway:         r.Gateway,
		PayNo:           r.PayNo,
		GatewayRefundNo: r.GatewayRefundNo,
		Status:          api.RefundStatus(r.Status),
		Amount:          r.Amount,
		TaxAmount:       r.TaxAmount,
		CreditAmount:    r.CreditAmount,
		Currency:        r.Currency,
		Items:           r.Goods.View(),
		IncludeShipping: r.Goods.Shipping,
		Origin:          api.RefundOrigin(r.Origin),
		Offline:         r.Offline,
		Reason:          r.Reason,
		Actor:           r.Actor,
		LastError:       api.OrNull(r.LastError),
		CreatedAt:       r.CreatedAt,
		SucceededAt:     r.SucceededAt,
	}
}

// View is the items as callers see them, or nil if there are none.
func (g Goods) View() *[]api.RefundItem {
	if len(g.Items) == 0 {
		return nil
	}
	items := make([]api.RefundItem, len(g.Items))
	for i, item := range g.Items {
		items[i] = api.RefundItem{
			Line:              item.Line,
			Quantity:          item.Quantity,
			Restock:           item.Restock,
			Share:             item.Share,
			TaxAmount:         item.Tax,
			QuantityUnshipped: item.Unshipped,
			QuantityRestocked: item.Restocked,
		}
	}
	return &items
}

// View is the dispute as callers see it.
func (d Dispute) View() api.Dispute {
	return api.Dispute{
		Gateway:   d.Gateway,
		PayNo:     d.PayNo,
		DisputeNo: d.DisputeNo,
		OrderNo:   d.OrderNo,
		Status:    api.DisputeStatus(d.Status),
		Amount:    d.Amount,
		Currency:  d.Currency,
		OpenedAt:  d.OpenedAt,
	}
}
