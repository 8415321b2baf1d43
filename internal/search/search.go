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
	"time"

	"gorm.io/gorm"

	"orderd/internal/order"
	"orderd/internal/platform/db"
)

const (
	// fewOrdersMax is how many orders it is quicker to test one by one than to look up in the index.
	fewOrdersMax     = 1000
	ordersPerTest    = 1000
	blocksPerReadMax = 32
)

// Result is a page of orders, newest first.
type Result struct {
	db.List[order.Order]
	// Reasons say what the query's text has matched, by the order's id.
	Reasons map[int64][]Reason
}

// List returns a page of the orders that a query selects.
func List(ctx context.Context, d *db.DB, query Query, page db.Page) (result Result, err error) {
	wanted, err := query.parse()
	if err != nil || query.Nothing || wanted.blank {
		return result, err
	}
	if len(wanted.plans()) == 0 {
		result.List, err = order.List(ctx, d, query.Filter, page)
		return result, err
	}
	limit, before, err := page.Bounds()
	if err != nil {
		return result, err
	}
	if before == 0 {
		catchUp(ctx, d)
		before = math.MaxInt64
	}

	// One more than the page is looked for, to learn whether there is a next.
	f := finder{q: d.Read(ctx), filter: query.Filter, wanted: wanted, before: before, enough: limit + 1, reasons: map[int64][]Reason{}}
	if err := f.find(); err != nil {
		return result, err
	}
	list, err := db.Cut[order.Order](f.q.Where("id IN ?", f.found).Order("id DESC"), limit)
	return Result{List: list, Reasons: f.reasons}, err
}

// finder collects the ids of matching orders, highest first, until it has enough.
type finder struct {
	q       *gorm.DB
	filter  order.Filter
	wanted  criteria
	before  int64 // The orders from this id up were on earlier pages.
	enough  int
	found   []int64
	reasons map[int64][]Reason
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
		return f.test(ids)
	}

	// Only recent orders have a status such as PAID, so the index need not be read further back than the oldest.
	var oldest order.Order
	if err := byIDs(f.q, ids[:1]).Select("created_at").Scan(&oldest).Error; err != nil {
		return err
	}
	return f.findInIndex(oldest.CreatedAt)
}

func (f *finder) findInIndex(since time.Time) error {
	backlog, err := readBacklog(f.q)
	if err != nil {
		return err
	}
	if backlog > 0 {
		return ErrIndexing
	}
	blocks, err := listBlocks(f.q, since, f.filter.To)
	if err != nil {
		return err
	}
	blocks = slices.DeleteFunc(blocks, func(block int64) bool { return block > blockOf(f.before-1) })
	if len(blocks) == 0 {
		return nil
	}

	var rare []int64
	var common []plan
	for _, p := range f.wanted.plans() {
		orders, err := p.proposeIfRare(f.q, blocks)
		if err != nil {
			return err
		}
		if orders == nil {
			common = append(common, p)
		}
		rare = append(rare, orders.ids()...)
	}
	if len(common) == 0 {
		return f.test(rare)
	}
	return f.walk(blocks, common, rare)
}

// walk goes back through the blocks, more of them at each step. Common words fill a page from the first.
func (f *finder) walk(blocks []int64, common []plan, rare []int64) error {
	for size := 1; len(blocks) > 0 && len(f.found) < f.enough; size = min(2*size, blocksPerReadMax) {
		some := blocks[:min(size, len(blocks))]
		blocks = blocks[len(some):]
		candidates := slices.DeleteFunc(slices.Clone(rare), func(id int64) bool { return !slices.Contains(some, blockOf(id)) })
		for _, p := range common {
			ids, err := p.propose(f.q, some)
			if err != nil {
				return err
			}
			candidates = append(candidates, ids...)
		}
		if err := f.test(candidates); err != nil {
			return err
		}
	}
	return nil
}

// test reads the candidates, newest first, and keeps those that match.
func (f *finder) test(ids []int64) error {
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id >= f.before })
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
			if reasons, ok := f.wanted.match(doc); ok {
				f.reasons[doc.ID] = reasons
				f.found = append(f.found, doc.ID)
			}
		}
	}
	return nil
}
