package tracing

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel/attribute"
)

// RedisHook records the names of commands, never their keys or values.
type RedisHook struct{}

func (RedisHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (RedisHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return traceRedis(ctx, cmd.Name(), func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (RedisHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return traceRedis(ctx, "pipeline", func(ctx context.Context) error { return next(ctx, cmds) })
	}
}

func traceRedis(ctx context.Context, operation string, call func(context.Context) error) error {
	ctx, span := Within(ctx, "Redis "+operation)
	defer span.End()
	span.SetAttributes(systemKey.String("redis"), attribute.String("db.operation.name", operation))
	err := call(ctx)
	if err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
		fail(span, err)
	}
	return err
}
