package kv

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/coalesce"
	"orderd/internal/platform/errs"
)

const (
	pipelineCommandsMax = 512
	pipelineStall       = 100 * time.Millisecond
)

// Commands adds commands to a pipeline. Each has its own reply and error.
type Commands = func(context.Context, redis.Pipeliner)

// pipelineQueue collects the commands for one client's next round trip.
type pipelineQueue = coalesce.Queue[redis.UniversalClient, queuedCommands]

type queuedCommands struct {
	add  Commands
	done chan struct{}
}

// Share sends commands in one round trip with those of all who wait at this moment, and returns
// when they have their replies.
func (c *Client) Share(add Commands) { <-c.Post(add) }

// Post is Share without the wait. The channel closes when the commands have their replies.
func (c *Client) Post(add Commands) <-chan struct{} {
	done := make(chan struct{})
	c.waiting.Add(c.UniversalClient, queuedCommands{add, done})
	return done
}

// ShareScript is Share for one script.
func (c *Client) ShareScript(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	var reply *redis.Cmd
	c.Share(func(ctx context.Context, p redis.Pipeliner) { reply = script.EvalSha(ctx, p, keys, args...) })
	if redis.HasErrorPrefix(reply.Err(), "NOSCRIPT") {
		return script.Eval(ctx, c, keys, args...)
	}
	return reply
}

func newPipelineQueue() *pipelineQueue {
	return &pipelineQueue{Max: pipelineCommandsMax, Stall: pipelineStall, Run: runPipeline}
}

func runPipeline(client redis.UniversalClient, queued []queuedCommands) {
	ctx := context.Background()
	pipeline := client.Pipeline()
	for _, commands := range queued {
		_ = errs.CatchPanic(func() error {
			commands.add(ctx, pipeline)
			return nil
		})
	}
	_, _ = pipeline.Exec(ctx) // Each command keeps its own error.
	for _, commands := range queued {
		close(commands.done)
	}
}
