package store

import (
	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/stock"
)

// Batch is the rows that some changes write, by table. Any changes can share one, if no two are of one order.
type Batch struct {
	records   []idempotent.Record
	orders    table[order.Order]
	payments  table[payment.Payment]
	attempts  table[payment.Attempt]
	refunds   table[payment.Refund]
	disputes  table[payment.Dispute]
	shipments table[order.Shipment]
	cases     table[cases.Case]
	notes     []order.Note
	events    event.Packed

	hotRows                []hotRow
	unitsTaken, unitsFreed []stock.Buyer
	stock                  []stock.Movement
	credit                 []credit.Movement
	cappedCustomers        []string
	noticesEntered         []payment.EarlyNotice
	jobs, jobsDone         []job.Job
}

// table is what is written to one table.
type table[Row db.Listed] struct {
	added  []Row
	edited []db.Edit[Row]
}

// compare finds what a change did to some rows. It can only have edited them, or appended more.
func (t *table[Row]) compare(before, after []Row) {
	t.edited = append(t.edited, db.Edits(before, after)...)
	t.added = append(t.added, after[len(before):]...)
}

// Add takes in a change, its events, and the records of its request.
func (b *Batch) Add(c *order.Change, events event.Packed, records []idempotent.Record) {
	b.records = append(b.records, records...)
	if !c.DoesAnything() {
		return
	}
	if c.Before.Exists() {
		b.orders.edited = append(b.orders.edited, db.Edit[order.Order]{Before: c.Before, After: c.Order})
	} else if c.Exists() {
		b.orders.added = append(b.orders.added, c.Order)
	}
	b.addPayments(c)
	b.attempts.compare(c.Before.Attempts, c.Attempts)
	b.refunds.compare(c.Before.Refunds, c.Refunds)
	b.disputes.compare(c.Before.Disputes, c.Disputes)
	b.shipments.compare(c.Before.Shipments, c.Shipments)
	b.cases.compare(c.Before.Cases, c.Cases)
	b.notes = append(b.notes, c.Notes...)
	b.events = append(b.events, events...)

	b.hotRows = append(b.hotRows, hotRowsOf(c)...)
	movements, freesSaleUnit := c.Stock()
	b.stock = append(b.stock, movements...)
	if c.Buyer != nil {
		b.unitsTaken = append(b.unitsTaken, *c.Buyer)
	}
	if freesSaleUnit {
		b.unitsFreed = append(b.unitsFreed, stock.Buyer{SaleID: c.SaleID, CustomerID: c.CustomerID, OrderNo: c.OrderNo})
	}
	b.credit = append(b.credit, c.Credit...)
	if c.CapUnpaid && c.Status == order.Init {
		b.cappedCustomers = append(b.cappedCustomers, c.CustomerID)
	}
	b.noticesEntered = append(b.noticesEntered, c.NoticesEntered...)
	b.jobs = append(b.jobs, c.Jobs...)
	b.jobsDone = append(b.jobsDone, c.JobsDone...)
}

// addPayments raises the version of each payment that changes. It also raises that of a payment which came
// without an order, since a writer who loaded it before the order existed is stopped by nothing else.
func (b *Batch) addPayments(c *order.Change) {
	for i, before := range c.Before.Payments {
		if after := c.Payments[i]; after != before || before.Disposition == payment.UnknownOrder {
			after.LockVersion++
			b.payments.edited = append(b.payments.edited, db.Edit[payment.Payment]{Before: before, After: after})
		}
	}
	b.payments.added = append(b.payments.added, c.Payments[len(c.Before.Payments):]...)
}
