//go:build unix

package release

import (
	"maps"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/test/rig"
)

// leaveGoodsHalfDone leaves parcels, and returns of every outcome.
func (r *recorder) leaveGoodsHalfDone() {
	r.paidPots(partShipped, 1)

	r.paidPots(returned, 1)
	r.refundPots(returned, object{"items": pots(1, false), "include_shipping": true})

	r.paidPots(returnUnsent, 1)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 1)
	r.refundPots(returnUnsent, object{"items": pots(1, false)})

	r.paidPots(returnUnderWay, 3)
	r.Provider.HoldRefunds(true)
	r.refundPots(returnUnderWay, object{"items": pots(2, true)})
	r.Provider.HoldRefunds(false)

	r.paidPots(returnFailed, 2)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	r.refundPots(returnFailed, object{"items": pots(2, true)})

	r.paidPots(returnReversed, 0)
	reversed, err := r.Provider.EndRefund(r.refundPots(returnReversed, object{"items": pots(1, false)}), payment.RefundFailed)
	require.NoError(r.t, err)
	r.deliver(reversed)

	r.paidPots(restockedShipped, 3)
	r.refundPots(restockedShipped, object{"amount": potAmount, "restock": potsBySKU(restockedShipped, 1)})
	r.paidPots(restockedUnshipped, 0)
	r.refundPots(restockedUnshipped, object{"amount": potAmount, "restock": potsBySKU(restockedUnshipped, 1)})
	r.paidPots(restockedBoth, 1)
	r.refundPots(restockedBoth, object{"amount": potAmount, "restock": potsBySKU(restockedBoth, 2)})
	r.paidPots(restockedThenShipped, 0)
	r.refundPots(restockedThenShipped, object{"amount": potAmount, "restock": potsBySKU(restockedThenShipped, 1)})
	r.post("/api/orders/"+restockedThenShipped+"/ship", nil)

	r.paidPots(endingUnsent, 0)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 1)
	r.refundPots(endingUnsent, object{"restock": potsBySKU(endingUnsent, 1)})

	for orderNo, shipped := range map[string]int{lostUnshipped: 0, lostPartShipped: 1} {
		payNo := r.paidPots(orderNo, shipped)
		r.deliver(r.Provider.Dispute(payNo, "opened"))
		r.deliver(r.Provider.Dispute(payNo, "lost"))
	}
	r.orderPots(disputeEarly, nil)
	unreported, _ := r.Provider.PayOutside(disputeEarly, potsTotal, currency)
	r.deliver(r.Provider.Dispute(unreported, "opened"))
}

// leaveASaleHalfDone sells four units of five. One has gone back to the sale, one is about to, and one to the product.
func (r *recorder) leaveASaleHalfDone() {
	r.stockPots(longSale)
	r.keyed(http.MethodPut, "/api/sales/"+longSale, object{
		"sku":         longSale,
		"unit_amount": potAmount,
		"quantity":    5,
		"starts_at":   time.Now().Add(-time.Minute),
		"ends_at":     time.Now().AddDate(0, 1, 0),
	})
	buy := func(customerID string) string {
		bought := decode[api.Order](r.t, r.post("/api/sales/"+longSale+"/orders", object{"customer_id": customerID}))
		r.pay(bought.OrderNo, potAmount)
		return bought.OrderNo
	}
	buy("sale-keeps")
	r.refundPots(buy("sale-refunded"), object{"items": pots(1, false)})

	shipped := buy("sale-returned")
	r.post("/api/orders/"+shipped+"/ship", nil)
	r.refundPots(shipped, object{"items": pots(1, true)})

	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 1)
	r.refundPots(buy("sale-unsent"), object{})
}

func (r *recorder) leaveDeliveriesHalfDone() {
	for orderNo, shipped := range map[string]int{confirmed: 0, unpaidPartShipped: 1, parcelRefused: 2, parcelBack: 2} {
		r.orderPots(orderNo, object{"payment_terms": "on_delivery"})
		r.shipPots(orderNo, shipped)
	}
	r.post("/api/orders/"+parcelRefused+"/cancel", nil)
	r.post("/api/orders/"+parcelBack+"/cancel", object{"restock": true})
}

func (r *recorder) leaveCreditHalfDone() {
	for orderNo, credit := range map[string]int64{creditUnpaid: partAmount, creditUnsent: partAmount, creditOnly: potsTotal} {
		r.post("/api/customers/"+orderNo+"/credit/movements", object{"amount": credit, "currency": currency})
		r.orderPots(orderNo, object{"credit_amount": credit})
	}
	r.refundPots(creditOnly, object{"items": pots(1, false)})

	r.pay(creditUnsent, potsTotal-partAmount)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 1)
	r.refundPots(creditUnsent, object{})

	r.paidPots(refundedToCredit, 3)
	r.refundPots(refundedToCredit, object{"items": pots(1, true), "to_credit": true})
}

func (r *recorder) leaveHoldsHalfDone() {
	r.hold(held)

	r.hold(partCaptured)
	r.capture(partCaptured)

	for orderNo, fault := range map[string]gatewaytest.Fault{
		captureUnsent:  gatewaytest.Outage,
		captureUnheard: gatewaytest.LostAnswer,
		captureRefused: gatewaytest.Refusal,
	} {
		r.hold(orderNo)
		r.Provider.Inject(gatewaytest.OpCapture, fault, 1)
		r.capture(orderNo)
	}

	r.hold(releaseUnsent)
	r.Provider.Inject(gatewaytest.OpClose, gatewaytest.Outage, 1)
	r.awaitCall(gatewaytest.OpClose, func() { r.post("/api/orders/"+releaseUnsent+"/cancel", nil) })
}

func (r *recorder) stockPots(sku string) {
	r.keyed(http.MethodPut, "/api/products/"+sku, object{"name": "Clay pot", "unit_amount": potAmount, "currency": currency})
	r.post("/api/products/"+sku+"/movements", object{"quantity": potsStocked})
}

// orderPots orders three pots. The product and the customer are the order's own, and have its name.
func (r *recorder) orderPots(orderNo string, fields object) {
	r.stockPots(orderNo)
	body := newOrder(orderNo)
	body["customer_id"] = orderNo
	body["items"] = []object{{"sku": orderNo, "quantity": 3}, {"name": "Oolong", "unit_amount": 2000, "quantity": 1}}
	body["shipping_amount"] = 500
	maps.Copy(body, fields)
	r.post("/api/orders", body)
}

func (r *recorder) paidPots(orderNo string, shipped int) (payNo string) {
	r.orderPots(orderNo, nil)
	payNo = r.pay(orderNo, potsTotal)
	r.shipPots(orderNo, shipped)
	return payNo
}

func (r *recorder) shipPots(orderNo string, quantity int) {
	if quantity > 0 {
		r.post("/api/orders/"+orderNo+"/shipments", object{"items": []object{{"line": 1, "quantity": quantity}}, "carrier": "SF"})
	}
}

func (r *recorder) refundPots(orderNo string, body object) (refundNo string) {
	refund := decode[api.Refund](r.t, r.post("/api/orders/"+orderNo+"/refunds", body))
	r.awaitRest("refunds")
	return refund.RefundNo
}

func potsBySKU(sku string, quantity int) []object {
	return []object{{"sku": sku, "quantity": quantity}}
}

func (r *recorder) hold(orderNo string) {
	r.orderPots(orderNo, object{"payment_terms": "authorize"})
	authorized, err := r.Provider.Authorize(r.attempt(orderNo, "custom").AttemptNo, gatewaytest.HoldLife)
	require.NoError(r.t, err)
	r.deliver(authorized)
}

func (r *recorder) capture(orderNo string) {
	r.awaitCall(gatewaytest.OpCapture, func() { r.post("/api/orders/"+orderNo+"/capture", object{"amount": partAmount}) })
}

// awaitCall waits until a step has made a worker call the provider, and that worker has finished.
func (r *recorder) awaitCall(op gatewaytest.Op, step func()) {
	before := r.Provider.Calls(op)
	step()
	rig.Await(r.t, "the provider is asked to "+string(op), func() bool {
		return r.Provider.Calls(op) > before && r.count("jobs WHERE claim <> ''") == 0
	})
}
