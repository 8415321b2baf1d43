package behaviour

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/platform/errs"
)

func TestAParcelThatCameBackIsSentToTheCorrectedAddress(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newStockedOrder(t, d, "cup")
	p.ship().Is(200)
	first := p.parcels()[0]
	p.send(nil).Is(409)

	body := Object{"replaces": first.ID, "tracking_no": "SF2", "shipping": Object{"name": "Ada", "address": "2 Right Road"}}
	second := Decode[api.Parcel](oneFresh(t, Race(6, func(int) Reply { return d.Post(p.shipmentsPath(), body, KeyHeader, "again") })))
	require.Equal(t, []any{first.ID, first.Items}, []any{second.Replaces, second.Items})
	p.shows(api.OrderStatusSHIPPED, 2, 0, 0)
	o := d.Order(p.orderNo)
	require.Equal(t, []string{"2 Right Road", "SF2"}, []string{o.Shipping.Address, o.TrackingNo})
	require.Equal(t, 1, p.countEvents("order.shipped"))

	// A replacement can go astray too, even after the order was completed.
	step(d, p.orderNo, "complete").Is(200)
	p.parcel(Object{"replaces": second.ID})
	p.refund(takeBack(2, true))
	p.shows(api.OrderStatusCOMPLETED, 2, 2, 2)
}

func TestALostParcelTakesItsUnitsFromStockOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newStockedOrder(t, d, "cup")
	lost := Object{"replaces": p.parcel(nil).ID, "lost": true}
	p.send(lost).Refused(errs.OutOfStock)
	d.Stock("cup", 9)
	require.Equal(t, map[int]int{201: 1, 409: 5}, Statuses(Race(6, func(int) Reply { return p.send(lost) })))
	p.shows(api.OrderStatusSHIPPED, 2, 0, 7)
	p.refund(takeBack(2, true))
	p.shows(api.OrderStatusSHIPPED, 2, 2, 9)
}

func TestAParcelIsSentAgainInParts(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 9)
	p := newPaidOrderOf(t, d, items("cup", 3))
	one := Object{"replaces": p.parcel(ofLine(1, 2)).ID, "lost": true, "items": ofLine(1, 1)["items"]}
	require.Equal(t, map[int]int{201: 2, 409: 2}, Statuses(Race(4, func(int) Reply { return p.send(one) })))
	p.shows(api.OrderStatusPAID, 2, 0, 4)
	p.parcel(nil)
	p.shows(api.OrderStatusSHIPPED, 3, 0, 4)
}

func TestALostParcelIsRefundedOrReplacedButNotBoth(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for _, refund := range []Object{takeBack(2, false), {"offline": true}, {}} {
		p := newPaidOrder(t, d)
		id := p.parcel(nil).ID
		p.refund(refund)
		p.send(Object{"replaces": id, "lost": true}).Is(409)
	}

	// One unit of two is back on the shelf, so only the other can go out again.
	p := newStockedOrder(t, d, "cup")
	id := p.parcel(nil).ID
	p.refund(restocking("cup", 5000))
	p.send(Object{"replaces": id, "items": ofLine(1, 2)["items"]}).Refused(errs.ExceedsOrder)
	p.parcel(Object{"replaces": id, "items": ofLine(1, 1)["items"]})
}

func TestAWrongReplacementSendsNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrderOf(t, d, priced(100, 2, 100, 1))
	id := p.parcel(ofLine(1, 1)).ID
	address := Object{"name": "Ada", "address": "2 Right Road"}
	for _, body := range []Object{
		{"lost": true}, {"shipping": address}, {"replaces": ""}, {"replaces": nil}, {"replaces": id, "items": []Object{}},
		{"replaces": newPaidOrder(t, d).parcel(nil).ID},
	} {
		require.Contains(t, []int{400, 404}, p.send(body).Status, body)
	}
	p.send(Object{"replaces": id, "items": ofLine(1, 2)["items"]}).Refused(errs.ExceedsOrder)
	p.send(Object{"replaces": id, "items": ofLine(2, 1)["items"]}).Refused(errs.ExceedsOrder)
	d.Customer("c-7").Keyed(p.shipmentsPath(), Object{"replaces": id}).Refused(errs.Forbidden)
	require.Len(t, p.parcels(), 1)
	keyOf(t, d, auth.Fulfil).Keyed(p.shipmentsPath(), Object{"replaces": id}).Is(201)

	bounced := newChequeOrder(t, d)
	id = bounced.parcel(nil).ID
	bounced.void().Is(200)
	bounced.send(Object{"replaces": id}).Refused(errs.InvalidTransition)

	refused := newUnpaidOrder(t, d, onDelivery)
	id = refused.parcel(Object{"replaces": refused.parcel(nil).ID}).ID
	step(d, refused.orderNo, "cancel").Is(200)
	refused.send(Object{"replaces": id}).Refused(errs.InvalidTransition)
}

func TestAReplacementGivesAnErasedOrderNoAddress(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	id := p.parcel(nil).ID
	corrected := func(id string) Reply {
		return p.send(Object{"replaces": id, "shipping": Object{"name": "Ada", "address": "2 Right Road"}})
	}
	id = Decode[api.Parcel](corrected(id).Is(201)).ID
	step(d, p.orderNo, "complete").Is(200)
	require.Less(t, erase(d).Status, 300)
	awaitErasureJobs(d)
	corrected(id).Refused(errs.InvalidTransition)
	d.Await("the address is gone", func() bool { return len(d.Traces("Right Road")) == 0 })
}
