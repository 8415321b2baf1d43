package behaviour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/audit"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// ofLine is a body that names so many units of one line.
func ofLine(line, quantity int64) Object {
	return Object{"items": []Object{{"line": line, "quantity": quantity}}}
}

func (p paidOrder) shipmentsPath() string { return "/api/orders/" + p.orderNo + "/shipments" }

func (p paidOrder) send(body any) Reply { return p.Keyed(p.shipmentsPath(), body) }

func (p paidOrder) parcel(body any) api.Parcel { return Decode[api.Parcel](p.send(body).Is(201)) }

func (p paidOrder) parcels() []api.Parcel { return List[api.Parcel](p.Client, p.shipmentsPath()) }

func (p paidOrder) correct(id string, body any) Reply {
	return p.Do("PATCH", p.shipmentsPath()+"/"+id, body)
}

// shows checks the status, and the shipped and refunded units of the first line and the stock of its product.
func (p paidOrder) shows(status api.OrderStatus, shipped, refunded, stock int64) {
	p.t.Helper()
	o := p.Order(p.orderNo)
	item := o.Items[0]
	require.Equal(p.t, []any{status, shipped, refunded, stock}, []any{o.Status, item.QuantityShipped, item.QuantityRefunded, stockOf(p.Deployment, item.SKU)})
}

func (p paidOrder) eventsAfterPaying() (types []string) {
	for _, e := range List[api.Event](p.Client, "/api/events?order_no="+p.orderNo)[2:] {
		types = append(types, string(e.Type))
	}
	return types
}

func TestAnOrderShipsInParcels(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newStockedOrder(t, d, "cup")
	first := Object{"items": ofLine(1, 1)["items"], "carrier": "SF", "tracking_no": "SF1"}
	oneFresh(t, Race(8, func(int) Reply { return d.Post(p.shipmentsPath(), first, KeyHeader, "first") }))
	p.shows(api.OrderStatusPAID, 1, 0, 0)
	d.Post("/api/orders/"+p.orderNo+"/complete", nil).Refused(errs.InvalidTransition)
	require.Contains(t, p.send(ofLine(1, 2)).Refused(errs.ExceedsOrder), "line 1 has 1 left")

	last := p.parcel(Object{"carrier": "DHL"})
	require.Equal(t, []api.LineUnits{{Line: 1, Quantity: 1}}, last.Items)
	p.shows(api.OrderStatusSHIPPED, 2, 0, 0)
	o := d.Order(p.orderNo)
	require.Equal(t, []string{"DHL", ""}, []string{o.Carrier, o.TrackingNo})
	p.send(nil).Refused(errs.ExceedsOrder)
	require.True(t, p.ship().Is(200).Replayed())
	require.Equal(t, []string{"shipment.created", "order.updated", "shipment.created", "order.shipped"}, p.eventsAfterPaying())

	page := Decode[api.ParcelList](d.Customer("c-7").Get(p.shipmentsPath() + "?limit=1").Is(200))
	require.Equal(t, []api.Parcel{last}, page.Data)
	page = Decode[api.ParcelList](d.Get(p.shipmentsPath() + "?limit=1&cursor=" + *page.NextCursor).Is(200))
	require.Equal(t, "SF1", page.Data[0].TrackingNo)
	require.Nil(t, page.NextCursor)
	d.Customer("another").Get(p.shipmentsPath()).Refused(errs.NotFound)

	whole := newPaidOrder(t, d)
	whole.ship().Is(200)
	require.Equal(t, []string{"order.shipped"}, whole.eventsAfterPaying())
	require.Equal(t, []api.LineUnits{{Line: 1, Quantity: 2}}, whole.parcels()[0].Items)
}

func TestBadShipmentsChangeNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Keyed("/api/orders/"+d.Create().OrderNo+"/shipments", nil).Refused(errs.InvalidTransition)
	p := newPaidOrder(t, d)
	for _, body := range []any{ofLine(0, 1), ofLine(2, 1), ofLine(1, 0), ofLine(1, -1), ofLine(1, 1<<62), `{"items": []}`} {
		p.send(body).Refused(errs.InvalidRequest)
		p.ask(body).Refused(errs.InvalidRequest)
	}
	twice := `{"items": [{"line": 1, "quantity": 2}, {"line": 1, "quantity": 1}]}`
	p.send(twice).Refused(errs.ExceedsOrder)
	p.ask(twice).Refused(errs.ExceedsOrder)
	d.Post(p.shipmentsPath(), nil).Refused(errs.KeyMissing)
	require.Zero(t, d.Count("shipments")+d.Count("refunds"))
}

func TestRacingShipmentsNeverExceedTheOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for range 3 {
		p := newPaidOrder(t, d)
		require.Equal(t, map[int]int{201: 2, 409: 6}, Statuses(Race(8, func(int) Reply { return p.send(ofLine(1, 1)) })))
		require.Equal(t, api.OrderStatusSHIPPED, p.status())
	}
}

func TestAShipmentAndARefundRaceForTheLastUnit(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for i, sku := range []string{"a", "b", "c", "d", "e", "f"} {
		p := newStockedOrder(t, d, sku)
		p.parcel(ofLine(1, 1))
		refund := []any{ofLine(1, 1), nil}[i%2]
		replies := Race(2, func(racer int) Reply {
			if racer == 0 {
				return p.send(nil)
			}
			return p.ask(refund)
		})
		awaitRefund(d, Decode[api.Refund](replies[1].Is(201)).RefundNo, api.RefundStatusSucceeded)
		if replies[0].Status == 201 {
			p.shows(api.OrderStatusSHIPPED, 2, int64(1+i%2), 0)
		} else {
			replies[0].Is(409)
			p.shows(api.OrderStatusSHIPPED, 1, int64(1+i%2), 1)
		}
	}
}

func TestOnlyUnshippedUnitsReturnWhenTheMoneyIsGone(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	refunded := newStockedOrder(t, d, "cup")
	refunded.parcel(ofLine(1, 1))
	refundNo := refunded.refund(nil)
	refunded.send(nil).Refused(errs.InvalidTransition)
	refunded.shows(api.OrderStatusPAID, 1, 0, 0)
	refunded.end(refundNo, payment.RefundSucceeded)
	refunded.shows(api.OrderStatusSHIPPED, 1, 2, 1)
	require.Len(t, refunded.parcels(), 1)

	disputed := newStockedOrder(t, d, "pot")
	disputed.parcel(ofLine(1, 1))
	disputed.dispute("", "lost", 10_000).Is(200)
	disputed.shows(api.OrderStatusSHIPPED, 1, 0, 1)
	disputed.dispute("", "won", 10_000).Is(200)
	disputed.send(nil).Refused(errs.ExceedsOrder)
	require.Contains(t, disputed.openCase("dispute_reversed").Detail, "did not ship")
}

func TestTrackingCanBeSetAndCorrected(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	first, second := p.parcel(ofLine(1, 1)), p.parcel(Object{"carrier": "SF", "tracking_no": "typo"})
	d.Post("/api/orders/"+p.orderNo+"/complete", nil).Is(200)

	p.correct(first.ID, Object{"tracking_no": "late"}).Is(200)
	require.Equal(t, "typo", d.Order(p.orderNo).TrackingNo)
	oneFresh(t, Race(6, func(int) Reply { return p.correct(second.ID, Object{"tracking_no": "right"}) }))
	o := d.Order(p.orderNo)
	require.Equal(t, []string{"SF", "right", "late"}, []string{o.Carrier, o.TrackingNo, p.parcels()[1].TrackingNo})
	require.Equal(t, []string{"order.completed", "shipment.updated", "shipment.updated", "order.updated"}, p.eventsAfterPaying()[4:])

	d.Do("PATCH", p.shipmentsPath()+"/"+second.ID, Object{"carrier": ""}, KeyHeader, "clear").Is(200)
	require.Empty(t, d.Order(p.orderNo).Carrier)
	p.correct(second.ID, Object{}).Refused(errs.InvalidRequest)
	newPaidOrder(t, d).correct(second.ID, Object{"carrier": "X"}).Refused(errs.NotFound)
}

func TestAPartlyShippedOrderOnDelivery(t *testing.T) {
	t.Parallel()
	d := Start(t)
	partlyShipped := func(sku string) paidOrder {
		d.Stock(sku, 3)
		p := paidOrder{Deployment: d, t: t, orderNo: d.Create(items(sku, 3), Object{"payment_terms": "on_delivery"}).OrderNo}
		p.parcel(ofLine(1, 1))
		p.shows(api.OrderStatusCONFIRMED, 1, 0, 0)
		return p
	}

	paid := partlyShipped("cup")
	paid.ask(ofLine(1, 1)).Refused(errs.InvalidTransition)
	d.Pay(d.Order(paid.orderNo))
	paid.shows(api.OrderStatusPAID, 1, 0, 0)
	paid.ship().Is(200)
	paid.shows(api.OrderStatusSHIPPED, 3, 0, 0)

	refused := partlyShipped("pot")
	cancel := "/api/orders/" + refused.orderNo + "/cancel"
	d.Customer("c-7").Post(cancel, nil).Refused(errs.InvalidTransition)
	d.Post(cancel, nil).Is(200)
	refused.shows(api.OrderStatusCANCELLED, 1, 0, 2)
	refused.send(nil).Refused(errs.InvalidTransition)
	d.Audit()
	d.Post(cancel, Object{"restock": true}).Is(200)
	refused.shows(api.OrderStatusCANCELLED, 1, 0, 3)

	atOnce := partlyShipped("tin")
	d.Post("/api/orders/"+atOnce.orderNo+"/cancel", Object{"restock": true}).Is(200)
	atOnce.shows(api.OrderStatusCANCELLED, 1, 0, 3)
}

func TestTheAuditCountsTheUnitsOfEachLine(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Damaged = true
	for finding, damage := range map[string]string{
		"3 units shipped of 2":          `UPDATE shipments SET items = '[{"line":1,"quantity":3}]' WHERE order_no = ?`,
		"3 units refunded of 2":         `UPDATE refunds SET goods = '{"items":[{"line":1,"quantity":3}]}' WHERE order_no = ?`,
		"units that have both shipped":  `UPDATE orders SET progress = '[{"shipped":1,"dropped":2}]' WHERE order_no = ?`,
		"1 units shipped, but 0 in its": `DELETE FROM shipments WHERE order_no = ?`,
	} {
		p := newPaidOrder(t, d)
		p.parcel(ofLine(1, 1))
		p.refund(Object{"amount": 1, "offline": true})
		d.Exec(damage, p.orderNo)
		report, err := audit.Run(t.Context(), d.DB())
		require.NoError(t, err)
		require.Contains(t, strings.Join(report.Findings(), "\n"), p.orderNo+`" has, on line 1, `+finding)
	}
}

func TestEveryParcelIsFoundByItsTrackingNumber(t *testing.T) {
	t.Parallel()
	d := Start(t)
	found := func(text string) int { return len(List[api.Order](d.Client, "/api/orders?q="+text)) }
	p := newPaidOrder(t, d)
	first := p.parcel(Object{"items": ofLine(1, 1)["items"], "tracking_no": "SF1"})
	p.parcel(Object{"tracking_no": "SF2"})
	d.Await("both are found", func() bool { return found("sf1")+found("sf2") == 2 })

	d.Post("/api/customers/c-7/erase", nil).Is(200)
	p.correct(first.ID, Object{"tracking_no": "DHL1"}).Is(200)
	d.Await("the correction is found", func() bool { return found("dhl1") == 1 })
	require.Zero(t, found("sf1"))
}

func TestALateRepeatOfShipLeavesAFreedUnitAlone(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.HoldRefunds(true)
	p := newStockedOrder(t, d, "cup")
	ship := func(trackingNo string) Reply {
		return d.Post("/api/orders/"+p.orderNo+"/ship", Object{"carrier": "SF", "tracking_no": trackingNo}).Is(200)
	}
	refundNo := p.refund(ofLine(1, 1))
	ship("SF1")
	p.end(refundNo, payment.RefundFailed)
	p.correct(p.parcels()[0].ID, Object{"tracking_no": "SF11"}).Is(200)

	repeat := d.Post("/api/orders/"+p.orderNo+"/ship", Object{"tracking_no": "SF1"}).Is(200)
	p.shows(api.OrderStatusPAID, 1, 0, 0)
	require.True(t, repeat.Replayed())

	require.False(t, ship("SF2").Replayed())
	p.shows(api.OrderStatusSHIPPED, 2, 0, 0)
}
