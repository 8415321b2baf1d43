// Package search finds orders by what a customer remembers, and exports lists of them.
//
// Its index is a table of terms, filled from the event feed and never by the request that makes an order.
// The index only proposes: each order that it names is read and tested before it is shown. So an edit
// adds terms and need not delete any, and a term can be cut short.
package search

import (
	"context"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"orderd/internal/order"
	"orderd/internal/platform/db"
)

const (
	// fewOrdersMax is how many orders it is quicker to test one by one than to look up in the index.
	fewOrdersMax  = 1000
	ordersPerTest = 1000
)

// List returns a page of the orders that a query selects, newest first.
func List(ctx context.Context, d *db.DB, query Query, page db.Page) (db.List[order.Order], error) {
	var none db.List[order.Order]
	wanted, err := query.parse()
	if err != nil {
		return none, err
	}
	if query.Nothing {
		return none, nil
	}
	if len(wanted.spans) == 0 {
		return order.List(ctx, d, query.Filter, page)
	}
	limit, before, err := page.Bounds()
	if err != nil {
		return none, err
	}
	if before == 0 {
		catchUp(ctx, d)
	}

	// One more than the page is looked for, to learn whether there is a next.
	f := finder{q: d.Read(ctx), filter: query.Filter, wanted: wanted, before: before, enough: limit + 1}
	if err := f.find(); err != nil {
		return none, err
	}
	return readPage(f.q, f.found, limit)
}

func readPage(q *gorm.DB, ids []int64, limit int) (list db.List[order.Order], err error) {
	if len(ids) == 0 {
		return list, nil
	}
	if len(ids) > limit {
		ids = ids[:limit]
		list.Next = strconv.FormatInt(ids[limit-1], 10)
	}
	err = q.Where("id IN ?", ids).Order("id DESC").Find(&list.Rows).Error
	return list, err
}

// finder collects the ids of matching orders, highest first, until it has enough.
type finder struct {
	q      *gorm.DB
	filter order.Filter
	wanted criteria
	before int64 // This is the cursor's id, or 0 on the first page.
	enough int
	found  []int64
}

func (f *finder) find() error {
	// A customer, a rare status or a short range of dates may leave so few orders that the index is no help.
	if f.filter != (order.Filter{}) {
		var ids []int64
		if err := f.filter.Select(f.q).Limit(fewOrdersMax+1).Pluck("id", &ids).Error; err != nil {
			return err
		}
		if len(ids) <= fewOrdersMax {
			return f.test(ids)
		}
	}

	blocks, err := listBlocks(f.q, f.filter, f.before)
	if err != nil {
		return err
	}
	for len(blocks) > 0 && len(f.found) < f.enough {
		var ids []int64
		if ids, blocks, err = lookUp(f.q, blocks, f.wanted.spans); err != nil {
			return err
		}
		if err := f.test(ids); err != nil {
			return err
		}
	}
	return nil
}

// test reads candidates, newest first, and keeps those that match.
func (f *finder) test(ids []int64) error {
	if f.before > 0 {
		ids = slices.DeleteFunc(ids, func(id int64) bool { return id >= f.before })
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	slices.Reverse(ids)

	// Most candidates match, so the first read is of one page. If those do not, the reads get larger.
	for size := f.enough; len(ids) > 0 && len(f.found) < f.enough; size = min(2*size, ordersPerTest) {
		some := ids[:min(size, len(ids))]
		ids = ids[len(some):]
		documents, err := readDocuments(f.filter.Where(byIDs(f.q, some)).Order("id DESC"))
		if err != nil {
			return err
		}
		for _, doc := range documents {
			if f.wanted.match(doc) {
				f.found = append(f.found, doc.ID)
			}
		}
	}
	return nil
}
