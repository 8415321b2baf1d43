package behaviour

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

func (p paidOrder) record(body Object) Reply { return recordPayment(p.Deployment, p.orderNo, body) }

// recordPart enters an offline payment that need not be all that is outstanding.
func (p paidOrder) recordPart(amount int64) (payNo string) {
	p.t.Helper()
	return Decode[api.Payment](p.record(Object{"amount": amount, "partial": true}).Is(201)).PayNo
}

func (p paidOrder) askDeposit(amount int64) Reply {
	return p.Post("/api/orders/"+p.orderNo+"/attempts", Object{"gateway": "custom", "amount": amount})
}

func (p paidOrder) deposit(amount int64) api.Attempt {
	p.t.Helper()
	return Decode[api.Attempt](p.askDeposit(amount).Is(201))
}

func (p paidOrder) pay(a api.Attempt) (payNo string) {
	p.t.Helper()
	payNo, callback, err := p.Provider.Pay(a.AttemptNo)
	require.NoError(p.t, err)
	p.Callback(callback).Is(200)
	return payNo
}

func (p paidOrder) payPart(amount int64) (payNo string) { return p.pay(p.deposit(amount)) }

func (p paidOrder) requireSentBack(payNo string, as api.Disposition) {
	p.t.Helper()
	found := payments(p.Deployment, "pay_no="+payNo)[0]
	require.Equal(p.t, as, found.Disposition)
	p.Await("the payment has gone back", func() bool { return p.Provider.Books().Refunded(payNo) == found.Amount })
}

func (p paidOrder) countEvents(kind string) int {
	return len(List[api.Event](p.Client, "/api/events?order_no="+p.orderNo+"&type="+kind))
}

// awaitExpiry passes the time of every order so far, and waits until the sweep has been.
func awaitExpiry(d *Deployment) {
	last := d.Create()
	d.Advance(24 * time.Hour)
	d.AwaitStatus(last.OrderNo, api.OrderStatusCANCELLED)
}

func TestADepositByCardAndTheRestByTransferPayOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.Backdate(24 * time.Hour)
	p := newUnpaidOrder(t, d, priced(200_000, 1))
	p.payPart(60_000)
	o := d.Order(p.orderNo)
	require.Equal(t, []int64{200_000, 60_000, 140_000}, []int64{o.AmountDue, o.AmountPaid, o.AmountOutstanding})
	require.Nil(t, o.PaidAt)
	require.Equal(t, []int{1, 0}, []int{p.countEvents("order.updated"), p.countEvents("order.paid")})
	p.ship().Refused(errs.InvalidTransition)

	p.record(Object{"amount": 140_000, "fee": 1500, "method": "bank_transfer"}).Is(201)
	p.owes(api.OrderStatusPAID, 0)
	require.Equal(t, 1, p.countEvents("order.paid"))
	require.Len(t, List[api.LedgerRow](d.Client, "/api/ledger"), 2)
	transfer := List[api.LedgerRow](d.Client, "/api/ledger?gateway=offline")[0]
	require.Equal(t, []int64{140_000, 1500}, []int64{transfer.Amount, api.OrZero(transfer.Fee)})

	day := Object{"gateway": "custom", "date": time.Now().UTC().Add(-24 * time.Hour).Format(time.DateOnly)}
	report := Decode[api.SettlementReport](d.Post("/api/settlements", day).Is(200))
	require.Empty(t, report.Differences)
	require.EqualValues(t, 1, report.Matched)
}

func TestADepositWhoseCallbackIsLostIsFoundByAPoll(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d)
	_, callback, err := d.Provider.Pay(p.deposit(3000).AttemptNo)
	require.NoError(t, err)
	d.Await("the deposit is found", func() bool { return d.Order(p.orderNo).AmountPaid == 3000 })
	Race(4, func(int) Reply { return d.Callback(callback).Is(200) })
	p.owes(api.OrderStatusINIT, 7000)
}

func TestPaymentsThatRaceForTheRestPayItOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	for range 4 {
		p := newUnpaidOrder(t, d, priced(200_000, 1))
		p.payPart(60_000)
		card, callback, err := d.Provider.Pay(d.Attempt(p.orderNo).AttemptNo)
		require.NoError(t, err)
		statuses := Statuses(Race(3, func(who int) Reply {
			if who == 0 {
				return d.Callback(callback)
			}
			return p.record(Object{"amount": 140_000, "partial": who == 1})
		}))
		require.Equal(t, []int{1, 2}, []int{statuses[200], statuses[201] + statuses[409]})
		if statuses[201] > 0 {
			p.requireSentBack(card, api.DispositionDuplicate)
		}
		require.EqualValues(t, 200_000, d.Order(p.orderNo).AmountPaid)
		require.Equal(t, 1, p.countEvents("order.paid"))
	}
}

func TestRacingPartsNeverPayMoreThanIsOwed(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d)
	replies := Race(12, func(int) Reply { return p.record(Object{"amount": 3000, "partial": true}) })
	require.Equal(t, map[int]int{201: 3, 400: 9}, Statuses(replies))
	p.owes(api.OrderStatusINIT, 1000)
}

func TestAnAttemptIsSharedOnlyForItsAmount(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d)
	small, large, whole := p.deposit(2000), p.deposit(3000), d.Attempt(p.orderNo)
	require.Equal(t, []int64{2000, 3000, 10_000}, []int64{small.Amount, large.Amount, whole.Amount})
	require.Equal(t, small.AttemptNo, Decode[api.Attempt](p.askDeposit(2000)).AttemptNo)
	require.Equal(t, whole.AttemptNo, Decode[api.Attempt](p.askDeposit(10_000)).AttemptNo)

	p.pay(small)
	p.awaitAttemptsClosed()
	require.EqualValues(t, 8000, d.Attempt(p.orderNo).Amount)
}

func TestAGatewaysPartIsAppliedOnlyIfItWasAskedForAndFits(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	p := newUnpaidOrder(t, d)
	var payNos []string
	var callbacks []gatewaytest.Callback
	for _, amount := range []int64{6000, 5000, 1000} {
		payNo, callback, err := d.Provider.Pay(p.deposit(amount).AttemptNo)
		require.NoError(t, err)
		payNos, callbacks = append(payNos, payNo), append(callbacks, callback)
	}
	for _, callback := range callbacks {
		d.Callback(callback).Is(200)
	}
	p.requireSentBack(payNos[1], api.DispositionDuplicate)
	p.owes(api.OrderStatusINIT, 3000)

	d.Callback(paid(d, "unasked", p.orderNo, 1000, "CNY")).Is(200)
	orderToHold{p, p.deposit(2000).AttemptNo}.report("succeeded", "short", 1999)
	require.Len(t, p.casesOf("mismatch"), 2)
	d.Callback(paid(d, "rest", p.orderNo, 3000, "CNY")).Is(200)
	p.owes(api.OrderStatusPAID, 0)
}

func TestAWrongPartNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newUnpaidOrder(t, d)
	for cause, body := range map[string]Object{
		"partial": {"amount": 9000},
		"100.00":  {"amount": 10_001, "partial": true},
		"amount":  {"amount": 0, "partial": true},
		"fee":     {"amount": 10_000, "fee": 10_001},
		"paid_at": {"amount": 10_000, "paid_at": time.Now().Add(-31 * 24 * time.Hour)},
	} {
		require.Contains(t, p.record(body).Refused(errs.InvalidRequest), cause)
	}
	for _, amount := range []int64{0, -1, 10_001} {
		p.askDeposit(amount).Refused(errs.InvalidRequest)
	}
	attempts := "/api/orders/" + p.orderNo + "/attempts"
	d.Post(attempts, Object{"gateway": "custom", "amount": nil}).Refused(errs.InvalidRequest)
	d.Customer("c-7").Post(attempts, Object{"gateway": "custom", "amount": 1}).Refused(errs.Forbidden)

	toHold := newUnpaidOrder(t, d, Object{"payment_terms": "authorize"})
	toHold.askDeposit(1000).Refused(errs.InvalidRequest)
	toHold.record(Object{"amount": 1000, "partial": true}).Refused(errs.InvalidRequest)
	require.Zero(t, d.Count("attempts")+d.Count("payment_record"))

	p.record(Object{"amount": 10_000, "paid_at": time.Now().Add(-29 * 24 * time.Hour)}).Is(201)
}

func TestAPartThatGoesBackIsOutstandingAgain(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for name, goBack := range map[string]func(paidOrder){
		"refund":    func(p paidOrder) { p.refund(Object{"amount": 1000}) },
		"to-credit": func(p paidOrder) { p.refund(Object{"amount": 1000, "to_credit": true}) },
		"dashboard": func(p paidOrder) { d.Callback(gatewaytest.Must(d.Provider.RefundInDashboard(p.payNo, 1000))).Is(200) },
		"dispute":   func(p paidOrder) { p.dispute("D-1", "lost", 1000).Is(200) },
	} {
		p := newUnpaidOrder(t, d, Object{"order_no": name})
		p.payNo = p.payPart(3000)
		d.Attempt(name)
		goBack(p)
		p.awaitAttemptsClosed()
		p.owes(api.OrderStatusINIT, 8000)
		p.pay(d.Attempt(name))
		p.owes(api.OrderStatusPAID, 0)
		require.EqualValues(t, 5000, p.amountOf(ofLine(1, 1)), name)
		p.ship().Is(200)
		require.EqualValues(t, 2000, p.amountOf(Object{"pay_no": p.payNo, "amount": 2000}), name)
		require.EqualValues(t, 3000, p.amountOf(nil), name)
	}
}

func TestAPartWhoseRefundFailsIsPaidAgain(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	p := newUnpaidOrder(t, d)
	p.payPart(3000)
	refundNo := p.refund(nil)
	p.end(refundNo, payment.RefundFailed)
	p.owes(api.OrderStatusINIT, 7000)
	p.end(p.refund(nil), payment.RefundSucceeded)
	p.owes(api.OrderStatusINIT, 10_000)

	// With its deposit gone, it is an unpaid order like any other.
	awaitExpiry(d)
	d.AwaitStatus(p.orderNo, api.OrderStatusCANCELLED)
}

func TestAPartlyPaidOrderEndsOnlyByAnAdminsCancel(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 10)
	grant(d, "c-7", 500).Is(201)
	p := newUnpaidOrder(t, d, items("cup", 10), Object{"credit_amount": 500})
	card := p.payPart(3000)
	cash := p.recordPart(2000)
	awaitRefund(d, p.refund(Object{"pay_no": card, "amount": 1000}), api.RefundStatusSucceeded)
	awaitExpiry(d)
	p.owes(api.OrderStatusINIT, 4500)
	require.True(t, d.Attempt(p.orderNo).ExpiresAt.After(time.Now().Add(24*time.Hour)), "it can still be paid")

	for _, caller := range []*Client{d.Customer("c-7"), keyOf(t, d, auth.Write)} {
		caller.Post("/api/orders/"+p.orderNo+"/cancel", nil).Refused(errs.Forbidden)
	}
	oneFresh(t, Race(6, func(int) Reply { return step(d, p.orderNo, "cancel") }))
	p.owes(api.OrderStatusCANCELLED, 0)
	p.requireSentBack(card, api.DispositionApplied)
	require.Equal(t, []int64{10, 500}, []int64{stockOf(d, "cup"), balanceOf(d, "c-7")})

	owed := p.openCase("part_payment")
	require.Equal(t, cash, api.OrZero(owed.PayNo))
	require.EqualValues(t, 2000, p.amountOf(Object{"pay_no": cash}))
	require.Empty(t, p.openCases())
	p.ask(nil).Refused(errs.RefundExceedsPayment)
}

func TestACancelRacingADepositKeepsNoMoney(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	for range 6 {
		p := newUnpaidOrder(t, d)
		payNo, callback, err := d.Provider.Pay(p.deposit(3000).AttemptNo)
		require.NoError(t, err)
		Race(2, func(who int) Reply {
			if who == 0 {
				return d.Callback(callback).Is(200)
			}
			return step(d, p.orderNo, "cancel").Is(200)
		})
		d.Await("the deposit has gone back", func() bool { return d.Provider.Books().Refunded(payNo) == 3000 })
	}
}

func TestADepositFoundAtExpiryKeepsItsOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	p := newUnpaidOrder(t, d)
	_, _, err := d.Provider.Pay(p.deposit(3000).AttemptNo)
	require.NoError(t, err)
	d.Advance(time.Until(d.Order(p.orderNo).ExpiresAt) + time.Second)
	d.Await("the deposit is found", func() bool { return d.Count("payment_record") == 1 })
	awaitExpiry(d)
	p.owes(api.OrderStatusINIT, 7000)
}

func TestARefundIsFromTheNewestPaymentThatCoversIt(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	grant(d, "c-7", 1000).Is(201)
	p := newUnpaidOrder(t, d, Object{"credit_amount": 1000})
	older, newer := p.payPart(6000), p.payPart(3000)
	from := func(body Object) []any {
		r := Decode[api.Refund](p.ask(body).Is(201))
		return []any{r.PayNo, int(r.Amount), int(r.CreditAmount)}
	}
	refusal := p.ask(Object{"amount": 6001}).Refused(errs.RefundExceedsPayment)
	for _, part := range []string{older, "60.00", newer, "30.00"} {
		require.Contains(t, refusal, part)
	}
	p.ask(Object{"amount": 3001, "pay_no": newer}).Refused(errs.RefundExceedsPayment)
	require.Contains(t, p.ask(Object{"pay_no": newPaidOrder(t, d).payNo}).Refused(errs.InvalidRequest), "pay_no")
	p.ask(Object{"pay_no": ""}).Refused(errs.InvalidRequest)

	require.Equal(t, []any{newer, 1000, 0}, from(Object{"amount": 1000}))
	require.Equal(t, []any{older, 2500, 0}, from(Object{"amount": 2500}))
	require.Equal(t, []any{older, 3500, 0}, from(Object{"pay_no": older}))
	require.Equal(t, []any{newer, 3000, 1000}, from(Object{}))
	require.EqualValues(t, 10_000, d.AwaitStatus(p.orderNo, api.OrderStatusREFUNDED).AmountRefunded)
}

func TestAnOrderPaidInPartsShipsWhileAnyOfThemIsLeft(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d)
	p.payNo = p.payPart(3000)
	p.recordPart(7000)
	p.dispute("D-1", "lost", 3000).Is(200)
	p.owes(api.OrderStatusPAID, 0)
	require.EqualValues(t, 7000, p.amountOf(nil))
	p.owes(api.OrderStatusREFUNDED, 0)
	require.Empty(t, p.casesOf("refund_overlap"))
}

func TestCreditThatWasReturnedAgainIsPaidBackOffline(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	newPaidOrder(t, d).refund(Object{"to_credit": true})
	p := newUnpaidOrder(t, d, Object{"credit_amount": 10_000})
	replies := Race(4, func(int) Reply { return p.ask(Object{"amount": 6000, "offline": true}) })
	require.Equal(t, map[int]int{201: 1, 409: 3}, Statuses(replies))
	r := Decode[api.Refund](p.ask(Object{"offline": true}).Is(201))
	require.Equal(t, []any{"offline", int64(4000), int64(0)}, []any{r.Gateway, r.Amount, r.CreditAmount})
	require.Equal(t, []any{api.OrderStatusREFUNDED, int64(0)}, []any{p.status(), balanceOf(d, "c-7")})
	require.Len(t, List[api.LedgerRow](d.Client, "/api/ledger?gateway=offline"), 2)
}

// A statement's row may name no attempt, and may be entered before the callback that does.
func TestAPaymentIsJudgedAgainOnceItsAttemptIsKnown(t *testing.T) {
	t.Parallel()
	d := Start(t)
	deposited := paidOrder{d, t, d.Create(priced(1000, 3)).OrderNo, ""}
	payNo, callback, err := d.Provider.Pay(deposited.deposit(600).AttemptNo)
	require.NoError(t, err)
	d.Callback(paid(d, payNo, deposited.orderNo, 600, "CNY")).Is(200)
	d.Callback(callback).Is(200)
	require.EqualValues(t, 2400, d.Order(deposited.orderNo).AmountOutstanding)

	dropped := paidOrder{d, t, d.Create(priced(1000, 3)).OrderNo, ""}
	attempt := d.Attempt(dropped.orderNo)
	payNo, callback, err = d.Provider.Pay(attempt.AttemptNo)
	require.NoError(t, err)
	d.Keyed("/api/orders/"+dropped.orderNo+"/drops", ofLine(1, 2)).Is(200)
	d.Callback(paid(d, payNo, dropped.orderNo, attempt.Amount, "CNY")).Is(200)
	d.Callback(callback).Is(200)
	dropped.requireSentBack(payNo, api.DispositionDuplicate)
	require.Empty(t, openCases(d))
}
