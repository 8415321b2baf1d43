package checkout

import (
	"slices"

	"orderd/internal/order"
	"orderd/internal/payment"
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

// account is all the money that a customer has sent for an order.
type account struct {
	Applied   funds   // This went towards the order. Once that is paid, it includes its store credit.
	Unapplied []funds // These came late, twice or in a wrong amount.
	underWay  bool
}

// byUrgency lists first what a customer most needs to hear.
var byUrgency = []standing{returnFailed, kept, partlyReturned, returning, contested, takenBack, returned}

// standing is that of the money which paid the order. For an order that was never paid, it is the most
// urgent among the other payments, and among its parts once it has ended.
func (a account) standing(o order.Order) standing {
	if o.PaidAt != nil {
		return a.Applied.standing()
	}
	stray := a.Unapplied
	if a.Applied.Charged > 0 && o.Ended() {
		stray = append([]funds{a.Applied}, stray...)
	}
	if a.underWay && (!o.Ended() || len(stray) == 0) {
		return underWay
	}
	for _, s := range byUrgency {
		if slices.ContainsFunc(stray, func(f funds) bool { return f.standing() == s }) {
			return s
		}
	}
	return nothing
}

// mayBePaid reports whether a customer could have paid an attempt without orderd knowing yet.
func mayBePaid(a payment.Attempt) bool {
	return a.Status == payment.AttemptPending && a.Checkout != nil
}

// declined reports whether the customer's last try failed. A QR code that is still open is no later try:
// many look at one, and then go back to their card.
func declined(attempts []payment.Attempt) bool {
	for _, a := range slices.Backward(attempts) {
		openCode := a.Method == payment.MethodQR && a.Status == payment.AttemptPending
		neverStarted := a.Checkout == nil && a.Status == payment.AttemptFailed
		if !openCode && !neverStarted {
			return a.Status == payment.AttemptFailed
		}
	}
	return false
}

func accountOf(r order.Order, at stage) account {
	a := account{underWay: slices.ContainsFunc(r.Attempts, mayBePaid)}
	if at == stagePayable && declined(r.Attempts) {
		a.underWay = false // The page asks for the money again, with a word about the other attempts.
	}

	// Whatever is not of an unapplied payment is the order's own.
	refunds, disputes := r.Refunds, r.Disputes
	for _, p := range r.Payments {
		if p.Disposition == payment.Applied {
			continue
		}
		var itsRefunds []payment.Refund
		var itsDisputes []payment.Dispute
		itsRefunds, refunds = split(refunds, func(r payment.Refund) bool { return r.Gateway == p.Gateway && r.PayNo == p.PayNo })
		itsDisputes, disputes = split(disputes, func(d payment.Dispute) bool { return d.Gateway == p.Gateway && d.PayNo == p.PayNo })
		a.Unapplied = append(a.Unapplied, fundsOf(p.Currency, p.Amount, itsRefunds, itsDisputes))
	}
	a.Applied = fundsOf(r.Currency, r.Funds().Received, refunds, disputes)
	return a
}

func split[Row any](all []Row, fits func(Row) bool) (fitting, others []Row) {
	for _, row := range all {
		if fits(row) {
			fitting = append(fitting, row)
		} else {
			others = append(others, row)
		}
	}
	return fitting, others
}
