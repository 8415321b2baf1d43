-- The play-money provider's own books. Nothing else in orderd reads them.

-- +goose Up
CREATE TABLE IF NOT EXISTS sandbox_charges (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  attempt_no VARBINARY(32) NOT NULL,
  order_no   VARBINARY(64) NOT NULL,
  amount     BIGINT NOT NULL,
  currency   VARBINARY(3) NOT NULL,
  status     VARBINARY(16) NOT NULL,
  pay_no     VARBINARY(64) NOT NULL,
  refunded   BIGINT NOT NULL,
  return_url TEXT NOT NULL,
  expires_at DATETIME(6) NOT NULL,
  paid_at    DATETIME(6) NULL,
  UNIQUE KEY uk_charge_attempt (attempt_no),
  KEY ix_charges_paid (paid_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS sandbox_refunds (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  refund_no  VARBINARY(32) NOT NULL,
  pay_no     VARBINARY(255) NOT NULL,
  order_no   VARBINARY(64) NOT NULL,
  amount     BIGINT NOT NULL,
  currency   VARBINARY(3) NOT NULL,
  status     VARBINARY(16) NOT NULL,
  created_at DATETIME(6) NOT NULL,
  UNIQUE KEY uk_sandbox_refund (refund_no),
  KEY ix_sandbox_refunds_created (created_at)
) ENGINE=InnoDB;
