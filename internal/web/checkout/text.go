package checkout

import (
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/text/language"
)

const languageCookie = "orderd_language"

// text is all that the page says, in one language.
type text struct {
	Tag                 string
	OtherTag, OtherName string

	Title, Order, Due, TimeLeft, Summary         string
	Shipping, Tax, Discount, Total, Refunded     string
	PayWith, ScanWith, PayOnline, ScanToPay      string
	ScanPrompt, Phone, QRCode, OpenHere, Waiting string
	NoWays, CouldNotStart, LastFailed            string
	Continue, BackToShop, Returning, Refresh     string

	Gateways, Scanners map[string]string
	States             map[state]stateText
}

type stateText struct{ Heading, Detail string }

// Says is the heading and the sentence of a page on which there is nothing to choose.
func (t *text) Says(s state) stateText { return t.States[s] }

var english = &text{
	Tag: "en", OtherTag: "zh-Hans", OtherName: "简体中文",
	Title: "Checkout", Order: "Order", Due: "Amount due", TimeLeft: "Time left to pay", Summary: "Your order",
	Shipping: "Shipping", Tax: "Tax", Discount: "Discount", Total: "Total", Refunded: "Refunded",
	PayWith: "Pay with %s", ScanWith: "Show a QR code for %s", PayOnline: "Pay now", ScanToPay: "Pay by QR code",
	ScanPrompt: "Scan with %s", Phone: "your phone", QRCode: "QR code for this payment", OpenHere: "Or open it on this device",
	Waiting:       "This page moves on by itself once you have paid.",
	NoWays:        "This order cannot be paid online. Please contact the shop.",
	CouldNotStart: "The payment could not be started, and you were not charged. Please try again, or pay another way.",
	LastFailed:    "Your last payment did not go through. You can try again.",
	Continue:      "Continue", BackToShop: "Back to the shop", Returning: "Taking you back to the shop…", Refresh: "I have paid",
	Gateways: map[string]string{"stripe": "Stripe", "alipay": "Alipay", "wechat": "WeChat Pay", "sandbox": "play money"},
	Scanners: map[string]string{"alipay": "Alipay", "wechat": "WeChat"},
	States: map[state]stateText{
		leaving:   {"On to the payment", "If nothing happens, use the button."},
		closing:   {"The time is up", "We are checking whether a payment arrived at the last moment."},
		paid:      {"Payment received", "Thank you. Your order is paid."},
		refunded:  {"Order refunded", "The whole amount has been sent back."},
		expired:   {"This order has expired", "It was not paid in time. Please order again at the shop."},
		cancelled: {"This order was cancelled", "It can no longer be paid."},
		unknown:   {"This link does not work", "Check that you have the whole address, or ask the shop for it."},
		broken:    {"Something went wrong", "Please load this page again in a moment."},
	},
}

var chinese = &text{
	Tag: "zh-Hans", OtherTag: "en", OtherName: "English",
	Title: "收银台", Order: "订单", Due: "应付金额", TimeLeft: "剩余支付时间", Summary: "订单详情",
	Shipping: "运费", Tax: "税费", Discount: "优惠", Total: "合计", Refunded: "已退款",
	PayWith: "使用%s付款", ScanWith: "%s扫码付款", PayOnline: "立即支付", ScanToPay: "扫码支付",
	ScanPrompt: "请使用%s扫一扫", Phone: "手机", QRCode: "付款二维码", OpenHere: "或在本设备上打开",
	Waiting:       "付款完成后，本页面会自动更新。",
	NoWays:        "此订单暂不支持在线支付，请联系商家。",
	CouldNotStart: "未能发起支付，您没有被扣款。请重试，或选择其他支付方式。",
	LastFailed:    "上一次支付未成功，您可以重新支付。",
	Continue:      "继续", BackToShop: "返回商家", Returning: "即将返回商家…", Refresh: "我已完成支付",
	Gateways: map[string]string{"stripe": " Stripe ", "alipay": "支付宝", "wechat": "微信", "sandbox": "沙盒"},
	Scanners: map[string]string{"alipay": "支付宝", "wechat": "微信"},
	States: map[state]stateText{
		leaving:   {"正在前往支付页面", "如果页面没有跳转，请点击下方按钮。"},
		closing:   {"支付时间已到", "正在确认是否已收到您的付款。"},
		paid:      {"支付成功", "订单已支付，感谢您的购买。"},
		refunded:  {"订单已退款", "款项已全额退回。"},
		expired:   {"订单已过期", "订单未在规定时间内支付，请返回商家重新下单。"},
		cancelled: {"订单已取消", "此订单已无法支付。"},
		unknown:   {"链接无效", "请检查链接是否完整，或联系商家重新获取。"},
		broken:    {"出了点问题", "请稍后刷新本页面。"},
	},
}

// chooseText follows the page's own switch, which a cookie remembers across the trip to a gateway,
// and else the browser's first wish that is English or Chinese.
func chooseText(ec echo.Context) *text {
	wishes := []string{ec.QueryParam("lang"), "", ec.Request().Header.Get("Accept-Language")}
	if cookie, err := ec.Cookie(languageCookie); err == nil {
		wishes[1] = cookie.Value
	}
	for i, wish := range wishes {
		tags, _, _ := language.ParseAcceptLanguage(wish[:min(len(wish), 256)]) // one that is malformed wishes nothing
		for _, tag := range tags {
			base, _, _ := tag.Raw()
			if chosen := map[string]*text{"en": english, "zh": chinese}[base.String()]; chosen != nil {
				if i == 0 {
					ec.SetCookie(&http.Cookie{Name: languageCookie, Value: chosen.Tag, HttpOnly: true, SameSite: http.SameSiteLaxMode})
				}
				return chosen
			}
		}
	}
	return english
}
