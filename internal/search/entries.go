package search

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

const (
	// ordersPerGroup is part of the stored format.
	ordersPerGroup = 32

	entriesPerInsert = 500
)

// entry is a row of the index. It says which orders of a group of consecutive ids have a term. Neighbours
// often share a price or a word, most of all in a rush, and then they share the row.
type entry struct {
	Term    []byte
	FirstID int64 // This is the group's first id.
	Members int64 // Bit n stands for the order FirstID+n.
}

// groupOf returns the first id of an order's group, and the order's bit in it.
func groupOf(orderID int64) (firstID, bit int64) {
	return orderID - orderID%ordersPerGroup, 1 << (orderID % ordersPerGroup)
}

func (e entry) orderIDs() (ids []int64) {
	for n := range int64(ordersPerGroup) {
		if e.Members&(1<<n) != 0 {
			ids = append(ids, e.FirstID+n)
		}
	}
	return ids
}

func inBlocks(q *gorm.DB, blocks ...int64) *gorm.DB {
	return q.Table(db.UsingIndex(q, "search_terms", "PRIMARY")).Where("block IN ?", blocks)
}

// entriesOf sorts by term, because rows that arrive in the table's order are cheaper to insert.
func entriesOf(documents []document, wanted func(orderNo string) aspects) (entries []entry) {
	type key struct {
		term    string
		firstID int64
	}
	members := map[key]int64{}
	for _, doc := range documents {
		firstID, bit := groupOf(doc.ID)
		for _, term := range doc.terms(wanted(doc.OrderNo)) {
			members[key{term, firstID}] |= bit
		}
	}
	for k, bits := range members {
		entries = append(entries, entry{Term: []byte(k.term), FirstID: k.firstID, Members: bits})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(bytes.Compare(a.Term, b.Term), cmp.Compare(a.FirstID, b.FirstID))
	})
	return entries
}

// merge inserts entries, and adds their members to those that are there already.
func merge(tx *db.Tx, entries []entry) error {
	var values []any
	for _, e := range entries {
		values = append(values, blockOf(e.FirstID), e.Term, e.FirstID, e.Members)
	}
	rows := "(?,?,?,?)" + strings.Repeat(",(?,?,?,?)", len(entries)-1)
	onDuplicate := " ON CONFLICT DO UPDATE SET members = members | excluded.members"
	if tx.Name() == "mysql" {
		onDuplicate = " ON DUPLICATE KEY UPDATE members = members | VALUES(members)"
	}
	return tx.Exec("INSERT INTO search_terms (block, term, first_id, members) VALUES "+rows+onDuplicate, values...).Error
}

// remove takes orders out of every entry that they have ever had. No index leads from an order to its
// entries, since each new order would pay for it, so this reads their blocks through.
func remove(tx *db.Tx, ids []int64) error {
	leaving := map[int64]int64{}
	var blocks, groups []int64
	for _, id := range ids {
		firstID, bit := groupOf(id)
		leaving[firstID] |= bit
		blocks = append(blocks, blockOf(id))
		groups = append(groups, firstID)
	}
	var entries []entry
	if err := inBlocks(tx.DB, blocks...).Select("term, first_id, members").Where("first_id IN ?", groups).Find(&entries).Error; err != nil {
		return err
	}
	for _, e := range entries {
		if err := keepOnly(tx, e, e.Members&^leaving[e.FirstID]); err != nil {
			return err
		}
	}
	return nil
}

func keepOnly(tx *db.Tx, e entry, members int64) error {
	const row = " WHERE block = ? AND term = ? AND first_id = ?"
	switch members {
	case e.Members:
		return nil
	case 0:
		return tx.Exec("DELETE FROM search_terms"+row, blockOf(e.FirstID), e.Term, e.FirstID).Error
	default:
		return tx.Exec("UPDATE search_terms SET members = ?"+row, members, blockOf(e.FirstID), e.Term, e.FirstID).Error
	}
}
