// Package demo storms throwaway instances with duplicates, without each layer and with it, and shows the
// damage. Effects are counted in the database, and what stopped a copy is read from its answer.
//
// To add a scene, write a method like those in scenes.go, and list it in acts.
package demo

import (
	"context"
	"fmt"
	"io"

	"orderd/internal/app"
	"orderd/internal/audit"
	"orderd/internal/shop/storm"
)

// Run prints the tour, and reports whether every storm ended as it should.
func Run(ctx context.Context, out io.Writer) (held bool, err error) {
	err = app.OnThrowaway(ctx, func(instance *app.Throwaway) error {
		s := &stage{Throwaway: instance, ctx: ctx}
		held, err = s.perform(out)
		return err
	})
	return held, err
}

func (s *stage) perform(out io.Writer) (held bool, err error) {
	t := &table{out: out}
	t.layersHeader()
	for _, layer := range storm.All {
		c, err := s.compare(layer)
		if err != nil {
			return false, fmt.Errorf("the storm at %s: %w", layer.Layer, err)
		}
		t.addComparison(c)
	}

	t.scenesHeader()
	for _, act := range s.acts() {
		t.section(act.title)
		for _, scene := range act.scenes {
			r, err := scene()
			if err != nil {
				return false, err
			}
			t.add(r)
		}
	}

	report, err := audit.Run(s.ctx, s.DB)
	if err != nil {
		return false, err
	}
	for _, finding := range report.Findings() {
		fmt.Fprintln(out, "Broken invariant", finding)
	}
	if t.failed > 0 || len(report.Findings()) > 0 {
		fmt.Fprintln(out, "\nA storm did not end as it should. Please report it, with this output.")
		return false, nil
	}
	fmt.Fprintf(out, "\nWith the layers: %d sent, and no effect too many. All %d invariants hold.\n", t.sent, len(report))
	return true, nil
}
