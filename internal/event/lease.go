package event

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

const (
	lease       = 10 * time.Second
	leasesEvery = 500 * time.Millisecond
)

// keepLeases saves the cursors, stops the followers that are no longer this instance's, and starts those
// that are nobody's.
func (s *session) keepLeases(ctx context.Context) error {
	followers, err := s.list(ctx)
	if err != nil {
		return err
	}
	var rows []cursorRow
	if err := s.db.Read(ctx).Find(&rows).Error; err != nil {
		return err
	}
	stored := map[string]cursorRow{}
	for _, row := range rows {
		stored[row.Name] = row
	}

	due := time.Since(s.savedAt) > lease/3
	for r := range s.runs {
		due = due || r.seq.Load() > stored[r.Name].Seq
	}
	if due {
		if err := s.save(ctx, lease); err != nil {
			return err
		}
	}

	for r := range s.runs {
		wanted := slices.ContainsFunc(followers, func(f Follower) bool { return f.Name == r.Name })
		if !wanted || stored[r.Name].Owner != s.owner {
			r.stop()
			s.running.Delete(r.Name)
		}
	}
	for _, f := range followers {
		if err := s.claim(ctx, f, stored[f.Name]); err != nil {
			return err
		}
	}
	return nil
}

// claim starts a follower, unless it is running here or under another instance's lease.
func (s *session) claim(ctx context.Context, f Follower, seen cursorRow) error {
	_, running := s.running.Load(f.Name)
	if running || seen.Owner != s.owner && seen.LeaseEnd != nil && seen.LeaseEnd.After(s.db.Now()) {
		return nil
	}
	var claimed bool
	err := s.db.Tx(ctx, func(tx *db.Tx) error {
		result := tx.Exec("UPDATE feed_cursors SET owner = ?, lease_end = ? WHERE name = ? AND owner = ? AND seq = ?",
			s.owner, tx.Now.Add(lease), f.Name, seen.Owner, seen.Seq)
		claimed = result.RowsAffected == 1
		return result.Error
	})
	if err == nil && claimed {
		s.start(f, seen.Seq)
	}
	return err
}

// save stores all cursors and sets the end of all leases, with one statement.
func (s *session) save(ctx context.Context, leaseLeft time.Duration) error {
	var names []string
	var seqs []int64
	for r := range s.runs {
		names = append(names, r.Name)
		seqs = append(seqs, r.seq.Load())
	}
	if len(names) == 0 {
		return nil
	}
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		if err := s.end.Load().Check(tx.DB); err != nil {
			return err
		}
		reached := db.PerRow("name", names, seqs)
		furthest := gorm.Expr("CASE WHEN seq < ? THEN ? ELSE seq END", reached, reached)
		s.savedAt = time.Now()
		return tx.Exec("UPDATE "+db.UsingIndex(tx.DB, "feed_cursors", "PRIMARY")+" SET seq = ?, lease_end = ? WHERE name IN ? AND owner = ?",
			furthest, tx.Now.Add(leaseLeft), names, s.owner).Error
	})
}

// release lets another instance go on at once, and from the very event where this one stopped.
func (s *session) release() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), time.Second)
	defer cancel()
	_ = s.save(ctx, 0) // If it fails, the leases lapse.
}
