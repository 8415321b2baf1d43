package order

import (
	"slices"

	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/payment"
)

// refundRest gives back what is left of a case's payment.
func (c *Change) refundRest(k cases.Case) error {
	p := *c.Payment(k.Gateway, k.PayNo)
	r := payment.Refund{
		RefundNo: refundNoOf(p, "case", k.CaseNo),
		Amount:   p.Refundable(),
		Origin:   payment.OriginShop,
		Reason:   string(p.Disposition) + " payment",
	}
	if p.Disposition == payment.Applied {
		// What has gone back as store credit cannot go back to the payment too.
		r.Amount = min(r.Amount, c.Funds().Refundable())
		r.Reason = "the order had ended"
	}
	_, err := c.beginRefund(p, r)
	return err
}

// retryRefund tries a case's failed refund again under a new number, unless someone may have made up for it.
func (c *Change) retryRefund(k cases.Case) (err error) {
	p, failed := *c.Payment(k.Gateway, k.PayNo), *c.RefundNumbered(k.RefundNo)
	if other := c.refundSince(failed); other != nil {
		return Refuse("the payment has had refund %s, of %s, since this one failed: dismiss the case, and make a new refund if more is owed",
			other.RefundNo, money.Display(other.Amount, other.Currency))
	}
	r := payment.Refund{
		RefundNo:     refundNoOf(p, "case", k.CaseNo),
		Amount:       failed.Amount - failed.Credited(),
		CreditAmount: failed.CreditAmount - failed.Credited(),
		Origin:       payment.OriginShop,
		Reason:       failed.Reason,
	}
	if p.Disposition == payment.Applied {
		if err := checkRefundable(r.Amount, c.Funds().Refundable(), c.Currency); err != nil {
			return err
		}
		if r.Goods, err = c.takeBackAgain(failed); err != nil {
			return err
		}
	}
	_, err = c.beginRefund(p, r)
	return err
}

// takeBackAgain takes the units of a failed refund, for its retry.
func (c *Change) takeBackAgain(failed payment.Refund) (payment.Goods, error) {
	wanted := slices.Clone(failed.Goods.Items)
	for i := range wanted {
		wanted[i].Restock = false // What came back is in stock already.
	}
	goods, err := c.takeBack(wanted, failed.Goods.Shipping)
	if err != nil {
		return goods, err
	}
	const shippedSince = "units of this refund have shipped since it failed: dismiss the case, and make a new refund if one is still owed"
	for i, item := range goods.Items {
		if item.Unshipped < wanted[i].Unshipped {
			return goods, Refuse(shippedSince)
		}
		if item.Unshipped > wanted[i].Unshipped {
			return goods, Refuse("a retry would take unshipped units in place of this refund's: retry their refund or ship them first")
		}
		// The retry pays the same amount, so it stands for the same shares.
		goods.Items[i].Share = wanted[i].Share
		goods.Items[i].Tax = wanted[i].Tax
	}

	if failed.SucceededAt != nil {
		return goods, nil // The units of its restock were dropped then.
	}
	goods.Reserved = failed.Goods.Reserved
	for line, units := range goods.Reserved {
		if c.line(line).Waiting() < units {
			return goods, Refuse(shippedSince)
		}
		c.progress(line).Reserved += units
	}
	return goods, nil
}

// refundSince finds a pending or succeeded refund of the same money that was made after one failed.
func (o Order) refundSince(failed payment.Refund) *payment.Refund {
	p := *o.Payment(failed.Gateway, failed.PayNo)
	refunds := o.refundsOf(p)
	if p.Disposition == payment.Applied {
		refunds = o.OwnRefunds()
	}
	return find(refunds, func(r payment.Refund) bool {
		if r.Status == payment.RefundFailed {
			return false
		}
		// The notice of a refund made at the gateway may have overtaken that of the failure.
		return r.Position > failed.RefundsAtFailure || r.Origin == payment.OriginGateway && r.SucceededAt.After(*failed.FailedAt)
	})
}
