package kv

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/coalesce"
)

// Commands adds commands to a pipeline. Each has its own reply and error.
type Commands func(context.Context, redis.Pipeliner)

type passenger struct {
	add  Commands
	done chan struct{} // nil if nobody waits
}

// Share sends commands in one round trip with those of all who wait at this moment, and returns
// when they have their replies.
func (c *Client) Share(add Commands) {
	done := make(chan struct{})
	c.waiting.Add(passenger{add, done})
	<-done
}

// Post is Share without the wait.
func (c *Client) Post(add Commands) { c.waiting.Add(passenger{add: add}) }

// ShareScript is Share for one script.
func (c *Client) ShareScript(ctx context.Context, script *redis.Script, keys []string, args ...any) (reply *redis.Cmd) {
	c.Share(func(ctx context.Context, p redis.Pipeliner) { reply = script.EvalSha(ctx, p, keys, args...) })
	if redis.HasErrorPrefix(reply.Err(), "NOSCRIPT") {
		return script.Eval(ctx, c, keys, args...)
	}
	return reply
}

func newPipelineQueue(client redis.UniversalClient) *coalesce.Queue[passenger] {
	return &coalesce.Queue[passenger]{Max: 512, Stall: 100 * time.Millisecond, Run: func(passengers []passenger) {
		ctx, pipeline := context.Background(), client.Pipeline()
		for _, p := range passengers {
			p.add(ctx, pipeline)
		}
		_, _ = pipeline.Exec(ctx)
		for _, p := range passengers {
			if p.done != nil {
				close(p.done)
			}
		}
	}}
}
