package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

// TestOneTroubledOrderInChromium is short of a unit, paid in parts, has a cheque bounce, and loses its parcel.
func TestOneTroubledOrderInChromium(t *testing.T) {
	browser, d := startChromium(t), apptest.Start(t)
	addOperator(t, d, "finance", auth.Admin)
	d.Stock("chair", 5)
	o := d.Create(object{
		"tax_included": true, "shipping_amount": 1190, "shipping_tax_amount": 190,
		"shipping": object{"name": "Ada Okonkwo", "address": "9 Kettle Lane", "city": "Leds"},
		"items": []object{
			{"sku": "chair", "name": "Oak chair", "unit_amount": 59500, "quantity": 3, "discount_amount": 17850, "tax_amount": 25650, "tax_rate": "19"},
			{"name": "Book of joinery", "unit_amount": 10700, "quantity": 1, "tax_amount": 700, "tax_rate": "7"},
		},
	})
	p := newTab(t, browser)
	p.signIn(d.App().URL(), "finance", password)
	p.open(d.App().URL() + "/console/orders/" + o.OrderNo)

	p.openForm("drop")
	p.fill(`[name="units:1"]`, "1")
	p.tick(`[name="keep:1"]`)
	p.fitsAPhone("owed-drop")
	p.send()
	p.shows(".total", "1,189.90 CNY")

	card := payDeposit(t, d, o, 30000)
	p.reload()
	p.openForm("payment")
	p.fill("[name=amount]", "400")
	p.tick("[name=partial]")
	p.fill("[name=fee]", "15")
	p.fill("[name=reference]", "BANK-1")
	p.fitsAPhone("owed-part")
	p.send()
	p.shows("h1", "Partly paid")
	p.fitsAPhone("owed-partly-paid")
	p.openForm("cancel")
	p.fitsAPhone("owed-cancel")
	p.follow("#form .subject a")

	p.openForm("payment")
	p.fill("[name=reference]", "CHEQUE #7")
	p.send()
	p.shows(".timeline", "Paid the last 489.90 CNY offline")
	p.follow(`#payments a[href*="CHEQUE"]`)
	p.fill("[name=reason]", "It bounced")
	p.fitsAPhone("owed-void")
	p.send()
	p.shows(".total", "489.90 CNY")
	p.openForm("payment")
	p.send()

	p.openForm("ship")
	p.fill("[name=tracking_no]", "T-1")
	p.send()
	p.openForm("resend")
	p.MustElement("#form summary").MustClick()
	p.fill("[name=city]", "Leeds")
	p.tick("[name=lost]")
	p.fill("[name=tracking_no]", "T-2")
	p.fitsAPhone("owed-resend")
	p.send()
	p.shows("#parcels", "In place of a parcel that was lost")

	p.openForm("return")
	p.fill(`[name="units:2"]`, "1")
	p.send()
	p.MustElement("[name=pay_no]").MustSelect(card)
	p.fitsAPhone("owed-return")
	p.send()
	p.shows("#refunds", "7.00 CNY of it is tax")
	p.fitsAPhone("owed-end")

	end := d.Order(o.OrderNo)
	assert.Equal(t, api.OrderStatusSHIPPED, end.Status)
	assert.Equal(t, &api.Shipping{Name: "Ada Okonkwo", Address: "9 Kettle Lane", City: "Leeds"}, end.Shipping)
	assert.Equal(t, 1, d.Count("refunds WHERE pay_no = ? AND amount = 10700", card))
	assert.Equal(t, 1, d.Count("products WHERE sku = 'chair' AND stock = 0"))

	// The shipping is refunded as store credit. That buys another order, which is paid out in cash.
	p.openForm("return")
	p.tick("[name=shipping]")
	p.send()
	p.tick("[name=to_credit]")
	p.send()
	next := d.Create(object{"credit_amount": 1190, "items": []object{{"name": "Wax", "unit_amount": 1190, "quantity": 1}}})
	p.open(d.App().URL() + "/console/orders/" + next.OrderNo)
	p.openForm("refund")
	p.tick("[name=offline]")
	p.send()
	p.shows("#refunds", "Paid back by other means")
	assert.Equal(t, 1, d.Count("credit_accounts WHERE balance = 0"))
}
