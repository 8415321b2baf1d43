package coalesce

import (
	"context"
	"time"

	"orderd/internal/platform/errs"
)

const (
	keysPerRead = 256
	readTimeout = 10 * time.Second
	// readStall is how long a slow read may hold up the next.
	readStall = 100 * time.Millisecond
)

// Reader lets callers who wait at the same moment share one read. That read starts after all of them have
// asked, so none sees old data. Callers of one key share its value, and must not change it.
type Reader[Value any] struct {
	read  func(ctx context.Context, keys []string) (map[string]Value, error)
	queue Queue[struct{}, question[Value]]
}

type question[Value any] struct {
	key    string
	answer chan answer[Value]
}

type answer[Value any] struct {
	key   string
	value Value
	err   error
}

// NewReader takes the function that reads many keys at once. It may be given a key twice.
func NewReader[Value any](read func(ctx context.Context, keys []string) (map[string]Value, error)) *Reader[Value] {
	r := &Reader[Value]{read: read}
	r.queue = Queue[struct{}, question[Value]]{Max: keysPerRead, Stall: readStall, Run: r.readTogether}
	return r
}

// Get returns the value of each key, which is the zero value if the read found none.
func (r *Reader[Value]) Get(ctx context.Context, keys ...string) (map[string]Value, error) {
	answers := make(chan answer[Value], len(keys))
	for _, key := range keys {
		r.queue.Add(struct{}{}, question[Value]{key: key, answer: answers})
	}
	values := map[string]Value{}
	for range keys {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case a := <-answers:
			if a.err != nil {
				return nil, a.err
			}
			values[a.key] = a.value
		}
	}
	return values, nil
}

func (r *Reader[Value]) readTogether(_ struct{}, questions []question[Value]) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	keys := make([]string, len(questions))
	for i, q := range questions {
		keys[i] = q.key
	}
	var values map[string]Value
	err := errs.CatchPanic(func() (err error) {
		values, err = r.read(ctx, keys)
		return err
	})
	for _, q := range questions {
		q.answer <- answer[Value]{key: q.key, value: values[q.key], err: err}
	}
}
