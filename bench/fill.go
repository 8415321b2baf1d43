package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	fillRowsPerStatement = 20_000
	settledDirtyPages    = 100
	// Keys are hashes of the row's number i, so they fall all over their indexes.
	filledOrderNo = "CONCAT('ord_', UPPER(LEFT(MD5(i), 26)))"
)

// copies says, for each table that a create writes, which columns differ among the copies of a row.
var copies = map[string]map[string]string{
	"orders": {
		"order_no": filledOrderNo, "customer_id": "CONCAT('c-', CRC32(i) % 1000000)", "checkout_token": "LEFT(SHA1(i), 26)",
	},
	"events":            {"order_no": filledOrderNo},
	"idempotent_record": {"biz_key": "BIN_TO_UUID(UNHEX(MD5(-i)))", "effect": "CONCAT('order:', " + filledOrderNo + ")"},
}

// fill has orderd make one order, and copies its rows until there are t.filled.
func (t *trial) fill(ctx context.Context) error {
	log.Printf("storing %s orders", thousands(float64(t.filled)))
	if err := t.call(http.MethodPost, ordersPath, t.orderBody(0, `"expires_in":86400,`+plainItem), http.StatusCreated); err != nil {
		return err
	}
	if err := t.call(http.MethodGet, "/api/events", "", http.StatusOK); err != nil { // numbers the order's event
		return err
	}
	db, err := t.openForFilling()
	if err != nil {
		return err
	}
	defer db.Close()
	group, copying := errgroup.WithContext(ctx)
	for table, differing := range copies {
		group.Go(func() error { return copyFirstRow(copying, db, table, differing, t.filled-1) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, statement := range []string{
		"INSERT INTO feed (event_id, seq, type) SELECT id, id, type FROM events WHERE id > 1",
		"UPDATE feed_cursors SET seq = (SELECT MAX(seq) FROM feed) WHERE name <> 'search'", // The others would run beside the measurement.
		"UPDATE event_counter SET last_seq = (SELECT MAX(seq) FROM feed)",
		"ANALYZE TABLE orders, events, feed, idempotent_record",
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	if err := t.awaitIndex(ctx); err != nil {
		return err
	}
	return t.settle(ctx)
}

func (t *trial) openForFilling() (*sql.DB, error) {
	return sql.Open("mysql", t.dsn(t.database)+"?sql_log_bin=0&cte_max_recursion_depth="+fmt.Sprint(fillRowsPerStatement))
}

func copyFirstRow(ctx context.Context, db *sql.DB, table string, differing map[string]string, count int) error {
	var columns string
	err := db.QueryRowContext(ctx, `SELECT GROUP_CONCAT(column_name) FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name = ? AND extra = ''`, table).Scan(&columns)
	values := strings.Split(columns, ",")
	for i, column := range values {
		if value, differs := differing[column]; differs {
			values[i] = value
		}
	}
	for from := 1; from <= count && err == nil; from += fillRowsPerStatement {
		_, err = db.ExecContext(ctx, fmt.Sprintf(`INSERT INTO %[1]s (%[2]s)
			WITH RECURSIVE numbers (i) AS (SELECT %[4]d UNION ALL SELECT i + 1 FROM numbers WHERE i < %[5]d)
			SELECT %[3]s FROM numbers, (SELECT * FROM %[1]s ORDER BY id LIMIT 1) original`,
			table, columns, strings.Join(values, ","), from, min(from+fillRowsPerStatement-1, count)))
	}
	return err
}

// settle has MySQL write the filled pages out now, and not during a measurement.
func (r *rig) settle(ctx context.Context) error {
	if _, err := r.mysql.ExecContext(ctx, "SET GLOBAL innodb_max_dirty_pages_pct_lwm = 0, GLOBAL innodb_max_dirty_pages_pct = 0"); err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		dirty, err := r.status(ctx, "Innodb_buffer_pool_pages_dirty")
		if err != nil {
			return err
		}
		if dirty < settledDirtyPages {
			break
		}
	}
	_, err := r.mysql.ExecContext(ctx, "SET GLOBAL innodb_max_dirty_pages_pct = DEFAULT, GLOBAL innodb_max_dirty_pages_pct_lwm = DEFAULT")
	return err
}
