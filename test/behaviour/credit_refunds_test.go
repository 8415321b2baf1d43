package behaviour

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// newMixedOrder is an order of 100.00 that was paid as 30.00 of credit and 70.00 by card. Its number
// is also its customer's id.
func newMixedOrder(t *testing.T, d *Deployment, name string) paidOrder {
	grant(d, name, 3000).Is(201)
	o := d.Create(Object{"order_no": name, "customer_id": name, "credit_amount": 3000})
	return paidOrder{d, t, o.OrderNo, d.Pay(o)}
}

// requireGivenBack checks what the card and the credit have got, and that the order shows their sum.
func (p paidOrder) requireGivenBack(card, credit int64) {
	p.t.Helper()
	awaitIdle(p.Deployment)
	require.Equal(p.t, []int64{card, credit, card + credit},
		[]int64{p.Provider.Books().Refunded(p.payNo), balanceOf(p.Deployment, p.orderNo), p.refunded()})
}

func TestARefundGoesToTheCardFirstAndThenToCredit(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.Backdate(24 * time.Hour)
	whole := newMixedOrder(t, d, "whole")
	require.EqualValues(t, 3000, awaitRefund(d, whole.refund(nil), api.RefundStatusSucceeded).CreditAmount)
	whole.requireGivenBack(7000, 3000)
	require.Equal(t, api.OrderStatusREFUNDED, whole.status())

	parts := newMixedOrder(t, d, "parts")
	require.Contains(t, parts.ask(Object{"offline": true}).Refused(errs.InvalidRequest), "70.00")
	parts.refund(Object{"amount": 6000})
	parts.requireGivenBack(6000, 0)
	parts.refund(Object{"amount": 2000})
	parts.requireGivenBack(7000, 1000)
	require.Equal(t, api.OrderStatusPAID, parts.status())
	require.Contains(t, parts.ask(Object{"amount": 2001}).Refused(errs.RefundExceedsPayment), "20.00")
	parts.refund(nil)
	parts.requireGivenBack(7000, 3000)
	require.Empty(t, openCases(d))

	// The ledger and the statement know only what the gateway moved.
	var refunded []int64
	for _, row := range List[api.LedgerRow](d.Client, "/api/ledger") {
		if row.Type == api.LedgerRowTypeRefund {
			refunded = append(refunded, row.Amount)
		}
	}
	require.ElementsMatch(t, []int64{7000, 6000, 1000}, refunded)
	day := Object{"gateway": "custom", "date": time.Now().UTC().Add(-24 * time.Hour).Format(time.DateOnly)}
	report := Decode[api.SettlementReport](d.Post("/api/settlements", day).Is(200))
	require.Empty(t, report.Differences)
	require.EqualValues(t, 5, report.Matched)
}

func TestWhatWasRefundedToCreditCannotGoToTheCardToo(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newMixedOrder(t, d, "in-turn")
	p.ask(Object{"to_credit": true, "offline": true}).Refused(errs.InvalidRequest)
	p.refund(Object{"to_credit": true})
	p.ask(Object{"amount": 7000}).Refused(errs.RefundExceedsPayment)
	p.requireGivenBack(0, 10_000)
	require.Equal(t, api.OrderStatusREFUNDED, p.status())

	raced := newMixedOrder(t, d, "raced")
	replies := Race(12, func(i int) Reply { return raced.ask(Object{"amount": 2500, "to_credit": i < 6}) })
	require.Equal(t, map[int]int{201: 4, 409: 8}, Statuses(replies))
	awaitIdle(d)
	require.EqualValues(t, 10_000, d.Provider.Books().Refunded(raced.payNo)+balanceOf(d, "raced"))
}

func TestAnOrderThatCreditCoversIsRefundedToCredit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	grant(d, "A", 900).Is(201)
	d.Create(items("cup", 1), Object{"order_no": "A", "customer_id": "A", "credit_amount": 900, "payment_terms": "on_delivery"})
	p := paidOrder{d, t, "A", ""}
	require.Equal(t, api.OrderStatusPAID, p.status())
	p.refund(Object{"amount": 100})
	p.refund(nil)
	p.ask(nil).Refused(errs.RefundExceedsPayment)
	p.requireGivenBack(0, 900)
	require.EqualValues(t, 1, stockOf(d, "cup"))
}

func TestTheCreditOfARefundComesOnceHoweverItsCardPartFares(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	refused := newMixedOrder(t, d, "refused")
	awaitRefund(d, refused.refund(nil), api.RefundStatusFailed)
	refused.requireGivenBack(0, 0)
	resolve(d, refused.openCase("refund_failed"), "retry").Is(200)
	refused.requireGivenBack(7000, 3000)

	// The bank sends the card's part back after the customer has spent the credit.
	bounced := newMixedOrder(t, d, "bounced")
	refundNo := awaitRefund(d, bounced.refund(nil), api.RefundStatusSucceeded).RefundNo
	grant(d, "bounced", -3000).Is(201)
	bounced.end(refundNo, payment.RefundFailed)
	grant(d, "bounced", 3000).Is(201)
	bounced.requireGivenBack(0, 3000)
	d.Audit()
	require.Contains(t, bounced.openCase("refund_failed").Detail, "stays there")
	resolve(d, bounced.openCase("refund_failed"), "retry").Is(200)
	bounced.requireGivenBack(7000, 3000)

	madeUp := newMixedOrder(t, d, "made-up")
	failure := madeUp.failRefund()
	madeUp.refund(Object{"amount": 3000, "to_credit": true})
	resolve(d, failure, "retry").Refused(errs.InvalidTransition)

	d.Provider.HoldRefunds(true)
	pending := newMixedOrder(t, d, "pending")
	pending.refund(nil)
	pending.ask(Object{"amount": 1, "to_credit": true}).Refused(errs.RefundExceedsPayment)
	pending.ship().Refused(errs.InvalidTransition)
	require.Zero(t, balanceOf(d, "pending"))
}

func TestDashboardRefundsAndDisputesTakeOnlyTheCardsPart(t *testing.T) {
	t.Parallel()
	d := Start(t)
	inDashboard := func(p paidOrder) { d.Callback(gatewaytest.Must(d.Provider.RefundInDashboard(p.payNo, 7000))).Is(200) }

	first := newMixedOrder(t, d, "first")
	inDashboard(first)
	require.Equal(t, api.OrderStatusPAID, first.status())
	first.refund(nil)
	first.requireGivenBack(7000, 3000)
	require.Empty(t, first.openCases())

	twice := newMixedOrder(t, d, "twice")
	twice.refund(Object{"to_credit": true})
	inDashboard(twice)
	require.Contains(t, twice.openCase("refund_overlap").Detail, "170.00")

	disputed := newMixedOrder(t, d, "disputed")
	disputed.refund(Object{"amount": 5000, "to_credit": true})
	disputed.dispute("", "opened", 7000).Is(200)
	disputed.ask(nil).Refused(errs.RefundExceedsPayment)
	disputed.dispute("", "lost", 7000).Is(200)
	require.Equal(t, api.OrderStatusREFUNDED, disputed.status())
	disputed.dispute("", "won", 7000).Is(200)
	resolve(d, disputed.openCase("dispute_reversed"), "refund").Is(200)
	disputed.requireGivenBack(5000, 5000)
}

func TestCreditBesideAHoldThatIsCapturedInPartOrLapses(t *testing.T) {
	t.Parallel()
	d := Start(t)
	held := func(name string) (attemptNo string) {
		grant(d, name, 3000).Is(201)
		d.Create(Object{"order_no": name, "customer_id": name, "credit_amount": 3000, "payment_terms": "authorize"})
		attemptNo = d.Attempt(name).AttemptNo
		d.Callback(gatewaytest.Must(d.Provider.Authorize(attemptNo, 72*time.Hour))).Is(200)
		return attemptNo
	}
	held("part")
	d.Post("/api/orders/part/capture", Object{"amount": 4000}).Is(200)
	require.EqualValues(t, 7000, d.AwaitStatus("part", api.OrderStatusPAID).AmountPaid)
	p := paidOrder{d, t, "part", payments(d, "order_no=part")[0].PayNo}
	p.ask(Object{"amount": 7001}).Refused(errs.RefundExceedsPayment)
	p.refund(nil)
	p.requireGivenBack(4000, 3000)
	require.Equal(t, api.OrderStatusREFUNDED, p.status())

	d.Callback(gatewaytest.Must(d.Provider.Lapse(held("lapsed")))).Is(200)
	d.AwaitStatus("lapsed", api.OrderStatusCANCELLED)
	require.EqualValues(t, 3000, balanceOf(d, "lapsed"))
}

func TestCreditDoesNotLetADisputedOrderShip(t *testing.T) {
	t.Parallel()
	d := Start(t)
	grant(d, "cent", 1).Is(201)
	o := d.Create(Object{"customer_id": "cent", "credit_amount": 1})
	cent := paidOrder{d, t, o.OrderNo, d.Pay(o)}
	for _, step := range []string{"opened", "lost"} {
		cent.dispute("", step, 9999).Is(200)
		require.Contains(t, cent.ship().Refused(errs.InvalidTransition), "disputed")
	}
	cent.dispute("", "won", 9999).Is(200)
	cent.ship().Is(200)

	part := newMixedOrder(t, d, "part")
	part.dispute("", "opened", 6999).Is(200)
	part.ship().Is(200)
}

func TestADisputeOfWhatWentBackAsCreditIsPointedOut(t *testing.T) {
	t.Parallel()
	d := Start(t)
	twice := newMixedOrder(t, d, "twice")
	twice.refund(Object{"to_credit": true})
	twice.dispute("", "opened", 7000).Is(200)
	require.Contains(t, twice.openCase("dispute").Detail, "170.00")
	resolve(d, twice.openCase("dispute"), "dismiss").Is(200)
	twice.dispute("", "lost", 6000).Is(200)
	require.Contains(t, twice.openCase("refund_overlap").Detail, "160.00")
	twice.dispute("", "won", 6000).Is(200)
	require.Empty(t, twice.openCases())

	once := newMixedOrder(t, d, "once")
	once.refund(Object{"amount": 3000, "to_credit": true})
	once.dispute("", "opened", 7000).Is(200)
	require.NotContains(t, once.openCase("dispute").Detail, "credit")
	once.dispute("", "lost", 7000).Is(200)
	require.Len(t, once.openCases(), 1)
}
