package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// buildContenders builds only what the chosen workloads run.
func (r *rig) buildContenders(ctx context.Context, chosen []workload) (err error) {
	needed := []contender{orderd}
	if !r.finding {
		needed = nil
		for _, w := range chosen {
			needed = append(needed, w.contenders...)
		}
	}
	for _, c := range needed {
		switch {
		case c == orderd && r.orderd == "" && r.profiles != "":
			r.orderd, err = r.buildWith(ctx, "orderd", "cmd/orderd/profiler.go", []byte(profiler))
		case c == orderd && r.orderd == "":
			r.orderd, err = r.build(ctx, "orderd", "..", "./cmd/orderd")
		case c == unbatched && r.unbatched == "":
			r.unbatched, err = r.buildUnbatched(ctx)
		case c.isPeer() && r.peer == "":
			r.peer, err = r.build(ctx, "peer", ".", "./peer")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) build(ctx context.Context, name, module string, args ...string) (string, error) {
	binary := filepath.Join(r.dir, name)
	_, err := output(command(ctx, nil, "go", append([]string{"build", "-C", module, "-o", binary}, args...)...))
	return binary, err
}

// buildUnbatched patches a copy of one file, so that the product needs no switch for it.
func (r *rig) buildUnbatched(ctx context.Context) (string, error) {
	const file, opening = "internal/store/commit.go", "func (s *Store) commitWithOthers(p pending) error {"
	source, err := os.ReadFile(filepath.Join("..", file))
	if err != nil {
		return "", err
	}
	before, after, found := bytes.Cut(source, []byte(opening))
	if !found {
		return "", fmt.Errorf("%s no longer has %q", file, opening)
	}
	patched := fmt.Appendf(nil, "%s%s return errAlone; %s", before, opening, after)
	return r.buildWith(ctx, "unbatched", file, patched)
}

// buildWith builds orderd as if one of its files had this source.
func (r *rig) buildWith(ctx context.Context, name, file string, source []byte) (string, error) {
	standIn, overlay := filepath.Join(r.dir, name+".go"), filepath.Join(r.dir, name+".json")
	err := errors.Join(
		os.WriteFile(standIn, source, 0o600),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, file, standIn), 0o600))
	if err != nil {
		return "", err
	}
	return r.build(ctx, name, "..", "-overlay", overlay, "./cmd/orderd")
}
