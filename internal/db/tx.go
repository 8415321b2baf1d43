package db

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"
)

const txAttemptsMax = 8

// Tx is one caller's view of a transaction. Rows written through a Table or by Append are sent to the
// database together, just before the commit or the next use of SQL.
type Tx struct {
	Ctx context.Context
	// Now is read once, so that every row of one change carries the same time.
	Now time.Time

	unit    *unit
	undo    []func()
	signals []signal

	// In a batch, these say why the caller's function could not finish yet.
	shared     bool
	needsRows  buffer
	needsAlone bool
}

// Tx runs fn in a transaction of its own and commits if it returns nil. A transaction that loses
// a race (a duplicate key, a deadlock) is run again, so fn must do nothing but database work.
func (d *DB) Tx(ctx context.Context, fn func(*Tx) error) error {
	for attempt := 1; ; attempt++ {
		var tx *Tx
		err := inUnit(ctx, d.write, func(u *unit) error {
			tx = &Tx{Ctx: ctx, Now: d.Now(), unit: u}
			return fn(tx)
		})
		if err == nil {
			d.announce(ctx, tx.signals)
			return nil
		}
		if !lostRace(err) || attempt == txAttemptsMax {
			return err
		}
		time.Sleep(rand.N(time.Millisecond << attempt))
	}
}

// SQL is the transaction for queries that a Table cannot express. It sees the transaction's own
// writes. It must not change a row that the transaction also reads through a Table.
func (tx *Tx) SQL() *gorm.DB {
	session, err := tx.unit.sql.Session(&gorm.Session{}), errNeedsAlone
	if tx.shared {
		tx.needsAlone = true
	} else {
		err = tx.unit.flush()
	}
	_ = session.AddError(err) // fails the statement that follows
	return session
}

// unit is an open database transaction and the rows that it holds.
type unit struct {
	sql     *gorm.DB
	buffers []buffer // by rank
	hopeful bool     // the first attempt of a batch, which Guess may gamble with
}

// buffer is what a unit has read from, wants from, or has yet to write to one table.
type buffer interface {
	rank() Rank
	load(*gorm.DB) error
	flush(*gorm.DB) error
}

// bufferOf finds the unit's buffer of one type, or adds it.
func bufferOf[B buffer](u *unit, create func() B) B {
	for _, b := range u.buffers {
		if found, ok := b.(B); ok {
			return found
		}
	}
	created := create()
	u.buffers = append(u.buffers, created)
	slices.SortStableFunc(u.buffers, func(a, b buffer) int { return int(a.rank() - b.rank()) })
	return created
}

func (u *unit) flush() error {
	for _, b := range u.buffers {
		if err := b.flush(u.sql); err != nil {
			return err
		}
	}
	return nil
}

func inUnit(ctx context.Context, pool *gorm.DB, fn func(*unit) error) error {
	u := &unit{sql: pool.WithContext(ctx).Begin()}
	if err := u.sql.Error; err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	defer u.sql.Rollback() // does nothing after a commit
	if err := fn(u); err != nil {
		return err
	}
	if err := u.flush(); err != nil {
		return err
	}
	if err := u.sql.Commit().Error; err != nil {
		return errors.Join(errCommitUnknown, fmt.Errorf("commit: %s", err.Error())) // unwrapped, so never rerun
	}
	return nil
}
