package tally

import (
	"context"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

const eventsPerRound = 5000

type progress struct{ Counted, Numbered int64 }

func readProgress(ctx context.Context, d *db.DB) (p progress, err error) {
	err = d.Read(ctx).Raw("SELECT t.last_seq AS counted, e.last_seq AS numbered FROM tally_cursor t, event_counter e").Scan(&p).Error
	return p, err
}

// Behind reports whether the tallies lack much of the feed, as they do for a while after an upgrade.
func Behind(ctx context.Context, d *db.DB) (bool, error) {
	p, err := readProgress(ctx, d)
	return p.Numbered-p.Counted > 10*eventsPerRound, err
}

// CountOrders follows the event feed. Its place in the feed commits with the sums, so each order
// counts once, however many instances run it. It returns job.ErrMore if it stopped at its limit.
func CountOrders(ctx context.Context, d *db.DB) error {
	p, err := readProgress(ctx, d)
	if err != nil {
		return err
	}
	if p.Counted >= p.Numbered {
		return nil
	}
	end := min(p.Numbered, p.Counted+eventsPerRound)
	sums := additions{}
	for _, kind := range []struct {
		event   event.Type
		columns string
		series  func(currency string) Series
	}{
		{event.OrderCreated, "o.created_at AS at, o.amount", Created},
		{event.OrderPaid, "o.paid_at AS at, o.amount_paid AS amount", Paid},
	} {
		var orders []struct {
			At       time.Time
			Currency string
			Amount   int64
		}
		q := d.Read(ctx)
		err := q.Raw("SELECT "+kind.columns+", o.currency FROM "+db.UsingIndex(q, "feed f", "ix_feed_type")+
			" JOIN events e ON e.id = f.event_id JOIN orders o ON o.order_no = e.order_no WHERE f.type = ? AND f.seq > ? AND f.seq <= ?",
			kind.event, p.Counted, end).Scan(&orders).Error
		if err != nil {
			return err
		}
		for _, o := range orders {
			sums.add(o.At, kind.series(o.Currency), Sum{1, o.Amount})
		}
	}
	err = d.Tx(ctx, func(tx *db.Tx) error {
		moved := tx.Exec("UPDATE tally_cursor SET last_seq = ? WHERE id = 1 AND last_seq = ?", end, p.Counted)
		if moved.Error != nil {
			return moved.Error
		}
		if moved.RowsAffected == 0 {
			return nil // Another instance was first.
		}
		return sums.store(tx)
	})
	if err != nil {
		return err
	}
	if end < p.Numbered {
		return job.ErrMore
	}
	return nil
}
