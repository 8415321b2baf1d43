package db

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"gorm.io/gorm"
)

// PlainConn lends a GORM pool or transaction to code that knows only database/sql. Unlike GORM's own
// ConnPool, it runs the plugins, so the statements are traced.
type PlainConn struct{ on *gorm.DB }

// Plain wraps a pool or a transaction.
func Plain(on *gorm.DB) PlainConn { return PlainConn{on} }

// ExecContext returns a result that has only RowsAffected.
func (c PlainConn) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	done := c.on.Callback().Raw().Execute(c.statement(ctx, query, args))
	return driver.RowsAffected(done.RowsAffected), done.Error
}

// QueryContext returns rows that the caller must close.
func (c PlainConn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.statement(ctx, query, args).Rows()
}

// statement passes the arguments as they are. GORM's builder would spread a []byte into a list.
func (c PlainConn) statement(ctx context.Context, query string, args []any) *gorm.DB {
	q := c.on.WithContext(ctx).Raw("")
	q.Statement.SQL.WriteString(query)
	q.Statement.Vars = args
	return q
}
