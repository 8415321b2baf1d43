package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/gateway/wire"
	"orderd/internal/platform/db"
	"orderd/internal/platform/kv"
	"orderd/internal/upgrade"
	"orderd/lock"
)

// Open connects to the database, and with migrate creates or upgrades its schema.
func (s Storage) Open(ctx context.Context, migrate bool) (*db.DB, error) {
	return s.open(ctx, migrate, nil)
}

func (s Storage) open(ctx context.Context, migrate bool, clock func() time.Time) (*db.DB, error) {
	if err := s.refuseMisnamed(); err != nil {
		return nil, err
	}
	if s.MySQLPool < 1 {
		return nil, errors.New("ORDERD_MYSQL_POOL must be at least 1")
	}
	certificates, err := s.certificates()
	if err != nil {
		return nil, err
	}
	d, err := db.Open(ctx, db.Options{
		MySQL:        s.MySQL,
		Certificates: certificates,
		Dir:          s.Data,
		PoolSize:     s.MySQLPool,
		Migrate:      migrate,
		Clock:        clock,
	})
	if err == nil {
		err = upgradeOrders(ctx, d, migrate)
	}
	switch {
	case err == nil:
		return d, nil
	case s.MySQL != "":
		return nil, fmt.Errorf("ORDERD_MYSQL: %w", err)
	default:
		return nil, fmt.Errorf("ORDERD_DATA: %w", err)
	}
}

// upgradeOrders finishes a migration, or checks that it is finished. It closes a database that is not fit for use.
func upgradeOrders(ctx context.Context, d *db.DB, migrate bool) (err error) {
	if migrate {
		err = upgrade.Run(ctx, d, slog.Default())
	} else {
		err = upgrade.Check(ctx, d)
	}
	if err != nil {
		return errors.Join(err, d.Close())
	}
	return nil
}

// Connections are an instance's links to Redis.
type Connections struct {
	Redis  *kv.Client
	Locker *lock.Locker
	close  []func()
}

// Close ends them all.
func (c *Connections) Close() {
	for _, end := range slices.Backward(c.close) {
		end()
	}
}

// Open connects to Redis, or starts one in this process.
func (r Redis) Open(log *slog.Logger) (_ *Connections, err error) {
	c := &Connections{}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	connect := func(setting, url string) (*kv.Client, error) {
		client, err := kv.Open(url, log)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setting, err)
		}
		c.close = append(c.close, func() { _ = client.Close() })
		return client, nil
	}
	if r.URL == "" {
		embedded, err := kv.StartEmbedded()
		if err != nil {
			return nil, err
		}
		r.URL, c.close = embedded.URL, append(c.close, embedded.Close)
	}
	if c.Redis, err = connect("ORDERD_REDIS", r.URL); err != nil {
		return nil, err
	}
	servers := []redis.UniversalClient{c.Redis}
	if urls := wire.Entries(r.LockRedis); len(urls) > 0 {
		if len(urls) < 3 || len(slices.Compact(slices.Sorted(slices.Values(urls)))) < len(urls) {
			return nil, errors.New("ORDERD_LOCK_REDIS must list three or more different servers")
		}
		servers = make([]redis.UniversalClient, len(urls))
		for i, url := range urls {
			if servers[i], err = connect("ORDERD_LOCK_REDIS", url); err != nil {
				return nil, err
			}
		}
	}
	c.Locker = lock.New(servers...)
	return c, nil
}
