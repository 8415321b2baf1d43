package once

import (
	"context"
	"sync"

	"orderd/internal/idempotent"
)

// turns makes the repeats in one process wait for each other in memory. The unique index would stop them
// too, but each would hold a connection meanwhile, and one impatient client could take the whole pool.
type turns struct {
	mu    sync.Mutex
	lines map[idempotent.Key]*line
}

type line struct {
	turn    chan struct{} // It is full while a call has its turn.
	callers int
}

// lineOf says which calls take turns: those with one key or, since SQLite has one writer, all of them.
func (g *Guard) lineOf(key idempotent.Key) idempotent.Key {
	if g.config.Dialect == SQLite {
		return idempotent.Key{}
	}
	return idempotent.Key{Scope: key.Scope, Name: key.Name}
}

// take waits for a turn, or until ctx ends.
func (t *turns) take(ctx context.Context, key idempotent.Key) (end func(), inTime bool) {
	l := t.join(key)
	select {
	case l.turn <- struct{}{}:
		return func() {
			<-l.turn
			t.leave(key)
		}, true
	case <-ctx.Done():
		t.leave(key)
		return nil, false
	}
}

func (t *turns) join(key idempotent.Key) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[idempotent.Key]*line{}
	}
	if t.lines[key] == nil {
		t.lines[key] = &line{turn: make(chan struct{}, 1)}
	}
	t.lines[key].callers++
	return t.lines[key]
}

func (t *turns) leave(key idempotent.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines[key].callers--
	if t.lines[key].callers == 0 {
		delete(t.lines, key)
	}
}
