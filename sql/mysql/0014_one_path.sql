-- Every write to an order takes one path, under lock_version. This adds what that path stores, and gives
-- old rows those of its facts that SQL can work out. Package upgrade does the rest.
-- MySQL has no ADD COLUMN IF NOT EXISTS, so each ALTER is chosen by a look at the table.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'lock_version'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN lock_version             BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN shipped_at               DATETIME(6) NULL,
    ADD COLUMN amount_outstanding       BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN amount_waived            BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN shipping_tax_amount      BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN shipping_discount_amount BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN tax_included             BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'attempts' AND column_name = 'claimed_until'),
  'DO 0',
  'ALTER TABLE attempts
    ADD COLUMN claimed_until  DATETIME(6) NULL,
    ADD COLUMN refused        BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN expiry_guessed BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN deposit        BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'payment_record' AND column_name = 'lock_version'),
  'DO 0',
  'ALTER TABLE payment_record
    ADD COLUMN lock_version BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN actor        VARCHAR(255) CHARACTER SET utf8mb4 NOT NULL DEFAULT '''',
    ADD COLUMN fee          BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN voided_at    DATETIME(6) NULL,
    ADD COLUMN voided_by    VARCHAR(255) CHARACTER SET utf8mb4 NOT NULL DEFAULT '''',
    ADD COLUMN void_reason  VARCHAR(1000) CHARACTER SET utf8mb4 NOT NULL DEFAULT ''''');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'refunds' AND column_name = 'sent_at'),
  'DO 0',
  'ALTER TABLE refunds
    ADD COLUMN sent_at       DATETIME(6) NULL,
    ADD COLUMN claimed_until DATETIME(6) NULL,
    ADD COLUMN paused_until  DATETIME(6) NULL,
    ADD COLUMN tax_amount    BIGINT NOT NULL DEFAULT 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'disputes' AND column_name = 'lost_at'),
  'DO 0',
  'ALTER TABLE disputes
    ADD COLUMN lost_at DATETIME(6) NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'shipments' AND column_name = 'keyless'),
  'DO 0',
  'ALTER TABLE shipments
    ADD COLUMN keyless  BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN replaces VARBINARY(32) NOT NULL DEFAULT '''',
    ADD COLUMN lost     BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'ix_orders_unpaid'),
  'DO 0',
  'ALTER TABLE orders ADD KEY ix_orders_unpaid (status, customer_id)');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;

-- The references of offline payments, folded and hashed.
CREATE TABLE IF NOT EXISTS payment_references (
  reference_key VARBINARY(32) NOT NULL PRIMARY KEY,
  pay_no        VARBINARY(255) NOT NULL,
  order_no      VARBINARY(64) NOT NULL
) ENGINE=InnoDB;

UPDATE jobs SET queue = 'attempts' WHERE queue = 'holds';

-- A refund that is pending may have been sent.
UPDATE refunds SET sent_at = created_at WHERE status = 'pending' AND sent_at IS NULL;

-- The next poll that gives a hold's time clears this.
UPDATE attempts SET expiry_guessed = TRUE WHERE hold_no <> '' AND status IN ('authorized', 'capturing');

UPDATE cases SET actions = '["abandon","dismiss"]' WHERE kind = 'refund_stuck' AND status = 'open';

UPDATE disputes SET lost_at = COALESCE(
  (SELECT MAX(e.created_at) FROM events e WHERE e.order_no = disputes.order_no AND e.type = 'dispute.lost'), opened_at)
WHERE status = 'lost' AND lost_at IS NULL;

UPDATE orders SET amount_outstanding = amount - credit_amount
WHERE status IN ('INIT', 'AUTHORIZED', 'CONFIRMED') OR status = 'SHIPPED' AND paid_at IS NULL;

-- The orders up to last_id are still to be brought up to date.
CREATE TABLE IF NOT EXISTS order_upgrade (
  id      BIGINT NOT NULL PRIMARY KEY,
  last_id BIGINT NOT NULL
) ENGINE=InnoDB;

INSERT IGNORE INTO order_upgrade (id, last_id) SELECT 1, COALESCE(MAX(id), 0) FROM orders;
