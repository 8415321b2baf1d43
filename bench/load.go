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
	eventRows   rows = "events"
	jobRows     rows = "jobs WHERE queue = 'attempts'"
	paymentRows rows = "payment_record WHERE disposition = 'applied'"
)

var errUnexpected = errors.New("unexpected answer")

// traffic is a stream of requests, and the answer that each must get.
type traffic struct {
	// sent numbers the requests, so a stream that is sent again carries on where it stopped.
	sent *atomic.Int64
	// write makes the nth request. Requests with the same intent are duplicates.
	write   func(n int64, r *fasthttp.Request) (intent int64)
	limit   int64 // requests in all; 0 for no limit
	status  int
	bodyHas string
	adds    rows // one for each intent; empty for refusals
	// overlaps lets a duplicate be told in_progress, which then counts for nothing.
	overlaps bool
	// then, if set, follows each answer with further requests. They all count, and are timed, as one.
	then func(*caller) error
}

// answer is one request that succeeded.
type answer struct {
	intent  int64
	at      time.Time
	latency time.Duration
}

// drive sends the load. The rate counts the answers that came after warm and within span.
func (t *trial) drive(ctx context.Context, load traffic, warm, span time.Duration) (sample, error) {
	if err := t.toggleProfile(); err != nil {
		return sample{}, err
	}
	from := time.Now().Add(warm)
	answers, err := t.send(ctx, load, warm+span)
	if err := errors.Join(err, t.toggleProfile()); err != nil {
		return sample{}, err
	}
	span = min(span, time.Since(from))

	var latencies []time.Duration
	for _, a := range answers {
		if a.at.After(from) && a.at.Before(from.Add(span)) {
			latencies = append(latencies, a.latency)
		}
	}
	if len(latencies) == 0 {
		return sample{}, errors.New("no answer came within the measured time")
	}
	return sample{
		pool:     t.pool,
		rate:     float64(len(latencies)) / span.Seconds(),
		latency:  percentilesOf(latencies),
		requests: float64(len(answers)),
	}, nil
}

// send runs clients that each send a request as soon as their last is answered. Any wrong answer ends the run.
func (t *trial) send(ctx context.Context, load traffic, span time.Duration) ([]answer, error) {
	until := time.Now().Add(span)
	ofClients := make([][]answer, t.clients)
	group, ctx := errgroup.WithContext(ctx)
	for i := range ofClients {
		group.Go(func() (err error) {
			ofClients[i], err = (&caller{trial: t}).sendUntil(ctx, load, until)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	answers := slices.Concat(ofClients...)
	t.answered += float64(len(answers))
	if load.adds != "" {
		for _, a := range answers {
			t.acknowledge(load.adds, a.intent)
		}
	}
	return answers, nil
}

func (t *trial) acknowledge(of rows, intent int64) {
	if t.acknowledged[of] == nil {
		t.acknowledged[of] = map[int64]bool{}
	}
	t.acknowledged[of][intent] = true
}

// call sends one request that prepares a workload.
func (t *trial) call(method, path, body string, status int) error {
	c := caller{trial: t}
	c.begin(method, path, body)
	c.request.Header.Set(keyHeader, uuid.NewString())
	return c.expect(status, "")
}

// caller is one client, with its latest request and answer.
type caller struct {
	trial    *trial
	request  fasthttp.Request
	response fasthttp.Response
}

func (c *caller) sendUntil(ctx context.Context, load traffic, until time.Time) (answers []answer, err error) {
	for ctx.Err() == nil && time.Now().Before(until) {
		n := load.sent.Add(1) - 1
		if load.limit > 0 && n >= load.limit {
			break
		}
		c.begin(fasthttp.MethodPost, "", "")
		intent := load.write(n, &c.request)
		began := time.Now()
		err := c.expect(load.status, load.bodyHas)
		if load.overlaps && errors.Is(err, errUnexpected) && c.answerHas(`"in_progress"`) {
			continue
		}
		if err == nil && load.then != nil {
			err = load.then(c)
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer{intent: intent, at: time.Now(), latency: time.Since(began)})
	}
	return answers, ctx.Err()
}

// begin starts a new request.
func (c *caller) begin(method, path, body string) {
	c.request.Reset()
	c.request.Header.SetMethod(method)
	c.request.Header.SetHost(c.trial.client.Addr)
	c.request.Header.SetContentType("application/json")
	c.request.Header.Set("Authorization", "Bearer "+c.trial.apiKey)
	c.request.SetRequestURI(path)
	c.request.SetBodyString(body)
}

// expect sends the request, and checks its answer.
func (c *caller) expect(status int, bodyHas string) error {
	if err := c.trial.client.Do(&c.request, &c.response); err != nil {
		return err
	}
	if c.response.StatusCode() != status || !c.answerHas(bodyHas) {
		return fmt.Errorf("%w to %s: %d %s", errUnexpected, c.request.URI().Path(), c.response.StatusCode(), c.response.Body())
	}
	return nil
}

func (c *caller) answerHas(text string) bool { return bytes.Contains(c.response.Body(), []byte(text)) }
