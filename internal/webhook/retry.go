package webhook

import (
	"context"
	"errors"
	"strings"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

const giveUpAfter = 72 * time.Hour

// retry is the job of a delivery that has a row.
func (s *Sender) retry(ctx context.Context, j job.Job) error {
	endpointID, eventID, _ := strings.Cut(j.Subject, "/")
	to, served := s.targets()[endpointID]
	if !served {
		return job.ErrNotYet // It was removed a moment ago.
	}
	d, _, err := findDelivery(s.db.Read(ctx), endpointID, eventID)
	if err != nil || d.Status != Pending {
		return err
	}
	e, err := event.Get(ctx, s.db, eventID)
	if err != nil {
		return err
	}

	failure := errUnanswered
	if to.admit(anyRetry, s.db.Now(), s.settings.RetryBase) {
		failure = to.learn(s.post(ctx, to.Receiver, e.View()))
		if err := s.db.Tx(ctx, func(tx *db.Tx) error { return record(tx, d, failure) }); err != nil {
			return err
		}
	}
	if failure == nil || errors.Is(failure, errGone) {
		return nil
	}
	// It takes several tries too, since three days in which orderd was down say nothing of the receiver.
	if s.db.Now().Sub(d.QueuedAt) > giveUpAfter && j.Tries > 2 {
		return s.db.Tx(ctx, func(tx *db.Tx) error { return giveUp(tx, d, e) })
	}
	return failure
}

// record stores the result of a try, unless the delivery has been queued anew since the try began.
func record(tx *db.Tx, tried Delivery, failure error) error {
	d, _, err := findDelivery(tx.ForUpdate(), tried.EndpointID, tried.EventID)
	if err != nil || !d.QueuedAt.Equal(tried.QueuedAt) || d.Status == Delivered {
		return err
	}
	wasPending := d.Status == Pending
	d.note(failure, tx.Now)
	if err := tx.Select("status", "tries", "last_error", "delivered_at").Updates(&d).Error; err != nil {
		return err
	}
	switch {
	case !wasPending: // The receiver was stopped meanwhile, and that is the later news.
		return nil
	case failure == nil:
		return revive(tx, d.EndpointID)
	case errors.Is(failure, errGone):
		return stop(tx, d.EndpointID)
	default:
		return nil
	}
}
