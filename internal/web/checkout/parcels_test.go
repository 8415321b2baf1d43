package checkout_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
)

func TestThePageShowsParcelsAndTheirTracking(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d)
	p.pay()
	require.NotContains(t, p.page(), "Sent to you")
	one := []object{{"line": 1, "quantity": 1}}
	d.Keyed("/api/orders/"+p.order.OrderNo+"/shipments", object{"items": one, "carrier": "SF", "tracking_no": "<b>1"}).Is(http.StatusCreated)
	for language, phrases := range map[string][]string{
		"en": {"Parcel 1", "1 × Oolong", "Tracking number", "&lt;b&gt;1", "not been sent yet"},
		"zh": {"包裹 1", "运单号", "&lt;b&gt;1", "尚未发货"},
	} {
		for _, phrase := range phrases {
			require.Contains(t, p.page("Accept-Language", language), phrase)
		}
	}

	d.Keyed("/api/orders/"+p.order.OrderNo+"/refunds", object{"items": one, "offline": true}).Is(http.StatusCreated)
	require.Contains(t, p.page(), "1 refunded")
	require.NotContains(t, p.page(), "not been sent yet")

	kept := buy(t, d, object{"shipping_amount": 500})
	kept.pay()
	d.Keyed("/api/orders/"+kept.order.OrderNo+"/refunds", object{"items": []object{{"line": 1, "quantity": 2}}, "offline": true}).Is(http.StatusCreated)
	require.Equal(t, "Order partly refunded", kept.heading("en"))
}
