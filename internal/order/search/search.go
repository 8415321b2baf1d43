// Package search finds orders by what a customer remembers, and exports lists of them.
//
// Its index is a table of terms, filled from the event feed and never by the request that makes an order.
// The index only proposes: each order that it names is read and tested before it is shown. So an edit
// adds terms and need not delete any, and a term can be cut short.
package search

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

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
	if query.Nothing || wanted.blank {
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
		before = math.MaxInt64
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
	before int64 // The orders from this id up have been dealt with.
	enough int
	found  []int64
}

func (f *finder) find() error {
	if f.filter == (order.Filter{}) {
		return f.findInIndex(time.Time{})
	}

	// A customer, a rare status or a short range of dates may leave so few orders that the index is no help.
	var ids []int64
	if err := f.filter.Select(f.q).Order("created_at").Limit(fewOrdersMax+1).Pluck("id", &ids).Error; err != nil {
		return err
	}
	if len(ids) <= fewOrdersMax {
		return f.test(ids, 0)
	}

	// Only recent orders have a status such as PAID, so the index need not be read further back than the oldest.
	var oldest order.Order
	if err := byIDs(f.q, ids[:1]).Select("created_at").Scan(&oldest).Error; err != nil {
		return err
	}
	return f.findInIndex(oldest.CreatedAt)
}

func (f *finder) findInIndex(since time.Time) error {
	blocks, err := listBlocks(f.q, since, f.filter.To)
	if err != nil {
		return err
	}
	for f.before > 0 && len(f.found) < f.enough {
		blocks = slices.DeleteFunc(blocks, func(block int64) bool { return block > blockOf(f.before-1) })
		if len(blocks) == 0 {
			return nil
		}
		// The candidates are complete only as far back as the look-ups of all spans have reached.
		var candidates []int64
		var floor int64
		for _, s := range f.wanted.spans {
			ids, reached, err := lookUp(f.q, blocks, s, f.before)
			if err != nil {
				return err
			}
			candidates = append(candidates, ids...)
			floor = max(floor, reached)
		}
		if err := f.test(candidates, floor); err != nil {
			return err
		}
		f.before = floor
	}
	return nil
}

// test reads the candidates from the id floor up, newest first, and keeps those that match.
func (f *finder) test(ids []int64, floor int64) error {
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id < floor || id >= f.before })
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
