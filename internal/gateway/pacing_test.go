package gateway_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
	"orderd/internal/gateway"
	"orderd/internal/gateway/alipay/alipaytest"
	"orderd/internal/gateway/custom/customtest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/platform/errs"
)

// These tests assert only that something took at least so long, which a busy machine cannot upset.

// cancelAll cancels orders at one moment, and waits until the gateway has closed every attempt of theirs.
func (s shop) cancelAll(orderNos ...string) {
	replies := apptest.Race(len(orderNos), func(i int) apptest.Reply { return s.Post("/api/orders/"+orderNos[i]+"/cancel", nil) })
	require.Equal(s.t, map[int]int{http.StatusOK: len(orderNos)}, apptest.Statuses(replies))
	s.Await("the attempts are closed", func() bool {
		closed := 0
		for _, a := range s.p.Books().Attempts {
			if a.State == gateway.RemoteClosed {
				closed++
			}
		}
		return closed == len(orderNos)
	})
}

func (s shop) ordersWithAttempts(count int) (orderNos []string) {
	for range count {
		orderNo := s.order()
		s.open(orderNo)
		orderNos = append(orderNos, orderNo)
	}
	return orderNos
}

func TestEightyCancelsStayUnderStripesLimit(t *testing.T) {
	t.Parallel()
	s := openShop(t, stripetest.Start(t), noPolls)
	orderNos := s.ordersWithAttempts(80)

	began := time.Now()
	s.cancelAll(orderNos...)
	require.Greater(t, time.Since(began), 80*time.Second/25)
	require.Equal(t, 80, s.p.Calls(gt.OpClose))
}

func TestInstancesShareOnePace(t *testing.T) {
	t.Parallel()
	s := openShop(t, stripetest.Start(t), noPolls, apptest.Env{"ORDERD_STRIPE_PACE": "4"})
	s.AddInstance()
	s.AddInstance()
	orderNos := s.ordersWithAttempts(13)

	began := time.Now()
	s.cancelAll(orderNos...)
	require.Greater(t, time.Since(began), 2900*time.Millisecond)
}

func TestTooManyCallsPauseAllBackgroundWorkButNoBuyer(t *testing.T) {
	t.Parallel()
	for _, p := range []gt.Provider{customtest.Start(t), stripetest.Start(t), alipaytest.Start(t), wechattest.Start(t)} {
		t.Run(p.Name(), func(t *testing.T) {
			t.Parallel()
			s := openShop(t, p, noPolls)
			cancelled := s.ordersWithAttempts(2)
			if alipay, ok := p.(*alipaytest.Server); ok {
				alipay.RefuseWith(gt.OpCreate, alipaytest.CallLimited, 1)
			} else {
				p.Inject(gt.OpCreate, gt.TooMany, 1)
			}
			wanted := s.order()

			began := time.Now()
			s.attempt(wanted).Refused(errs.GatewayError)
			s.open(wanted)
			s.cancelAll(cancelled...)
			require.Greater(t, time.Since(began), 2*time.Second)
			require.Equal(t, 2, p.Calls(gt.OpClose))
		})
	}
}
