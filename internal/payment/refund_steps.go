package payment

import (
	"cmp"
	"fmt"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
)

// Every refund begins and ends here. The caller has locked the payment, whose totals these keep true.

// beginRefund reserves r's part of a payment, and queues the gateway call.
func (s *Service) beginRefund(tx *db.Tx, p *Payment, r Refund) (Refund, error) {
	if err := p.checkRefundable(r.paymentPart()); err != nil {
		return r, err
	}
	if p.Gateway == GatewayOffline {
		r.Offline = true
	}
	if !r.Offline && !s.canCall(p.Gateway) {
		return r, errs.Invalid("orderd cannot call the %s gateway: refund it there, or by other means and record that with offline", p.Gateway)
	}
	p.AmountReserved += r.paymentPart()
	if err := p.saveTotals(tx); err != nil {
		return r, err
	}
	r.MerchantNo = r.RefundNo
	r, err := insertRefund(tx, *p, r)
	if err != nil {
		return r, err
	}
	if r.Offline {
		return s.endRefund(tx, p, r, RefundReport{Status: RefundSucceeded}, r.Actor)
	}
	return r, job.Add(tx, refundQueue, p.Gateway, 0, r.RefundNo)
}

// refundAtOnce is for a refund that takes nothing from a payment, and so has no gateway to wait for.
// It all goes to store credit, or it is for what cost nothing.
func (s *Service) refundAtOnce(tx *db.Tx, p Payment, r Refund) (Refund, error) {
	r, err := insertRefund(tx, p, r)
	if err != nil {
		return r, err
	}
	if r, err = saveEnd(tx, r, RefundReport{Status: RefundSucceeded}, r.Actor); err != nil {
		return r, err
	}
	if err := s.updateOrder(tx, p, r.Actor); err != nil {
		return r, err
	}
	return r, giveCredit(tx, r)
}

func (p Payment) checkRefundable(amount int64) error {
	if amount == 0 || amount > p.Refundable() {
		return errs.New(errs.RefundExceedsPayment, "%s of the payment is left to refund", money.Display(p.Refundable(), p.Currency))
	}
	return nil
}

func insertRefund(tx *db.Tx, p Payment, r Refund) (Refund, error) {
	r.OrderNo = p.OrderNo
	r.Gateway = p.Gateway
	r.PayNo = p.PayNo
	r.Currency = p.Currency
	r.Status = RefundPending
	r.CreatedAt = tx.Now
	earlier, err := countRefunds(tx, r)
	if err != nil {
		return r, err
	}
	r.Position = earlier + 1
	if err := tx.Create(&r).Error; err != nil {
		return r, err
	}
	return r, r.announce(tx, event.RefundCreated, r.Actor)
}

// endRefund makes a refund succeeded or failed, and carries that to its payment, its order and its cases.
func (s *Service) endRefund(tx *db.Tx, p *Payment, before Refund, report RefundReport, actor string) (Refund, error) {
	r, err := saveEnd(tx, before, report, actor)
	if err != nil {
		return r, err
	}

	returned := r.returned() - before.returned()
	p.AmountRefunded += returned
	if r.Origin == OriginGateway {
		p.AmountExternal += returned
	} else if r.Status == RefundFailed {
		p.AmountReserved -= r.paymentPart()
	}
	if err := p.saveTotals(tx); err != nil {
		return r, err
	}
	if err := s.updateOrder(tx, *p, actor); err != nil {
		return r, err
	}
	if r.Status == RefundSucceeded {
		if err := giveCredit(tx, r); err != nil {
			return r, err
		}
	}

	if p.AmountRefunded >= p.Amount {
		if err := clearCasesOfHeldMoney(tx, *p, "The payment was refunded."); err != nil {
			return r, err
		}
	}
	if err := clearStuckCase(tx, r); err != nil {
		return r, err
	}
	if r.Status != RefundFailed {
		return r, nil
	}
	detail := fmt.Sprintf("The refund of %s failed: %s", money.Display(r.Amount-r.Credited(), r.Currency), r.LastError)
	if r.Credited() > 0 {
		detail += fmt.Sprintf(" (Another %s went to store credit, and stays there.)", money.Display(r.Credited(), r.Currency))
	}
	return r, r.openCase(tx, CaseRefundFailed, detail, cases.Retry)
}

// saveEnd writes the refund's own row, and its event.
func saveEnd(tx *db.Tx, r Refund, report RefundReport, actor string) (_ Refund, err error) {
	at := db.Stamp(cmp.Or(report.OccurredAt, tx.Now))
	r.Status = report.Status
	r.GatewayRefundNo = cmp.Or(r.GatewayRefundNo, report.GatewayRefundNo)

	what, timeColumn := event.RefundSucceeded, "succeeded_at"
	if r.Status == RefundSucceeded {
		r.SucceededAt = &at
		r.LastError = ""
	} else {
		what, timeColumn = event.RefundFailed, "failed_at"
		r.FailedAt = &at
		r.LastError = cmp.Or(report.Reason, "the gateway gave no reason")
		if r.RefundsAtFailure, err = countRefunds(tx, r); err != nil {
			return r, err
		}
	}
	if err := tx.Select("status", "gateway_refund_no", "last_error", "refunds_at_failure", timeColumn).Updates(&r).Error; err != nil {
		return r, err
	}
	return r, r.announce(tx, what, actor)
}

// updateOrder tells the order that a payment paid, if it paid one, how much has gone back.
func (s *Service) updateOrder(tx *db.Tx, p Payment, actor string) error {
	if p.Disposition != Applied {
		return nil
	}
	f, err := lockFunds(tx, p.OrderNo)
	if err != nil {
		return err
	}
	lost, err := amountLost(tx, p)
	if err != nil {
		return err
	}
	returns, err := f.returns(tx.DB)
	if err != nil {
		return err
	}
	if err := s.Orders.SetRefunded(tx, f.order, f.refunded(), lost, returns, actor); err != nil {
		return err
	}
	if f.credited > 0 && f.refunded() >= f.order.AmountPaid {
		return clearCasesOfHeldMoney(tx, p, "The order was refunded.")
	}
	return nil
}

// clearCasesOfHeldMoney closes the cases that ask what to do with a payment of which nothing is left.
func clearCasesOfHeldMoney(tx *db.Tx, p Payment, why string) error {
	if p.Disposition != Applied {
		_, err := cases.Clear(tx, cases.No(cases.Kind(p.Disposition), p.Gateway, p.PayNo), why)
		return err
	}
	all, err := disputesOf(tx, p)
	if err != nil {
		return err
	}
	for _, d := range all {
		if _, err := cases.Clear(tx, cases.No(CaseDisputeReversed, d.DisputeID), why); err != nil {
			return err
		}
	}
	return nil
}
