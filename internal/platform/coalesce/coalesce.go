// Package coalesce handles together whatever piled up while the last batch was being handled.
// Nothing ever waits for company, so a lone caller loses no time.
package coalesce

import (
	"runtime"
	"sync"
	"time"
)

// Queue hands items that have the same key to Run, at most Max at a time and in the order they came.
// Keys do not wait for each other.
type Queue[Key comparable, Item any] struct {
	Max int
	// Stall, if set, is how long one Run may hold up its key before the next starts beside it.
	Stall time.Duration
	// Crowd, if set, is how many items must be waiting for a second Run to start beside the first.
	Crowd int
	Run   func(Key, []Item)

	mu    sync.Mutex
	lines map[Key]*line[Item]
}

// line is the items of one key.
type line[Item any] struct {
	waiting []Item
	workers int // A worker that has stalled has passed its place to another.
}

// Add queues an item and returns at once.
func (q *Queue[Key, Item]) Add(key Key, item Item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines == nil {
		q.lines = map[Key]*line[Item]{}
	}
	l := q.lines[key]
	if l == nil {
		l = &line[Item]{}
		q.lines[key] = l
	}
	l.waiting = append(l.waiting, item)

	crowded := q.Crowd > 0 && len(l.waiting) >= q.Crowd
	if l.workers == 0 || l.workers == 1 && crowded {
		l.workers++
		go q.work(key)
	}
}

// Busy reports whether a key has items that are waiting or being handled.
func (q *Queue[Key, Item]) Busy(key Key) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.lines[key] != nil
}

func (q *Queue[Key, Item]) work(key Key) {
	for items := q.take(key); len(items) > 0; items = q.take(key) {
		if q.Stall == 0 {
			q.Run(key, items)
			continue
		}
		replacement := time.AfterFunc(q.Stall, func() { q.work(key) })
		q.Run(key, items)
		if !replacement.Stop() {
			return
		}
	}
}

// take returns the next batch. If there is none for this worker, it counts the worker as gone.
func (q *Queue[Key, Item]) take(key Key) []Item {
	// Callers who are ready to run go first, and may join the batch. On an idle machine there are none.
	runtime.Gosched()

	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lines[key]
	n := min(len(l.waiting), q.Max)

	// Only the last worker takes less than a crowd.
	if n == 0 || l.workers > 1 && n < q.Crowd {
		l.workers--
		if l.workers == 0 {
			delete(q.lines, key)
		}
		return nil
	}
	items := l.waiting[:n:n]
	l.waiting = append([]Item(nil), l.waiting[n:]...)
	return items
}
