package search

import (
	"fmt"
	"slices"

	"gorm.io/gorm"

	"orderd/internal/event"
)

// Audit compares the index with the orders, in a snapshot. It names the orders that lack a term, unless
// the indexer has yet to reach them, and the erased orders that have a term too many.
func Audit(q *gorm.DB, findingsMax int) (findings []string, err error) {
	backlogID, err := readBacklog(q)
	if err != nil {
		return nil, err
	}
	waiting, err := waitingOrders(q)
	if err != nil {
		return nil, err
	}
	var lastID int64
	if err := q.Raw("SELECT COALESCE(MAX(id), 0) FROM orders").Scan(&lastID).Error; err != nil {
		return nil, err
	}
	reached := func(doc document) bool { return doc.ID > backlogID && !waiting[doc.OrderNo] }
	for number := int64(0); number <= blockOf(lastID) && len(findings) < findingsMax; number++ {
		found, err := auditBlock(q, number, reached)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	return findings[:min(len(findings), findingsMax)], nil
}

// waitingOrders are those with an event that the indexer has not seen.
func waitingOrders(q *gorm.DB) (map[string]bool, error) {
	lastSeq, err := event.Position(q, followerName)
	if err != nil {
		return nil, err
	}
	var unnumbered, numbered []string
	if err := event.Unnumbered(q).Pluck("order_no", &unnumbered).Error; err != nil {
		return nil, err
	}
	err = q.Table("feed f").Joins("JOIN events e ON e.id = f.event_id").Where("f.seq > ?", lastSeq).Pluck("e.order_no", &numbered).Error
	waiting := map[string]bool{}
	for _, orderNo := range slices.Concat(unnumbered, numbered) {
		waiting[orderNo] = true
	}
	return waiting, err
}

func auditBlock(q *gorm.DB, number int64, reached func(document) bool) (findings []string, err error) {
	orders := q.Table("orders").Where("id >= ? AND id < ?", number*ordersPerBlock, (number+1)*ordersPerBlock).Session(&gorm.Session{})
	documents, err := readDocuments(orders)
	if err != nil {
		return nil, err
	}
	// A later change, such as a corrected tracking number, may rightly have left an old term behind.
	var erasedIDs []int64
	const noParcelChanged = "NOT EXISTS (SELECT 1 FROM shipments s WHERE s.order_no = orders.order_no AND s.updated_at > orders.erased_at)"
	if err := orders.Where("erased_at = updated_at").Where(noParcelChanged).Pluck("id", &erasedIDs).Error; err != nil {
		return nil, err
	}
	var entries []entry
	if err := inBlocks(q, number).Select("term, first_id, members").Find(&entries).Error; err != nil {
		return nil, err
	}
	indexed := map[int64][]string{}
	for _, e := range entries {
		for _, id := range e.orderIDs() {
			indexed[id] = append(indexed[id], string(e.Term))
		}
	}

	for _, doc := range documents {
		// Money that came before its order, and did not pay it, has no event that would index its number.
		if reached(doc) && !containsAll(indexed[doc.ID], doc.terms(own|parcels)) {
			findings = append(findings, fmt.Sprintf("order %q is missing from the search index", doc.OrderNo))
		}
		if !containsAll(doc.terms(everything), indexed[doc.ID]) && slices.Contains(erasedIDs, doc.ID) {
			findings = append(findings, fmt.Sprintf("order %q is erased, but the search index still has its data", doc.OrderNo))
		}
	}
	return findings, nil
}

func containsAll(terms, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(terms, term) })
}
