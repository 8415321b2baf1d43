package gateway_test

import (
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/alipay/alipaytest"
	"orderd/internal/gateway/custom/customtest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// settle settles the shop's day with the statement that orderd fetches.
func (s shop) settle() api.SettlementReport {
	run := apptest.Object{"gateway": s.p.Name(), "date": s.day.Format(time.DateOnly)}
	return apptest.Decode[api.SettlementReport](s.Post("/api/settlements", run).Is(http.StatusOK))
}

func (s shop) openCases() []api.Case {
	return apptest.List[api.Case](s.Client, "/api/cases?status=open")
}

func (s shop) requireCase(kind, words string) {
	s.t.Helper()
	open := s.openCases()
	require.Len(s.t, open, 1)
	require.EqualValues(s.t, kind, open[0].Kind)
	require.Contains(s.t, open[0].Detail, words)
}

// paid makes an order and pays it, with its callback.
func (s shop) paid() (orderNo, payNo string) {
	orderNo = s.order()
	payNo, callback := s.pay(s.open(orderNo))
	s.deliver(callback)
	return orderNo, payNo
}

// slowPolling keeps the first poll of an attempt from coming before unwatched has removed its job.
var slowPolling = apptest.Env{"ORDERD_RETRY_BASE": "1m"}

// unwatched opens an attempt that orderd does not poll, so that only a settlement can find its payment.
func (s shop) unwatched(orderNo string) (attemptNo string) {
	attemptNo = s.open(orderNo)
	s.Exec("DELETE FROM jobs WHERE subject = ?", attemptNo)
	return attemptNo
}

func TestAPendingBankDebitPaysItsOrderOnlyWhenItClears(t *testing.T) {
	t.Parallel()
	p := stripetest.Start(t)
	s := openShop(t, p)
	orderNo := s.order()
	attemptNo := s.open(orderNo)
	s.deliver(p.Delay(attemptNo))

	require.Equal(t, api.SettlementStatusDifferences, s.settle().Status)
	require.Equal(t, api.OrderStatusINIT, s.Order(orderNo).Status)
	s.requireCase("missing_here", "not paid yet")

	_, callback := s.pay(attemptNo)
	s.deliver(callback)
	require.Equal(t, api.OrderStatusPAID, s.Order(orderNo).Status)
	require.Equal(t, api.SettlementStatusBalanced, s.settle().Status)
	require.Empty(t, s.openCases())
}

func TestAFailedBankDebitPaysNothing(t *testing.T) {
	t.Parallel()
	p := stripetest.Start(t)
	s := openShop(t, p)
	orderNo := s.order()
	attemptNo := s.open(orderNo)
	s.deliver(p.Delay(attemptNo))
	s.deliver(gt.Must(p.Bounce(attemptNo)))

	require.Equal(t, api.SettlementStatusBalanced, s.settle().Status)
	require.Equal(t, api.OrderStatusINIT, s.Order(orderNo).Status)
	require.Empty(t, apptest.List[api.Payment](s.Client, "/api/payments"))
}

func TestADashboardRefundThatLaterFailedIsNotBooked(t *testing.T) {
	t.Parallel()
	p := stripetest.Start(t)
	s := openShop(t, p)
	orderNo, payNo := s.paid()
	gt.Must(p.RefundInDashboard(payNo, 10000))
	gt.Must(p.EndRefund(p.Books().Refunds[0].GatewayRefundNo, payment.RefundFailed))

	s.settle()
	require.Equal(t, api.OrderStatusPAID, s.Order(orderNo).Status)
	require.Zero(t, s.Order(orderNo).AmountRefunded)
	s.requireCase("refund_failed", "expired_or_canceled_card")
}

func TestAnOrderCanBePaidAfterStripeFailedToCreateItsSession(t *testing.T) {
	t.Parallel()
	p := stripetest.Start(t)
	s := openShop(t, p)

	t.Log("Stripe made no session, so the attempt fails and the next one is new")
	orderNo := s.order()
	p.BreakNextSession(false)
	s.attempt(orderNo).Refused(errs.GatewayError)
	failed := apptest.List[api.Attempt](s.Client, "/api/attempts?order_no="+orderNo)[0]
	require.Equal(t, api.AttemptStatusFailed, failed.Status)
	attemptNo := s.open(orderNo)
	require.NotEqual(t, failed.AttemptNo, attemptNo)
	_, callback := s.pay(attemptNo)
	s.deliver(callback)
	require.Equal(t, api.OrderStatusPAID, s.Order(orderNo).Status)

	t.Log("Stripe made the session, and the attempt stays the only one until orderd can find it")
	orderNo = s.order()
	p.BreakNextSession(true)
	p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
	s.attempt(orderNo).Refused(errs.GatewayError)
	s.attempt(orderNo).Refused(errs.GatewayError)
	p.Inject(gt.OpQuery, gt.Outage, 0)
	s.Await("the session is found", func() bool { return s.attempt(orderNo).Status == http.StatusOK })
	attempts := apptest.List[api.Attempt](s.Client, "/api/attempts?order_no="+orderNo)
	require.Len(t, attempts, 1)
	require.NotEmpty(t, attempts[0].PayURL)
	require.Len(t, p.Books().Attempts, 2)
}

func TestAPreventedDisputeCountsIfTheMoneyIsGone(t *testing.T) {
	t.Parallel()
	p := stripetest.Start(t)
	s := openShop(t, p)
	disputed := func(orderNo string) int64 {
		return apptest.List[api.Payment](s.Client, "/api/payments?order_no="+orderNo)[0].AmountDisputed
	}
	blocked, payNo := s.paid()
	s.deliver(p.PreventDispute(payNo, "block"))
	require.Zero(t, disputed(blocked))
	require.Empty(t, s.openCases())

	resolved, payNo := s.paid()
	s.deliver(p.PreventDispute(payNo, "resolution"))
	require.EqualValues(t, 10000, disputed(resolved))
	s.requireCase("dispute", "100.00")
}

func TestEachDefiniteRefusalOfAlipayFailsTheRefund(t *testing.T) {
	t.Parallel()
	p := alipaytest.Start(t)
	s := openShop(t, p)
	status := func(refundNo string) api.RefundStatus {
		return apptest.Decode[api.Refund](s.Get("/api/refunds/" + refundNo).Is(http.StatusOK)).Status
	}
	orderNo, _ := s.paid()
	codes := []string{
		"NOT_ALLOW_PARTIAL_REFUND", "ONLINE_TRADE_VOUCHER_NOT_ALLOW_REFUND", "BUYER_NOT_EXIST", "BUYER_ENABLE_STATUS_FORBID",
		"BUYER_ERROR", "CUSTOMER_VALIDATE_ERROR", "CURRENCY_NOT_SUPPORT", "USER_NOT_MATCH_ERR", "ALLOC_AMOUNT_VALIDATE_ERROR",
		"REFUNDALLOC_UNAUTH_LIMIT", "REFUND_ROYALTY_PAYEE_ACCOUNT_NOT_EXIST", "REFUND_ACCOUNT_NOT_EXIST",
		"OVERDRAFT_AGREEMENT_NOT_MATCH", "OVERDRAFT_ASSIGN_ACCOUNT_INVALID", "ENTERPRISE_PAY_BIZ_ERROR", "TRADE_SETTLE_ERROR",
	}
	for i, code := range codes {
		p.RefuseWith(gt.OpRefund, "ACQ."+code, math.MaxInt)
		refundNo := s.refund(orderNo, apptest.Object{"amount": 100})
		s.Await(code+" has failed the refund", func() bool { return status(refundNo) == api.RefundStatusFailed })
		open := s.openCases()
		require.Len(t, open, i+1)
		require.Contains(t, open[0].Detail, code)
	}
	for _, code := range []string{"SYSTEM_ERROR", "REFUND_CHARGE_ERROR"} {
		p.RefuseWith(gt.OpRefund, "ACQ."+code, 1)
		refundNo := s.refund(orderNo, apptest.Object{"amount": 100})
		s.Await(code+" was retried", func() bool { return status(refundNo) == api.RefundStatusSucceeded })
	}
}

func TestABillRowThatAlipaysQueryDeniesGetsACase(t *testing.T) {
	t.Parallel()
	for words, forge := range map[string]func(s shop, row *gt.Payment){
		"not paid yet": func(shop, *gt.Payment) {},
		"gives another payment": func(s shop, row *gt.Payment) {
			s.p.Backdate(0) // The real payment is on another day's bill.
			s.pay(row.AttemptNo)
		},
	} {
		p := alipaytest.Start(t)
		s := openShop(t, p, slowPolling)
		orderNo := s.order()
		row := gt.Payment{PayNo: "2026forged", AttemptNo: s.unwatched(orderNo), Amount: 10000, At: s.day.Add(12 * time.Hour)}
		forge(s, &row)
		p.AlterBills(func(books *gt.Books) { books.Payments = append(books.Payments, row) })
		s.Damaged = true // The attempt is left without its job.

		s.settle()
		require.Equal(t, api.OrderStatusINIT, s.Order(orderNo).Status)
		s.requireCase("missing_here", words)
		require.Zero(t, p.PlainLinks(), "the bill was not asked for over HTTPS")
	}
}

func TestARefundRowThatAlipaysQueryDeniesGetsACase(t *testing.T) {
	t.Parallel()
	p := alipaytest.Start(t)
	s := openShop(t, p)
	orderNo, payNo := s.paid()
	forged := gt.Refund{RefundNo: "forged", PayNo: payNo, Amount: 10000, At: s.day.Add(13 * time.Hour)}
	p.AlterBills(func(books *gt.Books) { books.Refunds = append(books.Refunds, forged) })
	s.settle()
	s.requireCase("missing_here", "no such refund")

	gt.Must(p.RefundInDashboard(payNo, 100))
	p.AlterBills(func(books *gt.Books) { books.Refunds[0].Amount = 10000 })
	s.settle()
	s.requireCase("missing_here", "1.00")
	require.Zero(t, s.Order(orderNo).AmountRefunded)
}

func TestADayBeforeTheMerchantJoinedAlipayIsEmpty(t *testing.T) {
	t.Parallel()
	p := alipaytest.Start(t)
	s := openShop(t, p)
	p.RefuseWith(gt.OpStatement, "BILL_DATE_BEFORE_REGISTRATION", math.MaxInt)
	require.Equal(t, api.SettlementStatusBalanced, s.settle().Status)
	require.Positive(t, p.Calls(gt.OpStatement))
}

func TestRowsAreRecordedOnlyOnceTheGatewayConfirmsThem(t *testing.T) {
	for _, p := range []gt.Provider{stripetest.Start(t), alipaytest.Start(t), wechattest.Start(t)} {
		t.Run(p.Name(), func(t *testing.T) {
			t.Parallel()
			s := openShop(t, p, slowPolling)
			p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
			p.Inject(gt.OpRefundQuery, gt.Outage, math.MaxInt)
			kept, returned := s.order(), s.order()
			s.pay(s.unwatched(kept))
			payNo, _ := s.pay(s.unwatched(returned))
			gt.Must(p.RefundInDashboard(payNo, 10000))

			s.settle()
			require.Empty(t, apptest.List[api.Payment](s.Client, "/api/payments"))
			require.NotEmpty(t, s.openCases())
			for _, c := range s.openCases() {
				require.Contains(t, c.Detail, "Settle the day again")
			}

			p.Inject(gt.OpQuery, gt.Outage, 0)
			p.Inject(gt.OpRefundQuery, gt.Outage, 0)
			s.settle()
			require.Equal(t, api.OrderStatusPAID, s.Order(kept).Status)
			require.Equal(t, api.OrderStatusREFUNDED, s.Order(returned).Status)
			require.Empty(t, s.openCases())
		})
	}
}

func TestARunStopsAskingAGatewayThatIsDown(t *testing.T) {
	t.Parallel()
	p := wechattest.Start(t)
	s := openShop(t, p)
	_, payNo := s.paid()
	for range 8 {
		gt.Must(p.RefundInDashboard(payNo, 100))
	}
	p.Inject(gt.OpRefundQuery, gt.Outage, math.MaxInt)
	s.settle()
	require.Len(t, s.openCases(), 8)
	require.Equal(t, 5, p.Calls(gt.OpRefundQuery))
}

func TestOnlyTheMethodsSignedUpForAreOffered(t *testing.T) {
	for setting, p := range map[string]gt.Provider{
		"ORDERD_ALIPAY_METHODS":         alipaytest.Start(t),
		"ORDERD_WECHAT_METHODS":         wechattest.Start(t),
		"ORDERD_CUSTOM_GATEWAY_METHODS": customtest.Start(t),
	} {
		t.Run(p.Name(), func(t *testing.T) {
			t.Parallel()
			s := openShop(t, p, apptest.Env{setting: "app, qr"})
			path := "/api/orders/" + s.order() + "/attempts"
			refusal := s.Post(path, apptest.Object{"gateway": p.Name(), "method": "wap"}).Refused(errs.InvalidRequest)
			require.Contains(t, refusal, "[app qr]")
			first := apptest.Decode[api.Attempt](s.Post(path, apptest.Object{"gateway": p.Name()}).Is(http.StatusCreated))
			require.Equal(t, "app", first.Method)
		})
	}
}
