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
)

// Options say where the database is.
type Options struct {
	MySQL    string           // This is a go-sql-driver DSN, or empty for the embedded database.
	Dir      string           // This is the embedded database's folder.
	PoolSize int              // MySQL connections for reading, and as many for writing
	Migrate  bool             // The schema is created or upgraded, instead of required.
	Clock    func() time.Time // It is time.Now unless set.

	Certificates Certificates // They are for TLS to MySQL.
}

// DB is an open, migrated database.
type DB struct {
	// ID is random and made once, so that deployments that share a Redis can tell their keys apart.
	ID string
	// Secret is random and made once, so that every instance can verify what another signed.
	Secret string

	pools
	clock     func() time.Time
	listening sync.RWMutex
	listeners map[Topic][]Listener
}

// pools keeps reads from queueing behind writes, and group commits from queueing behind lone writers.
type pools struct {
	read, write, shared *gorm.DB
}

// byName has each pool once. SQLite's group commits use its one writer.
func (p pools) byName() map[string]*gorm.DB {
	named := map[string]*gorm.DB{"read": p.read, "write": p.write}
	if p.shared != p.write {
		named["batch"] = p.shared
	}
	return named
}

func connsOf(pool *gorm.DB) *sql.DB {
	conns, _ := pool.DB() // Every pool is opened on a *sql.DB.
	return conns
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
	if err := d.loadIdentity(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// rowsPerStatement keeps an INSERT within both engines' limits on its size.
const rowsPerStatement = 256

func gormConfig() *gorm.Config {
	// GORM's logger would print users' data; errors are returned and logged by their callers.
	return &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, CreateBatchSize: rowsPerStatement, DisableAutomaticPing: true}
}

// Now is the time as the database stores it.
func (d *DB) Now() time.Time { return Stamp(d.clock()) }

// Stamp cuts a time to UTC microseconds. MySQL would round it instead, perhaps into the next day.
func Stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// Embedded reports whether this is SQLite.
func (d *DB) Embedded() bool { return d.read.Name() == "sqlite" }

// Read starts a query outside any transaction. It sees everything that has committed.
func (d *DB) Read(ctx context.Context) *gorm.DB { return d.read.WithContext(ctx) }

// Snapshot runs queries that all see the database at one moment, without blocking writers.
func (d *DB) Snapshot(ctx context.Context, fn func(*gorm.DB) error) error {
	return d.Read(ctx).Transaction(fn, &sql.TxOptions{ReadOnly: true})
}

// CheckWritable says why this binary could not write to the database now, without trying to.
func (d *DB) CheckWritable(ctx context.Context) error {
	version, err := storedVersion(d.Read(ctx))
	if err != nil {
		return err
	}
	if err := checkVersion(d.read, version); err != nil || d.Embedded() {
		return err
	}
	return checkWritable(ctx, connsOf(d.read))
}

// Use adds a GORM plugin to every pool. It must be called before the DB is shared.
func (d *DB) Use(plugin gorm.Plugin) error {
	for _, pool := range d.byName() {
		if err := pool.Use(plugin); err != nil {
			return err
		}
	}
	return nil
}

// PoolStats says how busy the pools of connections are, by their names.
func (d *DB) PoolStats() map[string]sql.DBStats {
	stats := map[string]sql.DBStats{}
	for name, pool := range d.byName() {
		stats[name] = connsOf(pool).Stats()
	}
	return stats
}

// Close ends all connections.
func (d *DB) Close() (err error) {
	for _, pool := range d.byName() {
		err = errors.Join(err, connsOf(pool).Close())
	}
	return err
}
