// Package demo storms a throwaway instance with duplicates, layer by layer, and shows what stopped
// them. Every figure is counted from the answers and from the database.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"orderd/internal/app"
	"orderd/internal/audit"
	"orderd/internal/auth"
	"orderd/internal/platform/kv"
	"orderd/internal/platform/signature"
)

// firstPoll is so long that the demo, by moving the clock, decides when polling happens.
const firstPoll = 10 * time.Minute

// stage is the instance under fire.
type stage struct {
	*app.Instance
	ctx       context.Context
	client    *http.Client
	key       string
	gateway   signature.Keys
	stopRedis func()
	table     *table
	skipped   atomic.Int64 // how far the instance's clock has been put forward
}

// Run prints the tour, and reports whether every duplicate was stopped.
func Run(ctx context.Context, out io.Writer) (held bool, err error) {
	dir, err := os.MkdirTemp("", "orderd-demo-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	redis, err := kv.StartEmbedded()
	if err != nil {
		return false, err
	}
	defer redis.Close()

	s := &stage{ctx: ctx, key: auth.NewSecret(), stopRedis: redis.Close, table: &table{out: out}}
	secret := "whsec_" + rand.Text()[:24]
	if s.gateway, err = signature.Parse(secret); err != nil {
		return false, err
	}
	settings, err := app.ParseSettings(map[string]string{
		"ORDERD_LISTEN": "127.0.0.1:0", "ORDERD_DATA": dir, "ORDERD_REDIS": redis.URL, "ORDERD_API_KEY": s.key,
		"ORDERD_CUSTOM_GATEWAY_SECRET": secret, "ORDERD_SANDBOX": "true", "ORDERD_RETRY_BASE": firstPoll.String(), "ORDERD_SHUTDOWN_DELAY": "0s",
	})
	if err != nil {
		return false, err
	}
	settings.Clock = func() time.Time { return time.Now().Add(time.Duration(s.skipped.Load())) }
	if s.Instance, err = app.Listen(ctx, settings, slog.New(slog.DiscardHandler)); err != nil {
		return false, err
	}
	s.client = &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: copies},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.Serve(serving) }()
	defer func() {
		s.client.CloseIdleConnections()
		stop()
		err = errors.Join(err, <-served)
	}()
	return s.perform(out)
}

func (s *stage) perform(out io.Writer) (held bool, err error) {
	fmt.Fprintln(out, "A throwaway orderd is running. Each row's requests are sent at the same moment.")
	s.table.header()
	for _, act := range s.acts() {
		s.table.section(act.title)
		for _, scene := range act.scenes {
			r, err := scene()
			if err != nil {
				return false, err
			}
			s.table.add(r)
		}
	}
	report, err := audit.Run(s.ctx, s.DB)
	if err != nil {
		return false, err
	}
	for _, finding := range report.Findings() {
		fmt.Fprintln(out, "Broken invariant", finding)
	}
	held = s.table.failed == 0 && len(report.Findings()) == 0
	if held {
		fmt.Fprintf(out, "\n%d sent, and no effect too many. All %d invariants hold.\n", s.table.sent, len(report))
	} else {
		fmt.Fprintln(out, "\nSomething got through. Please report it, with this output.")
	}
	return held, nil
}
