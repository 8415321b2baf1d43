//go:build unix

package workload

import (
	"fmt"

	"orderd/api"
)

// effect names what a request is meant to leave in the books, in words that both sides can work out.
type effect string

func refundEffect(orderNo, reason string) effect {
	return effect(fmt.Sprintf("the refund %q of order %s", reason, orderNo))
}

func offlineEffect(orderNo, reference string) effect {
	return effect(fmt.Sprintf("the offline payment %q of order %s", reference, orderNo))
}

func parcelEffect(orderNo, trackingNo string, units int64) effect {
	return effect(fmt.Sprintf("the parcel %q of order %s, with %d units", trackingNo, orderNo, units))
}

func creditEffect(customerID, reason string, amount int64) effect {
	return effect(fmt.Sprintf("the movement %q of %s's credit, by %d", reason, customerID, amount))
}

// bounds are how often an effect may be in the books.
type bounds struct{ least, most int }

// promise notes what a client was told of an effect. After a refusal, only a try that had no answer can still make it.
func (w *Workload) promise(e effect, all replies) {
	switch {
	case all.succeeded():
		w.expect(e, bounds{1, 1})
	case all.doubtful():
		w.expect(e, bounds{0, 1})
	}
}

func (w *Workload) expect(e effect, more bounds) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.promised[e] = bounds{w.promised[e].least + more.least, w.promised[e].most + more.most}
}

// compareEffects finds what was acknowledged and is missing, what is there twice, and what is there although it was refused.
func (w *Workload) compareEffects(ours books) {
	stored := effectsIn(ours)
	for e, promised := range w.promised {
		if stored[e] < promised.least {
			w.found("%s was acknowledged %d times, but is in the books %d times", e, promised.least, stored[e])
		}
	}
	for e, times := range stored {
		if times > w.promised[e].most {
			w.found("%s is in the books %d times, but its client can account for %d", e, times, w.promised[e].most)
		}
	}
}

func effectsIn(ours books) map[effect]int {
	stored := map[effect]int{}
	for _, r := range ours.refunds {
		if r.Origin == api.RefundOriginShop {
			stored[refundEffect(r.OrderNo, r.Reason)]++
		}
	}
	for _, p := range ours.payments {
		if p.Gateway != gateway {
			stored[offlineEffect(p.OrderNo, p.PayNo)]++
		}
	}
	for _, p := range dataOf[api.Parcel](ours, "shipment.created") {
		stored[parcelEffect(p.OrderNo, p.TrackingNo, p.Items[0].Quantity)]++
	}
	for _, m := range dataOf[api.CreditMovement](ours, "credit.moved") {
		if m.OrderNo == "" { // compareCredit holds the others against their orders.
			stored[creditEffect(m.CustomerID, m.Reason, m.Amount)]++
		}
	}
	return stored
}
