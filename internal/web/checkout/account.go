package checkout

import (
	"context"
	"slices"

	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
)

// standing is where the customer's money is.
type standing int

const (
	anyStanding    standing = iota
	nothing                 // None has been charged.
	underWay                // The customer may have paid, and no gateway has said so yet.
	kept                    // The shop has all of it.
	partlyReturned          // The shop has some of it.
	returning               // A refund is pending.
	returned                // All of it was refunded.
	returnFailed            // A refund failed, and none has followed it.
	contested               // A dispute is open.
	takenBack               // All of it is gone, at least some through a lost dispute.
)

// funds is one charge, and what has become of it.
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

// account is all the money that a customer has sent for an order.
type account struct {
	Applied   funds   // This paid the order, and includes its store credit.
	Unapplied []funds // These came late, twice or in a wrong amount.
	underWay  bool
}

// byUrgency lists first what a customer most needs to hear.
var byUrgency = []standing{returnFailed, kept, partlyReturned, returning, contested, takenBack, returned}

// standing is that of the money which paid the order. For an order that was never paid, it is the most
// urgent among the other payments.
func (a account) standing(o order.Order) standing {
	if o.PaidAt != nil {
		return a.Applied.standing()
	}
	if a.underWay && (o.Status == order.Init || paysLater(o) || len(a.Unapplied) == 0) {
		return underWay
	}
	for _, s := range byUrgency {
		if slices.ContainsFunc(a.Unapplied, func(f funds) bool { return f.standing() == s }) {
			return s
		}
	}
	return nothing
}

// mayBePaid reports whether a customer could have paid an attempt without orderd knowing yet.
func mayBePaid(a payment.Attempt) bool {
	return a.Status == payment.AttemptPending && a.Checkout != nil
}

// readAccount must be called after the order and its attempts were read, so that it misses no payment
// which has changed them.
func readAccount(ctx context.Context, d *db.DB, o order.Order, attempts []payment.Attempt) (account, error) {
	a := account{underWay: slices.ContainsFunc(attempts, mayBePaid)}
	var payments []payment.Payment
	if err := d.Read(ctx).Where("order_no = ?", o.OrderNo).Order("created_at, id").Find(&payments).Error; err != nil {
		return account{}, err
	}
	if o.AmountDue() == 0 {
		// No payment was needed. The order's refunds name none, just as this does.
		payments = append(payments, payment.Payment{OrderNo: o.OrderNo, Currency: o.Currency, Disposition: payment.Applied})
	}
	for _, p := range payments {
		if p.Disposition == payment.Applied {
			p.Amount += o.CreditAmount
		}
		f, err := readFunds(ctx, d, p)
		if err != nil {
			return account{}, err
		}
		switch {
		case p.Disposition != payment.Applied:
			a.Unapplied = append(a.Unapplied, f)
		case !o.IsPaid():
			a.underWay = true // The order was paid a moment after it was read.
		default:
			a.Applied = f
		}
	}
	return a, nil
}

func readFunds(ctx context.Context, d *db.DB, p payment.Payment) (funds, error) {
	const ofPayment = "order_no = ? AND gateway = ? AND pay_no = ?"
	var refunds []payment.Refund
	if err := d.Read(ctx).Where(ofPayment, p.OrderNo, p.Gateway, p.PayNo).Find(&refunds).Error; err != nil {
		return funds{}, err
	}
	var disputes []payment.Dispute
	if err := d.Read(ctx).Where(ofPayment, p.OrderNo, p.Gateway, p.PayNo).Find(&disputes).Error; err != nil {
		return funds{}, err
	}

	f := funds{Currency: p.Currency, Charged: p.Amount}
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
			followed, err := isFollowed(ctx, d, r, refunds)
			if err != nil {
				return funds{}, err
			}
			if !followed {
				f.RefundFailed += r.Amount - r.Credited()
			}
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
	f.RefundFailed = min(f.RefundFailed, max(0, f.Charged-f.Refunded-f.Refunding-f.ChargedBack))
	return f, nil
}

// isFollowed reports whether another refund was made after this one failed. The failure's case says when
// that was, since FailedAt is by the gateway's clock.
func isFollowed(ctx context.Context, d *db.DB, failed payment.Refund, all []payment.Refund) (bool, error) {
	failure, _, err := db.Find[cases.Case](d.Read(ctx).Where("case_no = ?", cases.No(payment.CaseRefundFailed, failed.RefundNo)))
	if err != nil {
		return false, err
	}
	isLater := func(r payment.Refund) bool { return r.IsNewerThan(failed) && !r.CreatedAt.Before(failure.CreatedAt) }
	return slices.ContainsFunc(all, isLater), nil
}
