-- What settlement and the ledger need. Each statement is safe to repeat after a crash.

-- +goose Up
-- A statement's failures and disputes can be differences too.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'settlement_differences' AND column_name = 'dispute_no'),
  'DO 0',
  'ALTER TABLE settlement_differences
    MODIFY COLUMN type VARBINARY(16) NOT NULL,
    ADD COLUMN dispute_no VARBINARY(255) NOT NULL DEFAULT '''',
    ADD KEY ix_differences_payment (pay_no)');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;

-- A day's statement lists the failure of this payment, which orderd never had.
CREATE TABLE IF NOT EXISTS settlement_failures (
  pay_no        VARBINARY(255) NOT NULL,
  settlement_id BIGINT NOT NULL,
  gateway       VARBINARY(32) NOT NULL,
  PRIMARY KEY (pay_no, settlement_id),
  KEY ix_failures_settlement (settlement_id)
) ENGINE=InnoDB;

-- A day whose last statement had no row of it is not settled.
UPDATE settlements SET status = 'unsettled', last_error = 'the last statement given has no row of this day'
WHERE id IN (SELECT settlement_id FROM settlement_differences WHERE type = 'day');

-- Settlement follows the feed from here on, for payments that are recorded after their day was settled.
INSERT IGNORE INTO feed_cursors (name, seq) SELECT 'settlement', last_seq FROM event_counter;

-- The books are read by the day of a payment, a void and a loss.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'ix_orders_paid'),
  'DO 0',
  'ALTER TABLE orders ADD KEY ix_orders_paid (paid_at)');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'payment_record' AND index_name = 'ix_payments_voided'),
  'DO 0',
  'ALTER TABLE payment_record ADD KEY ix_payments_voided (voided_at)');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'disputes' AND index_name = 'ix_disputes_lost'),
  'DO 0',
  'ALTER TABLE disputes ADD KEY ix_disputes_lost (lost_at)');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
