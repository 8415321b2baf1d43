package order

// The version layer is an optimistic lock. It stops a lost update: two writers read one order, each
// decides from what it read, and the second overwrites the first. Nobody locks the order to read it.
// Each UPDATE names the version that was read, so only the first of them finds its row.
//
// It cannot tell a retry from a rival: a repeated edit is refused as stale. The record layer, in
// front of it, is what replays the first answer.

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const staleAttemptsMax = 8

// ErrStale means that the order changed between its reading and its update.
var ErrStale = errors.New("the order changed after it was read")

// columns are the new values of an update, by column.
type columns map[string]any

// update takes one order from the version that was read to the next.
type update struct {
	orderNo     string
	versionRead int64
	set         columns
}

// nextVersion is the only way that an order changes: to the next version, with one event. The order
// has its new values already, and set names them for the database.
func (s Service) nextVersion(o Order, set columns, what event.Type, actor string, now time.Time) (Order, db.Write) {
	u := update{orderNo: o.OrderNo, versionRead: o.Version, set: set}
	o.Version++
	o.UpdatedAt = now
	set["version"] = o.Version
	set["updated_at"] = o.UpdatedAt

	statement := "update orders set " + strings.Join(slices.Sorted(maps.Keys(set)), " ")
	o, announce := s.announce(o, what, actor)
	return o, db.Write{db.NewStep(statement, updateIfUnchanged, u), announce}
}

// updateIfUnchanged updates any number of orders in one statement. For one order that is
//
//	UPDATE orders SET status = ?, version = ?, … WHERE order_no IN (?) AND version = ?
func updateIfUnchanged(tx *db.Tx, updates []update) error {
	var numbers []string
	var versionsRead []int64
	values := map[string][]any{}
	for _, u := range updates {
		numbers = append(numbers, u.orderNo)
		versionsRead = append(versionsRead, u.versionRead)
		for column, value := range u.set {
			values[column] = append(values[column], value)
		}
	}
	set := map[string]any{}
	for column := range values {
		set[column] = db.PerRow("order_no", numbers, values[column])
	}

	result := tx.Table(db.UsingIndex(tx.DB, "orders", "uk_order_no")).
		Where("order_no IN ?", numbers).
		Where("version = ?", db.PerRow("order_no", numbers, versionsRead)).
		Updates(set)
	if result.Error != nil {
		return result.Error
	}
	if result.RowsAffected != int64(len(updates)) {
		return ErrStale
	}
	return nil
}

// CheckVersion is for a caller who sent If-Match. Their edit was made for that version, so it must
// not be applied to another.
func CheckVersion(o Order, seen int64) error {
	if o.Version != seen {
		return errs.New(errs.VersionConflict, "order %s is at version %d, not %d", o.OrderNo, o.Version, seen).By(errs.LayerVersion)
	}
	return nil
}

// RetryIfStale has a writer who lost a race read the order again, and decide again. A caller who sent
// If-Match is then refused by CheckVersion.
func RetryIfStale(readAndWrite func() error) error {
	for attempt := 1; attempt <= staleAttemptsMax; attempt++ {
		if err := readAndWrite(); !errors.Is(err, ErrStale) {
			return err
		}
		db.Pause(attempt)
	}
	return errs.New(errs.Unavailable, "others kept getting there first, so nothing was done; send it again")
}
