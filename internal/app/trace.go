package app

import "orderd/internal/platform/tracing"

// traceStores hooks into Redis and SQL, but only if traces are asked for.
func (a *App) traceStores() error {
	if a.tracer == nil {
		return nil
	}
	a.Redis.AddHook(tracing.RedisHook{})
	return a.DB.Use(tracing.SQLPlugin{})
}
