package search

import (
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
)

// aspects are the parts of an order that have terms. An event indexes only those that it can have changed.
type aspects int

const (
	own      aspects = 1 << iota // These are its number, time and total, and its customer's details.
	parcels                      // These are its tracking numbers.
	payments                     // These are the numbers of its payments and disputes.

	everything = own | parcels | payments
)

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
	References  []string
}

func byIDs(q *gorm.DB, ids []int64) *gorm.DB {
	return q.Table(db.UsingIndex(q, "orders", "PRIMARY")).Where("id IN ?", ids)
}

// readDocuments reads the orders that a query of their table selects. The indexer, the search and the audit
// all see orders through it.
func readDocuments(orders *gorm.DB) ([]document, error) {
	return readAspects(orders, allAspects)
}

func allAspects(string) aspects { return everything }

// readAspects reads other tables only for the orders that need them. It scans by hand, since it runs for
// every order that is made.
func readAspects(orders *gorm.DB, wanted func(orderNo string) aspects) (documents []document, err error) {
	rows, err := orders.Select("id, order_no, email, currency, amount, created_at, shipping, tracking_no").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var doc document
		var shipping []byte
		var trackingNo string
		if err := rows.Scan(&doc.ID, &doc.OrderNo, &doc.Email, &doc.Currency, &doc.Amount, &doc.CreatedAt, &shipping, &trackingNo); err != nil {
			return nil, err
		}
		// No address, or a damaged one, gives no terms. It must not stop the index for all other orders.
		_ = json.Unmarshal(shipping, &doc.Shipping)
		doc.TrackingNos = []string{trackingNo}
		documents = append(documents, doc)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	q := orders.Session(&gorm.Session{NewDB: true})
	for _, source := range numberSources {
		lists := map[string]*[]string{}
		for i, doc := range documents {
			if wanted(doc.OrderNo)&source.aspect != 0 {
				lists[doc.OrderNo] = source.list(&documents[i])
			}
		}
		if err := source.fill(q, lists); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// numberSource is a column of another table that holds numbers of an order.
type numberSource struct {
	aspect        aspects
	table, column string
	list          func(*document) *[]string
}

var numberSources = []numberSource{
	{parcels, "shipments", "tracking_no", func(doc *document) *[]string { return &doc.TrackingNos }},
	{payments, "payment_record", "pay_no", func(doc *document) *[]string { return &doc.References }},
	{payments, "disputes", "dispute_no", func(doc *document) *[]string { return &doc.References }},
}

// fill adds to the list of each order number.
func (s numberSource) fill(q *gorm.DB, lists map[string]*[]string) error {
	for orderNos := range slices.Chunk(slices.Collect(maps.Keys(lists)), ordersPerTest) {
		var rows []struct{ OrderNo, Number string }
		if err := q.Table(s.table).Select("order_no, "+s.column+" AS number").Where("order_no IN ?", orderNos).Find(&rows).Error; err != nil {
			return err
		}
		for _, row := range rows {
			*lists[row.OrderNo] = append(*lists[row.OrderNo], row.Number)
		}
	}
	return nil
}

// terms are what the index holds of some aspects of an order.
func (doc document) terms(of aspects) (terms []string) {
	if of&own != 0 {
		terms = doc.ownTerms()
	}
	for _, trackingNo := range doc.TrackingNos {
		if squeezed := squeeze(fold(trackingNo)); squeezed != "" && of&parcels != 0 {
			terms = append(terms, squeezed)
		}
	}
	for _, reference := range doc.References {
		if squeezed := squeeze(fold(reference)); squeezed != "" && of&payments != 0 {
			terms = append(terms, referenceTerm(squeezed))
		}
	}
	for i, term := range terms {
		terms[i] = clip(term)
	}
	return terms
}

func (doc document) ownTerms() []string {
	number := fold(doc.OrderNo)
	// A number that orderd chose starts with the time, which narrows a search enough by itself.
	if madeAt, ours := ident.Time(order.NumberPrefix, doc.OrderNo); ours && doc.CreatedAt.Sub(madeAt).Abs() < time.Minute {
		number = number[:timedNumberBytes]
	}
	terms := []string{literalTerm(number), timeTerm(doc.CreatedAt), totalTerm(TotalOf(doc.Amount, doc.Currency), doc.Currency)}
	if doc.Email != "" {
		terms = append(terms, literalTerm(fold(doc.Email)))
	}
	return slices.Concat(terms, parseName(doc.Shipping.Name).terms(), phoneForms(fold(doc.Shipping.Phone)))
}
