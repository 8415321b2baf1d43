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
	// Spare is how many more Runs may start beside the first, each once Crowd items are waiting.
	Spare, Crowd int
	Run          func([]Item)

	mu      sync.Mutex
	waiting []Item
	lanes   int // goroutines that drain the queue, not counting stalled ones
}

// Add queues an item and returns at once.
func (q *Queue[Item]) Add(item Item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, item)
	if q.lanes == 0 || q.lanes <= q.Spare && len(q.waiting) >= q.Crowd {
		q.lanes++
		go q.drain()
	}
}

func (q *Queue[Item]) drain() {
	for items := q.take(); len(items) > 0; items = q.take() {
		relief := time.AfterFunc(q.Stall, q.drain)
		q.Run(items)
		if !relief.Stop() {
			return // the lane is now the relief's
		}
	}
}

// take closes the caller's lane if there is nothing for it. The last lane takes even a single item.
func (q *Queue[Item]) take() []Item {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), q.Max)
	if n == 0 || q.lanes > 1 && n < q.Crowd {
		q.lanes--
		return nil
	}
	items := q.waiting[:n:n]
	q.waiting = append([]Item(nil), q.waiting[n:]...)
	return items
}
