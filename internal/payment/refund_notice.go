package payment

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/money"
	"orderd/internal/valid"
)

// recordRefund enters a gateway's word on a refund of a payment that the caller holds.
func (s *Service) recordRefund(tx *db.Tx, p Payment, n Notice) (Outcome, error) {
	report := RefundReport{Status: RefundSucceeded, GatewayRefundNo: n.GatewayRefundNo, Reason: n.Reason, OccurredAt: n.OccurredAt}
	if n.Type == RefundRefused {
		report.Status = RefundFailed
	}
	all, err := refundsOf(tx, p.Gateway, p.PayNo)
	if err != nil {
		return "", err
	}
	known := slices.IndexFunc(all, func(r Refund) bool {
		return n.RefundNo != "" && r.MerchantNo == n.RefundNo || n.GatewayRefundNo != "" && r.GatewayRefundNo == n.GatewayRefundNo
	})
	if known >= 0 {
		r := all[known]
		if report.Status == RefundSucceeded && !n.RunningTotal && n.Amount != 0 && n.Amount != r.Amount {
			detail := fmt.Sprintf("The refund is on record as %s, but the gateway reported %s.",
				money.Display(r.Amount, r.Currency), money.Display(n.Amount, r.Currency))
			if err := cases.Open(tx, r.about(CaseContradiction, detail), r.RefundNo, strconv.FormatInt(n.Amount, 10)); err != nil {
				return "", err
			}
		}
		return s.applyReport(tx, r.RefundNo, report)
	}
	if n.RunningTotal {
		for _, r := range all {
			if r.Status == RefundPending {
				return tooEarly, nil // the total may or may not include it
			}
			// A notice that was delayed knows nothing of the refunds that orderd has made since.
			later := r.Origin != api.RefundOriginGateway && r.SucceededAt != nil && r.SucceededAt.After(n.OccurredAt.Add(time.Second))
			if !r.Offline && !later {
				n.Amount -= r.returned()
			}
		}
		if n.Amount <= 0 {
			return Repeat, nil
		}
	}
	if n.Amount == 0 {
		return contradict(tx, p, "The gateway reported a refund that orderd does not know, without an amount.", n.RefundNo, n.GatewayRefundNo)
	}
	return Fresh, s.recordExternalRefund(tx, p, n, report)
}

// applyReport enters what the gateway says of a known refund, whose payment the caller holds.
func (s *Service) applyReport(tx *db.Tx, refundNo string, report RefundReport) (Outcome, error) {
	r, err := refunds.Need(tx, "refund", db.Key{refundNo})
	switch {
	case err != nil || r.Status == report.Status:
		return Repeat, err
	case r.Status != RefundFailed:
		_, err := s.endRefund(tx, r, report, gatewayActor(r.Gateway))
		return Fresh, err
	default:
		return Repeat, contradictFailure(tx, r, report)
	}
}

func (s *Service) recordExternalRefund(tx *db.Tx, p Payment, n Notice, report RefundReport) error {
	// Staff will quote the gateway's number, so it is kept unless it is unfit or taken.
	refundNo := cmp.Or(n.RefundNo, n.GatewayRefundNo)
	_, taken, err := refunds.Get(tx, db.Key{refundNo})
	if err != nil {
		return err
	}
	if taken || valid.Name("", refundNo, "_-") != nil {
		refundNo = refundNoOf(p, "external", refundNo)
	}
	r, err := insertRefund(tx, p, Refund{
		RefundNo: refundNo, MerchantNo: n.RefundNo, GatewayRefundNo: n.GatewayRefundNo, Amount: n.Amount,
		Origin: api.RefundOriginGateway, Actor: gatewayActor(p.Gateway),
	})
	if err != nil {
		return err
	}
	if r, err = s.endRefund(tx, r, report, r.Actor); err != nil {
		return err
	}
	if total := p.AmountReserved + p.AmountExternal + r.returned(); r.returned() > 0 && total > p.Amount {
		return r.openCase(tx, CaseRefundOverlap, fmt.Sprintf("With this refund, made at the gateway, refunds come to %s of a payment of %s.",
			money.Display(total, p.Currency), money.Display(p.Amount, p.Currency)))
	}
	return nil
}
