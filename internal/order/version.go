package order

// The version layer is an optimistic lock. It stops a lost update: two writers load one order, each
// decides from what it saw, and the second overwrites the first. Nobody locks the order to load it.
// Every change to any of its rows updates the order, and names the lock_version that was loaded, so only
// the first writer finds its row. The second loads the order again, and decides again.
//
// It cannot tell a retry from a rival: a repeated edit is refused as stale. The record layer, in
// front of it, is what replays the first answer.

import (
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// UpdateIfUnchanged writes what differs in any number of orders, or fails with db.ErrStale. For one order that is
//
//	UPDATE orders SET lock_version = 8, status = 'PAID', … WHERE id IN (42) AND lock_version = 7
func UpdateIfUnchanged(tx *db.Tx, edits []db.Edit[Order]) error {
	var versionsLoaded []int64
	for i := range edits {
		versionsLoaded = append(versionsLoaded, edits[i].Before.LockVersion)
		edits[i].After.LockVersion++
	}
	return db.UpdateAll(tx, edits, "lock_version = ?", db.PerEdit(edits, versionsLoaded))
}

// CheckVersion is for a caller who sent If-Match. Their edit was made for that version, so it must
// not be applied to another.
func (o Order) CheckVersion(seen int64) error {
	if o.Version != seen {
		return errs.New(errs.VersionConflict, "order %s is at version %d, not %d", o.OrderNo, o.Version, seen).By(errs.LayerVersion)
	}
	return nil
}
