package behaviour

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

var onDelivery = Object{"payment_terms": "on_delivery"}

func newUnpaidOrder(t *testing.T, d *Deployment, fields ...Object) paidOrder {
	return paidOrder{d, t, d.Create(fields...).OrderNo, ""}
}

func newHeldOrder(t *testing.T, d *Deployment, fields ...Object) paidOrder {
	p := newUnpaidOrder(t, d, append(fields, Object{"payment_terms": "authorize"})...)
	d.Callback(gatewaytest.Must(d.Provider.Authorize(d.Attempt(p.orderNo).AttemptNo, gatewaytest.HoldLife))).Is(200)
	return p
}

func (p paidOrder) dropsPath() string { return "/api/orders/" + p.orderNo + "/drops" }

func (p paidOrder) drop(body any) Reply { return p.Keyed(p.dropsPath(), body) }

// owes checks the order's status and what is still to come.
func (p paidOrder) owes(status api.OrderStatus, outstanding int64) {
	p.t.Helper()
	o := p.Order(p.orderNo)
	require.Equal(p.t, []any{status, outstanding}, []any{o.Status, o.AmountOutstanding})
}

func (p paidOrder) awaitAttemptsClosed() {
	p.Await("its attempts are closed", func() bool {
		return p.Count("attempts WHERE order_no = ? AND status NOT IN ('closed', 'paid')", p.orderNo) == 0
	})
}

func TestTheCourierCollectsOnlyForWhatWasSent(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for _, shipFirst := range []bool{true, false} {
		p := newUnpaidOrder(t, d, priced(6000, 1, 4000, 1), onDelivery)
		if shipFirst {
			p.parcel(ofLine(1, 1))
			p.drop(ofLine(1, 1)).Refused(errs.ExceedsOrder)
		}
		o := Decode[api.Order](oneFresh(t, Race(6, func(int) Reply { return d.Post(p.dropsPath(), ofLine(2, 1), KeyHeader, p.orderNo) })))
		require.Equal(t, []int64{6000, 6000, 1}, []int64{o.Amount, o.AmountDue, o.Items[1].QuantityDropped})
		if !shipFirst {
			p.ship().Is(200)
		}
		p.owes(api.OrderStatusSHIPPED, 6000)
		p.record(Object{"amount": 10_000}).Refused(errs.InvalidRequest)
		p.record(Object{"amount": 6000}).Is(201)
		step(d, p.orderNo, "complete").Is(200)
		p.ask(ofLine(2, 1)).Refused(errs.ExceedsOrder)
		require.EqualValues(t, 6000, p.amountOf(nil))
		require.Zero(t, d.Order(p.orderNo).Items[1].QuantityRefunded)
	}
}

func TestDroppedUnitsReturnToStockOnceUnlessTheyAreMissing(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 4)
	p := newUnpaidOrder(t, d, items("cup", 4))
	p.drop(oneUnit(1, "restock", false)).Is(200)
	require.Zero(t, stockOf(d, "cup"))
	require.Equal(t, map[int]int{200: 2, 400: 4}, Statuses(Race(6, func(int) Reply { return p.drop(ofLine(1, 1)) })))
	require.EqualValues(t, 2, stockOf(d, "cup"))
	p.owes(api.OrderStatusINIT, 900)
	step(d, p.orderNo, "cancel").Is(200)
	require.EqualValues(t, 3, stockOf(d, "cup"))
}

func TestAWrongDropChangesNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newUnpaidOrder(t, d)
	require.Contains(t, p.drop(ofLine(1, 2)).Refused(errs.InvalidRequest), "cancel")
	for _, body := range []Object{
		{}, {"items": nil}, {"items": []Object{}}, ofLine(0, 1), ofLine(2, 1), ofLine(1, 0), ofLine(1, -1),
		lines(Object{"line": 1, "quantity": 1}, Object{"line": 1, "quantity": 1}),
	} {
		p.drop(body).Refused(errs.InvalidRequest)
	}
	p.drop(ofLine(1, 3)).Refused(errs.ExceedsOrder)
	require.Equal(t, 400, d.Post(p.dropsPath(), ofLine(1, 1)).Status, "it needs a key")
	for _, caller := range []*Client{d.Customer("c-7"), keyOf(t, d, auth.Read)} {
		caller.Keyed(p.dropsPath(), ofLine(1, 1)).Refused(errs.Forbidden)
	}
	require.EqualValues(t, 1, d.Order(p.orderNo).Version)

	newPaidOrder(t, d).drop(ofLine(1, 1)).Refused(errs.InvalidTransition)
	step(d, p.orderNo, "cancel").Is(200)
	p.drop(ofLine(1, 1)).Refused(errs.InvalidTransition)
}

func TestAPaymentOfTheAmountBeforeADropGoesBack(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	p := newUnpaidOrder(t, d)
	payNo, callback, err := d.Provider.Pay(d.Attempt(p.orderNo).AttemptNo)
	require.NoError(t, err)
	p.drop(ofLine(1, 1)).Is(200)
	d.Callback(callback).Is(200)
	p.requireSentBack(payNo, api.DispositionDuplicate)
	p.owes(api.OrderStatusINIT, 5000)

	p.pay(d.Attempt(p.orderNo))
	p.owes(api.OrderStatusPAID, 0)
}

func TestADropClosesTheAttemptsForTheOldAmount(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d)
	d.Attempt(p.orderNo)
	p.drop(ofLine(1, 1)).Is(200)
	p.awaitAttemptsClosed()
	require.EqualValues(t, 5000, d.Attempt(p.orderNo).Amount)
}

func TestAHoldOutlivesADropAndIsCapturedForWhatIsDue(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newHeldOrder(t, d, priced(6000, 1, 4000, 1))
	p.drop(ofLine(2, 1)).Is(200)
	p.owes(api.OrderStatusAUTHORIZED, 6000)
	d.Post("/api/orders/"+p.orderNo+"/capture", Object{"amount": 6001}).Refused(errs.InvalidRequest)
	step(d, p.orderNo, "capture").Is(200)
	require.EqualValues(t, 6000, d.AwaitStatus(p.orderNo, api.OrderStatusPAID).AmountPaid)
	step(d, p.orderNo, "capture").Is(200)
	require.Empty(t, p.openCases())
	require.EqualValues(t, 6000, p.amountOf(ofLine(1, 1)))
}

func TestNothingIsDroppedDuringACapture(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Outage, math.MaxInt)
	p := newHeldOrder(t, d)
	step(d, p.orderNo, "capture").Is(200)
	require.Contains(t, p.drop(ofLine(1, 1)).Refused(errs.InvalidTransition), "captur")
}

func TestADropThatLeavesCreditEnoughPaysTheOrderAndReleasesItsHold(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for customer, credit := range map[string]int64{"exact": 6000, "surplus": 7500} {
		grant(d, customer, credit).Is(201)
		p := newHeldOrder(t, d, priced(6000, 1, 4000, 1), Object{"customer_id": customer, "credit_amount": credit})
		o := Decode[api.Order](p.drop(ofLine(2, 1)).Is(200))
		require.Equal(t, []any{api.OrderStatusPAID, int64(6000), int64(0)}, []any{o.Status, o.AmountPaid, o.AmountDue})
		require.Equal(t, credit-6000, balanceOf(d, customer))
		p.awaitAttemptsClosed()
		p.refund(nil)
		require.Equal(t, credit, balanceOf(d, customer))
	}
	require.Zero(t, d.Count("payment_record"))
}

func TestADropCannotTakeAnOrderBelowItsPayments(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d, priced(1000, 4))
	p.payPart(3000)
	require.Contains(t, p.drop(ofLine(1, 2)).Refused(errs.InvalidTransition), "30.00")
	p.owes(api.OrderStatusINIT, 1000)
	p.drop(ofLine(1, 1)).Is(200)
	p.owes(api.OrderStatusPAID, 0)
}

func TestADropRacingAPaymentLeavesNothingOverpaid(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for range 6 {
		p := newUnpaidOrder(t, d)
		replies := Race(2, func(who int) Reply {
			if who == 0 {
				return p.drop(ofLine(1, 1))
			}
			return p.record(Object{"amount": 10_000})
		})
		if replies[0].Status == 200 {
			replies[1].Refused(errs.InvalidRequest)
			p.owes(api.OrderStatusINIT, 5000)
		} else {
			replies[0].Refused(errs.InvalidTransition)
			p.owes(api.OrderStatusPAID, 0)
		}
	}
}

func TestAnOrderThatHadADropIsStillARepeatOfItsCreate(t *testing.T) {
	t.Parallel()
	d := Start(t)
	grant(d, "c-7", 7000).Is(201)
	fields := Object{"order_no": "A", "credit_amount": 7000, "tax_amount": 100}
	newUnpaidOrder(t, d, fields).drop(ofLine(1, 1)).Is(200)
	require.EqualValues(t, 5050, Decode[api.Order](d.Post("/api/orders", NewOrder(fields)).Is(200)).Amount)
}
