package once

import (
	"context"
	"errors"
	"fmt"
	"time"

	"orderd/internal/idempotent"
)

// Dialect is the kind of database.
type Dialect string

const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// Schema returns the one statement that creates the table, for a program's own migrations.
func (d Dialect) Schema() string { return schemas[d] }

// The key's columns are binary, so that no collation takes "a", "A" and "a " for one key.
var schemas = map[Dialect]string{
	MySQL: `CREATE TABLE IF NOT EXISTS idempotent_record (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  biz_type     VARBINARY(640) NOT NULL,
  biz_key      VARBINARY(255) NOT NULL,
  request_hash VARBINARY(64) NOT NULL,
  effect       VARBINARY(128) NOT NULL,
  status       SMALLINT NOT NULL,
  etag         VARBINARY(32) NOT NULL,
  response     MEDIUMBLOB NOT NULL,
  created_at   DATETIME(6) NOT NULL,
  UNIQUE KEY uk_biz_type_key (biz_type, biz_key)
) ENGINE=InnoDB`,

	Postgres: `CREATE TABLE IF NOT EXISTS idempotent_record (
  id           BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  biz_type     BYTEA NOT NULL,
  biz_key      BYTEA NOT NULL,
  request_hash TEXT NOT NULL,
  effect       TEXT NOT NULL,
  status       SMALLINT NOT NULL,
  etag         TEXT NOT NULL,
  response     BYTEA NOT NULL,
  created_at   TIMESTAMPTZ NOT NULL,
  CONSTRAINT uk_biz_type_key UNIQUE (biz_type, biz_key)
)`,

	SQLite: `CREATE TABLE IF NOT EXISTS idempotent_record (
  id           INTEGER PRIMARY KEY,
  biz_type     TEXT NOT NULL,
  biz_key      TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  effect       TEXT NOT NULL,
  status       INTEGER NOT NULL,
  etag         TEXT NOT NULL,
  response     BLOB NOT NULL,
  created_at   DATETIME NOT NULL,
  CONSTRAINT uk_biz_type_key UNIQUE (biz_type, biz_key)
)`,
}

// CreateTable creates the table idempotent_record, unless it is there. Every instance may call it at its start.
func (g *Guard) CreateTable(ctx context.Context) error {
	schema := g.config.Dialect.Schema()
	if _, err := g.config.DB.ExecContext(ctx, schema); err == nil {
		return nil
	}
	// Of two instances that create a table at once, PostgreSQL refuses one in spite of IF NOT EXISTS.
	if _, err := g.config.DB.ExecContext(ctx, schema); err != nil {
		return fmt.Errorf("once: create the table: %w", err)
	}
	return nil
}

// Purge forgets the keys that are older than age, a few hundred at a time, and returns how many. A repeat
// that comes later than that has its effect again. Without Purge, keys last for ever.
func (g *Guard) Purge(ctx context.Context, age time.Duration) (purged int, err error) {
	if age <= 0 {
		return 0, errors.New("once: Purge needs an age above zero")
	}
	before := g.store.Now().Add(-age)
	for afterID := int64(0); ; {
		keys, lastID, err := g.purgeSome(ctx, afterID, before)
		if err != nil {
			return purged, fmt.Errorf("once: purge: %w", err)
		}
		if len(keys) > 0 {
			purged += len(keys)
			_ = g.store.Evict(ctx, keys) // If Redis is down, it remembers these for a day more at most.
		}
		if lastID == 0 {
			return purged, nil
		}
		afterID = lastID
	}
}

func (g *Guard) purgeSome(ctx context.Context, afterID int64, before time.Time) (keys []idempotent.Key, lastID int64, err error) {
	endTurn, inTime := g.turns.take(ctx, idempotent.Key{}) // This is SQLite's one line of writers.
	if !inTime {
		return nil, 0, ctx.Err()
	}
	defer endTurn()
	return g.store.Dialect.DeleteOld(ctx, g.config.DB, afterID, before)
}
