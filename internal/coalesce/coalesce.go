// Package coalesce handles together whatever piled up while the last handful was being handled.
// Nothing ever waits for company, so a lone caller loses no time.
package coalesce

import (
	"sync"
	"time"
)

// Queue hands its items to Run, at most Max at a time and in the order they came.
type Queue[Item any] struct {
	Max int
	// Stall is how long one Run may hold up the queue before the next starts beside it.
	Stall time.Duration
	Run   func([]Item)

	mu       sync.Mutex
	waiting  []Item
	draining bool
}

// Add queues an item and returns at once.
func (q *Queue[Item]) Add(item Item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, item)
	if !q.draining {
		q.draining = true
		go q.drain()
	}
}

func (q *Queue[Item]) drain() {
	for items := q.take(); len(items) > 0; items = q.take() {
		relief := time.AfterFunc(q.Stall, q.drain)
		q.Run(items)
		if !relief.Stop() {
			return // the queue is now the relief's
		}
	}
}

func (q *Queue[Item]) take() []Item {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), q.Max)
	items := q.waiting[:n:n]
	q.waiting, q.draining = append([]Item(nil), q.waiting[n:]...), n > 0
	return items
}
