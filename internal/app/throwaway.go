package app

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"orderd/internal/auth"
	"orderd/internal/platform/kv"
	"orderd/internal/platform/signature"
	"orderd/internal/shop/storm"
)

// firstPoll is so long that a throwaway instance polls its gateway only when it is told to.
const firstPoll = 10 * time.Minute

// Throwaway is an instance with a database and a Redis of its own, for the demo and the playground to storm.
type Throwaway struct {
	*Instance
	Site      storm.Site
	AdminKey  string
	StopRedis func()

	skipped atomic.Int64 // The instance's clock has been put forward by so much.
}

// SkipToPoll moves the clock to when the gateway is first asked about an attempt.
func (t *Throwaway) SkipToPoll() { t.skipped.Add(int64(firstPoll)) }

// OnThrowaway runs play on a new instance, and then removes it with its data. It reads none of the
// user's settings, so it cannot reach a real database, gateway or webhook receiver.
func OnThrowaway(ctx context.Context, play func(*Throwaway) error) (err error) {
	dir, err := os.MkdirTemp("", "orderd-throwaway-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	redis, err := kv.StartEmbedded()
	if err != nil {
		return err
	}
	defer redis.Close()

	t := &Throwaway{AdminKey: auth.NewSecret(), StopRedis: redis.Close}
	if err := t.listen(ctx, dir, redis.URL); err != nil {
		return err
	}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- t.Serve(serving) }()
	defer func() {
		t.Site.Client.CloseIdleConnections()
		stop()
		err = errors.Join(err, <-served)
	}()
	return play(t)
}

func (t *Throwaway) listen(ctx context.Context, dir, redisURL string) error {
	secret := "whsec_" + rand.Text()[:24]
	gatewayKeys, err := signature.Parse(secret)
	if err != nil {
		return err
	}
	settings, err := ParseSettings(map[string]string{
		"ORDERD_LISTEN":                "127.0.0.1:0",
		"ORDERD_DATA":                  dir,
		"ORDERD_REDIS":                 redisURL,
		"ORDERD_API_KEY":               t.AdminKey,
		"ORDERD_CUSTOM_GATEWAY_SECRET": secret,
		"ORDERD_SANDBOX":               "true",
		"ORDERD_RETRY_BASE":            firstPoll.String(),
		"ORDERD_SHUTDOWN_DELAY":        "0s",
	})
	if err != nil {
		return err
	}
	settings.Clock = func() time.Time { return time.Now().Add(time.Duration(t.skipped.Load())) }
	settings.throwaway = true
	if t.Instance, err = Listen(ctx, settings, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	t.Site = storm.Site{
		Shop:        t.Shop,
		Locker:      t.Locker,
		URL:         t.URL(),
		GatewayKeys: gatewayKeys,
		Client: &http.Client{
			Transport:     &http.Transport{MaxIdleConnsPerHost: storm.Copies},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return nil
}

func onThrowawaySite(ctx context.Context, play func(storm.Site) error) error {
	return OnThrowaway(ctx, func(t *Throwaway) error { return play(t.Site) })
}
