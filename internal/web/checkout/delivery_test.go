package checkout_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
)

// reads checks the page's text, without its markup.
func (p *purchase) reads(language string, phrases ...string) {
	p.t.Helper()
	bare := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(p.page("Accept-Language", language), " ")
	for _, phrase := range phrases {
		require.Contains(p.t, strings.Join(strings.Fields(bare), " "), phrase)
	}
}

func TestAnOrderOnDeliveryCanBePaidOnItsPageAtAnyTime(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d, object{"payment_terms": "on_delivery"})
	d.Advance(48 * time.Hour)
	p.reads("en", "Amount due 100.00 CNY Order confirmed", "Pay on delivery", "pay online now")
	require.NotContains(t, p.page(), "countdown")
	p.ship()
	p.reads("zh", "应付金额 100.00 CNY 订单已发货")
	p.choose("custom page").Is(http.StatusOK)
	p.reads("en", "Checking for your payment")
	p.pay()
	p.reads("en", "Payment received")

	refused := buy(t, d, object{"payment_terms": "on_delivery"})
	refused.ship()
	refused.cancel()
	refused.reads("en", "This order was cancelled")
}

func TestThePageSaysWhatStoreCreditCoveredAndGotBack(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Provider.HoldRefunds(true)
	d.Keyed("/api/customers/c-7/credit/movements", object{"amount": 16_000, "currency": "CNY"}).Is(http.StatusCreated)
	p := buy(t, d, object{"credit_amount": 3000})
	p.reads("en", "Amount due 70.00 CNY", "Total 100.00 CNY Store credit −30.00 CNY After store credit 70.00 CNY")
	p.reads("zh", "应付金额 70.00 CNY", "余额抵扣 −30.00 CNY")
	p.pay()
	p.refundAll()
	p.reads("en", "Refund in progress 100.00 CNY")
	p.succeed()
	p.reads("en", "Order refunded", "Refunded 70.00 CNY Refunded as store credit 30.00 CNY")
	p.fail()
	p.reads("en", "The refund failed", "Refunded as store credit 30.00 CNY Refund that failed 70.00 CNY")

	covered := buy(t, d, object{"credit_amount": 10_000})
	covered.reads("en", "Payment received", "After store credit 0.00 CNY")
	covered.refundPart()
	covered.reads("en", "Order partly refunded", "Refunded as store credit 9.00 CNY")

	cancelled := buy(t, d, object{"credit_amount": 3000})
	cancelled.cancel()
	cancelled.reads("en", "This order was cancelled", "Returned to your store credit 30.00 CNY")
}
