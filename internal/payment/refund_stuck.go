package payment

import (
	"orderd/internal/cases"
	"orderd/internal/platform/db"
)

// reportStuck opens a stuck refund's case, or keeps the open one true. A dismissed case is followed
// by another a day later, because only a case offers a way to free the amount.
func reportStuck(tx *db.Tx, r Refund, reason string) error {
	detail := "The refund stays pending, and its amount reserved: " + reason
	latest, found, err := latestStuckCase(tx, r.RefundNo)
	switch {
	case err != nil:
		return err
	case !found:
		return r.openCase(tx, CaseRefundStuck, detail, cases.Abandon)
	case latest.Status == cases.StatusOpen:
		return cases.Amend(tx, latest.CaseNo, detail, cases.Abandon)
	case tx.Now.Sub(*latest.ResolvedAt) > refundPatience:
		return cases.Open(tx, r.newCase(CaseRefundStuck, detail, cases.Abandon), r.RefundNo, latest.CaseNo)
	default:
		return nil
	}
}

// clearStuckCase closes the case, if there is one, of a refund that has just ended.
func clearStuckCase(tx *db.Tx, r Refund) error {
	latest, found, err := latestStuckCase(tx, r.RefundNo)
	if err != nil {
		return err
	}
	if !found {
		return nil
	}
	_, err = cases.Clear(tx, latest.CaseNo, "The refund "+string(r.Status)+".")
	return err
}

// latestStuckCase follows a refund's cases to the last. Each is numbered after the one before it.
func latestStuckCase(tx *db.Tx, refundNo string) (latest cases.Case, found bool, err error) {
	caseNo := cases.No(CaseRefundStuck, refundNo)
	for {
		c, exists, err := cases.Lock(tx, caseNo)
		if err != nil {
			return latest, false, err
		}
		if !exists {
			return latest, found, nil
		}
		latest, found = c, true
		caseNo = cases.No(CaseRefundStuck, refundNo, caseNo)
	}
}
