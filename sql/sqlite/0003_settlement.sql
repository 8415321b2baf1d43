-- The twin of ../mysql/0003_settlement.sql, which explains the tables.

-- +goose Up
CREATE TABLE IF NOT EXISTS settlement_gateways (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,
  gateway       TEXT NOT NULL,
  claim         TEXT NOT NULL,
  claimed_until DATETIME NOT NULL,
  created_at    DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_settlement_gateway ON settlement_gateways (gateway);

CREATE TABLE IF NOT EXISTS settlements (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  gateway      TEXT NOT NULL,
  date         TEXT NOT NULL,
  status       TEXT NOT NULL,
  final        BOOLEAN NOT NULL,
  source       TEXT NOT NULL,
  matched      INTEGER NOT NULL,
  differences  INTEGER NOT NULL,
  carried      INTEGER NOT NULL,
  foreign_rows INTEGER NOT NULL,
  totals       TEXT NULL,
  runs         INTEGER NOT NULL,
  actor        TEXT NOT NULL,
  last_error   TEXT NOT NULL,
  settled_at   DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_settlement_day ON settlements (gateway, date);
CREATE INDEX IF NOT EXISTS ix_settlements_date ON settlements (date, gateway);

CREATE TABLE IF NOT EXISTS settlement_entries (
  type          TEXT NOT NULL,
  record_id     INTEGER NOT NULL,
  settlement_id INTEGER NOT NULL,
  fee           INTEGER NOT NULL,
  fee_currency  TEXT NOT NULL,
  PRIMARY KEY (type, record_id, settlement_id)
);
CREATE INDEX IF NOT EXISTS ix_entries_settlement ON settlement_entries (settlement_id, type, record_id);

CREATE TABLE IF NOT EXISTS settlement_differences (
  id                INTEGER PRIMARY KEY AUTOINCREMENT,
  settlement_id     INTEGER NOT NULL,
  gateway           TEXT NOT NULL,
  date              TEXT NOT NULL,
  kind              TEXT NOT NULL,
  type              TEXT NOT NULL,
  record_id         INTEGER NOT NULL,
  pay_no            TEXT NOT NULL,
  refund_no         TEXT NOT NULL,
  gateway_refund_no TEXT NOT NULL,
  order_no          TEXT NOT NULL,
  line              INTEGER NOT NULL,
  here_amount       INTEGER NOT NULL,
  here_currency     TEXT NOT NULL,
  listed_amount     INTEGER NOT NULL,
  listed_currency   TEXT NOT NULL,
  fee_amount        INTEGER NOT NULL,
  fee_currency      TEXT NOT NULL,
  other_date        TEXT NOT NULL,
  healed            BOOLEAN NOT NULL,
  awaited           BOOLEAN NOT NULL,
  case_no           TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS ix_differences_settlement ON settlement_differences (settlement_id);
CREATE INDEX IF NOT EXISTS ix_differences_case ON settlement_differences (case_no);
CREATE INDEX IF NOT EXISTS ix_differences_awaited ON settlement_differences (awaited);
