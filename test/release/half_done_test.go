package release

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway"
	"orderd/internal/payment"
)

// Each of these orders is for three pots and a tin of tea, and has a product and a customer of its own name.
const (
	partShipped          = "part-shipped"           // One pot has shipped.
	returned             = "returned"               // One has shipped, and another was refunded with the shipping.
	returnUnsent         = "return-unsent"          // One has shipped, and the refund of another has not reached the provider.
	returnUnderWay       = "return-under-way"       // Two came back, and their refund is pending at the provider.
	returnFailed         = "return-failed"          // The refund of a shipped pot and an unshipped one has failed.
	returnReversed       = "return-reversed"        // The refund of an unshipped pot failed after it had succeeded.
	restockedShipped     = "restocked-shipped"      // A shipped pot was restocked by sku.
	restockedUnshipped   = "restocked-unshipped"    // An unshipped one was.
	restockedBoth        = "restocked-both"         // One of each was.
	restockedThenShipped = "restocked-then-shipped" // An unshipped one was, and then all that was left shipped.
	endingUnsent         = "ending-unsent"          // The refund that ends it has not reached the provider.
	lostUnshipped        = "lost-unshipped"         // A dispute was lost before anything shipped.
	lostPartShipped      = "lost-part-shipped"      // A dispute was lost after one pot had.
	disputeEarly         = "dispute-early"          // A dispute was reported before its payment.

	confirmed         = "confirmed"           // It is to be paid on delivery.
	unpaidPartShipped = "unpaid-part-shipped" // So is this, and one pot has shipped.
	parcelRefused     = "parcel-refused"      // It was cancelled with two pots on their way.
	parcelBack        = "parcel-back"         // It was cancelled, and its two shipped pots are back.

	creditUnpaid     = "credit-unpaid"      // It has taken credit, and waits for the rest.
	creditUnsent     = "credit-unsent"      // Its refund to the card and to credit has not reached the provider.
	creditOnly       = "credit-only"        // Credit paid all, and one pot was refunded.
	refundedToCredit = "refunded-to-credit" // A card paid, and one pot came back for credit.

	held           = "held"            // Its money is held.
	partCaptured   = "part-captured"   // A part of its hold was captured.
	captureUnsent  = "capture-unsent"  // Its capture has not reached the provider.
	captureUnheard = "capture-unheard" // The provider has captured, and orderd has not heard.
	captureRefused = "capture-refused" // The provider refused its capture.
	releaseUnsent  = "release-unsent"  // It is cancelled, and the release has not reached the provider.
)

const (
	// longSale names a sale that is still running, and its product.
	longSale    = "long-sale"
	potsStocked = 10
	potAmount   = 1000
	potsTotal   = 5500
)

func pots(quantity int, restock bool) []apptest.Object {
	return []apptest.Object{{"line": 1, "quantity": quantity, "restock": restock}}
}

// newestCase is a read whose answer the upgrade changes, by opening a case.
const newestCase = "/api/cases?limit=1"

// dismissOversold closes the one case that the upgrade opens. The release had let a restocked pot ship.
func (u upgrade) dismissOversold() {
	opened := slices.DeleteFunc(apptest.List[api.Case](u.Client, "/api/cases"), func(c api.Case) bool { return c.Kind != "oversold" })
	require.Len(u.t, opened, 1)
	require.Equal(u.t, restockedThenShipped, *opened[0].OrderNo)
	u.resolve(restockedThenShipped, api.CaseActionDismiss)
}

// withoutOversold takes that case, and its event, out of a list.
func withoutOversold(answer any) any {
	page, _ := answer.(object)
	if rows, isList := page["data"].([]any); isList {
		page["data"] = slices.DeleteFunc(rows, func(row any) bool { return strings.Contains(fmt.Sprint(row), "kind:oversold") })
	}
	return answer
}

// checkHalfDoneOrders takes each order to its end, and counts its goods and its money.
func (u upgrade) checkHalfDoneOrders() {
	u.checkReturns()
	u.checkRestocks()
	u.checkDeliveries()
	u.checkCredit()
	u.checkHolds()
	u.Await("two of the sale's units are back in it", func() bool {
		return apptest.Decode[api.Sale](u.Get("/api/sales/"+longSale)).Remaining == 3
	})
	assert.Equal(u.t, 4, u.potsOut(longSale), "the sale took five, and one came back after it had shipped")
}

func (u upgrade) checkReturns() {
	u.awaitAmountRefunded(returnUnsent, potAmount)

	pending := apptest.List[api.Refund](u.Client, "/api/refunds?order_no="+returnUnderWay)
	require.Len(u.t, pending, 1)
	succeeded, err := u.Provider.EndRefund(pending[0].RefundNo, payment.RefundSucceeded)
	require.NoError(u.t, err)
	u.Callback(succeeded).Is(http.StatusOK)
	u.awaitAmountRefunded(returnUnderWay, 2*potAmount)

	u.resolve(returnFailed, api.CaseActionRetry)
	u.awaitAmountRefunded(returnFailed, 2*potAmount)

	for orderNo, want := range map[string]struct{ shipped, refunded, out int }{
		partShipped:    {3, 0, 3},
		returned:       {2, 1, 2},
		returnUnsent:   {2, 1, 2},
		returnUnderWay: {3, 2, 1},
		returnFailed:   {2, 2, 1},
		returnReversed: {2, 0, 2},
	} {
		u.Post("/api/orders/"+orderNo+"/ship", nil).Is(http.StatusOK)
		u.expectEnd(orderNo, api.OrderStatusSHIPPED, want.out)
		line := u.Order(orderNo).Items[0]
		assert.EqualValues(u.t, want.shipped, line.QuantityShipped, orderNo)
		assert.EqualValues(u.t, want.refunded, line.QuantityRefunded, orderNo)
	}

	u.expectEnd(endingUnsent, api.OrderStatusREFUNDED, 0)
	u.expectEnd(lostUnshipped, api.OrderStatusREFUNDED, 0)
	u.expectEnd(lostPartShipped, api.OrderStatusSHIPPED, 1)
	u.report("payment.succeeded", disputeEarly)
	assert.EqualValues(u.t, potsTotal, u.paymentOf(disputeEarly).AmountDisputed)
}

// checkRestocks brings back all that is left. No pot that was restocked by sku may come back twice.
func (u upgrade) checkRestocks() {
	for _, orderNo := range []string{restockedShipped, restockedThenShipped} {
		assert.Equal(u.t, 2, u.potsOut(orderNo), orderNo)
		u.Keyed("/api/orders/"+orderNo+"/refunds", apptest.Object{"restock": []apptest.Object{{"sku": orderNo, "quantity": 2}}}).
			Is(http.StatusCreated)
		u.awaitAmountRefunded(orderNo, potsTotal)
		u.expectEnd(orderNo, api.OrderStatusSHIPPED, 0)
	}
	for orderNo, status := range map[string]api.OrderStatus{
		restockedUnshipped: api.OrderStatusREFUNDED,
		restockedBoth:      api.OrderStatusSHIPPED,
	} {
		u.Keyed("/api/orders/"+orderNo+"/refunds", nil).Is(http.StatusCreated)
		u.expectEnd(orderNo, status, 0)
	}
}

func (u upgrade) checkDeliveries() {
	for _, orderNo := range []string{confirmed, unpaidPartShipped} {
		u.Post("/api/orders/"+orderNo+"/ship", nil).Is(http.StatusOK)
		u.Keyed("/api/orders/"+orderNo+"/payments", apptest.Object{"amount": potsTotal}).Is(http.StatusCreated)
		u.Post("/api/orders/"+orderNo+"/complete", nil).Is(http.StatusOK)
		u.expectEnd(orderNo, api.OrderStatusCOMPLETED, 3)
	}
	assert.Equal(u.t, 2, u.potsOut(parcelRefused))
	for _, orderNo := range []string{parcelRefused, parcelBack} {
		u.Post("/api/orders/"+orderNo+"/cancel", apptest.Object{"restock": true}).Is(http.StatusOK)
		u.expectEnd(orderNo, api.OrderStatusCANCELLED, 0)
	}
}

func (u upgrade) checkCredit() {
	u.Post("/api/orders/"+creditUnpaid+"/cancel", nil).Is(http.StatusOK)
	u.expectEnd(creditUnpaid, api.OrderStatusCANCELLED, 0)
	u.expectEnd(creditUnsent, api.OrderStatusREFUNDED, 0)
	u.Keyed("/api/orders/"+creditOnly+"/refunds", nil).Is(http.StatusCreated)
	u.expectEnd(creditOnly, api.OrderStatusREFUNDED, 0)
	u.Keyed("/api/orders/"+refundedToCredit+"/refunds", nil).Is(http.StatusCreated)
	u.awaitAmountRefunded(refundedToCredit, potsTotal)
	assert.EqualValues(u.t, potsTotal-potAmount, u.Provider.Books().Refunded(u.paymentOf(refundedToCredit).PayNo))

	for customerID, want := range map[string]int64{
		creditUnpaid:     partAmount,
		creditUnsent:     partAmount,
		creditOnly:       potsTotal,
		refundedToCredit: potAmount,
	} {
		balances := apptest.Decode[api.CreditBalanceList](u.Get("/api/customers/" + customerID + "/credit"))
		assert.Equal(u.t, []api.CreditBalance{{Currency: currency, Balance: want}}, balances.Data, customerID)
	}
}

func (u upgrade) checkHolds() {
	for _, orderNo := range []string{held, captureRefused} {
		u.Post("/api/orders/"+orderNo+"/capture", apptest.Object{"amount": partAmount}).Is(http.StatusOK)
	}
	for _, orderNo := range []string{held, partCaptured, captureUnsent, captureUnheard, captureRefused} {
		u.expectEnd(orderNo, api.OrderStatusPAID, 3)
		taken, _ := u.Provider.Books().Payment(u.paymentOf(orderNo).PayNo)
		assert.EqualValues(u.t, partAmount, taken.Amount, orderNo)
		assert.EqualValues(u.t, partAmount, u.Order(orderNo).AmountPaid, orderNo)
	}
	u.Await("the cancelled order's hold is released", func() bool {
		attempt, _ := u.Provider.Books().Attempt(u.attemptOf(releaseUnsent).AttemptNo)
		return attempt.State == gateway.RemoteClosed
	})
	u.expectEnd(releaseUnsent, api.OrderStatusCANCELLED, 0)
}

func (u upgrade) awaitAmountRefunded(orderNo string, amount int64) {
	u.Await(orderNo+" is refunded", func() bool { return u.Order(orderNo).AmountRefunded >= amount })
	assert.Equal(u.t, amount, u.Order(orderNo).AmountRefunded, orderNo)
}

func (u upgrade) expectEnd(orderNo string, status api.OrderStatus, potsOut int) {
	u.Await(orderNo+" is "+string(status), func() bool { return u.Order(orderNo).Status == status })
	assert.Equal(u.t, potsOut, u.potsOut(orderNo), "the pots of %s that are out of stock", orderNo)
}

func (u upgrade) potsOut(sku string) int {
	return potsStocked - int(apptest.Decode[api.Product](u.Get("/api/products/"+sku)).Stock)
}
