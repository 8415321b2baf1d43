package gateway_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
)

func TestAKlarnaHoldLastsUntilStripeSaysThatItHasEnded(t *testing.T) {
	t.Parallel()
	p := stripetest.Start(t)
	s := openHoldShop(t, p, noPolls)
	heldByKlarna := func() (orderNo, attemptNo string) {
		orderNo, attemptNo = s.toHold()
		s.deliver(gt.Must(p.AuthorizeKlarna(attemptNo)))
		s.awaitPolled(attemptNo)
		return orderNo, attemptNo
	}
	// A poll that is under way when the clock jumps would set its next time from the new day.
	awaitPolls := func() {
		s.Await("no poll is due or under way", func() bool { return s.Count("jobs WHERE claim <> '' OR due_at <= ?", s.DB().Now()) == 0 })
	}
	captured, _ := heldByKlarna()
	lapsed, lapsedAttempt := heldByKlarna()

	t.Log("on day 8 both are still held, and each has a case")
	s.Advance(8 * 24 * time.Hour)
	s.Await("the cases open", func() bool { return len(s.openCases()) == 2 })
	awaitPolls()
	require.Equal(t, []string{"authorization_expiring", "authorization_expiring"}, s.openCases())
	require.Equal(t, api.OrderStatusAUTHORIZED, s.Order(lapsed).Status)
	require.Zero(t, p.Calls(gt.OpClose))

	t.Log("one is captured on day 20")
	s.Advance(12 * 24 * time.Hour)
	s.capture(captured).Is(http.StatusOK)
	s.AwaitStatus(captured, api.OrderStatusPAID)
	awaitPolls()

	t.Log("the other lapses on day 28, and its event is lost")
	gt.Must(p.Lapse(lapsedAttempt))
	s.Advance(8 * 24 * time.Hour)
	s.requireExpired(lapsed)
	require.EqualValues(t, 999, s.stock())
	require.Empty(t, s.openCases())
}
