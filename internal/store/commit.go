package store

// Group commit is what makes safety affordable. Changes that wait at the same moment share one transaction,
// one statement for each table, and one flush to disk. Nothing waits on a timer.

import (
	"context"
	"errors"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/coalesce"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/tracing"
)

const (
	groupChangesMax = 256
	// largeBytes is how much a change may store and still join a group, which so has a budget of bytes too.
	largeBytes   = 32 << 10
	groupTimeout = 10 * time.Second
	// groupCrowd is how many changes must be waiting for a second group to run beside the first. Fewer would
	// make the groups small, and each statement dear.
	groupCrowd = 24
	// groupStall is how long a slow group may hold up the next.
	groupStall = 100 * time.Millisecond
)

// errAlone tells a change that it could not commit with its group, perhaps because of another change.
var errAlone = errors.New("the change must be committed alone")

// pending is one call of Commit.
type pending struct {
	ctx     context.Context
	change  *order.Change
	hotRows []hotRow
	events  event.Packed
	records []idempotent.Record
	result  chan error
}

func (s *Store) startGroups() {
	s.groups = coalesce.Queue[hotRow, pending]{Max: groupChangesMax, Stall: groupStall, Run: s.commitGroup}
	if !s.db.Embedded() { // SQLite has one writer.
		s.groups.Crowd = groupCrowd
	}
	s.waiters = coalesce.Queue[hotRow, pending]{Max: groupChangesMax, Run: s.commitGroup}
}

// Commit writes a change with its events and its request's records, and returns when they are on disk. An
// error is always the change's own. After the caller's deadline it may still commit, as after any time-out.
func (s *Store) Commit(ctx context.Context, c *order.Change, events []event.Event, records []idempotent.Record) error {
	if len(records) == 0 && !c.DoesAnything() {
		return nil
	}
	ctx, span := tracing.Within(ctx, "SQL batch") // The shared statements belong to no one caller.
	defer span.End()

	p := pending{ctx: ctx, change: c, hotRows: hotRowsOf(c), events: event.Pack(events), records: records, result: make(chan error, 1)}
	if bytesOf(events, records) <= largeBytes {
		if err := s.commitWithOthers(p); !errors.Is(err, errAlone) {
			return err
		}
	}
	return s.db.Tx(ctx, func(tx *db.Tx) error { return batchOf(p).Write(tx) })
}

func (s *Store) commitWithOthers(p pending) error {
	// It does not try for a row that others here are waiting for already.
	for _, row := range p.hotRows {
		if s.waiters.Busy(row) {
			return p.join(&s.waiters, row)
		}
	}
	err := p.join(&s.groups, hotRow{})
	if locked, ok := errors.AsType[lockedError](err); ok {
		return p.join(&s.waiters, locked[0])
	}
	return err
}

// join has commitGroup write the change, and waits for that.
func (p pending) join(queue *coalesce.Queue[hotRow, pending], awaited hotRow) error {
	queue.Add(awaited, p)
	select {
	case err := <-p.result:
		return err
	case <-p.ctx.Done():
		return p.ctx.Err()
	}
}

// commitGroup commits the changes that have piled up. If they are waiting for a locked row, they do so together, on one connection.
func (s *Store) commitGroup(awaited hotRow, group []pending) {
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	transact, ifLocked := s.db.BriefTx, skipLocked
	if awaited != (hotRow{}) {
		transact, ifLocked = s.db.Tx, waitForLocks
	}
	group, rivals := splitRivals(group)
	defer answerAll(rivals, errAlone)

	for len(group) > 0 {
		err := errs.CatchPanic(func() error {
			return transact(ctx, func(tx *db.Tx) error { return batchOf(group...).write(tx, ifLocked) })
		})
		// After an unconfirmed commit nothing may be made again. And each waiter would have waited as long alone.
		if err == nil || errors.Is(err, db.ErrCommitUnknown) || ifLocked == waitForLocks && db.Blocked(err) {
			answerAll(group, err)
			return
		}
		rest := s.answerCulprits(ctx, group, err)
		if len(rest) == len(group) {
			answerAll(group, errAlone)
			return
		}
		group = rest
	}
}

// splitRivals keeps one change for each order and each key. Of the others, the database would refuse one and
// so undo the whole group. It also leaves out those whose callers have given up.
func splitRivals(all []pending) (group, rivals []pending) {
	taken := map[string]bool{}
	for _, p := range all {
		var names []string
		if p.change.OrderNo != "" {
			names = append(names, p.change.OrderNo)
		}
		for _, r := range p.records {
			names = append(names, r.Key.Scope+"\n"+r.Key.Name)
		}
		if p.ctx.Err() != nil {
			continue
		}
		if slices.ContainsFunc(names, func(name string) bool { return taken[name] }) {
			rivals = append(rivals, p)
			continue
		}
		for _, name := range names {
			taken[name] = true
		}
		group = append(group, p)
	}
	return group, rivals
}

func batchOf(group ...pending) *Batch {
	b := &Batch{}
	for _, p := range group {
		b.Add(p.change, p.events, p.records)
	}
	return b
}

func bytesOf(events []event.Event, records []idempotent.Record) (total int) {
	for _, e := range events {
		total += len(e.Data)
	}
	for _, r := range records {
		total += len(r.Response)
	}
	return total
}

func answerAll(group []pending, result error) {
	for _, p := range group {
		p.result <- result
	}
}
