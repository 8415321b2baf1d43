package checkout_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/api"
	"orderd/internal/app/apptest"
)

// The console's tests pay from this page in a browser.
func TestCheckoutPage(t *testing.T) {
	d := apptest.Start(t)
	shopper := d.As("")
	pathOf := func(o api.Order) string { return strings.TrimPrefix(o.CheckoutURL, d.App().URL()) }
	read := func(path string, header ...string) string {
		return string(shopper.Do(http.MethodGet, path, nil, header...).Is(http.StatusOK).Body)
	}
	o := d.Create(apptest.Object{"metadata": apptest.Object{"return_url": "javascript:alert(1)"}})
	path := pathOf(o)
	choose := func(way string) apptest.Reply {
		return shopper.Post(path, "way="+way, "Content-Type", "application/x-www-form-urlencoded")
	}

	for _, wrong := range []string{path + "A", path[:len(path)-1] + "/status", "/checkout/none/none"} {
		assert.NotContains(t, string(shopper.Get(wrong).Is(http.StatusNotFound).Body), "Oolong")
	}
	assert.Equal(t, "no-referrer", shopper.Get(path).Header.Get("Referrer-Policy"))
	assert.Contains(t, read(path, "Accept-Language", "fr, zh-CN;q=0.8, en;q=0.5"), "应付金额")
	assert.Contains(t, read(path+"?lang=en", "Accept-Language", "zh-CN"), "Amount due")

	choose("other+page").Is(http.StatusBadRequest)
	first := choose("custom+page").Is(http.StatusOK).Header.Get("Refresh")
	assert.Contains(t, first, "url=http")
	assert.Equal(t, first, choose("custom+page").Header.Get("Refresh"))
	assert.Equal(t, 1, d.Count("attempts"))
	d.Pay(o)
	assert.JSONEq(t, `{"state": "paid"}`, read(path+"/status"))
	assert.NotContains(t, read(path), "Back to the shop")

	o = d.Create()
	d.Post("/api/orders/"+o.OrderNo+"/attempts", apptest.Object{"gateway": "custom", "return_url": d.Provider.URL + "/thanks"}).Is(http.StatusCreated)
	d.Post("/api/orders/"+o.OrderNo+"/cancel", nil).Is(http.StatusOK)
	assert.Regexp(t, `(?s)was cancelled.*/thanks"`, read(pathOf(o)))
}
