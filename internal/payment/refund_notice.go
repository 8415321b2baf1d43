package payment

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// recordRefund enters a gateway's word on a refund of a locked payment.
func (s *Service) recordRefund(tx *db.Tx, p *Payment, n Notice) (Outcome, error) {
	all, err := refundsOf(tx, p.Gateway, p.PayNo)
	if err != nil {
		return Outcome{}, err
	}
	if i := slices.IndexFunc(all, n.names); i >= 0 {
		if err := checkRefundAmount(tx, all[i], n); err != nil {
			return Outcome{}, err
		}
		return s.applyReport(tx, p, all[i], n.report())
	}

	unsure, err := s.mayBeRest(tx, *p, n)
	if err != nil {
		return Outcome{}, err
	}
	if unsure {
		return overtaken, nil
	}
	if n.RunningTotal {
		if n.Amount, err = n.beyond(all); err != nil {
			return Outcome{}, err
		}
		if n.Amount <= 0 {
			return overtaken, nil
		}
	}
	if n.Amount == 0 {
		detail := "The gateway reported a refund that orderd does not know, without an amount."
		return overtaken, contradict(tx, *p, detail, n.RefundNo, n.GatewayRefundNo)
	}
	return Fresh, s.recordExternalRefund(tx, p, n)
}

// names reports whether the notice is about a refund, by either of its numbers.
func (n Notice) names(r Refund) bool {
	byOurs := n.RefundNo != "" && n.RefundNo == r.MerchantNo
	byTheirs := n.GatewayRefundNo != "" && n.GatewayRefundNo == r.GatewayRefundNo
	return byOurs || byTheirs
}

func (n Notice) report() RefundReport {
	report := RefundReport{Status: RefundSucceeded, GatewayRefundNo: n.GatewayRefundNo, Reason: n.Reason}
	if n.Type == RefundRefused {
		report.Status = RefundFailed
	}
	if !n.Undated {
		report.OccurredAt = n.OccurredAt
	}
	return report
}

// beyond is the part of a running total that the refunds on record do not explain.
func (n Notice) beyond(known []Refund) (int64, error) {
	amount := n.Amount
	for _, r := range known {
		if r.Status == RefundPending {
			return 0, errTooEarly // The total may or may not include it.
		}
		// A notice that was delayed knows nothing of the refunds that orderd has made since.
		later := r.Origin != OriginGateway && r.SucceededAt != nil && r.SucceededAt.After(n.OccurredAt.Add(time.Second))
		if !r.Offline && !later {
			amount -= r.returned()
		}
	}
	return amount, nil
}

// checkRefundAmount opens a case if the gateway reports a success of another amount than was asked for.
func checkRefundAmount(tx *db.Tx, r Refund, n Notice) error {
	statesAmount := n.Type == RefundDone && !n.RunningTotal && n.Amount != 0
	if !statesAmount || n.Amount == r.paymentPart() {
		return nil
	}
	detail := fmt.Sprintf("The refund is on record as %s, but the gateway reported %s.",
		money.Display(r.paymentPart(), r.Currency), money.Display(n.Amount, r.Currency))
	return cases.Open(tx, r.newCase(CaseContradiction, detail), r.RefundNo, strconv.FormatInt(n.Amount, 10))
}

// applyReport enters the end that the gateway reports of a known refund, whose payment is locked.
func (s *Service) applyReport(tx *db.Tx, p *Payment, r Refund, report RefundReport) (Outcome, error) {
	switch {
	case r.Status.canBecome(report.Status):
		_, err := s.endRefund(tx, p, r, report, gatewayActor(r.Gateway))
		return Fresh, err
	case r.Status == report.Status:
		return repeatStoppedBy(errs.LayerState), nil
	default:
		return repeatStoppedBy(errs.LayerState), contradictFailure(tx, r, report)
	}
}

// recordExternalRefund enters a refund that was made in the gateway's dashboard.
func (s *Service) recordExternalRefund(tx *db.Tx, p *Payment, n Notice) error {
	// Staff will quote the gateway's number, so it is kept unless it is unfit or taken.
	refundNo := cmp.Or(n.RefundNo, n.GatewayRefundNo)
	_, taken, err := db.Find[Refund](tx.Where("refund_no = ?", refundNo))
	if err != nil {
		return err
	}
	if taken || valid.Name("", refundNo, "_-") != nil {
		refundNo = refundNoOf(*p, "external", refundNo)
	}
	r, err := insertRefund(tx, *p, Refund{
		RefundNo:        refundNo,
		MerchantNo:      n.RefundNo,
		GatewayRefundNo: n.GatewayRefundNo,
		Amount:          n.Amount,
		Origin:          OriginGateway,
		Actor:           gatewayActor(p.Gateway),
	})
	if err != nil {
		return err
	}
	if r, err = s.endRefund(tx, p, r, n.report(), r.Actor); err != nil {
		return err
	}

	if r.Status != RefundSucceeded {
		return nil
	}
	return checkOverlap(tx, *p, r)
}

// checkOverlap opens a case if a refund made at the gateway gives back what had gone back already.
func checkOverlap(tx *db.Tx, p Payment, r Refund) error {
	if total := p.AmountReserved + p.AmountExternal; total > p.Amount {
		detail := fmt.Sprintf("With this refund, made at the gateway, refunds come to %s of a payment of %s.",
			money.Display(total, p.Currency), money.Display(p.Amount, p.Currency))
		return r.openCase(tx, CaseRefundOverlap, detail)
	}
	if p.Disposition != Applied {
		return nil
	}
	f, err := lockFunds(tx, p.OrderNo)
	if err != nil {
		return err
	}
	if f.Promised() <= f.order.AmountPaid {
		return nil
	}
	detail := fmt.Sprintf("With this refund, made at the gateway, refunds come to %s of the %s that was paid. "+
		"%s of them is store credit, which can be removed unless it has been spent.",
		money.Display(f.Promised(), p.Currency), money.Display(f.order.AmountPaid, p.Currency), money.Display(f.credited+f.creditPending, p.Currency))
	return r.openCase(tx, CaseRefundOverlap, detail)
}
