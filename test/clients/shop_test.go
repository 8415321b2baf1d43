//go:build unix

package clients_test

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

func TestTheShopSellsTeaInABrowser(t *testing.T) {
	t.Parallel()
	needInstall(t)
	address := testenv.FreeAddr(t)
	shopURL := "http://" + address
	command := exec.Command(testenv.Program(t, "make"), "--no-print-directory", "shop")
	command.Dir = testenv.Root()
	command.Env = append(os.Environ(), "SHOP_LISTEN="+address, "ORDERD_LISTEN="+testenv.FreeAddr(t))
	command.Stderr = t.Output()
	require.Equal(t, "The shop is open at "+shopURL, startProgram(t, command)())

	page := openBrowser(t).MustNavigate(shopURL)
	page.MustElement("[name=Oolong]").MustSelectAllText().MustInput("2")
	cart := *page.MustElement("[name=cart]").MustAttribute("value")
	page.MustElement("button").MustClick()
	sandbox := page.MustElement(`[value="sandbox page"]`)
	checkoutURL := page.MustInfo().URL
	sandbox.MustClick()
	pay := page.MustElement("[value=pay]")
	assert.Contains(t, pay.MustText(), "34.00")
	pay.MustClick()
	page.MustElementR("a.primary", "Back to the shop").MustClick()
	// That leads to orderd's checkout page, which has a link to the shop and may follow it unasked.
	page.MustWait(`(shopURL) => {
		document.querySelector('a.primary[href^="' + shopURL + '/"]')?.click();
		return location.origin === shopURL;
	}`, shopURL)
	// Only the webhook receiver ships.
	page.MustElementR("h1", "Your order is SHIPPED")

	post := func(path string, form url.Values) (status int, landedOn string) {
		answer, err := http.PostForm(shopURL+path, form)
		require.NoError(t, err)
		defer answer.Body.Close()
		return answer.StatusCode, answer.Request.URL.String()
	}
	_, again := post("/buy", url.Values{"cart": {cart}, "Oolong": {"2"}, "Sencha": {"1"}})
	assert.Equal(t, checkoutURL, again, "the same cart finds the same order")
	_, changed := post("/buy", url.Values{"cart": {cart}, "Oolong": {"3"}})
	assert.True(t, strings.Contains(changed, "/checkout/") && changed != checkoutURL, "a changed cart is a new order: %s", changed)
	status, _ := post("/buy", url.Values{"cart": {cart}})
	assert.Equal(t, http.StatusBadRequest, status, "an empty cart")
	status, _ = post("/webhook", nil)
	assert.Equal(t, http.StatusBadRequest, status, "an unsigned webhook")
}
