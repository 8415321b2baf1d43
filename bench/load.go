package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// rows is what follows FROM in a count.
type rows string

const (
	orderRows   rows = "orders"
	paymentRows rows = "payment_record WHERE disposition = 'applied'"
)

// traffic is a stream of requests, and the answer that each must get.
type traffic struct {
	// write makes the nth request. Requests with the same intent are duplicates.
	write   func(n int64, r *fasthttp.Request) (intent int64)
	limit   int64 // requests in all; 0 for no limit
	status  int
	bodyHas string
	adds    rows // one for each intent; empty for refusals
	// overlaps lets a duplicate be told in_progress, which then counts for nothing.
	overlaps bool
}

// tally is what one client saw.
type tally struct {
	intents   []int64
	latencies []time.Duration
}

// drive runs clients that each send a request as soon as their last is answered. Any wrong answer
// ends the run. The rate counts the answers that came after warm and within span.
func (t *trial) drive(ctx context.Context, load traffic, warm, span time.Duration) (sample, error) {
	var sent atomic.Int64
	from := time.Now().Add(warm)
	until := from.Add(span)
	tallies := make([]tally, t.clients)
	group, ctx := errgroup.WithContext(ctx)
	for i := range tallies {
		group.Go(func() error {
			var request fasthttp.Request
			var response fasthttp.Response
			t.address(&request, fasthttp.MethodPost)
			for mine := &tallies[i]; ctx.Err() == nil && time.Now().Before(until); {
				n := sent.Add(1) - 1
				if load.limit > 0 && n >= load.limit {
					break
				}
				intent, began := load.write(n, &request), time.Now()
				if err := t.client.Do(&request, &response); err != nil {
					return err
				}
				if response.StatusCode() != load.status || !bytes.Contains(response.Body(), []byte(load.bodyHas)) {
					if load.overlaps && bytes.Contains(response.Body(), []byte(`"in_progress"`)) {
						continue
					}
					return unexpected(&request, &response)
				}
				mine.intents = append(mine.intents, intent)
				if now := time.Now(); now.After(from) && now.Before(until) {
					mine.latencies = append(mine.latencies, now.Sub(began))
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return sample{}, err
	}
	span = min(span, time.Since(from))

	var s sample
	var latencies []time.Duration
	for _, mine := range tallies {
		s.requests += float64(len(mine.intents))
		latencies = append(latencies, mine.latencies...)
		if load.adds != "" {
			t.acknowledge(load.adds, mine.intents...)
		}
	}
	if len(latencies) == 0 {
		return s, errors.New("no answer came within the measured time")
	}
	slices.Sort(latencies)
	millis := func(percent int) float64 { return latencies[len(latencies)*percent/100].Seconds() * 1000 }
	s.rate, s.p50, s.p99 = float64(len(latencies))/span.Seconds(), millis(50), millis(99)
	return s, nil
}

func (t *trial) acknowledge(of rows, intents ...int64) {
	if t.acknowledged[of] == nil {
		t.acknowledged[of] = map[int64]bool{}
	}
	for _, intent := range intents {
		t.acknowledged[of][intent] = true
	}
}

// call sends one request that prepares a workload.
func (t *trial) call(method, path, body string, status int) error {
	var request fasthttp.Request
	var response fasthttp.Response
	t.address(&request, method)
	request.SetRequestURI(path)
	request.Header.Set(keyHeader, uuid.NewString())
	request.SetBodyString(body)
	if err := t.client.Do(&request, &response); err != nil {
		return err
	}
	if response.StatusCode() != status {
		return unexpected(&request, &response)
	}
	return nil
}

func (t *trial) address(r *fasthttp.Request, method string) {
	r.Header.SetMethod(method)
	r.Header.SetHost(t.client.Addr)
	r.Header.SetContentType("application/json")
	r.Header.Set("Authorization", "Bearer "+t.apiKey)
}

func unexpected(request *fasthttp.Request, response *fasthttp.Response) error {
	return fmt.Errorf("%s was answered with %d: %s", request.URI().Path(), response.StatusCode(), response.Body())
}
