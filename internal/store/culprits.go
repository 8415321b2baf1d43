package store

import (
	"context"
	"errors"
	"slices"

	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
)

// answerCulprits gives a group's refusal to the changes that caused it, and returns the others. So a repeat
// or a lost race costs its neighbours one more try together, and not a commit each.
func (s *Store) answerCulprits(ctx context.Context, group []pending, refusal error) (rest []pending) {
	ownRefusal := s.judge(ctx, group, refusal)
	for _, p := range group {
		if err := ownRefusal(p); err != nil {
			p.result <- err
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}

// judge looks up what a refusal was about. If that fails, it blames nobody.
func (s *Store) judge(ctx context.Context, group []pending, refusal error) (ownRefusal func(pending) error) {
	if locked, ok := errors.AsType[lockedError](refusal); ok {
		return locked.ownRefusal
	}
	switch {
	case len(group) == 1 && !db.Transient(refusal):
		return func(pending) error { return refusal }
	case errors.Is(refusal, idempotent.ErrKeyTaken):
		return s.takenKeys(ctx, group)
	case errors.Is(refusal, db.ErrStale), errors.Is(refusal, order.ErrNumberTaken):
		return s.changedOrders(ctx, group)
	default:
		return func(pending) error { return nil }
	}
}

func (locked lockedError) ownRefusal(p pending) error {
	for _, row := range p.hotRows {
		if slices.Contains(locked, row) {
			return lockedError{row}
		}
	}
	return nil
}

func (s *Store) takenKeys(ctx context.Context, group []pending) (ownRefusal func(pending) error) {
	var keys []idempotent.Key
	for _, p := range group {
		for _, r := range p.records {
			keys = append(keys, r.Key)
		}
	}
	q := s.db.Read(ctx)
	taken, _ := idempotent.Dialect(q.Name()).Find(ctx, db.Plain(q), keys...)
	return func(p pending) error {
		for _, r := range p.records {
			if _, found := taken[r.Key]; found {
				return idempotent.ErrKeyTaken
			}
		}
		return nil
	}
}

func (s *Store) changedOrders(ctx context.Context, group []pending) (ownRefusal func(pending) error) {
	var orderNos []string
	for _, p := range group {
		orderNos = append(orderNos, p.change.OrderNo)
	}
	var rows []order.Order
	_ = s.db.Read(ctx).Select("order_no", "lock_version").Where("order_no IN ?", orderNos).Find(&rows).Error
	stored := groupBy(rows, func(o order.Order) string { return o.OrderNo })
	return func(p pending) error {
		c := p.change
		for _, now := range stored[c.OrderNo] {
			if c.Before.Exists() && c.Before.LockVersion != now.LockVersion {
				return db.ErrStale
			}
			if !c.Before.Exists() && c.Exists() {
				return order.ErrNumberTaken
			}
		}
		return nil
	}
}
