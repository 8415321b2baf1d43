// Package store loads orders whole, and commits the changes that were decided for them. Callers who wait at
// the same moment share their queries, and their transaction.
//
// Start reading at write.go, which has every statement that changes an order.
package store

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/coalesce"
	"orderd/internal/platform/db"
	"orderd/internal/stock"
)

// Store is the orders of one database.
type Store struct {
	db *db.DB

	orders   *coalesce.Reader[order.Order]
	payments *coalesce.Reader[[]payment.Payment]
	attempts *coalesce.Reader[[]payment.Attempt]
	notices  *coalesce.Reader[[]payment.EarlyNotice]
	products *coalesce.Reader[[]stock.Product]

	groups  coalesce.Queue[hotRow, pending]
	waiters coalesce.Queue[hotRow, pending] // Each line waits for one locked row.
}

// New returns the store of a database.
func New(d *db.DB) *Store {
	s := &Store{db: d}
	s.orders = coalesce.NewReader(s.LoadAll)
	s.payments = readerBy(d, "payment_record", "order_no", "ix_payments_order", func(p payment.Payment) string { return p.OrderNo })
	s.attempts = readerBy(d, "attempts", "attempt_no", "uk_attempt_no", func(a payment.Attempt) string { return a.AttemptNo })
	s.notices = readerBy(d, "early_notices", "pay_no", "ix_notices_payment", func(n payment.EarlyNotice) string { return n.PayNo })
	s.products = readerBy(d, "products", "sku", "uk_sku", func(p stock.Product) string { return p.SKU })
	s.startGroups()
	return s
}

// Subject says which order to load. The zero Subject is a new order whose number nobody can know yet.
type Subject struct {
	orderNo        string
	isNew          bool
	gateway, payNo string
}

// Order is the order of a number.
func Order(orderNo string) Subject { return Subject{orderNo: orderNo} }

// OrderToBe is an order that is about to be made. It is loaded only if money has arrived for its number.
func OrderToBe(orderNo string) Subject { return Subject{orderNo: orderNo, isNew: true} }

// OrderOfPayment is the order that a payment on record names. If it names none, it has only that payment.
func OrderOfPayment(gateway, payNo string) Subject { return Subject{gateway: gateway, payNo: payNo} }

// Load returns an order with all that belongs to it, as it was at one moment. It need not exist.
func (s *Store) Load(ctx context.Context, subject Subject) (order.Order, error) {
	if subject.payNo != "" {
		return s.loadByPayment(ctx, subject.gateway, subject.payNo)
	}
	if subject.orderNo == "" {
		return order.Order{}, nil
	}
	if subject.isNew {
		if arrived, err := s.payments.Get(ctx, subject.orderNo); err != nil || arrived[subject.orderNo] == nil {
			return order.Order{}, err
		}
	}
	orders, err := s.orders.Get(ctx, subject.orderNo) // This shares one call of LoadAll.
	return orders[subject.orderNo], err
}

// LoadAll is Load for many orders.
func (s *Store) LoadAll(ctx context.Context, orderNos []string) (orders map[string]order.Order, err error) {
	// A refusal commits nothing, so no version protects it. It must not be decided from rows of two moments.
	err = s.db.Snapshot(ctx, func(q *gorm.DB) error {
		orders, err = Read(q, orderNos)
		return err
	})
	return orders, err
}

// hasMore spares most loads four queries: until it ships, an order seldom has more than attempts and payments.
const hasMore = `(EXISTS (SELECT 1 FROM refunds /*! FORCE INDEX (ix_refunds_order) */ WHERE order_no = orders.order_no)
	OR EXISTS (SELECT 1 FROM disputes /*! FORCE INDEX (ix_disputes_order) */ WHERE order_no = orders.order_no)
	OR EXISTS (SELECT 1 FROM shipments /*! FORCE INDEX (ix_shipments_order) */ WHERE order_no = orders.order_no)
	OR EXISTS (SELECT 1 FROM cases /*! FORCE INDEX (ix_cases_order) */ WHERE order_no = orders.order_no))`

// Read is LoadAll for a caller who has a snapshot already.
func Read(q *gorm.DB, orderNos []string) (map[string]order.Order, error) {
	ofOrders := func(table, index string) *gorm.DB {
		return q.Table(db.UsingIndex(q, table, index)).Where("order_no IN ?", orderNos)
	}
	var rows []struct {
		order.Order
		HasMore bool
	}
	var all order.Order // This gathers the rows of all of them.
	err := cmp.Or(
		ofOrders("orders", "uk_order_no").Select("*, "+hasMore+" AS has_more").Find(&rows).Error,
		ofOrders("attempts", "ix_attempts_order").Find(&all.Attempts).Error,
		ofOrders("payment_record", "ix_payments_order").Find(&all.Payments).Error,
	)
	orders := make(map[string]order.Order, len(orderNos))
	var complete int
	for _, row := range rows {
		orders[row.OrderNo] = row.Order
		if !row.HasMore {
			complete++
		}
	}
	if err == nil && complete < len(orderNos) {
		err = cmp.Or(
			ofOrders("refunds", "ix_refunds_order").Find(&all.Refunds).Error,
			ofOrders("disputes", "ix_disputes_order").Find(&all.Disputes).Error,
			ofOrders("shipments", "ix_shipments_order").Find(&all.Shipments).Error,
			ofOrders("cases", "ix_cases_order").Find(&all.Cases).Error,
		)
	}
	if err != nil {
		return nil, err
	}
	sortOldestFirst(all)

	attempts := groupBy(all.Attempts, func(a payment.Attempt) string { return a.OrderNo })
	payments := groupBy(all.Payments, func(p payment.Payment) string { return p.OrderNo })
	refunds := groupBy(all.Refunds, func(r payment.Refund) string { return r.OrderNo })
	disputes := groupBy(all.Disputes, func(d payment.Dispute) string { return d.OrderNo })
	shipments := groupBy(all.Shipments, func(s order.Shipment) string { return s.OrderNo })
	opened := groupBy(all.Cases, func(k cases.Case) string { return k.OrderNo })

	for _, orderNo := range orderNos {
		o := orders[orderNo]
		o.OrderNo = orderNo
		o.Attempts = attempts[orderNo]
		o.Payments = payments[orderNo]
		o.Refunds = refunds[orderNo]
		o.Disputes = disputes[orderNo]
		o.Shipments = shipments[orderNo]
		o.Cases = opened[orderNo]
		orders[orderNo] = o
	}
	return orders, nil
}

func (s *Store) loadByPayment(ctx context.Context, gateway, payNo string) (o order.Order, err error) {
	p, found, err := db.Find[payment.Payment](s.db.Read(ctx).Where("gateway = ? AND pay_no = ?", gateway, payNo))
	if !found {
		return o, err
	}
	if p.OrderNo != "" {
		return s.Load(ctx, Order(p.OrderNo))
	}
	err = s.db.Snapshot(ctx, func(q *gorm.DB) error {
		const ofPayment = "order_no = '' AND gateway = ? AND pay_no = ?"
		return cmp.Or(
			q.Find(&o.Payments, ofPayment, gateway, payNo).Error,
			q.Find(&o.Refunds, ofPayment, gateway, payNo).Error,
			q.Find(&o.Disputes, ofPayment, gateway, payNo).Error,
			q.Find(&o.Cases, ofPayment, gateway, payNo).Error,
		)
	})
	sortOldestFirst(o)
	return o, err
}

// sortOldestFirst goes by ids only to break ties, since not every engine hands them out in order.
func sortOldestFirst(o order.Order) {
	slices.SortStableFunc(o.Attempts, func(a, b payment.Attempt) int { return a.CreatedAt.Compare(b.CreatedAt) })
	slices.SortStableFunc(o.Payments, func(a, b payment.Payment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	slices.SortStableFunc(o.Refunds, func(a, b payment.Refund) int { return cmp.Compare(a.Position, b.Position) })
	slices.SortStableFunc(o.Shipments, func(a, b order.Shipment) int { return cmp.Compare(a.Position, b.Position) })
}

func groupBy[Row any](rows []Row, keyOf func(Row) string) map[string][]Row {
	groups := map[string][]Row{}
	for _, row := range rows {
		groups[keyOf(row)] = append(groups[keyOf(row)], row)
	}
	return groups
}
