package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

// brokenNumbers lists the numbers on a page that do not stand on one line.
const brokenNumbers = `() => {
	const broken = [];
	const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
	while (texts.nextNode()) {
		for (const number of texts.currentNode.data.matchAll(/\d[\d,]*\.\d\d/g)) {
			const range = new Range();
			range.setStart(texts.currentNode, number.index);
			range.setEnd(texts.currentNode, number.index + number[0].length);
			const card = texts.currentNode.parentElement.closest(".card").getBoundingClientRect();
			if (range.getClientRects().length > 1 || range.getBoundingClientRect().right > card.right) broken.push(number[0]);
		}
	}
	return broken;
}`

func TestTheBuyersPageInChromium(t *testing.T) {
	browser, d := startChromium(t), apptest.Start(t)

	t.Run("an open page follows its hold to the capture", func(t *testing.T) {
		o := d.Create(object{"payment_terms": "authorize"})
		d.Callback(gatewaytest.Must(d.Provider.Authorize(d.Attempt(o.OrderNo).AttemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
		p := newTab(t, browser)
		p.open(o.CheckoutURL)
		p.shows("main", "You have not been charged yet")
		d.Post("/api/orders/"+o.OrderNo+"/capture", nil).Is(http.StatusOK)
		p.shows("h1", "Payment received")
	})

	t.Run("an open page asks only for what is still to come", func(t *testing.T) {
		o := d.Create()
		p := newTab(t, browser)
		p.open(o.CheckoutURL)
		d.Keyed("/api/orders/"+o.OrderNo+"/payments", object{"amount": 3000, "partial": true}).Is(http.StatusCreated)
		p.shows(".sum", "70.00 CNY")
		p.fitsAPhone("deposit")
	})

	t.Run("no amount is broken on a phone", func(t *testing.T) {
		p := newTab(t, browser)
		for _, amount := range []int64{9_999_999, 99_999_999_999, 999_999_999_999_999} {
			o := d.Create(object{"items": []object{{"name": "A painting of a harbour at dawn", "unit_amount": amount, "quantity": 1}}})
			for _, language := range []string{"en", "zh"} {
				p.open(o.CheckoutURL + "?lang=" + language)
				p.shows(".sum", "999.99")
				p.MustSetViewport(320, 700, 1, false)
				assert.Empty(t, p.MustEval(brokenNumbers).Arr(), "%d in %s", amount, language)
				p.fitsAPhone(fmt.Sprint("amount-", amount, "-", language))
			}
		}
	})
}
