package demo

import (
	"orderd/internal/app"
	"orderd/internal/platform/errs"
	"orderd/internal/shop/storm"
)

// comparison is one storm, without its layer and with it.
type comparison struct {
	layer         errs.Layer
	removedBy     string
	without, with row
}

func (s *stage) compare(layer storm.Storm) (comparison, error) {
	// Taking a layer away can damage a database, so that run has one of its own.
	var without storm.Result
	err := app.OnThrowaway(s.ctx, func(damaged *app.Throwaway) (err error) {
		without, err = layer.RunWithout(s.ctx, damaged.Site)
		return err
	})
	if err != nil {
		return comparison{}, err
	}
	with, err := layer.Run(s.ctx, s.Site)
	if err != nil {
		return comparison{}, err
	}

	damage := copies
	if layer.Layer == errs.LayerCache {
		damage = 1 // The cache only saves work. The record stands behind it.
	}
	return comparison{
		layer:     layer.Layer,
		removedBy: layer.Without,
		without:   rowOf(layer, without, damage),
		with:      rowOf(layer, with, 1),
	}, nil
}

func rowOf(layer storm.Storm, result storm.Result, wanted int) row {
	r := row{
		what:    layer.What,
		sent:    len(result.Shots),
		effects: int(result.Effects),
		wanted:  wanted,
		noun:    layer.Noun,
		stopped: map[string]int{},
	}
	for _, shot := range result.Shots {
		if shot.StoppedBy != "" {
			r.stopped[string(shot.StoppedBy)]++
		}
		if shot.Failure != "" {
			r.errors++
		}
	}
	return r
}
