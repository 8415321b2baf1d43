package store

import (
	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/stock"
)

// Write makes a batch's changes inside the caller's transaction, and waits for any row that is locked.
// A batch can be written once.
func (b *Batch) Write(tx *db.Tx) error { return b.write(tx, waitForLocks) }

// write is every statement that changes orders, in the order of their locks. A table with nothing to write
// costs nothing. Each layer's refusal is its own error, and rolls back all the rest.
func (b *Batch) write(tx *db.Tx, ifLocked lockOption) error {
	if err := InsertRecords(tx, b.records); err != nil { // The record layer.
		return err
	}
	if err := order.UpdateIfUnchanged(tx, b.orders.edited); err != nil { // The version layer.
		return err
	}
	if err := lockHotRows(tx, b.hotRows, ifLocked); err != nil {
		return err
	}
	if err := order.Insert(tx, b.orders.added); err != nil { // The unique-index layer.
		return err
	}
	if err := payment.Insert(tx, b.payments.added); err != nil { // The pay-no layer.
		return err
	}
	if err := b.writeOwnRows(tx); err != nil {
		return err
	}
	if err := event.Insert(tx, b.events); err != nil {
		return err
	}
	if err := b.writeSharedRows(tx); err != nil {
		return err
	}
	if err := forgetNotices(tx, b.noticesEntered); err != nil {
		return err
	}
	if err := job.Schedule(tx, b.jobs); err != nil {
		return err
	}
	return job.Delete(tx, b.jobsDone)
}

// InsertRecords stores answers under their keys. It must share its transaction with their effects.
func InsertRecords(tx *db.Tx, records []idempotent.Record) error {
	return idempotent.Dialect(tx.Name()).Insert(tx.Statement.Context, db.Plain(tx.DB), records...)
}

// writeOwnRows writes the rows that belong to the orders, whose versions guard them.
func (b *Batch) writeOwnRows(tx *db.Tx) error {
	var versionsLoaded []int64
	for _, edit := range b.payments.edited {
		versionsLoaded = append(versionsLoaded, edit.Before.LockVersion)
	}
	if err := db.UpdateAll(tx, b.payments.edited, "lock_version = ?", db.PerEdit(b.payments.edited, versionsLoaded)); err != nil {
		return err
	}
	if err := b.attempts.write(tx, ""); err != nil { // UPDATE attempts …; INSERT INTO attempts …
		return err
	}
	if err := b.refunds.write(tx, ""); err != nil { // UPDATE refunds …; INSERT INTO refunds …
		return err
	}
	if err := b.disputes.write(tx, ""); err != nil { // UPDATE disputes …; INSERT INTO disputes …
		return err
	}
	if err := b.shipments.write(tx, ""); err != nil { // UPDATE shipments …; INSERT INTO shipments …
		return err
	}
	// A settlement closes its cases without the order's version, and a case is closed once.
	if err := b.cases.write(tx, "status = 'open'"); err != nil {
		return err
	}
	return db.InsertAll(tx, b.notes)
}

func (t table[Row]) write(tx *db.Tx, condition string) error {
	if err := db.UpdateAll(tx, t.edited, condition); err != nil {
		return err
	}
	return db.InsertAll(tx, t.added)
}

// writeSharedRows changes what many orders share. No order's version protects that, so each update is
// relative, and has its limit as its condition.
func (b *Batch) writeSharedRows(tx *db.Tx) error {
	if err := stock.FreeUnits(tx, b.unitsFreed); err != nil {
		return err
	}
	if err := stock.TakeUnits(tx, b.unitsTaken); err != nil {
		return err
	}
	if err := stock.MoveAll(tx, b.stock); err != nil {
		return err
	}
	if err := credit.MoveAll(tx, b.credit); err != nil {
		return err
	}
	return capUnpaid(tx, b.cappedCustomers)
}

// forgetNotices deletes kept notices that have been entered, and closes the case that their wait may have opened.
func forgetNotices(tx *db.Tx, entered []payment.EarlyNotice) error {
	for _, n := range entered {
		if err := tx.Delete(&n).Error; err != nil {
			return err
		}
		if _, err := cases.Clear(tx, cases.No(order.CaseUnknownPayment, n.Gateway, n.PayNo), "The payment was recorded."); err != nil {
			return err
		}
	}
	return nil
}
