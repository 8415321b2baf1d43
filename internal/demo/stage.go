package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"orderd/internal/app"
	"orderd/internal/auth"
	"orderd/internal/platform/kv"
	"orderd/internal/platform/signature"
)

// firstPoll is so long that the demo, by moving the clock, decides when polling happens.
const firstPoll = 10 * time.Minute

// stage is an instance under fire.
type stage struct {
	*app.Instance
	ctx       context.Context
	client    *http.Client
	key       string
	gateway   signature.Keys
	stopRedis func()
	skipped   atomic.Int64 // The instance's clock has been put forward by so much.
}

// onNewStage runs play on an instance with a database and a Redis of its own, and then removes all three.
// It reads none of the user's settings, so it cannot reach a real database.
func onNewStage(ctx context.Context, play func(*stage) error) error {
	dir, err := os.MkdirTemp("", "orderd-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	redis, err := kv.StartEmbedded()
	if err != nil {
		return err
	}
	defer redis.Close()

	s := &stage{ctx: ctx, key: auth.NewSecret(), stopRedis: redis.Close}
	secret := "whsec_" + rand.Text()[:24]
	if s.gateway, err = signature.Parse(secret); err != nil {
		return err
	}
	settings, err := app.ParseSettings(map[string]string{
		"ORDERD_LISTEN":                "127.0.0.1:0",
		"ORDERD_DATA":                  dir,
		"ORDERD_REDIS":                 redis.URL,
		"ORDERD_API_KEY":               s.key,
		"ORDERD_CUSTOM_GATEWAY_SECRET": secret,
		"ORDERD_SANDBOX":               "true",
		"ORDERD_RETRY_BASE":            firstPoll.String(),
		"ORDERD_SHUTDOWN_DELAY":        "0s",
	})
	if err != nil {
		return err
	}
	settings.Clock = func() time.Time { return time.Now().Add(time.Duration(s.skipped.Load())) }
	if s.Instance, err = app.Listen(ctx, settings, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	s.client = &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: copies},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}

	serving, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.Serve(serving) }()
	err = play(s)
	s.client.CloseIdleConnections()
	stop()
	return errors.Join(err, <-served)
}
