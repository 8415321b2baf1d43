-- A date is a day in the gateway's own time zone, as YYYY-MM-DD.

-- +goose Up
-- One run at a time holds a gateway's claim. It is here and not in Redis, because a command that
-- runs beside a server on the embedded database shares no Redis with it.
CREATE TABLE IF NOT EXISTS settlement_gateways (
  id            BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  gateway       VARBINARY(32) NOT NULL,
  claim         VARBINARY(32) NOT NULL,
  claimed_until DATETIME(6) NOT NULL,
  created_at    DATETIME(6) NOT NULL,
  UNIQUE KEY uk_settlement_gateway (gateway)
) ENGINE=InnoDB;

-- final: a run that began after the day's end has finished, so the daily job leaves the day alone.
CREATE TABLE IF NOT EXISTS settlements (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  gateway      VARBINARY(32) NOT NULL,
  date         VARBINARY(10) NOT NULL,
  status       VARBINARY(16) NOT NULL,
  final        BOOLEAN NOT NULL,
  source       VARBINARY(16) NOT NULL,
  matched      BIGINT NOT NULL,
  differences  BIGINT NOT NULL,
  carried      BIGINT NOT NULL,
  foreign_rows BIGINT NOT NULL,
  totals       MEDIUMTEXT NULL,
  runs         BIGINT NOT NULL,
  actor        VARCHAR(255) NOT NULL,
  last_error   TEXT NOT NULL,
  settled_at   DATETIME(6) NULL,
  UNIQUE KEY uk_settlement_day (gateway, date),
  KEY ix_settlements_date (date, gateway)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- A day's statement lists this row of payment_record or refunds, with this fee.
CREATE TABLE IF NOT EXISTS settlement_entries (
  type          VARBINARY(8) NOT NULL,
  record_id     BIGINT NOT NULL,
  settlement_id BIGINT NOT NULL,
  fee           BIGINT NOT NULL,
  fee_currency  VARBINARY(3) NOT NULL,
  PRIMARY KEY (type, record_id, settlement_id),
  KEY ix_entries_settlement (settlement_id, type, record_id)
) ENGINE=InnoDB;

-- What a day's latest run found. awaited: the statement has it and orderd does not, yet.
CREATE TABLE IF NOT EXISTS settlement_differences (
  id                BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  settlement_id     BIGINT NOT NULL,
  gateway           VARBINARY(32) NOT NULL,
  date              VARBINARY(10) NOT NULL,
  kind              VARBINARY(32) NOT NULL,
  type              VARBINARY(8) NOT NULL,
  record_id         BIGINT NOT NULL,
  pay_no            VARBINARY(255) NOT NULL,
  refund_no         VARBINARY(255) NOT NULL,
  gateway_refund_no VARBINARY(255) NOT NULL,
  order_no          VARBINARY(255) NOT NULL,
  line              BIGINT NOT NULL,
  here_amount       BIGINT NOT NULL,
  here_currency     VARBINARY(3) NOT NULL,
  listed_amount     BIGINT NOT NULL,
  listed_currency   VARBINARY(3) NOT NULL,
  fee_amount        BIGINT NOT NULL,
  fee_currency      VARBINARY(3) NOT NULL,
  other_date        VARBINARY(10) NOT NULL,
  healed            BOOLEAN NOT NULL,
  awaited           BOOLEAN NOT NULL,
  case_no           VARBINARY(32) NOT NULL,
  KEY ix_differences_settlement (settlement_id),
  KEY ix_differences_case (case_no),
  KEY ix_differences_awaited (awaited)
) ENGINE=InnoDB;
