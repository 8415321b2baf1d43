// Package kv connects to Redis: one server, Sentinel, Cluster, or one inside this process.
package kv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Client is a Redis client that notices an outage once and then fails fast until it is over.
type Client struct {
	redis.UniversalClient
	breaker *breaker
	waiting *pipelineQueue

	connections atomic.Int64
}

// Open parses a redis://, rediss://, redis+cluster:// or redis+sentinel:// URL.
// It does not dial: orderd starts with Redis down.
func Open(rawURL string, log *slog.Logger) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil {
		return nil, errors.New("not a URL") // The parser's own error would repeat the password.
	}
	patience, _ := time.ParseDuration(u.Query().Get("read_timeout")) // go-redis checks it.
	c := &Client{waiting: newPipelineQueue()}
	inner, err := newClient(u, c.countConnection)
	if err != nil {
		return nil, err
	}
	c.UniversalClient = inner
	c.breaker = newBreaker(inner, max(callTimeout, patience), log)
	inner.AddHook(c.breaker)
	return c, nil
}

// Up reports whether Redis could be used when it was last asked.
func (c *Client) Up() bool { return !c.breaker.down.Load() }

// Check asks Redis whether it can do orderd's work, so that Up is true to the facts on an idle instance too.
// It does not wait for a server that is known to be down.
func (c *Client) Check(ctx context.Context) {
	_ = c.breaker.guard(ctx, c.breaker.check) // The breaker logs an outage.
}

// Connections counts those made so far. While it stays the same, Redis has not restarted or failed over.
func (c *Client) Connections() int64 { return c.connections.Load() }

func (c *Client) countConnection(context.Context, *redis.Conn) error {
	c.connections.Add(1)
	return nil
}

// Close ends the connections and any search for a lost server.
func (c *Client) Close() error {
	c.breaker.stop()
	return c.UniversalClient.Close()
}

func newClient(u *url.URL, onConnect func(context.Context, *redis.Conn) error) (redis.UniversalClient, error) {
	scheme, topology, _ := strings.Cut(u.Scheme, "+")
	if scheme != "redis" && scheme != "rediss" {
		return nil, errors.New("must start with redis://, rediss://, redis+cluster:// or redis+sentinel://")
	}
	u.Scheme = scheme
	if hosts := strings.Split(u.Host, ","); len(hosts) > 1 {
		query := u.Query()
		query["addr"] = append(query["addr"], hosts[1:]...)
		u.Host, u.RawQuery = hosts[0], query.Encode()
	}
	noNotifications := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch topology {
	case "":
		options, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.DialerRetries, options.MaintNotificationsConfig = true, 1, noNotifications
		options.OnConnect = onConnect
		return redis.NewClient(options), nil
	case "cluster":
		options, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.DialerRetries, options.MaintNotificationsConfig = true, 1, noNotifications
		options.OnConnect = onConnect
		return redis.NewClusterClient(options), nil
	case "sentinel":
		options, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		if options.MasterName == "" {
			return nil, errors.New("a Sentinel URL needs ?master_name=")
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		options.OnConnect = onConnect
		return redis.NewFailoverClient(options), nil
	default:
		return nil, fmt.Errorf("unknown topology %q: use +cluster or +sentinel", topology)
	}
}

// go-redis would print a line for every failed dial; the breaker logs each outage once.
func init() { redis.SetLogger(silent{}) }

type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}
