package idempotent

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Dialect is the SQL that a database speaks. Its values are GORM's names for them too.
type Dialect string

const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// Conn runs statements. *sql.DB, *sql.Tx and GORM's ConnPool are each one.
type Conn interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// These are the sizes of the table's columns on MySQL.
const (
	ScopeBytesMax    = 640
	NameBytesMax     = 255
	hashBytesMax     = 64
	effectBytesMax   = 128
	etagBytesMax     = 32
	responseBytesMax = 1<<24 - 1
)

// These keep a statement within every engine's limits on its parameters, its depth and its size.
const (
	statementRowsMax  = 256
	statementBytesMax = 1 << 20
)

// checkSizes refuses what INSERT IGNORE would cut without a word, which could make two keys into one.
func (r Record) checkSizes() error {
	if len(r.Key.Scope) > ScopeBytesMax || len(r.Key.Name) > NameBytesMax || len(r.Key.Hash) > hashBytesMax ||
		len(r.Effect) > effectBytesMax || len(r.ETag) > etagBytesMax || len(r.Response) > responseBytesMax {
		return fmt.Errorf("a record of %.80q has a value that is too long for its column", r.Key.Scope)
	}
	return nil
}

// statementsOf splits records into runs that each fit one statement.
func statementsOf(records []Record) (runs [][]Record) {
	start, size := 0, 0
	for i, r := range records {
		size += len(r.Response)
		if i+1 == len(records) || i+1-start == statementRowsMax || size >= statementBytesMax {
			runs = append(runs, records[start:i+1])
			start, size = i+1, 0
		}
	}
	return runs
}

// exec returns the number of rows that a statement has changed.
func (d Dialect) exec(ctx context.Context, conn Conn, query string, args ...any) (int64, error) {
	result, err := conn.ExecContext(ctx, d.bind(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// bind numbers a query's placeholders for PostgreSQL.
func (d Dialect) bind(query string) string {
	if d != Postgres {
		return query
	}
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}

// exact passes part of a key so that it compares byte for byte. SQLite's text does so already.
func (d Dialect) exact(text string) any {
	if d == SQLite {
		return text
	}
	return []byte(text)
}

// notNull keeps a driver from sending an empty response as NULL.
func notNull(response []byte) []byte {
	if response == nil {
		return []byte{}
	}
	return response
}

func repeat(part, separator string, times int) string {
	return part + strings.Repeat(separator+part, times-1)
}

// timestamp reads a time from any driver. MySQL's gives text, unless its DSN has parseTime.
type timestamp time.Time

func (t *timestamp) Scan(value any) error {
	parsed, isTime := value.(time.Time)
	if !isTime {
		parsed, _ = time.Parse(time.DateTime, fmt.Sprintf("%s", value)) // The zero time only keeps it out of the cache.
	}
	*t = timestamp(parsed)
	return nil
}
