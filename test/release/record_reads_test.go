//go:build unix

package release

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/test/rig"
)

// readEverything records every record through every route that shows it, and a use of each credential.
func (r *recorder) readEverything() {
	for _, list := range []string{
		"orders", "attempts", "payments", "refunds", "cases", "settlements", "ledger", "events", "products", "products/cup/movements",
	} {
		r.read("/api/" + list + "?limit=1000")
		r.readSecondPage("/api/" + list + "?limit=1")
	}
	for _, o := range rig.List[api.Order](r.t, r.Deployment, "/api/orders") {
		r.read("/api/orders/" + o.OrderNo)
		r.read("/api/orders/" + o.OrderNo + "/notes")
		r.read("/api/orders/" + o.OrderNo + "/shipments")
		if page := strings.TrimPrefix(o.CheckoutURL, publicURL); !findsAPayment(page) {
			r.readPage(page, o.OrderNo, nil)
		}
		r.readPage("/console/orders/"+o.OrderNo, o.CustomerID, r.session)
	}
	for _, refund := range rig.List[api.Refund](r.t, r.Deployment, "/api/refunds") {
		r.read("/api/refunds/" + refund.RefundNo)
	}
	for _, c := range rig.List[api.Case](r.t, r.Deployment, "/api/cases") {
		r.readPage("/console/cases/"+c.ID, c.ID, r.session)
	}
	for _, day := range rig.List[api.Settlement](r.t, r.Deployment, "/api/settlements") {
		r.read("/api/settlements/" + day.Gateway + "/" + day.Date)
		r.readSecondPage("/api/settlements/" + day.Gateway + "/" + day.Date + "?limit=1")
	}
	for _, product := range rig.List[api.Product](r.t, r.Deployment, "/api/products") {
		r.read("/api/products/" + product.SKU)
		r.read("/api/products/" + product.SKU + "/movements")
	}
	for _, customerID := range []string{"c-credit", "c-friend", creditUnpaid, creditUnsent, creditOnly, refundedToCredit} {
		r.read("/api/customers/" + customerID + "/credit")
		r.read("/api/customers/" + customerID + "/credit/movements")
	}
	r.read("/api/sales/" + longSale)
	r.read("/api/sales/ended")
	r.read("/api/sales/ending")
	r.read("/api/orders?status=PAID&customer_id=c-7")
	r.read("/api/orders", r.customer)
	r.read("/api/products", r.reader)
	r.readRefused("/api/products", r.revoked, http.StatusUnauthorized)
	r.readRefused("/api/orders/completed", r.customer, http.StatusNotFound)
}

func (r *recorder) read(path string, headers ...header) (body string) {
	sent := newRequest(http.MethodGet, path, nil, headers...)
	got := r.succeed(sent)
	r.Reads = append(r.Reads, exchange{Request: sent, Answer: got})
	return got.Body
}

// readSecondPage records the use of a cursor that the release gave out.
func (r *recorder) readSecondPage(path string) {
	first := decode[struct {
		NextCursor string `json:"next_cursor"`
	}](r.t, r.read(path))
	if first.NextCursor != "" {
		r.read(path + "&cursor=" + url.QueryEscape(first.NextCursor))
	}
}

func (r *recorder) readPage(path, shows string, credential header) {
	sent := request{Method: http.MethodGet, Path: path, Header: credential}
	require.Contains(r.t, r.succeed(sent).Body, shows, sent)
	r.Reads = append(r.Reads, exchange{Request: sent, Answer: answer{Status: http.StatusOK}, Shows: shows})
}

func (r *recorder) readRefused(path string, credential header, status int) {
	sent := newRequest(http.MethodGet, path, nil, credential)
	require.Equal(r.t, status, r.send(sent).Status, sent)
	r.Reads = append(r.Reads, exchange{Request: sent, Answer: answer{Status: status}})
}
