// Package db holds the connections to MySQL or SQLite, and the transactions that run on them.
package db

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"orderd/internal/coalesce"
)

// Options say where the database is.
type Options struct {
	MySQL    string           // a go-sql-driver DSN; empty for the embedded database
	Dir      string           // the embedded database's folder
	PoolSize int              // MySQL connections for reading, and as many for writing
	Migrate  bool             // create or upgrade the schema, instead of requiring it
	Clock    func() time.Time // time.Now unless set
}

// DB is an open, migrated database.
type DB struct {
	// ID is random and made once, so that deployments that share a Redis can tell their keys apart.
	ID string
	// Secret is random and made once, so that every instance can verify what another signed.
	Secret string

	pools
	clock     func() time.Time
	waiting   coalesce.Queue[*member]
	listening sync.RWMutex
	listeners map[Topic][]Listener
}

// pools keeps reads from queueing behind writes, and batches from queueing behind lone writers.
type pools struct {
	read, write, batch *gorm.DB
	mysql              bool
}

// Open connects, and brings the schema up to date or checks that it is.
func Open(ctx context.Context, o Options) (*DB, error) {
	open := openSQLite
	if o.MySQL != "" {
		open = openMySQL
	}
	p, err := open(ctx, o)
	if err != nil {
		return nil, err
	}
	d := &DB{pools: p, clock: o.Clock, listeners: map[Topic][]Listener{}}
	if d.clock == nil {
		d.clock = time.Now
	}
	d.waiting = coalesce.Queue[*member]{Max: batchMembersMax, Stall: batchStall, Run: d.runBatch}
	if p.mysql { // SQLite has one writer
		d.waiting.Spare, d.waiting.Crowd = 1, batchCrowd
	}
	if err := d.loadIdentity(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func gormConfig() *gorm.Config {
	// GORM's logger would print users' data; errors are returned and logged by their callers.
	return &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true}
}

// Now is the time as the database stores it.
func (d *DB) Now() time.Time { return Stamp(d.clock()) }

// Stamp cuts a time to UTC microseconds. MySQL would round it instead, perhaps into the next day.
func Stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// Embedded reports whether this is SQLite.
func (d *DB) Embedded() bool { return !d.mysql }

// Read starts a query outside any transaction. It sees everything that has committed.
func (d *DB) Read(ctx context.Context) *gorm.DB { return d.read.WithContext(ctx) }

// Snapshot runs queries that all see the database at one moment, without blocking writers.
func (d *DB) Snapshot(ctx context.Context, fn func(*gorm.DB) error) error {
	return d.Read(ctx).Transaction(fn, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error { return d.Read(ctx).Exec("SELECT 1").Error }

// Close ends all connections.
func (p pools) Close() error {
	var failures []error
	for _, pool := range []*gorm.DB{p.read, p.batch, p.write} {
		if pool == nil {
			continue
		}
		if conns, err := pool.DB(); err == nil {
			failures = append(failures, conns.Close())
		}
	}
	return errors.Join(failures...)
}

// UsingIndex names a table together with the index that MySQL must read it by. Left to itself it
// scans small tables, and then waits for the locks on rows that it does not even want.
func UsingIndex(q *gorm.DB, table, index string) string {
	if q.Name() == "mysql" {
		return table + " FORCE INDEX (" + index + ")"
	}
	return table
}

// DeleteUsingIndex starts a DELETE. MySQL takes an index hint only in the form that names its target.
func DeleteUsingIndex(q *gorm.DB, table, index string) string {
	if q.Name() == "mysql" {
		return "DELETE " + table + " FROM " + UsingIndex(q, table, index)
	}
	return "DELETE FROM " + table
}
