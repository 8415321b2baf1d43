package gateway_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/gateway/stripe/stripetest"
)

func TestAnotherSystemsNoticeIsDroppedAfterAMonth(t *testing.T) {
	t.Parallel()
	s := openShop(t, stripetest.Start(t))
	keep := func(payNo, orderNo string, days int) {
		s.Exec("INSERT INTO early_notices (notice_id, gateway, pay_no, order_no, notice, created_at) VALUES (?, 'stripe', ?, ?, ?, ?)",
			payNo, payNo, orderNo, `{"type": "dispute.opened"}`, time.Now().UTC().AddDate(0, 0, -days))
	}
	keep("pi_young", "", 29)
	keep("pi_old", "", 31)
	keep("pi_ours", "A-1", 31)

	require.NoError(t, s.App().Shop.ReviewEarlyNotices(t.Context()))
	require.Equal(t, 2, s.Count("early_notices"))
	require.Zero(t, s.Count("early_notices WHERE pay_no = 'pi_old'"))
	require.Len(t, s.openCases(), 1)
}
