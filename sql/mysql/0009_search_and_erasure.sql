-- MySQL has no ADD COLUMN IF NOT EXISTS, so each ALTER is chosen by a look at the table. The columns are
-- appended with defaults, and the index is built while writes go on.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'email'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN email     VARCHAR(254) NOT NULL DEFAULT '''',
    ADD COLUMN erased_at DATETIME(6) NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- An erasure finds an order's stored answers by their effect.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'idempotent_record' AND index_name = 'ix_records_effect'),
  'DO 0',
  'ALTER TABLE idempotent_record ADD KEY ix_records_effect (effect), ALGORITHM=INPLACE, LOCK=NONE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;

-- The search index. A block is a run of consecutive order ids. Bit n of members is set if order first_id + n has the term.
CREATE TABLE IF NOT EXISTS search_terms (
  block    INT NOT NULL,
  term     VARBINARY(64) NOT NULL,
  first_id BIGINT NOT NULL,
  members  BIGINT NOT NULL,
  PRIMARY KEY (block, term, first_id)
) ENGINE=InnoDB;

-- When the oldest and the newest order of each block were made.
CREATE TABLE IF NOT EXISTS search_blocks (
  block    INT NOT NULL PRIMARY KEY,
  first_at DATETIME(6) NOT NULL,
  last_at  DATETIME(6) NOT NULL
) ENGINE=InnoDB;

-- The index follows the feed from last_seq. The orders up to backlog_id are older than it, and still to be taken in.
CREATE TABLE IF NOT EXISTS search_cursor (
  id         BIGINT NOT NULL PRIMARY KEY,
  last_seq   BIGINT NOT NULL,
  backlog_id BIGINT NOT NULL
) ENGINE=InnoDB;

-- The feed's end is read first, so an order that is made meanwhile is on at least one side.
SET @last_seq = (SELECT last_seq FROM event_counter);
SET @backlog_id = (SELECT COALESCE(MAX(id), 0) FROM orders);
INSERT IGNORE INTO search_cursor (id, last_seq, backlog_id) VALUES (1, @last_seq, @backlog_id);

-- How far into the feed erasure by age has looked.
CREATE TABLE IF NOT EXISTS erasure_cursor (
  id       BIGINT NOT NULL PRIMARY KEY,
  last_seq BIGINT NOT NULL
) ENGINE=InnoDB;

INSERT IGNORE INTO erasure_cursor (id, last_seq) VALUES (1, 0);

-- The requests to erase a customer that have been announced, by how many orders the customer had then.
CREATE TABLE IF NOT EXISTS customer_erasures (
  customer_id VARBINARY(512) NOT NULL,
  orders      BIGINT NOT NULL,
  PRIMARY KEY (customer_id, orders)
) ENGINE=InnoDB;
