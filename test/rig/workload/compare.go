//go:build unix

package workload

import (
	"slices"
	"strings"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
)

// compare lays orderd's books beside what clients were told, and beside the provider's.
func (w *Workload) compare(ours books) {
	theirs := w.d.Provider.Books()
	w.compareWithClients(ours)
	w.compareEffects(ours)
	w.compareAttempts(theirs)
	w.compareRefunds(ours, theirs)
	w.comparePayments(ours, theirs)
	w.compareUnits(ours)
	w.compareCredit(ours)
	w.compareErased(ours)
}

func (w *Workload) compareWithClients(ours books) {
	orders := group(ours.orders, func(o api.Order) string { return o.CustomerID })
	refunds := group(ours.refunds, func(r api.Refund) string { return r.OrderNo + " " + string(r.Origin) })
	for _, s := range w.stories {
		stored, told := orders[s.name], s.order.OrderNo != ""
		switch {
		case len(stored) > 1:
			w.found("one intent made %d orders, for %s", len(stored), s.name)
		case !told && len(stored) == 1 && !s.inDoubt:
			w.found("order %s exists, but its client was refused", stored[0].OrderNo)
		case !told:
		case len(stored) == 0 || stored[0].OrderNo != s.order.OrderNo || stored[0].Amount != s.order.Amount:
			w.found("order %s was acknowledged, but the books have %+v", s.order.OrderNo, stored)
		default:
			s.compare(stored[0], refunds[s.order.OrderNo+" "+string(api.RefundOriginShop)])
		}
	}
}

func (s *story) compare(final api.Order, refunds []api.Refund) {
	var total int64
	for _, told := range s.refunds {
		total += told.Amount
		if !slices.ContainsFunc(refunds, func(r api.Refund) bool { return r.RefundNo == told.RefundNo && r.Amount == told.Amount }) {
			s.found("refund %s was acknowledged, but is not in the books", told.RefundNo)
		}
	}
	for _, check := range s.endings {
		check(final)
	}
	if s.plot != "" {
		return
	}
	s.add(step{kind: looked}, outcome{view: viewOf(final)}, s.now(), s.now())
	s.checkHistory()
	if len(refunds) != len(s.refunds) || final.AmountRefunded != total {
		s.found("order %s has %d refunds, of %d, but its client was told of %d, of %d", final.OrderNo, len(refunds), final.AmountRefunded, len(s.refunds), total)
	}
}

func (w *Workload) compareAttempts(theirs gatewaytest.Books) {
	attemptsOf := group(theirs.Attempts, func(a gatewaytest.Attempt) string { return a.OrderNo })
	for _, s := range w.stories {
		// Once a deposit or a drop has ended the first attempt, a try that had no answer rightly starts another.
		if s.plot == plotDeposit || s.plot == plotDrop {
			delete(attemptsOf, s.order.OrderNo)
		}
	}
	for orderNo, attempts := range attemptsOf {
		started := slices.DeleteFunc(attempts, func(a gatewaytest.Attempt) bool { return strings.HasPrefix(a.AttemptNo, outside) })
		if len(started) > 1 {
			w.found("order %s has %d attempts at the provider", orderNo, len(started))
		}
	}
}

// paymentPart is what a refund gives back otherwise than as store credit.
func paymentPart(r api.Refund) int64 { return r.Amount - r.CreditAmount }

func (w *Workload) compareRefunds(ours books, theirs gatewaytest.Books) {
	own := group(ours.refunds, func(r api.Refund) string { return r.RefundNo })
	for _, r := range theirs.Refunds {
		same := own[r.RefundNo]
		if len(same) != 1 || paymentPart(same[0]) != r.Amount || same[0].PayNo != r.PayNo || string(same[0].Status) != string(r.Status) {
			w.found("the provider has refund %+v, and orderd %+v", r, same)
		}
	}
	known := group(theirs.Refunds, func(r gatewaytest.Refund) string { return r.RefundNo })
	for _, r := range ours.refunds {
		if r.Status == "succeeded" && !r.Offline && paymentPart(r) > 0 && len(known[r.RefundNo]) != 1 {
			w.found("orderd has refund %+v, and the provider %+v", r, known[r.RefundNo])
		}
	}
}

func (w *Workload) comparePayments(ours books, theirs gatewaytest.Books) {
	own := ours.paymentsAtProvider()
	if len(own) != len(theirs.Payments) {
		w.found("orderd has %d payments, and the provider %d", len(own), len(theirs.Payments))
	}
	refunded := map[string]int64{} // by payment
	for _, r := range theirs.Refunds {
		if r.Status == payment.RefundSucceeded {
			refunded[r.PayNo] += r.Amount
		}
	}
	held := map[string]int64{} // by order
	payments := group(own, func(p api.Payment) string { return p.PayNo })
	for _, p := range theirs.Payments {
		held[p.OrderNo] += p.Amount - refunded[p.PayNo]
		same := payments[p.PayNo]
		if len(same) != 1 || same[0].Amount != p.Amount || same[0].OrderNo != p.OrderNo ||
			same[0].AmountRefunded != refunded[p.PayNo] || same[0].AmountDisputed != w.disputed[p.PayNo] {
			w.found("the provider has payment %+v with %d refunded and %d disputed, and orderd %+v", p, refunded[p.PayNo], w.disputed[p.PayNo], same)
		}
	}
	elsewhere, byClients := keptElsewhere(ours), map[string]int64{}
	for _, s := range w.stories {
		byClients[s.name] = s.keptOffline + s.keptCredit
	}
	for _, o := range ours.orders {
		if elsewhere[o.OrderNo] != byClients[o.CustomerID] {
			w.found("order %s has kept %d offline or in credit, but by its client's account %d", o.OrderNo, elsewhere[o.OrderNo], byClients[o.CustomerID])
		}
		if kept := o.AmountPaid - o.AmountRefunded - elsewhere[o.OrderNo]; held[o.OrderNo] != kept {
			w.found("order %s has kept %d through the provider, which holds %d for it", o.OrderNo, kept, held[o.OrderNo])
		}
	}
}

// keptElsewhere is what each order was paid in store credit or offline, less what went back in those ways.
func keptElsewhere(ours books) map[string]int64 {
	kept := map[string]int64{}
	for _, o := range ours.orders {
		if o.PaidAt != nil {
			kept[o.OrderNo] += o.CreditAmount
		}
	}
	for _, p := range ours.payments {
		if p.Gateway != gateway && p.VoidedAt == nil {
			kept[p.OrderNo] += p.Amount - p.AmountRefunded
		}
	}
	for _, r := range ours.refunds {
		if r.SucceededAt != nil {
			kept[r.OrderNo] -= r.CreditAmount
		}
	}
	return kept
}
