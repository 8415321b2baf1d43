package kv

import (
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
)

const embeddedTick = 100 * time.Millisecond

// embeddedPatience is for a busy machine, on which this server is slow only because the whole process is.
const embeddedPatience = "?read_timeout=1m&dial_timeout=1m"

// Embedded is a Redis inside this process. It runs the same Lua as a real one.
type Embedded struct {
	URL string
	// Close stops the server. It may be called more than once.
	Close func()
}

// StartEmbedded listens on a loopback port, behind a random password.
func StartEmbedded() (*Embedded, error) {
	server, password := miniredis.NewMiniRedis(), rand.Text()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return nil, fmt.Errorf("start the in-process Redis: %w", err)
	}
	stopped := make(chan struct{})
	go expireKeys(server, stopped)
	return &Embedded{
		URL:   "redis://:" + password + "@" + server.Addr() + embeddedPatience,
		Close: sync.OnceFunc(func() { close(stopped); server.Close() }),
	}, nil
}

// expireKeys moves miniredis's clock, which otherwise stands still.
func expireKeys(server *miniredis.Miniredis, stopped <-chan struct{}) {
	last, pause := time.Now(), embeddedTick
	for {
		select {
		case <-stopped:
			return
		case now := <-time.After(pause):
			server.FastForward(now.Sub(last))
			// A tick visits every key and blocks the server, so it gets a twentieth of the time at most.
			last, pause = now, max(embeddedTick, 20*time.Since(now))
		}
	}
}
