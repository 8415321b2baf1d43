package checkout_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

type object = apptest.Object

// purchase is one order, and the steps that can happen to it.
type purchase struct {
	*apptest.Deployment
	t     *testing.T
	order api.Order
	payNo string
}

func buy(t *testing.T, d *apptest.Deployment, fields ...object) *purchase {
	return &purchase{Deployment: d, t: t, order: d.Create(fields...)}
}

func (p *purchase) path() string { return strings.TrimPrefix(p.order.CheckoutURL, p.App().URL()) }

func (p *purchase) page(header ...string) string {
	return string(p.As("").Do(http.MethodGet, p.path(), nil, header...).Is(http.StatusOK).Body)
}

func (p *purchase) choose(way string) apptest.Reply {
	return p.As("").Post(p.path(), "way="+way, "Content-Type", "application/x-www-form-urlencoded")
}

var h1 = regexp.MustCompile(`<h1>(.*?)</h1>`)

func (p *purchase) heading(language string) string {
	return h1.FindStringSubmatch(p.page("Accept-Language", language))[1]
}

func (p *purchase) pay() { p.payNo = p.Pay(p.order) }

func (p *purchase) payTooLittle() {
	_, callback := p.Provider.PayOutside(p.order.OrderNo, 1, "CNY")
	p.Callback(callback).Is(http.StatusOK)
}

func (p *purchase) ship() { p.Post("/api/orders/"+p.order.OrderNo+"/ship", object{}).Is(http.StatusOK) }

func (p *purchase) cancel() { p.Post("/api/orders/"+p.order.OrderNo+"/cancel", nil).Is(http.StatusOK) }

func (p *purchase) expire() {
	p.Exec("UPDATE orders SET expires_at = created_at WHERE order_no = ?", p.order.OrderNo)
	p.AwaitStatus(p.order.OrderNo, api.OrderStatusCANCELLED)
}

func (p *purchase) refundAll() {
	p.Keyed("/api/orders/"+p.order.OrderNo+"/refunds", object{}).Is(http.StatusCreated)
}

func (p *purchase) refundPart() {
	p.Keyed("/api/orders/"+p.order.OrderNo+"/refunds", object{"amount": 900}).Is(http.StatusCreated)
}

func (p *purchase) refundLate() {
	p.Keyed("/api/payments/custom/"+p.payNo+"/refunds", object{}).Is(http.StatusCreated)
}

func (p *purchase) endRefund(status payment.RefundStatus) {
	refundNo := apptest.List[api.Refund](p.Client, "/api/refunds?order_no="+p.order.OrderNo)[0].RefundNo
	p.Await("the gateway has the refund", func() bool {
		_, found := p.Provider.Books().Refund(refundNo)
		return found
	})
	p.Callback(gatewaytest.Must(p.Provider.EndRefund(refundNo, status))).Is(http.StatusOK)
}

func (p *purchase) succeed() { p.endRefund(payment.RefundSucceeded) }
func (p *purchase) fail()    { p.endRefund(payment.RefundFailed) }
func (p *purchase) dispute() { p.Callback(p.Provider.Dispute(p.payNo, "opened")).Is(http.StatusOK) }
func (p *purchase) lose()    { p.Callback(p.Provider.Dispute(p.payNo, "lost")).Is(http.StatusOK) }
func (p *purchase) win()     { p.Callback(p.Provider.Dispute(p.payNo, "won")).Is(http.StatusOK) }

func TestTheHeadingFollowsTheOrderAndItsMoney(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_AUTO_REFUND": "false"})
	d.Provider.HoldRefunds(true)
	for _, row := range []struct{ story, english, chinese, shows string }{
		{"", "Amount due", "应付金额", "100.00 CNY"},
		{"underpay", "A payment did not match this order", "付款与订单不符", "Charged 0.01 CNY"},
		{"pay", "Payment received", "支付成功", "Total 100.00 CNY"},
		{"pay pay", "Payment received", "支付成功", "Charged 100.00 CNY The shop still has"},
		{"pay refund", "Refund in progress", "退款处理中", "Refund in progress 100.00 CNY"},
		{"pay refund succeed", "Order refunded", "订单已退款", "Refunded 100.00 CNY"},
		{"pay refund fail", "The refund failed", "退款失败", "Refund that failed 100.00 CNY"},
		{"pay refund succeed fail", "The refund failed", "退款失败", "Refund that failed 100.00 CNY"},
		{"pay refund succeed fail refund succeed", "Order refunded", "订单已退款", "Refunded 100.00 CNY"},
		{"pay part succeed", "Order partly refunded", "订单已部分退款", "Refunded 9.00 CNY"},
		{"pay part fail part succeed", "Order partly refunded", "订单已部分退款", "Refunded 9.00 CNY"},
		{"pay ship refund succeed", "Order refunded", "订单已退款", "Refunded 100.00 CNY"},
		{"pay dispute", "Payment in dispute", "付款存在争议", "In dispute 100.00 CNY"},
		{"pay dispute win", "Payment received", "支付成功", "Total 100.00 CNY"},
		{"pay lose", "Payment reversed", "付款已撤销", "Returned through a dispute 100.00 CNY"},
		{"pay ship lose", "Payment reversed", "付款已撤销", "Returned through a dispute 100.00 CNY"},
		{"pay lose win", "You were charged, but this order has ended", "您已付款，但订单已关闭", "contact the shop"},
		{"cancel", "This order was cancelled", "订单已取消", "no longer be paid"},
		{"expire", "This order has expired", "订单已过期", "not paid in time"},
		{"expire pay", "You were charged, but this order has ended", "您已付款，但订单已关闭", "This order has expired"},
		{"cancel pay late", "Refund in progress", "退款处理中", "Charged 100.00 CNY Refund in progress 100.00 CNY"},
		{"cancel pay late fail", "The refund failed", "退款失败", "This order was cancelled"},
		{"expire pay late succeed", "Your payment was refunded", "您的付款已退款", "Charged 100.00 CNY Refunded 100.00 CNY"},
	} {
		p := buy(t, d)
		steps := map[string]func(){
			"pay": p.pay, "underpay": p.payTooLittle, "ship": p.ship, "cancel": p.cancel, "expire": p.expire,
			"refund": p.refundAll, "part": p.refundPart, "late": p.refundLate, "succeed": p.succeed, "fail": p.fail,
			"dispute": p.dispute, "lose": p.lose, "win": p.win,
		}
		for step := range strings.FieldsSeq(row.story) {
			steps[step]()
		}
		assert.Equal(t, row.english, p.heading("en"), row.story)
		assert.Equal(t, row.chinese, p.heading("zh"), row.story)
		text := strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(p.page(), " ")), " ")
		assert.Contains(t, text, row.shows, row.story)
	}
	assert.Equal(t, "Order confirmed", buy(t, d, object{"discount_amount": 10000}).heading("en"))
}

func TestABuyerWhoHasJustPaidIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_RETRY_BASE": "1h"})
	paidWithoutCallback := func() *purchase {
		p := buy(t, d)
		_, _, err := d.Provider.Pay(d.Attempt(p.order.OrderNo).AttemptNo)
		require.NoError(t, err)
		return p
	}

	assert.Equal(t, "Payment received", paidWithoutCallback().heading("en"))

	oldTab := paidWithoutCallback()
	oldTab.choose("custom+qr")
	assert.Equal(t, 1, d.Count("attempts WHERE order_no = ?", oldTab.order.OrderNo))

	wentBack := buy(t, d)
	d.Attempt(wentBack.order.OrderNo)
	assert.Contains(t, wentBack.page(), `<details class="unpaid" open>`)

	p := paidWithoutCallback()
	for _, op := range []gatewaytest.Op{gatewaytest.OpQuery, gatewaytest.OpCreate, gatewaytest.OpClose} {
		d.Provider.Inject(op, gatewaytest.Outage, 1000)
	}
	for _, page := range []string{p.page(), string(p.choose("custom+qr").Is(http.StatusBadGateway).Body)} {
		assert.Contains(t, page, "do not pay again")
		assert.Contains(t, page, `<details class="unpaid">`)
		assert.NotContains(t, page, "not charged")
	}
	p.cancel()
	assert.Equal(t, "Checking for a last payment", p.heading("en"))
}

func TestOnlyAFreshReceiptReturnsToTheShop(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d, object{"return_url": "https://shop.example/thanks", "metadata": object{"return_url": "https://shop.example/old"}})
	assert.Equal(t, "https://shop.example/thanks", d.Order(p.order.OrderNo).ReturnURL)
	p.pay()
	assert.Contains(t, p.page(), `href="https://shop.example/thanks" data-return`)

	d.Advance(time.Hour)
	d.Do(http.MethodPatch, "/api/orders/"+p.order.OrderNo, object{"metadata": object{}}, "If-Match", `"2"`).Is(http.StatusOK)
	assert.Contains(t, p.page(), `href="https://shop.example/thanks">`)

	d.Keyed("/api/orders", apptest.NewOrder(object{"return_url": "javascript:alert(1)"})).Refused(errs.InvalidRequest)
	d.Stock("cup", 1)
	own := object{"currency": "CNY", "items": []object{{"sku": "cup", "quantity": 1}}, "return_url": "https://elsewhere.example"}
	assert.Contains(t, d.Customer("c-7").Keyed("/api/orders", own).Refused(errs.Forbidden), "return_url")
}

func TestInsideWeChatOnlyWhatWorksIsOffered(t *testing.T) {
	t.Parallel()
	const phone = "Mozilla/5.0 (iPhone) Mobile/15E148"
	p := buy(t, apptest.Start(t, wechattest.Start(t).Env(), apptest.Env{"ORDERD_TRUSTED_PROXIES": "127.0.0.1"}))
	ways := func(page string) []string { return regexp.MustCompile(`value="\w+ \w+"`).FindAllString(page, -1) }

	assert.NotContains(t, ways(p.page("User-Agent", phone)), `value="wechat wap"`, "it takes no loopback address")
	outside := p.page("User-Agent", phone, "X-Forwarded-For", "192.0.2.7")
	assert.Subset(t, ways(outside), []string{`value="wechat wap"`, `value="wechat qr"`})
	assert.NotContains(t, outside, "Open in Browser")

	inside := p.page("User-Agent", phone+" MicroMessenger/8.0.50", "X-Forwarded-For", "192.0.2.7")
	assert.Len(t, ways(inside), 1)
	assert.Contains(t, ways(inside)[0], "custom")
	assert.Contains(t, inside, "Open in Browser")
	assert.Contains(t, p.page("User-Agent", phone+" MicroMessenger/8.0.50", "Accept-Language", "zh"), "在浏览器打开")
}

func TestThePageNamesTheShopAndTheTimeLeft(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_SHOP_NAME": "Tea & <Co>", "ORDERD_SUPPORT_URL": "mailto:help@shop.example"})
	week := buy(t, d, object{"expires_in": 7 * 24 * 3600})
	assert.Contains(t, week.page(), ">6 days 23 h<")
	assert.Contains(t, week.page("Accept-Language", "zh"), ">6 天 23 小时<")
	assert.Contains(t, buy(t, d, object{"expires_in": 2 * 3600}).page(), ">1 h 59 min<")
	assert.Regexp(t, `>29:\d\d<`, buy(t, d).page())

	for _, page := range []string{week.page(), string(d.As("").Get("/checkout/none/none").Body)} {
		assert.Contains(t, page, "Tea &amp; &lt;Co&gt;")
		assert.Contains(t, page, `href="mailto:help@shop.example"`)
	}
}
