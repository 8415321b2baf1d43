package db

import (
	"context"
	"slices"

	"orderd/internal/platform/errs"
)

// Topic names a kind of change that something in this process wants to hear of at once.
type Topic string

// Subject says what changed, in up to two parts, such as a sale and a customer.
type Subject [2]string

// Listener hears of a change after its commit. A crash loses signals,
// so they only ever speed up what polling would find anyway.
type Listener func(ctx context.Context, subject Subject)

type signal struct {
	topic   Topic
	subject Subject
}

// Signal tells the topic's listeners once the transaction has committed.
func (tx *Tx) Signal(topic Topic, subject Subject) {
	if s := (signal{topic, subject}); !slices.Contains(tx.signals, s) {
		tx.signals = append(tx.signals, s)
	}
}

// Listen adds a listener for the life of the DB.
func (d *DB) Listen(topic Topic, listener Listener) {
	d.listening.Lock()
	defer d.listening.Unlock()
	d.listeners[topic] = append(d.listeners[topic], listener)
}

func (d *DB) announce(ctx context.Context, signals []signal) {
	for _, s := range signals {
		d.listening.RLock()
		listeners := d.listeners[s.topic]
		d.listening.RUnlock()
		for _, listener := range listeners {
			// The change has committed, so a listener's panic must not fail it.
			_ = errs.CatchPanic(func() error {
				listener(ctx, s.subject)
				return nil
			})
		}
	}
}
