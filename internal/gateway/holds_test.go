package gateway_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/audit"
	"orderd/internal/gateway"
	"orderd/internal/gateway/alipay/alipaytest"
	"orderd/internal/gateway/custom/customtest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/platform/errs"
)

// noPolls leaves an attempt alone unless something wakes its job, or a deadline passes.
var noPolls = apptest.Env{"ORDERD_RETRY_BASE": "1h"}

// holdShop is two instances and a gateway that can hold. It has 1,000 units of tea, and each order is one, at 100.00.
type holdShop struct {
	shop
	h gt.Holder
}

func openHoldShop(t *testing.T, h gt.Holder, env ...apptest.Env) holdShop {
	s := holdShop{shop: openShop(t, h, env...), h: h}
	s.AddInstance()
	s.Do(http.MethodPut, "/api/products/tea", apptest.Object{"name": "Tea", "unit_amount": 10000, "currency": h.Currency()}).Is(200)
	s.Keyed("/api/products/tea/movements", apptest.Object{"quantity": 1000}).Is(201)
	return s
}

func onEachHolder(t *testing.T, test func(*testing.T, holdShop), env ...apptest.Env) {
	t.Parallel()
	t.Run("custom", func(t *testing.T) {
		t.Parallel()
		test(t, openHoldShop(t, customtest.Start(t), env...))
	})
	t.Run("stripe", func(t *testing.T) {
		t.Parallel()
		test(t, openHoldShop(t, stripetest.Start(t), env...))
	})
}

// toHold makes an order that asks for a hold, and starts its attempt.
func (s holdShop) toHold(fields ...apptest.Object) (orderNo, attemptNo string) {
	terms := apptest.Object{"currency": s.p.Currency(), "payment_terms": "authorize", "items": []apptest.Object{{"sku": "tea", "quantity": 1}}}
	orderNo = s.Create(append(fields, terms)...).OrderNo
	return orderNo, s.open(orderNo)
}

// held makes an AUTHORIZED order.
func (s holdShop) held(fields ...apptest.Object) (orderNo, attemptNo string) {
	orderNo, attemptNo = s.toHold(fields...)
	s.deliver(gt.Must(s.h.Authorize(attemptNo, gt.HoldLife)))
	require.Equal(s.t, api.OrderStatusAUTHORIZED, s.Order(orderNo).Status)
	return orderNo, attemptNo
}

func (s holdShop) capture(orderNo string, amount ...int64) apptest.Reply {
	body := apptest.Object{}
	if len(amount) > 0 {
		body["amount"] = amount[0]
	}
	return s.Post("/api/orders/"+orderNo+"/capture", body)
}

func (s holdShop) cancel(orderNo string) apptest.Reply {
	return s.Post("/api/orders/"+orderNo+"/cancel", nil)
}

func (s holdShop) awaitReleased(attemptNo string) {
	s.Await("the hold is released", func() bool {
		a, _ := s.p.Books().Attempt(attemptNo)
		return a.State == gateway.RemoteClosed && s.Count("attempts WHERE attempt_no = ? AND status = 'closed'", attemptNo) == 1
	})
}

// awaitPolled waits for the one poll that follows a new hold even with noPolls.
func (s holdShop) awaitPolled(attemptNo string) {
	s.Await("the poll is over", func() bool { return s.Count("jobs WHERE subject = ? AND claim = '' AND tries > 0", attemptNo) == 1 })
}

func (s holdShop) awaitNoHolds() {
	s.Await("no hold is watched", func() bool { return s.Count("jobs WHERE queue = 'holds'") == 0 })
}

func (s holdShop) openCases() (kinds []string) {
	for _, c := range apptest.List[api.Case](s.Client, "/api/cases?status=open") {
		kinds = append(kinds, c.Kind)
	}
	return kinds
}

func (s holdShop) stock() int64 { return apptest.Decode[api.Product](s.Get("/api/products/tea")).Stock }

func (s holdShop) requireExpired(orderNo string) {
	require.Equal(s.t, "expired", *s.AwaitStatus(orderNo, api.OrderStatusCANCELLED).CancelReason)
}

func TestAHoldOutlivesItsOrdersExpiryAndShipsOnlyOnceCaptured(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		orderNo, attemptNo := s.toHold()
		require.Contains(t, s.capture(orderNo).Refused(errs.InvalidTransition), "no money is held")
		s.deliver(gt.Must(s.h.Authorize(attemptNo, 5*24*time.Hour)))
		hold, _ := s.p.Books().Hold(attemptNo)
		require.Equal(t, hold.ExpiresAt, *s.Order(orderNo).AuthorizationExpiresAt)
		require.Equal(t, 1, s.Count("events WHERE type = 'order.authorized'"))

		unpaid := s.order()
		s.Advance(24 * time.Hour)
		s.AwaitStatus(unpaid, api.OrderStatusCANCELLED)
		s.Post("/api/orders/"+orderNo+"/ship", nil).Refused(errs.InvalidTransition)
		s.Keyed("/api/orders/"+orderNo+"/refunds", nil).Refused(errs.InvalidTransition)
		require.Contains(t, s.attempt(orderNo).Refused(errs.InvalidTransition), "held already")
		require.Contains(t, s.capture(orderNo, 10001).Refused(errs.InvalidRequest), "only 100.00")
		s.capture(orderNo, 0).Refused(errs.InvalidRequest)
		s.capture(orderNo, -1).Refused(errs.InvalidRequest)
		require.Zero(t, s.p.Calls(gt.OpCapture))

		replies := apptest.Race(8, func(int) apptest.Reply { return s.capture(orderNo) })
		require.Equal(t, map[int]int{200: 8}, apptest.Statuses(replies))
		require.EqualValues(t, 10000, s.AwaitStatus(orderNo, api.OrderStatusPAID).AmountPaid)
		s.Post("/api/orders/"+orderNo+"/ship", nil).Is(200)
		require.Equal(t, errs.LayerState, s.capture(orderNo, 10000).Is(200).Layer())
		s.awaitNoHolds()
		require.Equal(t, 1, s.p.Calls(gt.OpCapture))
	})
}

func TestACaptureWhoseAnswerIsLostIsAskedAgain(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		orderNo, _ := s.held()
		s.p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
		s.p.Inject(gt.OpCapture, gt.LostAnswer, math.MaxInt)
		s.capture(orderNo, 6000).Is(200)
		s.Await("it is asked again", func() bool { return s.p.Calls(gt.OpCapture) > 1 })
		require.Contains(t, s.cancel(orderNo).Refused(errs.InvalidTransition), "a capture of 60.00")
		require.Contains(t, string(s.Get("/metrics").Body), `orderd_holds{state="capturing"} 1`)
		s.capture(orderNo, 6000).Is(200)
		s.capture(orderNo).Refused(errs.InvalidTransition)

		s.p.Inject(gt.OpCapture, gt.LostAnswer, 0)
		require.EqualValues(t, 6000, s.AwaitStatus(orderNo, api.OrderStatusPAID).AmountPaid)
		require.Len(t, s.p.Books().Payments, 1)
		require.Empty(t, s.openCases())
	})
}

func TestACaptureThatTimesOutAfterTheGatewayTookIt(t *testing.T) {
	t.Parallel()
	s := openHoldShop(t, customtest.Start(t))
	orderNo, _ := s.held()
	s.p.Inject(gt.OpCapture, gt.Stall, 1)
	s.capture(orderNo).Is(200)
	s.Await("the gateway has taken it", func() bool { return len(s.p.Books().Payments) == 1 })
	s.cancel(orderNo).Refused(errs.InvalidTransition)
	s.AwaitStatus(orderNo, api.OrderStatusPAID)
	require.Equal(t, 1, s.Count("payment_record"))
}

func TestTheSandboxHoldsCapturesAndSettles(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_SANDBOX": "true"})
	held := func(action string) (orderNo string, press func(action string) apptest.Reply) {
		orderNo = d.Create(apptest.Object{"payment_terms": "authorize"}).OrderNo
		a := apptest.Decode[api.Attempt](d.Post("/api/orders/"+orderNo+"/attempts", apptest.Object{"gateway": "sandbox"}).Is(201))
		press = func(action string) apptest.Reply {
			return d.As("").Post("/sandbox/pay/"+a.AttemptNo, "action="+action, "Content-Type", "application/x-www-form-urlencoded")
		}
		press("capture").Is(http.StatusConflict)
		press(action).Is(200)
		d.AwaitStatus(orderNo, api.OrderStatusAUTHORIZED)
		return orderNo, press
	}

	inPart, press := held("repeat")
	d.Post("/api/orders/"+inPart+"/capture", apptest.Object{"amount": 6000}).Is(200)
	d.AwaitStatus(inPart, api.OrderStatusPAID)
	press("lapse").Is(http.StatusConflict)
	press("repeat").Is(200)

	inDashboard, press := held("lose")
	press("capture").Is(200)
	require.EqualValues(t, 10000, d.Order(inDashboard).AmountPaid)

	left, _ := held("pay")
	day := d.Order(inPart).PaidAt.UTC().Format(time.DateOnly)
	d.Advance(gt.HoldLife)
	d.AwaitStatus(left, api.OrderStatusCANCELLED)
	report := apptest.Decode[api.Settlement](d.Post("/api/settlements", apptest.Object{"gateway": "sandbox", "date": day}))
	require.Equal(t, api.SettlementStatusBalanced, report.Status)
	require.EqualValues(t, 16000, report.Totals[0].Payments)
}

func TestCaptureRacingCancelHasOneWinner(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		var captured int
		for range 12 {
			orderNo, attemptNo := s.held()
			replies := apptest.Race(2, func(i int) apptest.Reply {
				if i == 0 {
					return s.capture(orderNo)
				}
				return s.cancel(orderNo)
			})
			require.Equal(t, map[int]int{200: 1, 409: 1}, apptest.Statuses(replies))
			if replies[0].Status == http.StatusOK {
				captured++
				s.AwaitStatus(orderNo, api.OrderStatusPAID)
			} else {
				s.awaitReleased(attemptNo)
				require.Equal(t, api.OrderStatusCANCELLED, s.Order(orderNo).Status)
			}
		}
		require.Len(t, s.p.Books().Payments, captured)
		require.Empty(t, s.p.Books().Refunds)
		require.EqualValues(t, 1000-captured, s.stock())
	})
}

func TestTheRestOfAPartialCaptureIsNoRefund(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		orderNo, attemptNo := s.held()
		s.capture(orderNo, 6000).Is(200)
		s.AwaitStatus(orderNo, api.OrderStatusPAID)
		if stripe, ok := s.h.(*stripetest.Server); ok {
			for _, callback := range stripe.ReleaseAsRefund(attemptNo) {
				s.deliver(callback)
			}
		}
		o := s.Order(orderNo)
		require.Equal(t, []int64{6000, 0}, []int64{o.AmountPaid, o.AmountRefunded})
		require.Contains(t, s.capture(orderNo, 4000).Refused(errs.InvalidTransition), "60.00")
		s.Keyed("/api/orders/"+orderNo+"/refunds", apptest.Object{"amount": 6001}).Refused(errs.RefundExceedsPayment)

		t.Log("a true refund in the dashboard counts, even if it is of just that amount")
		hold, _ := s.p.Books().Hold(attemptNo)
		s.deliver(gt.Must(s.p.RefundInDashboard(hold.PayNo, 4000)))
		require.EqualValues(t, 4000, s.Order(orderNo).AmountRefunded)
		s.refund(orderNo, apptest.Object{})
		require.EqualValues(t, 6000, s.AwaitStatus(orderNo, api.OrderStatusREFUNDED).AmountRefunded)

		t.Log("the ledger and the statement have only money that moved")
		s.held()
		report := s.settle()
		require.Equal(t, api.SettlementStatusBalanced, report.Status, "%+v", report.Differences)
		sums := map[api.LedgerRowType]int64{}
		for _, row := range apptest.List[api.LedgerRow](s.Client, "/api/ledger") {
			sums[row.Type] += row.Amount
		}
		require.Equal(t, map[api.LedgerRowType]int64{"payment": 6000, "refund": 6000}, sums)
		require.Empty(t, s.openCases())
	})
}

func TestStripeReportsOfAReleaseInAnyOrder(t *testing.T) {
	t.Parallel()
	stripe := stripetest.Start(t)
	s := openHoldShop(t, stripe, noPolls)

	cancelled, attemptNo := s.held()
	s.cancel(cancelled).Is(200)
	s.awaitReleased(attemptNo)
	for _, callback := range stripe.ReleaseAsRefund(attemptNo) {
		s.deliver(callback)
	}
	require.Zero(t, s.Count("early_notices"))

	t.Log("the release is reported before the capture, and before the hold")
	orderNo, attemptNo := s.toHold()
	gt.Must(stripe.Authorize(attemptNo, gt.HoldLife))
	captured := gt.Must(stripe.CaptureInDashboard(attemptNo, 2500))
	for _, callback := range stripe.ReleaseAsRefund(attemptNo) {
		s.deliver(callback)
	}
	s.deliver(captured)
	o := s.AwaitStatus(orderNo, api.OrderStatusPAID)
	require.Equal(t, []int64{2500, 0}, []int64{o.AmountPaid, o.AmountRefunded})
	require.Zero(t, s.Count("refunds")+s.Count("early_notices")+s.Count("cases"))
}

func TestStripeCapturesAfterAnErrorThatItReplays(t *testing.T) {
	t.Parallel()
	stripe := stripetest.Start(t)
	s := openHoldShop(t, stripe)
	orderNo, _ := s.held()
	stripe.BreakNextCapture()
	s.capture(orderNo).Is(200)
	s.AwaitStatus(orderNo, api.OrderStatusPAID)
	require.Len(t, stripe.Books().Payments, 1)
}

func TestAHoldLapses(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		told, attemptNo := s.held()
		s.deliver(gt.Must(s.h.Lapse(attemptNo)))
		require.Equal(t, api.OrderStatusCANCELLED, s.Order(told).Status)
		s.requireExpired(told)

		t.Log("it lapses just before its capture")
		tooLate, attemptNo := s.held()
		s.awaitPolled(attemptNo)
		gt.Must(s.h.Lapse(attemptNo))
		s.capture(tooLate).Is(200)
		s.requireExpired(tooLate)

		t.Log("a day before, each hold gets a case; then one lapses unannounced, and one stands past its time")
		lost, lostAttempt := s.held()
		standing, standingAttempt := s.held()
		captured, _ := s.held()
		s.Advance(gt.HoldLife - 24*time.Hour)
		s.Await("the cases open", func() bool { return len(s.openCases()) == 3 })
		require.Equal(t, "authorization_expiring", s.openCases()[0])
		s.capture(captured).Is(200)
		s.AwaitStatus(captured, api.OrderStatusPAID)
		require.Len(t, s.openCases(), 2)
		gt.Must(s.h.Lapse(lostAttempt))
		s.Advance(24*time.Hour + time.Minute)
		s.requireExpired(lost)
		s.requireExpired(standing)
		s.awaitReleased(standingAttempt)
		require.EqualValues(t, 999, s.stock())
		require.Empty(t, s.openCases())
	}, noPolls)
}

func TestAHoldLapsesOnTimeWhileItsGatewayIsDown(t *testing.T) {
	t.Parallel()
	s := openHoldShop(t, customtest.Start(t), noPolls, apptest.Env{"ORDERD_EXPIRY_GRACE": "1s"})
	orderNo, attemptNo := s.toHold()
	s.p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
	s.p.Inject(gt.OpClose, gt.Outage, math.MaxInt)
	s.deliver(gt.Must(s.h.Authorize(attemptNo, 2*time.Second)))
	s.requireExpired(orderNo)
	require.EqualValues(t, 1000, s.stock())
}

func TestAPollCorrectsWhenAStripeHoldLapses(t *testing.T) {
	t.Parallel()
	s := openHoldShop(t, stripetest.Start(t))
	orderNo, attemptNo := s.toHold()
	s.p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
	s.deliver(gt.Must(s.h.Authorize(attemptNo, 5*24*time.Hour)))
	hold, _ := s.p.Books().Hold(attemptNo)
	require.Equal(t, hold.At.Add(gt.HoldLife), *s.Order(orderNo).AuthorizationExpiresAt)
	s.p.Inject(gt.OpQuery, gt.Outage, 0)
	s.Await("the time is corrected", func() bool { return s.Order(orderNo).AuthorizationExpiresAt.Equal(hold.ExpiresAt) })
}

func TestACaptureInTheDashboardPaysTheOrder(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		for _, amount := range []int64{10000, 3000} {
			t.Log("the capture is reported before the hold, whose late notice changes nothing")
			orderNo, attemptNo := s.toHold()
			authorized := gt.Must(s.h.Authorize(attemptNo, gt.HoldLife))
			s.deliver(gt.Must(s.h.CaptureInDashboard(attemptNo, amount)))
			paid := s.Order(orderNo)
			require.Equal(t, api.OrderStatusPAID, paid.Status)
			require.Equal(t, amount, paid.AmountPaid)
			s.deliver(authorized)
			require.Equal(t, paid, s.Order(orderNo))
			s.capture(orderNo, amount).Is(200)

			t.Log("its callback is lost")
			orderNo, attemptNo = s.held()
			gt.Must(s.h.CaptureInDashboard(attemptNo, amount))
			require.Equal(t, amount, apptest.Decode[api.Order](s.Post("/api/orders/"+orderNo+"/sync", nil).Is(200)).AmountPaid)
		}
		require.Zero(t, s.p.Calls(gt.OpCapture)+s.p.Calls(gt.OpClose))

		t.Log("it beats a cancel, so the money goes back")
		orderNo, attemptNo := s.held()
		s.awaitPolled(attemptNo)
		gt.Must(s.h.CaptureInDashboard(attemptNo, 3000))
		s.cancel(orderNo).Is(200)
		hold, _ := s.p.Books().Hold(attemptNo)
		s.Await("it is refunded", func() bool { return s.p.Books().Refunded(hold.PayNo) == 3000 })
	}, noPolls)
}

func TestARefusedCaptureLeavesTheMoneyHeld(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		refused := func() (orderNo, attemptNo string) {
			orderNo, attemptNo = s.held()
			s.p.Inject(gt.OpCapture, gt.Refusal, 1)
			s.capture(orderNo).Is(200)
			s.Await("a case opens", func() bool { return len(s.openCases()) > 0 })
			require.Equal(t, []string{"capture_failed"}, s.openCases())
			a := apptest.List[api.Attempt](s.Client, "/api/attempts?order_no="+orderNo)[0]
			require.Equal(t, api.AttemptStatusAuthorized, a.Status)
			require.Contains(t, *a.LastError, "the capture failed")
			return orderNo, attemptNo
		}
		orderNo, _ := refused()
		s.capture(orderNo, 9000).Is(200)
		require.EqualValues(t, 9000, s.AwaitStatus(orderNo, api.OrderStatusPAID).AmountPaid)
		require.Empty(t, s.openCases())

		orderNo, attemptNo := refused()
		s.p.Inject(gt.OpClose, gt.LostAnswer, 1)
		s.cancel(orderNo).Is(200)
		s.awaitReleased(attemptNo)
		require.Empty(t, s.openCases())
	})
}

func TestSecondAndLateHoldsAreReleased(t *testing.T) {
	onEachHolder(t, func(t *testing.T, s holdShop) {
		orderNo, first := s.toHold()
		second := apptest.Decode[api.Attempt](s.Post("/api/orders/"+orderNo+"/attempts", apptest.Object{"gateway": s.p.Name(), "method": "wap"})).AttemptNo
		kept, extra := gt.Must(s.h.Authorize(first, gt.HoldLife)), gt.Must(s.h.Authorize(second, gt.HoldLife))
		s.deliver(kept)
		s.deliver(extra)
		s.awaitReleased(second)
		s.deliver(extra)
		s.capture(orderNo).Is(200)
		s.AwaitStatus(orderNo, api.OrderStatusPAID)

		cancelled, attemptNo := s.toHold()
		late := gt.Must(s.h.Authorize(attemptNo, gt.HoldLife))
		s.cancel(cancelled).Is(200)
		s.deliver(late)
		s.awaitReleased(attemptNo)

		t.Log("a hold whose callback is lost is found when its order expires")
		found, attemptNo := s.toHold()
		gt.Must(s.h.Authorize(attemptNo, gt.HoldLife))
		s.Advance(31 * time.Minute)
		s.AwaitStatus(found, api.OrderStatusAUTHORIZED)
		s.cancel(found).Is(200)
		s.awaitNoHolds()
		require.Len(t, s.p.Books().Payments, 1)
		require.Zero(t, s.Count("refunds")+s.Count("cases"))
	}, noPolls)
}

func TestStoreCreditBesideAHold(t *testing.T) {
	t.Parallel()
	s := openHoldShop(t, customtest.Start(t))
	s.Keyed("/api/customers/c-7/credit/movements", apptest.Object{"amount": 3000, "currency": "CNY"}).Is(201)
	balance := func() int64 {
		return apptest.List[struct{ Balance int64 }](s.Client, "/api/customers/c-7/credit")[0].Balance
	}
	withCredit := apptest.Object{"credit_amount": 3000}

	lapsed, attemptNo := s.held(withCredit)
	hold, _ := s.p.Books().Hold(attemptNo)
	require.Equal(t, []int64{7000, 0}, []int64{hold.Amount, balance()})
	s.deliver(gt.Must(s.h.Lapse(attemptNo)))
	s.cancel(lapsed).Is(200)
	require.EqualValues(t, 3000, balance())

	orderNo, _ := s.held(withCredit)
	s.capture(orderNo, 7001).Refused(errs.InvalidRequest)
	s.capture(orderNo, 5000).Is(200)
	require.EqualValues(t, 8000, s.AwaitStatus(orderNo, api.OrderStatusPAID).AmountPaid)
	s.Keyed("/api/orders/"+orderNo+"/refunds", apptest.Object{"amount": 8001}).Refused(errs.RefundExceedsPayment)
	s.refund(orderNo, apptest.Object{})
	s.AwaitStatus(orderNo, api.OrderStatusREFUNDED)
	require.Equal(t, []int64{5000, 3000}, []int64{s.p.Books().Refunds[0].Amount, balance()})
}

func TestAnOfflinePaymentReleasesTheHold(t *testing.T) {
	t.Parallel()
	s := openHoldShop(t, customtest.Start(t))
	payCash := func(orderNo string) {
		s.Keyed("/api/orders/"+orderNo+"/payments", apptest.Object{"amount": 10000}).Is(201)
	}
	orderNo, attemptNo := s.held()
	payCash(orderNo)
	s.awaitReleased(attemptNo)
	s.capture(orderNo).Refused(errs.InvalidTransition)

	t.Log("a capture has got through unanswered, so it goes back")
	orderNo, attemptNo = s.held()
	s.p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
	s.p.Inject(gt.OpCapture, gt.LostAnswer, math.MaxInt)
	s.awaitPolled(attemptNo)
	s.capture(orderNo).Is(200)
	s.Await("the gateway has taken it", func() bool { return len(s.p.Books().Payments) == 1 })
	payCash(orderNo)
	s.Await("the capture is refunded", func() bool { return s.p.Books().Refunded(s.p.Books().Payments[0].PayNo) == 10000 })
	require.Zero(t, s.Order(orderNo).AmountRefunded)
}

func TestWhatACustomProviderMaySayOfAHold(t *testing.T) {
	t.Parallel()
	custom := customtest.Start(t)
	s := openHoldShop(t, custom, noPolls)
	say := func(kind, attemptNo, payNo, orderNo string, amount int64) apptest.Reply {
		return s.Callback(custom.Callback(apptest.Object{
			"type": kind, "attempt_no": attemptNo, "pay_no": payNo, "order_no": orderNo, "amount": amount, "currency": "CNY",
		}))
	}

	t.Log("an ordinary payment passes through a hold")
	plain := s.order()
	say("payment.authorized", s.open(plain), "H-1", plain, 10000).Is(200)
	require.Equal(t, api.OrderStatusINIT, s.Order(plain).Status)

	t.Log("the hold is of another amount")
	orderNo, attemptNo := s.toHold()
	require.Contains(t, say("payment.authorized", attemptNo, "", orderNo, 10000).Refused(errs.InvalidRequest), "pay_no")
	say("payment.authorized", attemptNo, "H-2", orderNo, 9999).Is(200)
	s.awaitReleased(attemptNo)
	require.Equal(t, api.OrderStatusINIT, s.Order(orderNo).Status)

	t.Log("a partial capture names its hold, but not its attempt")
	orderNo, attemptNo = s.held()
	hold, _ := custom.Books().Hold(attemptNo)
	say("payment.succeeded", "", hold.PayNo, orderNo, 700).Is(200)
	require.EqualValues(t, 700, s.Order(orderNo).AmountPaid)
	s.capture(orderNo, 700).Is(200)

	t.Log("the order is paid some other way")
	orderNo, attemptNo = s.held()
	say("payment.succeeded", "", "elsewhere", orderNo, 10000).Is(200)
	s.awaitReleased(attemptNo)
	require.Contains(t, s.capture(orderNo).Refused(errs.InvalidTransition), "without a capture")
	require.Empty(t, s.openCases())

	t.Log("too little that is no capture pays nothing, and nor does more than was held")
	orderNo, attemptNo = s.held()
	say("payment.succeeded", "", "too-little", orderNo, 700).Is(200)
	require.Equal(t, api.OrderStatusAUTHORIZED, s.Order(orderNo).Status)
	hold, _ = custom.Books().Hold(attemptNo)
	say("payment.succeeded", attemptNo, hold.PayNo, orderNo, 10001).Is(200)
	s.requireExpired(orderNo)
	require.Equal(t, []string{"mismatch", "mismatch"}, s.openCases())
}

func TestTheAuditReportsDamageToHolds(t *testing.T) {
	t.Parallel()
	s := openHoldShop(t, customtest.Start(t), noPolls)
	s.Damaged = true
	for damage, finding := range map[string]string{
		"UPDATE orders SET status = 'INIT' WHERE order_no = @order":   "is not being released",
		"UPDATE attempts SET amount = 1 WHERE order_no = @order":      "does not have exactly one hold",
		"UPDATE attempts SET status = 'paid' WHERE order_no = @order": "has no payment",
		"DELETE FROM jobs WHERE subject = @attempt":                   "nothing is watching it",
	} {
		findings := func() string { return fmt.Sprint(gt.Must(audit.Run(t.Context(), s.DB())).Findings()) }
		orderNo, attemptNo := s.held()
		s.awaitPolled(attemptNo)
		before := strings.Count(findings(), finding)
		s.Exec(damage, map[string]any{"order": orderNo, "attempt": attemptNo})
		require.Equal(t, before+1, strings.Count(findings(), finding), damage)
	}
}

func TestAlipayAndWeChatPayCannotHold(t *testing.T) {
	t.Parallel()
	alipay, wechat := alipaytest.Start(t), wechattest.Start(t)
	d := apptest.Start(t, alipay.Env(), wechat.Env())
	o := d.Create(apptest.Object{"payment_terms": "authorize"})
	for _, name := range []string{"alipay", "wechat"} {
		detail := d.Post("/api/orders/"+o.OrderNo+"/attempts", apptest.Object{"gateway": name}).Refused(errs.InvalidRequest)
		require.Contains(t, detail, "cannot hold money")
	}
	require.Zero(t, d.Count("attempts"))
}
