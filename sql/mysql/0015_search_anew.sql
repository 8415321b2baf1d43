-- Search has new terms, so every stored order is indexed again in the background. Each statement is safe to repeat after a crash.

-- +goose Up
TRUNCATE TABLE search_terms;

-- The orders up to last_id are older than the index, and still to be taken in.
CREATE TABLE IF NOT EXISTS search_backlog (
  id      BIGINT NOT NULL PRIMARY KEY,
  last_id BIGINT NOT NULL
) ENGINE=InnoDB;
INSERT IGNORE INTO search_backlog (id, last_id) SELECT 1, COALESCE(MAX(id), 0) FROM orders;

INSERT IGNORE INTO feed_cursors (name, seq) SELECT 'search', last_seq FROM event_counter;
DROP TABLE IF EXISTS search_cursor;

-- The console finds a dispute by the gateway's number, even if it has no order.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'disputes' AND index_name = 'ix_disputes_no'),
  'DO 0',
  'ALTER TABLE disputes ADD KEY ix_disputes_no (dispute_no)');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
