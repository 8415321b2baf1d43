-- The twin of ../mysql/0006_ways_to_pay.sql.

-- +goose Up
ALTER TABLE orders ADD COLUMN payment_terms TEXT NOT NULL DEFAULT 'prepaid';
ALTER TABLE orders ADD COLUMN credit_amount INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN authorization_expires_at DATETIME NULL;
ALTER TABLE payment_record ADD COLUMN method TEXT NOT NULL DEFAULT '';
ALTER TABLE refunds ADD COLUMN credit_amount INTEGER NOT NULL DEFAULT 0;

CREATE TABLE IF NOT EXISTS credit_accounts (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  customer_id TEXT NOT NULL,
  currency    TEXT NOT NULL,
  balance     INTEGER NOT NULL,
  CONSTRAINT ck_credit_balance CHECK (balance >= 0)
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_credit_account ON credit_accounts (customer_id, currency);

CREATE TABLE IF NOT EXISTS credit_movements (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  movement_no TEXT NOT NULL,
  customer_id TEXT NOT NULL,
  currency    TEXT NOT NULL,
  kind        TEXT NOT NULL,
  amount      INTEGER NOT NULL,
  balance     INTEGER NOT NULL,
  reason      TEXT NOT NULL,
  order_no    TEXT NOT NULL,
  refund_no   TEXT NOT NULL,
  transfer_no TEXT NOT NULL,
  actor       TEXT NOT NULL,
  created_at  DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_movement_no ON credit_movements (movement_no);
CREATE INDEX IF NOT EXISTS ix_credit_customer ON credit_movements (customer_id);
CREATE INDEX IF NOT EXISTS ix_credit_order ON credit_movements (order_no);
CREATE INDEX IF NOT EXISTS ix_credit_transfer ON credit_movements (transfer_no);
