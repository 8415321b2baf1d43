-- The twin of ../mysql/0009_search_and_erasure.sql.

-- +goose Up
ALTER TABLE orders ADD COLUMN email TEXT NOT NULL DEFAULT '';
ALTER TABLE orders ADD COLUMN erased_at DATETIME NULL;
CREATE INDEX IF NOT EXISTS ix_records_effect ON idempotent_record (effect);

CREATE TABLE IF NOT EXISTS search_terms (
  block    INTEGER NOT NULL,
  term     BLOB NOT NULL,
  first_id INTEGER NOT NULL,
  members  INTEGER NOT NULL,
  PRIMARY KEY (block, term, first_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS search_blocks (
  block    INTEGER NOT NULL PRIMARY KEY,
  first_at DATETIME NOT NULL,
  last_at  DATETIME NOT NULL
);

CREATE TABLE IF NOT EXISTS search_cursor (
  id         INTEGER NOT NULL PRIMARY KEY,
  last_seq   INTEGER NOT NULL,
  backlog_id INTEGER NOT NULL
);
INSERT OR IGNORE INTO search_cursor (id, last_seq, backlog_id)
  VALUES (1, (SELECT last_seq FROM event_counter), (SELECT COALESCE(MAX(id), 0) FROM orders));

CREATE TABLE IF NOT EXISTS erasure_cursor (
  id       INTEGER NOT NULL PRIMARY KEY,
  last_seq INTEGER NOT NULL
);
INSERT OR IGNORE INTO erasure_cursor (id, last_seq) VALUES (1, 0);

CREATE TABLE IF NOT EXISTS customer_erasures (
  customer_id TEXT NOT NULL,
  orders      INTEGER NOT NULL,
  PRIMARY KEY (customer_id, orders)
);
