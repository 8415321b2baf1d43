package search

import (
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
)

// indexedEvents are the events after which an order may have new terms.
var indexedEvents = []event.Type{event.OrderCreated, event.OrderUpdated, event.OrderShipped, event.ShipmentUpdated}

// document is all that an order can be found by.
type document struct {
	ID        int64
	OrderNo   string
	Email     string
	Currency  string
	Amount    int64
	CreatedAt time.Time
	Shipping  struct {
		Name  string `json:"name"`
		Phone string `json:"phone"`
	}
	TrackingNos []string
}

func byIDs(q *gorm.DB, ids []int64) *gorm.DB {
	return q.Table(db.UsingIndex(q, "orders", "PRIMARY")).Where("id IN ?", ids)
}

// readDocuments reads the orders that a query of their table selects. The indexer, the search and the audit
// all see orders through it. It scans by hand, since it runs for every order that is made.
func readDocuments(orders *gorm.DB) (documents []document, err error) {
	rows, err := orders.
		Select("orders.id, orders.order_no, orders.email, orders.currency, orders.amount, orders.created_at, orders.shipping, orders.tracking_no, " +
			"orders.progress IS NOT NULL").
		Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	mayHaveParcels := map[string]int{} // These are places in documents, by order number.
	for rows.Next() {
		var doc document
		var shipping []byte
		var trackingNo string
		var hasProgress bool
		if err := rows.Scan(&doc.ID, &doc.OrderNo, &doc.Email, &doc.Currency, &doc.Amount, &doc.CreatedAt, &shipping, &trackingNo, &hasProgress); err != nil {
			return nil, err
		}
		// No address, or a damaged one, gives no terms. It must not stop the index for all other orders.
		_ = json.Unmarshal(shipping, &doc.Shipping)
		doc.TrackingNos = []string{trackingNo}
		if hasProgress {
			mayHaveParcels[doc.OrderNo] = len(documents)
		}
		documents = append(documents, doc)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return documents, addParcels(orders.Session(&gorm.Session{NewDB: true}), documents, mayHaveParcels)
}

// addParcels adds the tracking numbers of earlier shipments, since an order has only that of its latest.
func addParcels(q *gorm.DB, documents []document, places map[string]int) error {
	for orderNos := range slices.Chunk(slices.Collect(maps.Keys(places)), ordersPerTest) {
		var parcels []struct{ OrderNo, TrackingNo string }
		if err := q.Table("shipments").Select("order_no, tracking_no").Where("order_no IN ?", orderNos).Find(&parcels).Error; err != nil {
			return err
		}
		for _, p := range parcels {
			doc := &documents[places[p.OrderNo]]
			if !slices.Contains(doc.TrackingNos, p.TrackingNo) {
				doc.TrackingNos = append(doc.TrackingNos, p.TrackingNo)
			}
		}
	}
	return nil
}

// identifiers are the terms that are found from their start only. The first is the order's number.
func (doc document) identifiers() (terms []string) {
	for _, text := range append([]string{doc.OrderNo, doc.Email}, doc.TrackingNos...) {
		if term := fold(text); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// terms are what the index holds of an order.
func (doc document) terms() []string {
	amount := []string{amountTerm(doc.Currency, doc.Amount)}
	terms := slices.Concat(doc.identifiers(), nameTerms(doc.Shipping.Name), phoneTerms(doc.Shipping.Phone), amount)
	for i, term := range terms {
		terms[i] = clip(term)
	}
	// A number that orderd chose starts with the time, which narrows a search enough by itself.
	if madeAt, ours := ident.Time(order.NumberPrefix, doc.OrderNo); ours && doc.CreatedAt.Sub(madeAt).Abs() < time.Minute {
		terms[0] = terms[0][:timedNumberBytes]
	}
	return terms
}
