//go:build unix

package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// books are orderd's own, as its API shows them.
type books struct {
	orders   []api.Order
	payments []api.Payment
	refunds  []api.Refund
	events   []api.Event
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
	b.payments = rig.List[api.Payment](w.t, w.d, "/api/payments")
	if missing := len(w.d.Provider.Books().Payments) - len(b.payments); missing > 0 {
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
	}
	if received := w.d.Receiver.Events(); int64(received) < versions {
		return fmt.Sprintf("the receiver has %d events, for %d versions of orders", received, versions)
	}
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
	return ""
}

func (w *Workload) compare(ours books) {
	w.compareWithClients(ours)
	w.compareWithProvider(ours, w.d.Provider.Books())
	w.compareStock(ours)
	for _, c := range rig.List[api.Case](w.t, w.d, "/api/cases?status=open") {
		w.found("a %s case is open: %s", c.Kind, c.Detail)
	}
}

func (w *Workload) compareWithClients(ours books) {
	orders := group(ours.orders, func(o api.Order) string { return o.CustomerID })
	refunds := group(ours.refunds, func(r api.Refund) string { return r.OrderNo + " " + string(r.Origin) })
	for _, s := range w.stories {
		stored, told := orders[s.name], s.order.OrderNo != ""
		switch {
		case len(stored) > 1:
			w.found("one intent made %d orders, for %s", len(stored), s.name)
		case !told && len(stored) == 1 && !s.inDoubt:
			w.found("order %s exists, but its client was refused", stored[0].OrderNo)
		case !told:
		case len(stored) == 0 || stored[0].OrderNo != s.order.OrderNo || stored[0].Amount != s.order.Amount:
			w.found("order %s was acknowledged, but the books have %+v", s.order.OrderNo, stored)
		default:
			s.compare(stored[0], refunds[s.order.OrderNo+" "+string(api.RefundOriginShop)])
		}
	}
}

func (s *story) compare(final api.Order, refunds []api.Refund) {
	s.add(step{kind: looked}, outcome{view: viewOf(final)}, s.now(), s.now())
	s.checkHistory()
	var total int64
	for _, told := range s.refunds {
		total += told.Amount
		if !slices.ContainsFunc(refunds, func(r api.Refund) bool { return r.RefundNo == told.RefundNo && r.Amount == told.Amount }) {
			s.found("refund %s was acknowledged, but is not in the books", told.RefundNo)
		}
	}
	if len(refunds) != len(s.refunds) || final.AmountRefunded != total {
		s.found("order %s has %d refunds, of %d, but its client was told of %d, of %d", final.OrderNo, len(refunds), final.AmountRefunded, len(s.refunds), total)
	}
}

func (w *Workload) compareWithProvider(ours books, theirs gatewaytest.Books) {
	started := slices.DeleteFunc(theirs.Attempts, func(a gatewaytest.Attempt) bool { return strings.HasPrefix(a.AttemptNo, outside) })
	for orderNo, attempts := range group(started, func(a gatewaytest.Attempt) string { return a.OrderNo }) {
		if len(attempts) > 1 {
			w.found("order %s has %d attempts at the provider", orderNo, len(attempts))
		}
	}
	if len(ours.payments) != len(theirs.Payments) || len(ours.refunds) != len(theirs.Refunds) {
		w.found("orderd has %d payments and %d refunds, the provider %d and %d", len(ours.payments), len(ours.refunds), len(theirs.Payments), len(theirs.Refunds))
	}

	held, refunded := map[string]int64{}, map[string]int64{} // by order, and by payment
	refunds := group(ours.refunds, func(r api.Refund) string { return r.RefundNo })
	for _, r := range theirs.Refunds {
		refunded[r.PayNo] += r.Amount
		if own := refunds[r.RefundNo]; len(own) != 1 || own[0].Amount != r.Amount || own[0].PayNo != r.PayNo || own[0].Status != "succeeded" {
			w.found("the provider has refund %+v, and orderd %+v", r, own)
		}
	}
	payments := group(ours.payments, func(p api.Payment) string { return p.PayNo })
	for _, p := range theirs.Payments {
		held[p.OrderNo] += p.Amount - refunded[p.PayNo]
		if own := payments[p.PayNo]; len(own) != 1 || own[0].Amount != p.Amount || own[0].OrderNo != p.OrderNo || own[0].AmountRefunded != refunded[p.PayNo] {
			w.found("the provider has payment %+v with %d refunded, and orderd %+v", p, refunded[p.PayNo], own)
		}
	}
	for _, o := range ours.orders {
		if kept := o.AmountPaid - o.AmountRefunded; held[o.OrderNo] != kept {
			w.found("order %s has kept %d, but the provider holds %d for it", o.OrderNo, kept, held[o.OrderNo])
		}
	}
}

func (w *Workload) compareStock(ours books) {
	out := map[string]int64{} // by sku or sale
	for _, o := range ours.orders {
		for _, item := range o.Items {
			if o.Status != "CANCELLED" && o.Status != "REFUNDED" {
				out[item.SKU+o.SaleID] += item.Quantity
			}
		}
	}
	stock, want := rig.Must[api.Product](w.t, w.d, rig.Get("/api/products/"+scarce)).Stock, firstScarce+w.restocked.Load()-out[scarce]
	if stock != want || stock < 0 {
		w.found("the stock is %d; deliveries less live orders make %d", stock, want)
	}
	for n := range (w.buyers.Load() + saleBuyers - 1) / saleBuyers {
		sale := rig.Must[api.Sale](w.t, w.d, rig.Get(fmt.Sprint("/api/sales/sale-", n)))
		if live := out[sale.SKU+sale.SaleID]; live != sale.Sold || live > saleUnits {
			w.found("%s has sold %d of %d, and has %d live orders", sale.SaleID, sale.Sold, saleUnits, live)
		}
	}
}

// reconcile settles each day on which the provider booked something.
func (w *Workload) reconcile() {
	w.d.Provider.Inject(gatewaytest.OpStatement, gatewaytest.Refusal, 0)
	theirs, rows := w.d.Provider.Books(), map[string]int{}
	for _, p := range theirs.Payments {
		rows[p.At.Format(time.DateOnly)]++
	}
	for _, r := range theirs.Refunds {
		rows[r.At.Format(time.DateOnly)]++
	}
	for day, listed := range rows {
		var report struct{ Matched int }
		output, err := w.d.Command("reconcile", "--gateway", "custom", "--date", day, "--json")
		if err != nil || json.Unmarshal([]byte(output), &report) != nil || report.Matched != listed {
			w.found("the %d rows of %s do not settle: %v: %.1000s", listed, day, err, output)
		}
	}
}
