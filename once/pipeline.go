package once

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/coalesce"
)

const (
	pipelinePostsMax = 512
	// A Redis that fails, or is silent for redisPatience, is left alone for redisRest.
	redisPatience = 500 * time.Millisecond
	redisRest     = 5 * time.Second
)

var errResting = errors.New("once: Redis has failed, and is left alone for now")

// pipeline sends the cache's commands of all who wait at one moment in one round trip.
type pipeline struct {
	client  redis.UniversalClient
	log     *slog.Logger
	queue   coalesce.Queue[struct{}, post]
	resting atomic.Bool
}

type post struct {
	commands func(context.Context, redis.Pipeliner)
	replied  chan struct{}
}

func newPipeline(client redis.UniversalClient, log *slog.Logger) *pipeline {
	p := &pipeline{client: client, log: log}
	p.queue = coalesce.Queue[struct{}, post]{Max: pipelinePostsMax, Stall: redisPatience, Run: p.send}
	return p
}

func (p *pipeline) Post(commands func(context.Context, redis.Pipeliner)) <-chan struct{} {
	replied := make(chan struct{})
	p.queue.Add(struct{}{}, post{commands, replied})
	return replied
}

func (p *pipeline) send(_ struct{}, posts []post) {
	batch := p.client.Pipeline()
	for _, post := range posts {
		post.commands(context.Background(), batch)
		defer close(post.replied)
	}
	if p.resting.Load() {
		for _, command := range batch.Cmds() {
			command.SetErr(errResting)
		}
		return
	}

	// The client is the caller's, and may wait far longer than any context says.
	silence := time.AfterFunc(redisPatience, func() { p.rest(context.DeadlineExceeded) })
	defer silence.Stop()
	if _, err := batch.Exec(context.Background()); err != nil && !errors.Is(err, redis.Nil) {
		p.rest(err)
	}
}

func (p *pipeline) rest(cause error) {
	if p.resting.CompareAndSwap(false, true) {
		p.log.Warn("once: Redis failed; the database carries on alone", "error", cause)
		time.AfterFunc(redisRest, func() { p.resting.Store(false) })
	}
}
