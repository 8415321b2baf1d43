package once

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"orderd/internal/idempotent"
)

const (
	// waitMax is how long a repeat waits for the first call.
	waitMax = 5 * time.Second
	// claimTimeout covers the cache's own wait for a first call, and is all that a hung Redis can cost.
	claimTimeout = 1500 * time.Millisecond
	// beginTriesMax allows for a deadlock between repeats, a busy SQLite and connections that have died.
	beginTriesMax = 9
)

var (
	errPanicked = errors.New("once: the work panicked")
	errTxEnded  = errors.New("once: the work ended the transaction itself, which is for the guard to do")
)

// work writes an effect, and returns its answer.
type work func(tx *sql.Tx) (idempotent.Answer, error)

// run takes one call through the cache and the record.
func (g *Guard) run(ctx context.Context, key idempotent.Key, do work) (idempotent.Answer, error) {
	deadline := time.Now().Add(waitMax)

	// The cache. A repeat whose answer is in Redis ends here.
	brief, cancel := context.WithTimeout(ctx, claimTimeout)
	claim := g.store.Claim(brief, key)
	cancel()
	if claim.Answered() {
		return complete(claim.Replay())
	}

	// The record. Its status is 0 until the answer is added, and its effect tells this call from any other.
	record := idempotent.Record{Key: key, Effect: rand.Text(), CreatedAt: g.store.Now()}
	answer, err := g.commitAndFinish(ctx, deadline, claim, record, do)
	if answer.Effect == record.Effect {
		answer.Replayed = false // The commit's reply was lost, and the record that was found is this call's own.
	}
	return complete(answer, err)
}

// complete refuses a record that was committed without its answer.
func complete(answer idempotent.Answer, err error) (idempotent.Answer, error) {
	if err == nil && answer.Status == 0 {
		return idempotent.Answer{}, errTxEnded
	}
	return answer, err
}

func (g *Guard) commitAndFinish(ctx context.Context, deadline time.Time, claim idempotent.Claim, record idempotent.Record, do work) (answer idempotent.Answer, err error) {
	wait, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	endTurn, inTime := g.turns.take(wait, g.lineOf(record.Key))
	if !inTime {
		return g.store.Finish(ctx, claim, answer, waitFailure(ctx))
	}
	defer endTurn()

	// Finish caches a success. After any failure it looks for the key's record, and replays that if it is
	// there. It is deferred so that a panic, too, removes the cache's mark.
	failure := errPanicked
	defer func() { answer, err = g.store.Finish(ctx, claim, answer, failure) }()
	answer, failure = g.commit(ctx, wait, record, do)
	return answer, failure
}

// commit inserts the key, does the work and adds its answer, in one transaction.
func (g *Guard) commit(ctx, wait context.Context, record idempotent.Record, do work) (idempotent.Answer, error) {
	tx, err := g.begin(ctx, wait, record)
	if err != nil {
		return idempotent.Answer{}, err
	}
	defer tx.end()

	answer, err := do(tx.Tx)
	if err != nil {
		return answer, err
	}
	if len(answer.Body) > g.config.AnswerBytesMax {
		return answer, ErrAnswerTooLarge
	}

	record.Status, record.Response = answer.Status, answer.Body
	err = g.store.Dialect.Complete(ctx, tx, record)
	if errors.Is(err, sql.ErrTxDone) && ctx.Err() == nil {
		return answer, errTxEnded
	}
	if err != nil {
		return answer, fmt.Errorf("once: could not store the answer: %w", err)
	}
	if err := tx.Commit(); err != nil {
		g.awaitOutcome(ctx, tx, record)
		return answer, fmt.Errorf("once: could not confirm the commit: %w", err)
	}
	return answer, nil
}

// awaitOutcome follows a commit that was not confirmed, and returns when a look for its record can be believed.
func (g *Guard) awaitOutcome(ctx context.Context, tx transaction, record idempotent.Record) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), waitMax)
	defer cancel()

	// SQLite leaves the transaction open when it refuses a commit, and this connection would see its record.
	_, _ = tx.conn.ExecContext(ctx, "ROLLBACK")
	tx.end()

	// A server may still be committing. Inserting the key again waits for that.
	if again, err := g.begin(ctx, ctx, record); err == nil {
		again.end()
	}
}

// transaction keeps hold of its connection, which outlives a commit that fails.
type transaction struct {
	*sql.Tx
	conn *sql.Conn
}

// end rolls back whatever has not committed, and returns the connection to the pool.
func (t transaction) end() {
	_ = t.Rollback()
	_ = t.conn.Close()
}

// begin returns a transaction that holds the key. No work has run yet, so it is safe to try again after any error.
func (g *Guard) begin(ctx, wait context.Context, record idempotent.Record) (transaction, error) {
	for try := 1; ; try++ {
		conn, err := g.config.DB.Conn(wait)
		if err != nil {
			return transaction{}, fmt.Errorf("once: could not get a connection: %w", err)
		}
		tx, err := g.beginOn(ctx, wait, conn, record)
		switch {
		case err == nil || errors.Is(err, idempotent.ErrKeyTaken):
			return tx, err
		case wait.Err() != nil:
			return tx, waitFailure(ctx)
		case try == beginTriesMax:
			return tx, fmt.Errorf("once: could not insert the key: %w", err)
		}
		time.Sleep(mathrand.N(time.Millisecond << try))
	}
}

// beginOn closes the connection if it fails.
func (g *Guard) beginOn(ctx, wait context.Context, conn *sql.Conn, record idempotent.Record) (transaction, error) {
	begun, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: g.config.Isolation})
	if err != nil {
		_ = conn.Close()
		return transaction{}, err
	}
	tx := transaction{begun, conn}

	// If another process has inserted the key and not yet committed, this waits for it.
	if err := g.store.Dialect.Insert(wait, tx, record); err != nil {
		tx.end()
		return transaction{}, err
	}
	return tx, nil
}

// waitFailure says why the wait for a first call has ended.
func waitFailure(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return ErrInProgress
}
