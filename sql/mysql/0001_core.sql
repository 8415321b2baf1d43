-- Identifiers are VARBINARY so that they compare byte for byte: the default collation folds case,
-- and utf8mb4_bin ignores trailing spaces.
-- MySQL cannot roll back DDL, so every statement is safe to repeat after a crash.

-- +goose Up
CREATE TABLE IF NOT EXISTS meta (
  name  VARBINARY(64) NOT NULL PRIMARY KEY,
  value VARBINARY(255) NOT NULL
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS api_keys (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  key_id     VARBINARY(32) NOT NULL,
  name       VARBINARY(64) NOT NULL,
  role       VARBINARY(16) NOT NULL,
  hash       VARBINARY(64) NOT NULL,
  created_at DATETIME(6) NOT NULL,
  revoked_at DATETIME(6) NULL,
  UNIQUE KEY uk_key_id (key_id),
  UNIQUE KEY uk_key_hash (hash)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS idempotent_record (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  biz_type     VARBINARY(640) NOT NULL,
  biz_key      VARBINARY(255) NOT NULL,
  request_hash VARBINARY(64) NOT NULL,
  effect       VARBINARY(128) NOT NULL,
  status       SMALLINT NOT NULL,
  etag         VARBINARY(32) NOT NULL,
  response     MEDIUMBLOB NOT NULL,
  created_at   DATETIME(6) NOT NULL,
  UNIQUE KEY uk_biz_type_key (biz_type, biz_key)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS orders (
  id              BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_no        VARBINARY(64) NOT NULL,
  customer_id     VARBINARY(512) NOT NULL,
  status          VARBINARY(16) NOT NULL,
  version         BIGINT NOT NULL,
  currency        VARBINARY(3) NOT NULL,
  items           MEDIUMTEXT NOT NULL,
  shipping_amount BIGINT NOT NULL DEFAULT 0,
  tax_amount      BIGINT NOT NULL DEFAULT 0,
  discount_amount BIGINT NOT NULL DEFAULT 0,
  amount          BIGINT NOT NULL,
  amount_paid     BIGINT NOT NULL DEFAULT 0,
  amount_refunded BIGINT NOT NULL DEFAULT 0,
  shipping        TEXT NULL,
  metadata        MEDIUMTEXT NULL,
  carrier         VARCHAR(255) NOT NULL DEFAULT '',
  tracking_no     VARCHAR(255) NOT NULL DEFAULT '',
  sale_id         VARBINARY(64) NOT NULL DEFAULT '',
  cancel_reason   VARBINARY(16) NOT NULL DEFAULT '',
  content_hash    VARBINARY(64) NOT NULL,
  checkout_token  VARBINARY(32) NOT NULL,
  created_at      DATETIME(6) NOT NULL,
  updated_at      DATETIME(6) NOT NULL,
  expires_at      DATETIME(6) NOT NULL,
  paid_at         DATETIME(6) NULL,
  UNIQUE KEY uk_order_no (order_no),
  KEY ix_orders_created (created_at),
  KEY ix_orders_customer (customer_id, created_at),
  KEY ix_orders_status (status, created_at),
  KEY ix_orders_expiry (status, expires_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS order_notes (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  note_no    VARBINARY(32) NOT NULL,
  order_no   VARBINARY(64) NOT NULL,
  text       TEXT NOT NULL,
  actor      VARCHAR(255) NOT NULL,
  created_at DATETIME(6) NOT NULL,
  UNIQUE KEY uk_note_no (note_no),
  KEY ix_notes_order (order_no)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- A row to lock while a customer's unpaid orders are counted.
CREATE TABLE IF NOT EXISTS customers (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  customer_id VARBINARY(512) NOT NULL,
  UNIQUE KEY uk_customer_id (customer_id)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS events (
  id            BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  type          VARBINARY(32) NOT NULL,
  order_no      VARBINARY(255) NOT NULL,
  order_version BIGINT NOT NULL,
  actor         VARCHAR(255) NOT NULL,
  data          MEDIUMBLOB NOT NULL,
  created_at    DATETIME(6) NOT NULL,
  KEY ix_events_order (order_no)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Events from first_id on may still lack a place in the feed.
CREATE TABLE IF NOT EXISTS event_marks (
  first_id BIGINT NOT NULL PRIMARY KEY
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS feed (
  event_id BIGINT NOT NULL PRIMARY KEY,
  seq      BIGINT NOT NULL,
  type     VARBINARY(32) NOT NULL,
  KEY ix_feed_seq (seq),
  KEY ix_feed_type (type, seq)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS event_counter (
  id       BIGINT NOT NULL PRIMARY KEY,
  last_seq BIGINT NOT NULL
) ENGINE=InnoDB;

INSERT IGNORE INTO event_counter (id, last_seq) VALUES (1, 0);

CREATE TABLE IF NOT EXISTS attempts (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  attempt_no  VARBINARY(32) NOT NULL,
  order_no    VARBINARY(64) NOT NULL,
  gateway     VARBINARY(32) NOT NULL,
  method      VARBINARY(16) NOT NULL,
  status      VARBINARY(16) NOT NULL,
  closing_at  DATETIME(6) NULL,
  amount      BIGINT NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  subject     TEXT NOT NULL,
  return_url  TEXT NOT NULL,
  payer_id    VARCHAR(128) NOT NULL,
  client_ip   VARCHAR(64) NOT NULL,
  checkout    MEDIUMTEXT NULL,
  last_error  TEXT NOT NULL,
  created_at  DATETIME(6) NOT NULL,
  expires_at  DATETIME(6) NOT NULL,
  UNIQUE KEY uk_attempt_no (attempt_no),
  KEY ix_attempts_order (order_no)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- amount_reserved: pending and succeeded refunds that orderd made.
-- amount_external: succeeded refunds made at the gateway.
CREATE TABLE IF NOT EXISTS payment_record (
  id              BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  gateway         VARBINARY(32) NOT NULL,
  pay_no          VARBINARY(255) NOT NULL,
  order_no        VARBINARY(255) NOT NULL,
  attempt_no      VARBINARY(255) NOT NULL,
  disposition     VARBINARY(16) NOT NULL,
  amount          BIGINT NOT NULL,
  currency        VARBINARY(3) NOT NULL,
  amount_reserved BIGINT NOT NULL,
  amount_external BIGINT NOT NULL,
  amount_refunded BIGINT NOT NULL,
  amount_disputed BIGINT NOT NULL,
  paid_at         DATETIME(6) NOT NULL,
  created_at      DATETIME(6) NOT NULL,
  UNIQUE KEY uk_pay_no (pay_no, gateway),
  KEY ix_payments_order (order_no),
  KEY ix_payments_disposition (disposition),
  KEY ix_payments_day (gateway, paid_at),
  CONSTRAINT ck_refund_cap CHECK (amount_reserved BETWEEN 0 AND amount)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS refunds (
  id                BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  refund_no         VARBINARY(64) NOT NULL,
  order_no          VARBINARY(255) NOT NULL,
  gateway           VARBINARY(32) NOT NULL,
  pay_no            VARBINARY(255) NOT NULL,
  merchant_no       VARBINARY(255) NOT NULL,
  gateway_refund_no VARBINARY(255) NOT NULL,
  status            VARBINARY(16) NOT NULL,
  amount            BIGINT NOT NULL,
  currency          VARBINARY(3) NOT NULL,
  origin            VARBINARY(16) NOT NULL,
  offline           BOOLEAN NOT NULL,
  reason            TEXT NOT NULL,
  actor             VARCHAR(255) NOT NULL,
  last_error        TEXT NOT NULL,
  created_at        DATETIME(6) NOT NULL,
  succeeded_at      DATETIME(6) NULL,
  failed_at         DATETIME(6) NULL,
  UNIQUE KEY uk_refund_no (refund_no),
  KEY ix_refunds_order (order_no),
  KEY ix_refunds_payment (pay_no, gateway),
  KEY ix_refunds_status (status),
  KEY ix_refunds_day (gateway, succeeded_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS disputes (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  dispute_id VARBINARY(32) NOT NULL,
  gateway    VARBINARY(32) NOT NULL,
  pay_no     VARBINARY(255) NOT NULL,
  dispute_no VARBINARY(255) NOT NULL,
  order_no   VARBINARY(255) NOT NULL,
  status     VARBINARY(16) NOT NULL,
  amount     BIGINT NOT NULL,
  currency   VARBINARY(3) NOT NULL,
  opened_at  DATETIME(6) NOT NULL,
  UNIQUE KEY uk_dispute_id (dispute_id),
  KEY ix_disputes_order (order_no),
  KEY ix_disputes_opened (opened_at)
) ENGINE=InnoDB;

-- Refund and dispute notices that arrived before their payment.
CREATE TABLE IF NOT EXISTS early_notices (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  notice_id  VARBINARY(32) NOT NULL,
  gateway    VARBINARY(32) NOT NULL,
  pay_no     VARBINARY(255) NOT NULL,
  order_no   VARBINARY(255) NOT NULL,
  notice     TEXT NOT NULL,
  created_at DATETIME(6) NOT NULL,
  UNIQUE KEY uk_notice_id (notice_id),
  KEY ix_notices_payment (pay_no, gateway)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS cases (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  case_no     VARBINARY(32) NOT NULL,
  kind        VARBINARY(32) NOT NULL,
  status      VARBINARY(16) NOT NULL,
  detail      TEXT NOT NULL,
  order_no    VARBINARY(255) NOT NULL,
  gateway     VARBINARY(32) NOT NULL,
  pay_no      VARBINARY(255) NOT NULL,
  refund_no   VARBINARY(255) NOT NULL,
  endpoint_id VARBINARY(32) NOT NULL,
  actions     VARCHAR(64) NOT NULL,
  resolution  VARBINARY(16) NOT NULL,
  note        TEXT NOT NULL,
  actor       VARCHAR(255) NOT NULL,
  created_at  DATETIME(6) NOT NULL,
  resolved_at DATETIME(6) NULL,
  UNIQUE KEY uk_case_no (case_no),
  KEY ix_cases_status (status),
  KEY ix_cases_kind (kind, status),
  KEY ix_cases_order (order_no),
  KEY ix_cases_payment (pay_no, gateway)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- A claim moves due_at to the end of its lease, so work whose instance died falls due again.
CREATE TABLE IF NOT EXISTS jobs (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  queue      VARBINARY(32) NOT NULL,
  subject    VARBINARY(255) NOT NULL,
  lane       VARBINARY(32) NOT NULL,
  due_at     DATETIME(6) NOT NULL,
  claim      VARBINARY(32) NOT NULL,
  woken      BOOLEAN NOT NULL,
  tries      BIGINT NOT NULL,
  created_at DATETIME(6) NOT NULL,
  UNIQUE KEY uk_job (queue, subject),
  KEY ix_jobs_due (queue, lane, due_at)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS webhook_endpoints (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  endpoint_id VARBINARY(32) NOT NULL,
  label       TEXT NOT NULL,
  last_seq    BIGINT NOT NULL,
  UNIQUE KEY uk_endpoint_id (endpoint_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS webhook_deliveries (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  endpoint_id  VARBINARY(32) NOT NULL,
  event_id     VARBINARY(64) NOT NULL,
  event_type   VARBINARY(32) NOT NULL,
  order_no     VARBINARY(255) NOT NULL,
  status       VARBINARY(16) NOT NULL,
  tries        BIGINT NOT NULL,
  last_error   TEXT NOT NULL,
  queued_at    DATETIME(6) NOT NULL,
  delivered_at DATETIME(6) NULL,
  UNIQUE KEY uk_delivery (endpoint_id, event_id),
  KEY ix_deliveries_status (status)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS products (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  sku         VARBINARY(64) NOT NULL,
  name        TEXT NOT NULL,
  unit_amount BIGINT NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  stock       BIGINT NOT NULL,
  version     BIGINT NOT NULL,
  UNIQUE KEY uk_sku (sku),
  CONSTRAINT ck_stock CHECK (stock >= 0)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS stock_movements (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  sku        VARBINARY(64) NOT NULL,
  quantity   BIGINT NOT NULL,
  stock      BIGINT NOT NULL,
  reason     TEXT NOT NULL,
  order_no   VARBINARY(64) NOT NULL,
  sale_id    VARBINARY(64) NOT NULL,
  created_at DATETIME(6) NOT NULL,
  KEY ix_movements_sku (sku),
  KEY ix_movements_order (order_no)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS sales (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  sale_id     VARBINARY(64) NOT NULL,
  sku         VARBINARY(64) NOT NULL,
  name        TEXT NOT NULL,
  unit_amount BIGINT NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  quantity    BIGINT NOT NULL,
  sold        BIGINT NOT NULL,
  revision    BIGINT NOT NULL,
  closed      BOOLEAN NOT NULL,
  starts_at   DATETIME(6) NOT NULL,
  ends_at     DATETIME(6) NOT NULL,
  UNIQUE KEY uk_sale_id (sale_id),
  KEY ix_sales_open (closed, starts_at),
  CONSTRAINT ck_sold CHECK (sold BETWEEN 0 AND quantity)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- order_no is empty once the buyer's order has given its unit back.
CREATE TABLE IF NOT EXISTS sale_buyers (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  sale_id     VARBINARY(64) NOT NULL,
  customer_id VARBINARY(512) NOT NULL,
  order_no    VARBINARY(64) NOT NULL,
  UNIQUE KEY uk_sale_customer (sale_id, customer_id)
) ENGINE=InnoDB;
