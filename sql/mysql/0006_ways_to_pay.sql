-- MySQL has no ADD COLUMN IF NOT EXISTS, so each ALTER is chosen by a look at the table. They only
-- append columns with defaults, which rebuilds nothing.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'payment_terms'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN payment_terms            VARBINARY(16) NOT NULL DEFAULT ''prepaid'',
    ADD COLUMN credit_amount            BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN authorization_expires_at DATETIME(6) NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- How an offline payment was made.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'payment_record' AND column_name = 'method'),
  'DO 0',
  'ALTER TABLE payment_record ADD COLUMN method VARBINARY(256) NOT NULL DEFAULT ''''');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- The part of a refund's amount that goes to store credit.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'refunds' AND column_name = 'credit_amount'),
  'DO 0',
  'ALTER TABLE refunds ADD COLUMN credit_amount BIGINT NOT NULL DEFAULT 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;

CREATE TABLE IF NOT EXISTS credit_accounts (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  customer_id VARBINARY(512) NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  balance     BIGINT NOT NULL,
  UNIQUE KEY uk_credit_account (customer_id, currency),
  CONSTRAINT ck_credit_balance CHECK (balance >= 0)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS credit_movements (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  movement_no VARBINARY(32) NOT NULL,
  customer_id VARBINARY(512) NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  kind        VARBINARY(16) NOT NULL,
  amount      BIGINT NOT NULL,
  balance     BIGINT NOT NULL,
  reason      TEXT NOT NULL,
  order_no    VARBINARY(64) NOT NULL,
  refund_no   VARBINARY(64) NOT NULL,
  transfer_no VARBINARY(32) NOT NULL,
  actor       VARCHAR(255) NOT NULL,
  created_at  DATETIME(6) NOT NULL,
  UNIQUE KEY uk_movement_no (movement_no),
  KEY ix_credit_customer (customer_id),
  KEY ix_credit_order (order_no),
  KEY ix_credit_transfer (transfer_no)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
