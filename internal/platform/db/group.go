package db

import (
	"context"
	"errors"
	"slices"
	"time"

	"orderd/internal/platform/coalesce"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/tracing"
)

// Group commit is what makes safety affordable. Writes of one shape that wait at the same moment share one
// transaction, one statement for each step, and one flush to disk. Nothing waits on a timer.

const (
	groupWritesMax = 256
	groupTimeout   = 10 * time.Second
	// groupStall is how long a slow group may hold up the next.
	groupStall = 100 * time.Millisecond
	// groupCrowd is how many writes must wait before a second group is worth a commit of its own.
	// MySQL runs a transaction on one core, so one group at a time would leave the others idle.
	groupCrowd = 32
	// requeuesMax bounds how often a write steps aside for a locked row before it commits alone.
	requeuesMax = 3
)

// errApart tells a write that its group failed, perhaps because of another write.
var errApart = errors.New("the write must be committed apart")

// lockedError tells a write that it was left out of its group, because a row that it needs is locked.
type lockedError struct{ row HotRow }

func (e lockedError) Error() string { return e.row.Table + " has a locked row" }

// group says which writes may share a transaction.
type group struct {
	shape string
	// awaited is set for writes that all found this row locked. They wait for it on one connection.
	awaited HotRow
}

// pendingWrite is one call of Commit.
type pendingWrite struct {
	ctx    context.Context
	write  Write
	result chan error
}

func (d *DB) startGroups() {
	d.groups = coalesce.Queue[group, pendingWrite]{Max: groupWritesMax, Stall: groupStall, Run: d.commitGroup}
	d.waiters = coalesce.Queue[group, pendingWrite]{Max: groupWritesMax, Run: d.commitGroup}
	d.reads = coalesce.Queue[readKind, pendingRead]{Max: sharedReadsMax, Stall: groupStall, Run: readTogether}
	if d.mysql { // SQLite has one writer.
		d.groups.Crowd = groupCrowd
	}
}

// Commit makes a write, and returns when it is on disk. If the database refuses anything in a group,
// each of its writes is committed apart, so an error is always the write's own.
func (d *DB) Commit(ctx context.Context, w Write) error {
	ctx, span := tracing.Within(ctx, "SQL batch") // The shared statements belong to no one caller.
	defer span.End()

	g := group{shape: w.shape()}
	err := d.knownLocked(g, w)
	if err == nil {
		err = join(ctx, &d.groups, g, w)
	}
	for range requeuesMax {
		locked, ok := errors.AsType[lockedError](err)
		if !ok {
			break
		}
		g.awaited = locked.row
		err = join(ctx, &d.waiters, g, w)
	}
	if _, locked := errors.AsType[lockedError](err); locked || errors.Is(err, errApart) {
		return d.commitAlone(ctx, w)
	}
	return err
}

func (d *DB) commitAlone(ctx context.Context, w Write) error {
	return d.Tx(ctx, func(tx *Tx) error {
		// Hot rows come first, as they do in a group. Taking rows in one order avoids deadlocks.
		if _, err := lockHotRows(tx, w.hotRows(), waitForLocks); err != nil {
			return err
		}
		return tx.Apply(w)
	})
}

// knownLocked saves a write from trying for a row that others here are queueing for already.
func (d *DB) knownLocked(g group, w Write) error {
	for _, row := range w.hotRows() {
		if d.waiters.Busy(group{shape: g.shape, awaited: row}) {
			return lockedError{row}
		}
	}
	return nil
}

// join queues a write, and waits for its result or for the caller's deadline. After the deadline the
// write may still commit, as after any time-out.
func join(ctx context.Context, queue *coalesce.Queue[group, pendingWrite], g group, w Write) error {
	p := pendingWrite{ctx: ctx, write: w, result: make(chan error, 1)}
	queue.Add(g, p)
	select {
	case err := <-p.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *DB) commitGroup(g group, pending []pendingWrite) {
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	pool, waits := d.shared, g.awaited != HotRow{}
	if waits {
		pool = d.write
	}

	signals, err := d.transact(ctx, pool, func(tx *Tx) (err error) {
		if waits {
			if _, err := lockHotRows(tx, []HotRow{g.awaited}, waitForLocks); err != nil {
				pending = answerAll(pending, err) // Each would have waited just as long alone.
				return err
			}
		}
		if pending, err = setAsideBlocked(tx, pending); err != nil {
			return err
		}
		return errs.CatchPanic(func() error { return applyPending(tx, pending) })
	})

	switch {
	case err == nil:
		go d.announce(context.Background(), signals)
		answerAll(pending, nil)
	case errors.Is(err, errCommitUnknown):
		answerAll(pending, err) // They may have committed, so they must not be made again.
	case len(pending) == 1 && !Transient(err):
		answerAll(pending, err)
	default:
		answerAll(pending, errApart)
	}
}

// setAsideBlocked locks the hot rows that are free, and returns the writes that need no other.
func setAsideBlocked(tx *Tx, pending []pendingWrite) ([]pendingWrite, error) {
	var wanted []HotRow
	for _, p := range pending {
		wanted = append(wanted, p.write.hotRows()...)
	}
	got, err := lockHotRows(tx, wanted, skipLocked)
	if err != nil {
		return pending, err
	}
	return slices.DeleteFunc(pending, func(p pendingWrite) bool {
		for _, row := range p.write.hotRows() {
			if !got[row] {
				p.result <- lockedError{row}
				return true
			}
		}
		return false
	}), nil
}

// applyPending makes the writes whose callers are still waiting.
func applyPending(tx *Tx, pending []pendingWrite) error {
	var writes []Write
	for _, p := range pending {
		if p.ctx.Err() == nil {
			writes = append(writes, p.write)
		}
	}
	if len(writes) == 0 {
		return nil
	}
	return applyTogether(tx, writes)
}

// answerAll gives every write its result, and returns none as still pending.
func answerAll(pending []pendingWrite, result error) []pendingWrite {
	for _, p := range pending {
		// A write whose caller has given up may have been left out, so it is never told that it committed.
		if err := p.ctx.Err(); err != nil {
			p.result <- err
		} else {
			p.result <- result
		}
	}
	return nil
}
