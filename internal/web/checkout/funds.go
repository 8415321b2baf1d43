package checkout

import (
	"slices"

	"orderd/internal/payment"
)

// funds is money that was charged, and what has become of it.
type funds struct {
	Currency     string
	Charged      int64
	Refunded     int64
	Credited     int64 // This part of Refunded went to store credit.
	Offline      int64 // The shop pays this part of Refunded back by its own means.
	Refunding    int64
	RefundFailed int64
	Disputed     int64
	ChargedBack  int64
}

func fundsOf(currency string, charged int64, refunds []payment.Refund, disputes []payment.Dispute) funds {
	f := funds{Currency: currency, Charged: charged}
	for _, r := range refunds {
		f.Credited += r.Credited()
		switch r.Status {
		case payment.RefundSucceeded:
			f.Refunded += r.Amount
			if r.Offline {
				f.Offline += r.Amount - r.Credited()
			}
		case payment.RefundPending:
			f.Refunding += r.Amount
		case payment.RefundFailed:
			f.Refunded += r.Credited()
		}
	}
	for _, dispute := range disputes {
		switch dispute.Status {
		case payment.StatusDisputeOpen:
			f.Disputed += dispute.Amount
		case payment.StatusDisputeLost:
			f.ChargedBack += dispute.Amount
		case payment.StatusDisputeWon:
			// The money stays where it was.
		}
	}
	// A failure matters only for money that has not gone back in another way.
	f.RefundFailed = min(stillOwed(refunds), max(0, f.Charged-f.Refunded-f.Refunding-f.ChargedBack))
	return f
}

// stillOwed adds up the failed refunds that later ones have not made up for in full. A later refund counts
// for one failure only. If it has failed too, it is owed in the place of the first.
func stillOwed(refunds []payment.Refund) (owed int64) {
	spent := map[string]int64{}
	for _, failed := range refunds {
		if failed.Status != payment.RefundFailed {
			continue
		}
		amount := failed.Amount - failed.Credited()
		missing := amount
		for _, later := range refunds {
			if mayMakeUp(later, failed) {
				part := min(missing, later.Amount-spent[later.RefundNo])
				spent[later.RefundNo] += part
				missing -= part
			}
		}
		if missing > 0 {
			owed += amount
		}
	}
	return owed
}

// mayMakeUp reports whether a refund was made after another failed, and is not for other goods.
func mayMakeUp(later, failed payment.Refund) bool {
	if later.Gateway != failed.Gateway || later.PayNo != failed.PayNo || later.Position <= failed.RefundsAtFailure {
		return false
	}
	if !later.Goods.Named() || !failed.Goods.Named() {
		return true
	}
	wasInFailed := func(item payment.RefundedItem) bool {
		return slices.ContainsFunc(failed.Goods.Items, func(other payment.RefundedItem) bool { return other.Line == item.Line })
	}
	return later.Goods.Shipping && failed.Goods.Shipping || slices.ContainsFunc(later.Goods.Items, wasInFailed)
}

// Held reports whether the shop has some of the money, and is not sending it back.
func (f funds) Held() bool { return f.Refunded+f.Refunding+f.ChargedBack < f.Charged }

func (f funds) standing() standing {
	switch {
	case f.Charged == 0:
		return nothing
	case f.Refunded >= f.Charged:
		return returned
	case f.Refunded+f.ChargedBack >= f.Charged:
		return takenBack
	case f.RefundFailed > 0:
		return returnFailed
	case f.Refunding > 0:
		return returning
	case f.Disputed > 0:
		return contested
	case f.Refunded+f.ChargedBack > 0:
		return partlyReturned
	default:
		return kept
	}
}
