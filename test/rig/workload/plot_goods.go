//go:build unix

package workload

import (
	"fmt"
	"sync/atomic"

	"orderd/api"
	"orderd/test/rig"
)

// shipAndReturn has three packers and a refund reach for more units than an order has. Then all that
// is left comes back, so the shares must add up to the total.
func (s *story) shipAndReturn() {
	const units = 3
	draft := s.draft()
	draft.Items = []api.NewItem{{SKU: returnable, Quantity: units}}
	draft.DiscountAmount = new(int64(s.roll(1000)))
	s.place(draft)
	s.payAndWait()

	var shipped atomic.Int64
	pack := func() { shipped.Add(s.shipUnits(int64(1 + s.roll(2)))) }
	together(pack, pack, pack, func() { s.returnUnits(1) })
	if shipped.Load() > units {
		s.found("order %s shipped %d of its %d units", s.order.OrderNo, shipped.Load(), units)
	}
	s.mustEnd(fmt.Sprint("with ", shipped.Load(), " shipped"), func(final api.Order) bool {
		return final.Items[0].QuantityShipped == shipped.Load()
	})

	rest := func() replies { return s.returnUnits(units-1, "exceeds_order") }
	s.onlyOne("two returns of the same units", rest, rest)
	s.mustEndRefunded(s.order.Amount)
}

// shipUnits returns how many units the client was told that it shipped.
func (s *story) shipUnits(units int64) int64 {
	parcel := api.NewParcel{Items: []api.LineUnits{{Line: 1, Quantity: units}}, TrackingNo: s.newKey()}
	all := s.writeOnce(rig.Post(orderPath(s.order)+"/shipments", parcel).Keyed(parcel.TrackingNo), "exceeds_order")
	s.promise(parcelEffect(s.order.OrderNo, parcel.TrackingNo, units), all)
	if !all.succeeded() {
		return 0
	}
	return units
}

func (s *story) returnUnits(units int64, refusals ...api.ProblemCode) replies {
	_, all := s.askRefund(api.NewRefund{Items: []api.NewRefundItem{{Line: 1, Quantity: units, Restock: new(true)}}}, refusals...)
	return all
}

// compareReturnable counts on shipAndReturn and dropUnits, which give every unit back.
func (w *Workload) compareReturnable() {
	if stock := rig.Must[api.Product](w.t, w.d, rig.Get("/api/products/"+returnable)).Stock; stock != firstPlentiful {
		w.found("every unit was returned, but the stock is off by %d", stock-firstPlentiful)
	}
}
