package store

// These are the reads that come before a decision, and are no part of its order.

import (
	"cmp"
	"context"
	"slices"

	"orderd/internal/payment"
	"orderd/internal/platform/coalesce"
	"orderd/internal/platform/db"
	"orderd/internal/stock"
)

// readerBy shares the query SELECT * FROM table WHERE column IN (keys).
func readerBy[Row any](d *db.DB, table, column, index string, keyOf func(Row) string) *coalesce.Reader[[]Row] {
	return coalesce.NewReader(func(ctx context.Context, keys []string) (map[string][]Row, error) {
		var rows []Row
		q := d.Read(ctx)
		err := q.Table(db.UsingIndex(q, table, index)).Where(column+" IN ?", slices.Compact(slices.Sorted(slices.Values(keys)))).Find(&rows).Error
		return groupBy(rows, keyOf), err
	})
}

// Attempt returns an attempt, if orderd issued it on that gateway.
func (s *Store) Attempt(ctx context.Context, gateway, attemptNo string) (a payment.Attempt, issued bool, err error) {
	if attemptNo == "" {
		return a, false, nil
	}
	found, err := s.attempts.Get(ctx, attemptNo)
	for _, a := range found[attemptNo] {
		if a.Gateway == gateway {
			return a, true, nil
		}
	}
	return a, false, err
}

// KeptNotices returns the notices that are waiting for a payment, oldest first.
func (s *Store) KeptNotices(ctx context.Context, gateway, payNo string) ([]payment.EarlyNotice, error) {
	found, err := s.notices.Get(ctx, payNo)
	kept := slices.DeleteFunc(slices.Clone(found[payNo]), func(n payment.EarlyNotice) bool { return n.Gateway != gateway })
	slices.SortFunc(kept, func(a, b payment.EarlyNotice) int { return cmp.Compare(a.ID, b.ID) })
	return kept, err
}

// Products returns those that exist among some skus.
func (s *Store) Products(ctx context.Context, skus []string) (stock.Catalogue, error) {
	found, err := s.products.Get(ctx, skus...)
	products := stock.Catalogue{}
	for sku := range found {
		for _, p := range found[sku] {
			products[sku] = p
		}
	}
	return products, err
}
