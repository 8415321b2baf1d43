package db

import (
	"context"
	"reflect"
	"slices"
)

const (
	sharedReadsMax = 256
	// sharedKeysMax keeps a shared query within both engines' limits. A read with more keys goes alone.
	sharedKeysMax = 32
)

// readKind says which reads may share a query.
type readKind struct {
	row    reflect.Type
	column string
}

type pendingRead struct {
	keys   []string
	query  func(ctx context.Context, keys []string) readResult
	result chan readResult
}

type readResult struct {
	rows any // This is a slice of the kind's rows.
	err  error
}

// ReadShared is SELECT … WHERE column IN keys, for the reads in front of a group commit. Reads that wait
// at the same moment share one query, which starts after all of them have asked, so none sees old data.
func ReadShared[Row any](ctx context.Context, d *DB, column string, keyOf func(Row) string, keys ...string) ([]Row, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	query := func(ctx context.Context, keys []string) readResult {
		var rows []Row
		err := d.Read(ctx).Where(column+" IN ?", keys).Find(&rows).Error
		return readResult{rows, err}
	}
	read := pendingRead{keys: keys, query: query, result: make(chan readResult, 1)}
	if len(keys) > sharedKeysMax {
		read.result <- query(ctx, keys)
	} else {
		d.reads.Add(readKind{reflect.TypeFor[Row](), column}, read)
	}

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-read.result:
		var own []Row
		for _, row := range result.rows.([]Row) {
			if slices.Contains(keys, keyOf(row)) {
				own = append(own, row)
			}
		}
		return own, result.err
	}
}

func readTogether(_ readKind, reads []pendingRead) {
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	var keys []string
	for _, read := range reads {
		keys = append(keys, read.keys...)
	}
	slices.Sort(keys)
	result := reads[0].query(ctx, slices.Compact(keys))
	for _, read := range reads {
		read.result <- result
	}
}
