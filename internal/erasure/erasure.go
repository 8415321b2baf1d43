// Package erasure removes personal data from orders and from every copy of it, on request or by age.
//
// An order is erased in one transaction, together with those copies. That transaction cannot reach Redis,
// nor an answer that a request still running is about to store. So it leaves a job, which goes over the
// copies again when every such request has ended.
package erasure

import (
	"context"
	"strings"
	"time"

	"orderd/internal/auth"
	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/search"
	"orderd/internal/store"
)

const (
	// The search index is locked while a batch is erased, so batches are small.
	ordersPerBatch = 25
	queueName      = "erasures"
	// subjectBytesMax is the length of the column that holds a job's order numbers.
	subjectBytesMax = 255
	// requestLifeMax is longer than any request about an order can run.
	requestLifeMax = time.Minute
)

// Service erases.
type Service struct {
	DB    *db.DB
	Keys  *idempotent.Store
	Auth  *auth.Service
	Store *store.Store
	// Decide erases a loaded order by the shop's rules, and renders the events of that.
	Decide func(o order.Order, actor string) (_ *order.Change, _ []event.Event, someLeft bool)
}

// pass is one transaction over some orders.
type pass struct {
	orderNos []string
	actor    string
	// due says which of the orders to erase. The copies of any that is erased already are gone over again.
	due func(order.Order) bool
	// last, if set, runs at the end of the transaction.
	last func(tx *db.Tx, changed bool) error
}

// erase commits a pass. It returns the keys of the stored answers, which must then leave the cache, and
// whether something could not be erased yet.
func (s *Service) erase(ctx context.Context, p pass) (keys []idempotent.Key, someLeft bool, err error) {
	err = s.eraseOrders(ctx, p, func(tx *db.Tx, e erased) (err error) {
		someLeft = e.someLeft
		if keys, err = eraseCopies(tx, e.orderNos, e.attemptNos); err != nil {
			return err
		}
		if err := followUp(tx, e.changed); err != nil {
			return err
		}
		if p.last == nil {
			return nil
		}
		return p.last(tx, len(e.changed) > 0)
	})
	return keys, someLeft, err
}

// eraseAndEvict is erase for a caller who can leave the rest to the jobs.
func (s *Service) eraseAndEvict(ctx context.Context, p pass) error {
	keys, _, err := s.erase(ctx, p)
	if err != nil {
		return err
	}
	_ = s.Keys.Evict(ctx, keys) // If Redis is down, the jobs do this when it is back.
	_ = s.DB.ScrubLog(ctx)      // They also wait for a long read to end.
	return nil
}

// followUp takes newly erased orders out of the search index, and leaves jobs that have as many as fit.
func followUp(tx *db.Tx, orders []order.Order) error {
	if len(orders) == 0 {
		return nil
	}
	var ids []int64
	var subjects []string
	for _, o := range orders {
		ids = append(ids, o.ID)
		if last := len(subjects) - 1; last >= 0 && len(subjects[last]+" "+o.OrderNo) <= subjectBytesMax {
			subjects[last] += " " + o.OrderNo
		} else {
			subjects = append(subjects, o.OrderNo)
		}
	}
	if err := job.Add(tx, queueName, queueName, requestLifeMax, subjects...); err != nil {
		return err
	}
	return search.Reindex(tx, ids)
}

// Queue is the work that follows an erasure.
func (s *Service) Queue() job.Queue {
	return job.Queue{Name: queueName, Lanes: []string{queueName}, Work: s.finish}
}

func (s *Service) finish(ctx context.Context, j job.Job) error {
	keys, someLeft, err := s.erase(ctx, pass{orderNos: strings.Fields(j.Subject), due: func(order.Order) bool { return false }})
	if err != nil {
		return err
	}
	if err := s.Keys.Evict(ctx, keys); err != nil {
		return err
	}
	if err := s.DB.ScrubLog(ctx); err != nil {
		return err
	}
	if someLeft {
		return job.ErrNotYet
	}
	return nil
}
