//go:build unix

package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"orderd/api"
	gateways "orderd/internal/gateway"
	"orderd/test/rig"
)

// books are orderd's own, as its API shows them.
type books struct {
	orders   []api.Order
	payments []api.Payment
	refunds  []api.Refund
	events   []api.Event

	products  []api.Product
	movements []api.Movement
	sales     []api.Sale
}

func (b books) paymentsAtProvider() []api.Payment {
	return slices.DeleteFunc(slices.Clone(b.payments), func(p api.Payment) bool { return p.Gateway != gateway })
}

// dataOf reads the events of one type.
func dataOf[Data any](b books, what api.EventType) (all []Data) {
	for _, e := range b.events {
		if e.Type == what {
			all = append(all, rig.Decode[Data](rig.Answer{Body: e.Data}))
		}
	}
	return all
}

func group[Row any](rows []Row, by func(Row) string) map[string][]Row {
	groups := map[string][]Row{}
	for _, row := range rows {
		groups[by(row)] = append(groups[by(row)], row)
	}
	return groups
}

// awaitQuiet only reads: whatever the faults left undone, orderd must finish unasked.
func (w *Workload) awaitQuiet() (b books) {
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(time.Second) {
		undone := w.undone(&b)
		if undone == "" {
			return b
		}
		if time.Now().After(deadline) {
			w.found("it never settled: %s", undone)
			return b
		}
	}
}

// undone reads the books, causes before their effects, and names work that is still to come.
func (w *Workload) undone(b *books) string {
	receivedBefore := w.d.Receiver.Events()
	theirs := w.d.Provider.Books()
	for _, a := range theirs.Attempts {
		if a.State == gateways.RemoteAuthorized {
			return "the provider still holds money for order " + a.OrderNo
		}
	}
	b.payments = rig.List[api.Payment](w.t, w.d, "/api/payments")
	if missing := len(theirs.Payments) - len(b.paymentsAtProvider()); missing > 0 {
		return fmt.Sprint(missing, " payments are not on record")
	}
	if i := slices.IndexFunc(b.payments, func(p api.Payment) bool { return p.Disposition == "unknown_order" }); i >= 0 {
		return "payment " + b.payments[i].PayNo + " has not met its order"
	}
	b.refunds = rig.List[api.Refund](w.t, w.d, "/api/refunds")
	if i := slices.IndexFunc(b.refunds, func(r api.Refund) bool { return r.Status == "pending" }); i >= 0 {
		return "refund " + b.refunds[i].RefundNo + " is pending"
	}
	b.payments = rig.List[api.Payment](w.t, w.d, "/api/payments") // again: a refund may have ended between the two lists
	b.orders = rig.List[api.Order](w.t, w.d, "/api/orders")
	var versions int64
	for _, o := range b.orders {
		if versions += o.Version; o.Status == "INIT" && o.ExpiresAt.Sub(o.CreatedAt) < time.Minute {
			return "order " + o.OrderNo + " has not expired"
		}
		if o.Status == "AUTHORIZED" {
			return "the hold of order " + o.OrderNo + " has not ended"
		}
	}
	if received := w.d.Receiver.Events(); int64(received) < versions {
		return fmt.Sprintf("the receiver has %d events, for %d versions of orders", received, versions)
	}
	w.readStock(b)
	b.events = rig.List[api.Event](w.t, w.d, "/api/events")
	for _, e := range b.events {
		if w.d.Receiver.Times(e.ID) == 0 {
			return "the receiver lacks event " + e.ID
		}
		if strings.HasPrefix(string(e.Type), "order.") {
			versions--
		}
	}
	if versions > 0 || w.d.Receiver.Events() != len(b.events) {
		return fmt.Sprintf("the feed has %d events and the receiver %d; %d versions have none", len(b.events), w.d.Receiver.Events(), versions)
	}
	// The lists are of one moment only if nothing happened while they were read, such as a try that had no answer.
	if len(b.events) != receivedBefore {
		return "events are still being made"
	}
	return ""
}

func (w *Workload) readStock(b *books) {
	b.products, b.movements, b.sales = nil, nil, nil
	for _, sku := range []string{scarce, plentiful, returnable} {
		b.products = append(b.products, rig.Must[api.Product](w.t, w.d, rig.Get("/api/products/"+sku)))
		b.movements = append(b.movements, rig.List[api.Movement](w.t, w.d, "/api/products/"+sku+"/movements")...)
	}
	for _, saleID := range w.saleIDs() {
		b.sales = append(b.sales, rig.Must[api.Sale](w.t, w.d, rig.Get("/api/sales/"+saleID)))
	}
}
