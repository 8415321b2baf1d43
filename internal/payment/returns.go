package payment

import (
	"slices"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// A refund may be for units of its order. The order decides which units those are and what they are
// worth. This file hands it the refunds that it decides from.

// ReadReturns reads what an order's refunds are for. That holds still only while the order is locked.
func ReadReturns(q *gorm.DB, o order.Order) (order.Returns, error) {
	f, err := ReadFunds(q, o)
	if err != nil {
		return nil, err
	}
	return f.returns(q)
}

// returns leaves out the refunds of payments that did not pay the order.
func (f Funds) returns(q *gorm.DB) (returns order.Returns, err error) {
	var refunds []Refund
	err = q.Table(db.UsingIndex(q, "refunds", "ix_refunds_order")).
		Where("order_no = ? AND gateway = ? AND pay_no = ?", f.order.OrderNo, f.payment.Gateway, f.payment.PayNo).
		Order(oldestFirst).Find(&refunds).Error
	for _, r := range refunds {
		returned := order.Return{
			Goods:     r.goods(),
			Succeeded: r.Status == RefundSucceeded,
			Failed:    r.Status == RefundFailed,
		}
		if returned.Failed {
			returned.KeptCredit = r.Credited()
		}
		returns = append(returns, returned)
	}
	return returns, err
}

// LockGoods locks an order for a shipment. Its version would not do, since a refund that begins
// meanwhile takes units without changing it.
func (s *Service) LockGoods(tx *db.Tx, orderNo string) (order.Order, order.Returns, error) {
	f, err := lockFunds(tx, orderNo)
	if err != nil {
		return order.Order{}, nil, err
	}
	returns, err := f.returns(tx.DB)
	if err != nil {
		return order.Order{}, nil, err
	}
	if !slices.ContainsFunc(returns, func(r order.Return) bool { return r.Succeeded && r.Named() }) {
		return f.order, returns, nil
	}

	// An instance of an earlier release may have ended such a refund, and told the order only of its money.
	if err := s.updateOrder(tx, f.payment, event.System); err != nil {
		return order.Order{}, nil, err
	}
	o, err := order.Read(tx.DB, orderNo)
	return o, returns, err
}

// amountOf is the amount that a request asks for, once it is known that so much is left.
func (f Funds) amountOf(request api.NewRefund, goods order.Goods, earlier order.Returns) (int64, error) {
	o := f.order
	switch {
	case request.Amount != nil && *request.Amount == 0:
		return 0, nil // The units come back for no money.
	case len(goods.Items) > 0 && o.AllRefunded():
		return 0, errs.New(errs.ExceedsOrder, "every unit of this order has been refunded")
	case request.Amount != nil:
		return *request.Amount, f.checkRefundable(*request.Amount)
	case goods.Named():
		return o.ShareOf(goods), f.checkShare(goods, earlier)
	case o.Amount == 0 && o.Status != order.Refunded:
		return 0, nil // This ends an order that cost nothing.
	default:
		return f.Refundable(), f.checkRefundable(f.Refundable())
	}
}

// checkShare does not settle for less, because only the shop knows what a refund by amount, a dispute
// or a partial capture was for.
func (f Funds) checkShare(goods order.Goods, earlier order.Returns) error {
	for _, item := range goods.Items {
		if kept := earlier.KeptCredit(item.Line); kept > 0 {
			return errs.Invalid("amount is required: a failed refund of line %d left the customer %s of store credit",
				item.Line, money.Display(kept, f.order.Currency))
		}
	}
	share := f.order.ShareOf(goods)
	if share > f.Refundable() {
		return errs.New(errs.RefundExceedsPayment, "the share is %s, but %s is left to refund: send that or less as amount",
			money.Display(share, f.order.Currency), money.Display(f.Refundable(), f.order.Currency))
	}
	return nil
}

// goodsToRetry takes the units of a failed refund again, for its retry.
func (f Funds) goodsToRetry(tx *db.Tx, failed order.Goods) (*order.Goods, error) {
	returns, err := f.returns(tx.DB)
	if err != nil {
		return nil, err
	}
	goods, err := f.order.TakeBack(failed.Wanted(), failed.Shipping, returns)
	if err != nil {
		return nil, err
	}
	if goods.Unshipped() < failed.Unshipped() {
		return nil, errs.New(errs.InvalidTransition,
			"units of this refund have shipped since it failed: dismiss the case, and make a new refund if one is still owed").By(errs.LayerState)
	}
	if goods.Unshipped() > failed.Unshipped() {
		return nil, errs.New(errs.InvalidTransition,
			"a retry would take unshipped units in place of this refund's: retry their refund or ship them first").By(errs.LayerState)
	}
	// The retry pays the failed refund's amount, so it stands for the same shares.
	for i := range goods.Items {
		goods.Items[i].Share = failed.Items[i].Share
	}
	return &goods, nil
}

func (r Refund) goods() order.Goods { return api.OrZero(r.Goods) }
