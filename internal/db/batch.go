package db

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"orderd/internal/tracing"
)

const (
	batchMembersMax  = 256
	batchAttemptsMax = 4
	batchStall       = 100 * time.Millisecond
	batchTimeout     = 4 * time.Second
	// batchCrowd is how many must wait before a second batch is worth its own commit. MySQL runs a
	// transaction on one core, so one batch at a time would leave the others idle.
	batchCrowd = 32
)

var (
	errNeedsRows  = errors.New("the batch has not loaded these rows yet")
	errNeedsAlone = errors.New("this needs a transaction of its own")
)

// member is one caller of Batch.
type member struct {
	ctx  context.Context
	fn   func(*Tx) error
	done chan struct{}

	tx  *Tx // of its last run
	err error
}

// Batch is Tx for hot paths: callers that wait at the same moment share one transaction, and so
// one write to disk. It promises all that Tx does, and returns only after the commit.
//
// Members run one after another, on rows in memory. One that asks for a row that is not there yet
// is undone; one query then locks the rows that all such members want, and they run again. A member
// that fails is undone alone. One that uses Tx.SQL leaves for a transaction of its own, as all do
// if the shared one fails before its commit.
func (d *DB) Batch(ctx context.Context, fn func(*Tx) error) error {
	ctx, span := tracing.Within(ctx, "SQL batch") // the shared statements belong to no one caller
	defer span.End()
	m := &member{ctx: ctx, fn: fn, done: make(chan struct{})}
	d.waiting.Add(m)
	<-m.done
	switch {
	case errors.Is(m.err, errNeedsAlone):
		return d.Tx(ctx, fn)
	case m.err == nil:
		d.announce(ctx, m.tx.signals)
	}
	return m.err
}

func (d *DB) runBatch(members []*member) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	var err error
	for attempt := range batchAttemptsMax {
		err = inUnit(ctx, d.batch, func(u *unit) error {
			u.hopeful = attempt == 0
			return d.runMembers(u, members)
		})
		if !lostRace(err) {
			break
		}
	}
	for _, m := range members {
		switch {
		case errors.Is(err, errCommitUnknown):
			m.err = err // even a refusal may rest on a neighbour's write that is now in doubt
		case err != nil && (len(members) > 1 || m.err == nil || Transient(err)):
			m.err = errNeedsAlone
		}
		close(m.done)
	}
}

func (d *DB) runMembers(u *unit, members []*member) error {
	if len(members) == 1 {
		d.runMember(u, members[0], false)
		return members[0].err
	}
	for _, m := range members {
		d.runMember(u, m, true)
	}
	for {
		// Serving the lowest rank first takes locks in the same order as a lone transaction does.
		next := slices.IndexFunc(u.buffers, func(b buffer) bool {
			return slices.ContainsFunc(members, func(m *member) bool { return m.tx.needsRows == b })
		})
		if next < 0 {
			return nil
		}
		loaded := u.buffers[next]
		if err := loaded.load(u.sql); err != nil {
			return err
		}
		for _, m := range members {
			if m.tx.needsRows == loaded {
				d.runMember(u, m, true)
			}
		}
	}
}

func (d *DB) runMember(u *unit, m *member, shared bool) {
	m.tx = &Tx{Ctx: m.ctx, Now: d.Now(), unit: u, shared: shared}
	m.err = m.call()
	if m.tx.needsAlone {
		m.err, m.tx.needsRows = errNeedsAlone, nil
	}
	if m.err != nil || m.tx.needsRows != nil {
		for _, undo := range slices.Backward(m.tx.undo) {
			undo()
		}
	}
}

func (m *member) call() (err error) {
	if err := m.ctx.Err(); err != nil {
		return err
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return m.fn(m.tx)
}

// fetch gets the rows that b wants: at once when alone, or by ending this run when in a batch.
func (tx *Tx) fetch(b buffer) error {
	if tx.shared {
		tx.needsRows = b
		return errNeedsRows
	}
	return b.load(tx.unit.sql)
}
