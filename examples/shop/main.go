// A whole shop: a cart, a redirect to orderd's checkout, a return page and a webhook receiver.
// `make shop` starts it beside a throwaway orderd.
package main

import (
	"crypto/rand"
	"fmt"
	"html/template"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"

	"orderd/api"
)

// Prices are in cents. They come from the shop, never from the browser.
var teas = []api.NewItem{
	{Name: "Oolong", UnitAmount: new(int64(1250))},
	{Name: "Sencha", UnitAmount: new(int64(900))},
}

var pages = template.Must(template.New("").Parse(`
{{define "cart"}}<!doctype html><title>Tea shop</title><h1>Your cart</h1>
<form method="post" action="/buy"><input type="hidden" name="cart" value="{{.Cart}}">
{{range .Teas}}<p><label><input type="number" name="{{.Name}}" value="1" min="0" max="99"> {{.Name}}, {{.UnitAmount}}¢</label>{{end}}
<p><button>Check out</button></form>{{end}}

{{define "order"}}<!doctype html><title>Tea shop</title><h1>Your order is {{.Status}}</h1>
{{if eq .Status "INIT"}}<p>It is not paid yet. <a href="{{.CheckoutURL}}">Pay now</a>{{end}}
{{if eq .Status "INIT" "PAID"}}<meta http-equiv="refresh" content="2">{{end}}
<p><a href="/">Buy more</a>{{end}}`))

type shop struct {
	orderd *api.ClientWithResponses
	url    string
	secret string
}

func main() {
	orderd, err := api.Connect(api.Config{BaseURL: os.Getenv("ORDERD_URL"), Bearer: os.Getenv("ORDERD_API_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	address := os.Getenv("SHOP_LISTEN")
	s := shop{orderd: orderd, url: "http://" + address, secret: os.Getenv("ORDERD_WEBHOOK_SECRET")}
	http.HandleFunc("GET /{$}", showCart)
	http.HandleFunc("POST /buy", s.buy)
	http.HandleFunc("GET /orders/{order_no}", s.showOrder)
	http.HandleFunc("POST /webhook", s.receive)
	fmt.Println("The shop is open at", s.url)
	log.Fatal(http.ListenAndServe(address, nil))
}

func showCart(w http.ResponseWriter, _ *http.Request) {
	_ = pages.ExecuteTemplate(w, "cart", struct {
		Cart string
		Teas []api.NewItem
	}{rand.Text(), teas})
}

// buy numbers the order after the cart and its contents, so a double click or the back button finds the same order.
func (s shop) buy(w http.ResponseWriter, r *http.Request) {
	orderNo := r.FormValue("cart")
	var items []api.NewItem
	for _, tea := range teas {
		tea.Quantity, _ = strconv.ParseInt(r.FormValue(tea.Name), 10, 64) // An empty field means none.
		orderNo += fmt.Sprintf("-%d", tea.Quantity)
		if tea.Quantity > 0 {
			items = append(items, tea)
		}
	}
	order, err := api.Created(s.orderd.CreateOrderWithResponse(r.Context(), nil, api.NewOrder{
		OrderNo:    &orderNo,
		CustomerID: "guest",
		Currency:   "USD",
		Items:      items,
		ReturnURL:  s.url + "/orders/" + orderNo,
	}))
	if err != nil {
		fail(w, err)
		return
	}
	http.Redirect(w, r, order.CheckoutURL, http.StatusSeeOther)
}

// showOrder is the return page. It asks orderd, because a customer's return proves nothing.
func (s shop) showOrder(w http.ResponseWriter, r *http.Request) {
	order, err := api.OK(s.orderd.GetOrderWithResponse(r.Context(), r.PathValue("order_no")))
	if err != nil {
		fail(w, err)
		return
	}
	_ = pages.ExecuteTemplate(w, "order", order)
}

// receive ships each paid order. A webhook may arrive twice, and orderd ships an order only once.
func (s shop) receive(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<20)) // A part of a body fails the signature.
	event, err := api.VerifyWebhook(s.secret, body, r.Header)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	paid, ok := event.(api.OrderPaidEvent)
	if !ok {
		return
	}
	_, err = s.orderd.ShipOrderWithResponse(r.Context(), paid.Data.OrderNo, nil, api.Shipment{})
	if api.CodeOf(err) == api.ProblemCodeInvalidTransition {
		return // It has been refunded meanwhile.
	}
	if err != nil {
		fail(w, err) // orderd will send the webhook again.
	}
}

func fail(w http.ResponseWriter, err error) {
	switch api.CodeOf(err) {
	case api.ProblemCodeInvalidRequest:
		http.Error(w, "That cart cannot be ordered. Go back, and choose at least one tea.", http.StatusBadRequest)
	case api.ProblemCodeNotFound:
		http.Error(w, "There is no such order.", http.StatusNotFound)
	default:
		log.Print(err)
		http.Error(w, "Something went wrong. It is safe to try again.", http.StatusBadGateway)
	}
}
