-- Everything that follows the feed keeps its place in one table.

-- +goose Up
-- A follower has handled the events up to seq. Until lease_end, only the instance in owner runs it.
CREATE TABLE feed_cursors (
  name      TEXT NOT NULL PRIMARY KEY,
  seq       INTEGER NOT NULL,
  owner     TEXT NOT NULL DEFAULT '',
  lease_end DATETIME NULL
);

INSERT INTO feed_cursors (name, seq) SELECT 'tally', last_seq FROM tally_cursor;
INSERT INTO feed_cursors (name, seq) SELECT 'erasure', last_seq FROM erasure_cursor;
DROP TABLE tally_cursor;
DROP TABLE erasure_cursor;

-- A receiver's cursor moves to feed_cursors. Its endpoint keeps where it started, and whether it has answered 410.
ALTER TABLE webhook_endpoints RENAME COLUMN last_seq TO start_seq;
ALTER TABLE webhook_endpoints ADD COLUMN stopped BOOLEAN NOT NULL DEFAULT FALSE;
INSERT INTO feed_cursors (name, seq) SELECT endpoint_id, start_seq FROM webhook_endpoints;
