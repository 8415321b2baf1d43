package lock

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"orderd/internal/platform/errs"
)

// claim is all that is needed to re-enter a hold. It proves nothing until Redis confirms it.
type claim struct {
	Name   string        `json:"name"`
	Owner  string        `json:"owner"`
	Shared bool          `json:"shared"`
	Lease  time.Duration `json:"lease"`
	Fence  int64         `json:"fence"`
}

type claimsKey struct{ locker *Locker }

// claimsIn returns a copy of the claims of the enclosing calls, by name.
func (l *Locker) claimsIn(ctx context.Context) map[string]claim {
	claims := map[string]claim{}
	outer, _ := ctx.Value(claimsKey{l}).(map[string]claim)
	maps.Copy(claims, outer)
	return claims
}

// borrow re-enters an outer call's claim. It returns ErrLost if that claim has ended.
func (l *Locker) borrow(ctx context.Context, outer claim, r Request) (*hold, error) {
	h := &hold{locker: l, claim: outer, borrowed: true}
	v := h.confirm(ctx, 0)
	if err := v.err(ErrLost); err != nil {
		return nil, err
	}
	if outer.Shared && !r.Shared {
		return nil, errs.Invalid("a shared hold cannot become exclusive")
	}
	h.expires = v.expires
	return h, nil
}

func (c claim) wrap(err error) error { return fmt.Errorf("lock %q: %w", c.Name, err) }

// Export describes the locks that ctx holds, for a child process to pass to Inherit.
func (l *Locker) Export(ctx context.Context) string {
	text, _ := json.Marshal(slices.Collect(maps.Values(l.claimsIn(ctx)))) // Plain fields cannot fail.
	return string(text)
}

// Inherit returns a context through which Do re-enters the locks that another process exported,
// for as long as that process holds them.
func (l *Locker) Inherit(ctx context.Context, exported string) (context.Context, error) {
	var inherited []claim
	if err := json.Unmarshal([]byte(exported), &inherited); err != nil {
		return nil, fmt.Errorf("not a list of held locks: %w", err)
	}
	claims := l.claimsIn(ctx)
	for _, c := range inherited {
		if c.Lease < minLease {
			return nil, fmt.Errorf("not a list of held locks: %q has no valid lease", c.Name)
		}
		claims[c.Name] = c
	}
	return context.WithValue(ctx, claimsKey{l}, claims), nil
}
