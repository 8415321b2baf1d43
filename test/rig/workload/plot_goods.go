//go:build unix

package workload

import (
	"orderd/api"
	"orderd/test/rig"
)

// In these plots the cause of a refusal never goes away, since units only ever leave the state that a request
// needs. So a try that had no answer cannot take effect after its retry was refused, and the accounts are exact.

// payForUnits places an order of so many units, and pays it.
func (s *story) payForUnits(units int64) {
	draft := s.draft()
	draft.Items = []api.NewItem{{SKU: returnable, Quantity: units}}
	draft.DiscountAmount = new(int64(s.roll(1000)))
	s.place(draft)
	s.payAndWait()
	s.mustEnd("with the units that its packers shipped", func(final api.Order) bool {
		return final.Items[0].QuantityShipped == s.units.shipped.Load()
	})
}

// shipAndReturn has three packers and a refund reach for more units than an order has. Then all that
// is left comes back, so the shares must add up to the total.
func (s *story) shipAndReturn() {
	const units = 3
	s.payForUnits(units)
	pack := func() { s.ship(parcelOf(int64(1+s.roll(2))), "exceeds_order") }
	together(pack, pack, pack, func() { s.returnUnits(1) })

	rest := func() replies { return s.returnUnits(units-1, "exceeds_order") }
	s.onlyOne("two returns of the same units", rest, rest)
	s.mustEndRefunded(s.order.Amount)
}

// restockWhilePacking has two clerks restock most or all of an order by sku, while it is being packed.
// Whether a unit had shipped or not, it must be in stock once.
func (s *story) restockWhilePacking() {
	const units = 4
	s.payForUnits(units)
	most := int64(units - s.roll(2))
	pack := func() { s.ship(parcelOf(2), "exceeds_order", "invalid_transition") }
	restock := func() replies { return s.restockBySKU(most, "invalid_request") }
	together(pack, pack, func() { s.onlyOne("two restocks of the same units", restock, restock) })
	s.mustEndRefunded(restockRefund)
}

// replaceParcel has two clerks send the same units again, while another unit comes back. Then the
// replacement goes astray too, just as its units are restocked.
func (s *story) replaceParcel() {
	s.payForUnits(3)
	var replacements [2]replies
	first := s.ship(parcelOf(3))
	replace := func(clerk int) func() replies {
		return func() replies {
			replacements[clerk] = s.shipAgain(first, 2)
			return replacements[clerk]
		}
	}
	var winner int
	together(func() { winner = s.onlyOne("two replacements of the same units", replace(0), replace(1)) }, func() { s.restockBySKU(1) })
	if s.ctx.Err() != nil {
		return
	}
	together(func() { s.shipAgain(replacements[winner], 2) }, func() { s.restockBySKU(2) })
	s.mustEndAs(api.OrderStatusSHIPPED)
	s.mustEndRefunded(2 * restockRefund)
}

func parcelOf(units int64) api.NewParcel {
	return api.NewParcel{Items: []api.LineUnits{{Line: 1, Quantity: units}}}
}

// shipAgain replaces units of the parcel that a request made. Half of such parcels are lost, and the others came back.
func (s *story) shipAgain(made replies, units int64) replies {
	first, _ := made.success()
	parcel := parcelOf(units)
	parcel.Replaces = rig.Decode[api.Parcel](first.Answer).ID
	parcel.Lost = s.oneIn(2)
	return s.ship(parcel, "exceeds_order")
}

func (s *story) ship(parcel api.NewParcel, refusals ...api.ProblemCode) replies {
	parcel.TrackingNo = s.newKey()
	units := parcel.Items[0].Quantity
	all := s.writeOnce(rig.Post(orderPath(s.order)+"/shipments", parcel).Keyed(parcel.TrackingNo), refusals...)
	s.promise(parcelEffect(s.order.OrderNo, parcel.TrackingNo, units), all)
	switch {
	case !all.succeeded():
	case parcel.Lost:
		s.count("lost parcel replaced")
		s.units.lost.Add(units)
	case parcel.Replaces == "":
		if shipped := s.units.shipped.Add(units); shipped > s.units.ordered {
			s.found("order %s shipped %d of its %d units", s.order.OrderNo, shipped, s.units.ordered)
		}
	}
	return all
}

func (s *story) returnUnits(units int64, refusals ...api.ProblemCode) replies {
	return s.takeBack(units, api.NewRefund{Items: []api.NewRefundItem{{Line: 1, Quantity: units, Restock: new(true)}}}, refusals...)
}

// restockRefund is so little that an order never runs out of money to refund.
const restockRefund int64 = 100

func (s *story) restockBySKU(units int64, refusals ...api.ProblemCode) replies {
	return s.takeBack(units, api.NewRefund{Amount: new(restockRefund), Restock: []api.Units{{SKU: returnable, Quantity: units}}}, refusals...)
}

// takeBack asks for a refund that puts so many units in stock.
func (s *story) takeBack(units int64, refund api.NewRefund, refusals ...api.ProblemCode) replies {
	_, all := s.askRefund(refund, refusals...)
	if all.succeeded() {
		s.units.returned.Add(units)
	}
	return all
}
