-- Everything that follows the feed keeps its place in one table. Each statement is safe to repeat after a crash.

-- +goose Up
-- A follower has handled the events up to seq. Until lease_end, only the instance in owner runs it.
CREATE TABLE IF NOT EXISTS feed_cursors (
  name      VARBINARY(64) NOT NULL PRIMARY KEY,
  seq       BIGINT NOT NULL,
  owner     VARBINARY(32) NOT NULL DEFAULT '',
  lease_end DATETIME(6) NULL
) ENGINE=InnoDB;

-- These two are made again only if a run that was cut off has dropped them.
CREATE TABLE IF NOT EXISTS tally_cursor (last_seq BIGINT NOT NULL PRIMARY KEY) ENGINE=InnoDB;
CREATE TABLE IF NOT EXISTS erasure_cursor (last_seq BIGINT NOT NULL PRIMARY KEY) ENGINE=InnoDB;
INSERT IGNORE INTO feed_cursors (name, seq) SELECT 'tally', last_seq FROM tally_cursor;
INSERT IGNORE INTO feed_cursors (name, seq) SELECT 'erasure', last_seq FROM erasure_cursor;
DROP TABLE tally_cursor, erasure_cursor;

-- A receiver's cursor moves to feed_cursors. Its endpoint keeps where it started, and whether it has answered 410.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'webhook_endpoints' AND column_name = 'last_seq'),
  'ALTER TABLE webhook_endpoints RENAME COLUMN last_seq TO start_seq, ADD COLUMN stopped BOOLEAN NOT NULL DEFAULT FALSE',
  'DO 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
INSERT IGNORE INTO feed_cursors (name, seq) SELECT endpoint_id, start_seq FROM webhook_endpoints;
