//go:build unix

package workload

import (
	"bytes"

	"orderd/api"
	"orderd/test/rig"
)

// erase races an erasure with a refund and with repeats of the order's creation, whose answer it changes.
func (s *story) erase() {
	draft := s.draft()
	draft.Email = rig.Erasable
	request := rig.Post("/api/orders", draft).Keyed(s.newKey())
	s.created(draft, s.write(request))
	s.payAndWait()
	s.mover(shipped)()

	erase := func() { s.write(rig.Post("/api/customers/"+s.name+"/erase", struct{}{})) }
	repeat := func() {
		if again := rig.Decode[api.Order](s.race(request, 1)[0].Answer); again.OrderNo != s.order.OrderNo {
			s.found("after an erasure, one key made two orders: %s and %s", s.order.OrderNo, again.OrderNo)
		}
	}
	together(erase, repeat, s.refund)
	repeat()
	s.mustEnd("erased", func(final api.Order) bool { return final.ErasedAt != nil && final.Email == "" })
}

// compareErased counts on every customer with that email having been erased.
func (w *Workload) compareErased(ours books) {
	for _, e := range ours.events {
		if bytes.Contains(e.Data, []byte(rig.Erasable)) {
			w.found("event %s still has an erased customer's email", e.ID)
		}
	}
	announced := group(dataOf[api.Erasure](ours, "customer.erased"), func(e api.Erasure) string { return e.CustomerID })
	for _, o := range ours.orders {
		if times := len(announced[o.CustomerID]); o.ErasedAt != nil && times != 1 {
			w.found("the erasure of %s was announced %d times", o.CustomerID, times)
		}
	}
}
