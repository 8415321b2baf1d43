package tally

import (
	"context"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/metrics"
)

// countDuplicates adds what this instance has stopped since it last reported to the tallies of all.
func countDuplicates(ctx context.Context, d *db.DB, m *metrics.Metrics, reported map[errs.Layer]int64) error {
	sums, news := additions{}, map[errs.Layer]int64{}
	for _, layer := range errs.Layers {
		if news[layer] = m.Duplicates(layer) - reported[layer]; news[layer] > 0 {
			sums.add(d.Now(), Stopped(layer), Sum{Number: news[layer]})
		}
	}
	if len(sums) == 0 {
		return nil
	}
	if err := d.Tx(ctx, sums.store); err != nil {
		return err
	}
	for layer, more := range news {
		reported[layer] += more
	}
	return nil
}
