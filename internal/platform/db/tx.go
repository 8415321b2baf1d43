package db

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"gorm.io/gorm"
)

const txAttemptsMax = 8

// Tx is a GORM transaction, at READ COMMITTED.
type Tx struct {
	*gorm.DB
	// Now is read once, so that every row of one change carries the same time.
	Now time.Time

	signals []signal
}

// Tx runs fn in a transaction, and commits if it returns nil. After a deadlock, or a duplicate key
// that fn did not handle, it runs fn again to see what the winner did. So fn must do nothing but
// database work.
func (d *DB) Tx(ctx context.Context, fn func(*Tx) error) error {
	for attempt := 1; ; attempt++ {
		signals, err := d.transact(ctx, d.write, fn)
		if err == nil {
			d.announce(ctx, signals)
			return nil
		}
		if attempt == txAttemptsMax || !lostRace(err) {
			return err
		}
		Pause(attempt)
	}
}

// BriefTx is for a transaction that many callers share. It has connections of its own, waits a second at most
// for a lock, and is not run again.
func (d *DB) BriefTx(ctx context.Context, fn func(*Tx) error) error {
	signals, err := d.transact(ctx, d.shared, fn)
	if err == nil {
		go d.announce(context.Background(), signals) // No listener may hold up the next group.
	}
	return err
}

// Pause waits before a retry. The wait is random, so that two rivals do not meet again.
func Pause(attempt int) { time.Sleep(rand.N(time.Millisecond << attempt)) }

func (d *DB) transact(ctx context.Context, pool *gorm.DB, fn func(*Tx) error) ([]signal, error) {
	begun := pool.WithContext(ctx).Begin()
	if begun.Error != nil {
		return nil, fmt.Errorf("begin: %w", begun.Error)
	}
	defer begun.Rollback() // This does nothing after a commit.

	tx := &Tx{DB: begun, Now: d.Now()}
	if err := fn(tx); err != nil {
		return nil, err
	}
	if err := begun.Commit().Error; err != nil {
		// Only the cause's text is kept, so that nobody takes it for a reason to run fn again.
		return nil, errors.Join(ErrCommitUnknown, errors.New(err.Error()))
	}
	return tx.signals, nil
}
