-- The twin of ../mysql/0015_search_anew.sql.

-- +goose Up
DELETE FROM search_terms;

CREATE TABLE search_backlog (
  id      INTEGER NOT NULL PRIMARY KEY,
  last_id INTEGER NOT NULL
);
INSERT INTO search_backlog (id, last_id) SELECT 1, COALESCE(MAX(id), 0) FROM orders;

INSERT INTO feed_cursors (name, seq) SELECT 'search', last_seq FROM event_counter;
DROP TABLE search_cursor;

CREATE INDEX ix_disputes_no ON disputes (dispute_no);
