package main

import (
	"context"
	"log"
	"time"
)

// indexSize is the room that one index takes. A table's rows are in its PRIMARY.
type indexSize struct {
	table, index string
	bytes        float64
}

// driveAndWeigh creates t.orders orders, lets the workers finish with them, and reads the size of every index.
func (t *trial) driveAndWeigh(ctx context.Context, load traffic) (sample, error) {
	log.Printf("creating %s orders", thousands(float64(t.orders)))
	load.limit = int64(t.orders)
	s, err := t.drive(ctx, load, 0, 24*time.Hour)
	if err != nil {
		return s, err
	}
	if err := t.awaitFollowers(ctx); err != nil {
		return s, err
	}
	tables, err := t.tables(ctx)
	if err != nil {
		return s, err
	}
	for _, table := range tables {
		if _, err := t.mysql.ExecContext(ctx, "ANALYZE TABLE "+t.database+".`"+table+"`"); err != nil {
			return s, err
		}
	}
	s.indexes, err = t.indexSizes(ctx)
	return s, err
}

func (t *trial) tables(ctx context.Context) (names []string, err error) {
	found, err := t.mysql.QueryContext(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = ?", t.database)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	for found.Next() {
		var name string
		if err := found.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, found.Err()
}

// indexSizes counts the pages that InnoDB has set aside, as data_length and index_length do. It leaves out
// the indexes that still have only the page that they began with.
func (t *trial) indexSizes(ctx context.Context) (sizes []indexSize, err error) {
	found, err := t.mysql.QueryContext(ctx, `SELECT table_name, index_name, stat_value * @@innodb_page_size
		FROM mysql.innodb_index_stats WHERE database_name = ? AND stat_name = 'size' AND stat_value > 1`, t.database)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	for found.Next() {
		var size indexSize
		if err := found.Scan(&size.table, &size.index, &size.bytes); err != nil {
			return nil, err
		}
		sizes = append(sizes, size)
	}
	return sizes, found.Err()
}
