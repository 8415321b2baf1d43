package search

import (
	"math"
	"slices"

	"gorm.io/gorm"
)

const (
	// rareEntriesMax is how many entries a need may have in all, and still be read in one go.
	rareEntriesMax = 200
	// entriesPerOrder is about how many entries can be read in the time that testing one order takes.
	entriesPerOrder = 20
)

// plan proposes the orders that meet all of its needs.
type plan []need

// need is met by an order that has a term in any of its spans.
type need struct {
	spans []span
	seen  int // It had so many entries in the last blocks that were read, or more.
}

// orderSet has a bit for each order, by the first id of its group.
type orderSet map[int64]int64

func (s orderSet) ids() (ids []int64) {
	for firstID, members := range s {
		ids = append(ids, entry{FirstID: firstID, Members: members}.orderIDs()...)
	}
	return ids
}

// read returns the orders that meet a need in some blocks. It gives up, and returns nil, at entriesMax.
func (n *need) read(q *gorm.DB, blocks []int64, entriesMax int) (orderSet, error) {
	orders := orderSet{}
	n.seen = 0
	for _, s := range n.spans {
		entries, err := s.addTo(orders, inBlocks(q, blocks...).Limit(entriesMax-n.seen))
		n.seen += entries
		if err != nil || n.seen == entriesMax {
			return nil, err
		}
	}
	return orders, nil
}

// addTo scans by hand, since a common prefix has thousands of entries in a block.
func (s span) addTo(orders orderSet, q *gorm.DB) (entries int, err error) {
	q = q.Select("first_id, members").Where("term >= ? AND term < ?", []byte(s.from), []byte(s.to))
	if s.currency != "" {
		q = q.Where("SUBSTR(term, -3) = ?", []byte(s.currency))
	}
	rows, err := q.Rows()
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for ; rows.Next(); entries++ {
		var firstID, members int64
		if err := rows.Scan(&firstID, &members); err != nil {
			return 0, err
		}
		orders[firstID] |= members
	}
	return entries, rows.Err()
}

// proposeIfRare returns all the candidates of a plan that has a rare need, and otherwise nil. Most searches end here.
func (p plan) proposeIfRare(q *gorm.DB, blocks []int64) (orderSet, error) {
	for _, n := range p {
		if orders, err := n.read(q, blocks, rareEntriesMax); orders != nil || err != nil {
			return orders, err
		}
	}
	return nil, nil
}

// propose returns the candidates in a few blocks. It starts from the need that was rarest in the last ones, and
// narrows by each other need unless that is dearer than testing the orders.
func (p plan) propose(q *gorm.DB, blocks []int64) ([]int64, error) {
	slices.SortStableFunc(p, func(a, b need) int { return a.seen - b.seen })
	candidates, err := p[0].read(q, blocks, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	ids := candidates.ids()
	for i := 1; i < len(p) && len(ids) > 0; i++ {
		others, err := p[i].read(q, blocks, len(ids)*entriesPerOrder)
		if err != nil {
			return nil, err
		}
		if others == nil {
			continue
		}
		for firstID := range candidates {
			candidates[firstID] &= others[firstID]
		}
		ids = candidates.ids()
	}
	return ids, nil
}
