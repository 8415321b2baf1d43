-- The twin of ../mysql/0002_sandbox.sql, which explains the tables.

-- +goose Up
CREATE TABLE IF NOT EXISTS sandbox_charges (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  attempt_no TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  amount     INTEGER NOT NULL,
  currency   TEXT NOT NULL,
  status     TEXT NOT NULL,
  pay_no     TEXT NOT NULL,
  refunded   INTEGER NOT NULL,
  return_url TEXT NOT NULL,
  expires_at DATETIME NOT NULL,
  paid_at    DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_charge_attempt ON sandbox_charges (attempt_no);
CREATE INDEX IF NOT EXISTS ix_charges_paid ON sandbox_charges (paid_at);

CREATE TABLE IF NOT EXISTS sandbox_refunds (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  refund_no  TEXT NOT NULL,
  pay_no     TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  amount     INTEGER NOT NULL,
  currency   TEXT NOT NULL,
  status     TEXT NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_sandbox_refund ON sandbox_refunds (refund_no);
CREATE INDEX IF NOT EXISTS ix_sandbox_refunds_created ON sandbox_refunds (created_at);
