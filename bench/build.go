package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func (r *rig) build(ctx context.Context, name, module string, args ...string) (string, error) {
	binary := filepath.Join(r.dir, name)
	_, err := output(command(ctx, nil, "go", append([]string{"build", "-C", module, "-o", binary}, args...)...))
	return binary, err
}

// buildUnbatched patches a copy of one file, so that the product needs no switch for it.
func (r *rig) buildUnbatched(ctx context.Context) (string, error) {
	const file, opening = "internal/platform/db/group.go", "func (d *DB) Commit(ctx context.Context, w Write) error {"
	source, err := os.ReadFile(filepath.Join("..", file))
	if err != nil {
		return "", err
	}
	before, after, found := bytes.Cut(source, []byte(opening))
	if !found {
		return "", fmt.Errorf("%s no longer has %q", file, opening)
	}
	patched, overlay := filepath.Join(r.dir, "group.go"), filepath.Join(r.dir, "overlay.json")
	err = errors.Join(
		os.WriteFile(patched, fmt.Appendf(nil, "%s%s return d.Tx(ctx, func(tx *Tx) error { return tx.Apply(w) }); %s", before, opening, after), 0o600),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, file, patched), 0o600))
	if err != nil {
		return "", err
	}
	return r.build(ctx, "unbatched", "..", "-overlay", overlay, "./cmd/orderd")
}
