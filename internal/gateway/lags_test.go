package gateway_test

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/alipay/alipaytest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/platform/errs"
)

func (s shop) refundStatus(refundNo string) api.RefundStatus {
	return apptest.Decode[api.Refund](s.Get("/api/refunds/" + refundNo).Is(http.StatusOK)).Status
}

// awaitSends waits until the gateway has had so many refund calls, and their jobs are handed back.
func (s shop) awaitSends(sends int) {
	s.Await("the refund was sent", func() bool { return s.p.Calls(gt.OpRefund) == sends && s.Count("jobs WHERE claim <> ''") == 0 })
}

// stickRefund has a refund meet an outage, and a day later the given fault. It returns what abandons it.
func (s shop) stickRefund(orderNo string, fault gt.Fault) (refundNo string, abandon func() apptest.Reply) {
	s.p.Inject(gt.OpRefund, gt.Outage, 1)
	refundNo = s.refund(orderNo, apptest.Object{})
	s.awaitSends(1)
	s.p.Inject(gt.OpRefund, fault, math.MaxInt)
	s.Advance(25 * time.Hour)
	s.awaitSends(2)
	s.requireCase("refund_stuck", "")
	path := fmt.Sprintf("/api/cases/%v/resolve", s.openCases()[0].ID)
	return refundNo, func() apptest.Reply { return s.Post(path, apptest.Object{"action": "abandon"}) }
}

// waitAsTold requires an answer of in_progress, and moves the clock on by its Retry-After.
func (s shop) waitAsTold(reply apptest.Reply) {
	reply.Refused(errs.InProgress)
	s.Advance(time.Duration(gt.Must(strconv.Atoi(reply.Header.Get("Retry-After")))) * time.Second)
}

func TestARefundThatAlipayHasJustPaidIsNotAbandoned(t *testing.T) {
	t.Parallel()
	p := alipaytest.Start(t)
	s := openShop(t, p, noPolls)
	orderNo, payNo := s.paid()
	p.LagQuery(true)
	refundNo, abandon := s.stickRefund(orderNo, gt.LostAnswer)
	require.EqualValues(t, 10000, p.Books().Refunded(payNo))

	s.waitAsTold(abandon())
	require.Equal(t, api.RefundStatusPending, s.refundStatus(refundNo))
	p.LagQuery(false)
	require.Contains(t, abandon().Refused(errs.InvalidTransition), "succeeded")
	require.Equal(t, api.OrderStatusREFUNDED, s.Order(orderNo).Status)
	require.Len(t, p.Books().Refunds, 1)
}

func TestARefundThatNeverArrivedIsAbandonedAfterTheLag(t *testing.T) {
	t.Parallel()
	for _, p := range []gt.Provider{alipaytest.Start(t), wechattest.Start(t)} {
		s := openShop(t, p, noPolls)
		orderNo, _ := s.paid()
		refundNo, abandon := s.stickRefund(orderNo, gt.Outage)

		s.waitAsTold(abandon())
		abandon().Is(http.StatusOK)
		require.Equal(t, api.RefundStatusFailed, s.refundStatus(refundNo))
		require.Equal(t, 2, p.Calls(gt.OpRefund))
	}
}

func TestAlipaysRefusalOfAResendFailsNoRefundThatItHasJustPaid(t *testing.T) {
	t.Parallel()
	p := alipaytest.Start(t)
	s := openShop(t, p, noPolls)
	orderNo, _ := s.paid()
	p.LagQuery(true)
	refundNo, _ := s.stickRefund(orderNo, gt.LostAnswer)

	p.RefuseWith(gt.OpRefund, "ACQ.TRADE_HAS_CLOSE", math.MaxInt)
	s.Exec("UPDATE jobs SET due_at = ? WHERE subject = ?", s.DB().Now(), refundNo)
	s.awaitSends(3)
	require.Equal(t, api.RefundStatusPending, s.refundStatus(refundNo))

	p.LagQuery(false)
	s.Advance(time.Hour)
	s.AwaitStatus(orderNo, api.OrderStatusREFUNDED)
}

func TestRefundsOfOneWeChatPayOrderAreAMinuteApart(t *testing.T) {
	t.Parallel()
	p := wechattest.Start(t)
	s := openShop(t, p)
	s.AddInstance()
	p.SpaceRefunds(s.DB().Now)
	orderNo, _ := s.paid()
	other, _ := s.paid()

	replies := apptest.Race(3, func(int) apptest.Reply {
		return s.Keyed("/api/orders/"+orderNo+"/refunds", apptest.Object{"amount": 1000})
	})
	require.Equal(t, map[int]int{http.StatusCreated: 3}, apptest.Statuses(replies))
	s.refund(other, apptest.Object{})
	s.AwaitStatus(other, api.OrderStatusREFUNDED)
	for sent := range int64(3) {
		s.Await("one more is refunded", func() bool { return s.Order(orderNo).AmountRefunded > sent*1000 })
		s.Advance(75 * time.Second)
	}
	s.Await("all are refunded", func() bool { return s.Order(orderNo).AmountRefunded == 3000 })
	require.Equal(t, 4, p.Calls(gt.OpRefund), "WeChat Pay has turned one away")
}
