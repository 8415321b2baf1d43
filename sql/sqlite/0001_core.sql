-- The twin of ../mysql/0001_core.sql, which explains the tables.

-- +goose Up
CREATE TABLE IF NOT EXISTS meta (
  name  TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS api_keys (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  key_id     TEXT NOT NULL,
  name       TEXT NOT NULL,
  role       TEXT NOT NULL,
  hash       TEXT NOT NULL,
  created_at DATETIME NOT NULL,
  revoked_at DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_key_id ON api_keys (key_id);
CREATE UNIQUE INDEX IF NOT EXISTS uk_key_hash ON api_keys (hash);

CREATE TABLE IF NOT EXISTS idempotent_record (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  biz_type     TEXT NOT NULL,
  biz_key      TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  effect       TEXT NOT NULL,
  status       INTEGER NOT NULL,
  etag         TEXT NOT NULL,
  response     BLOB NOT NULL,
  created_at   DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_biz_type_key ON idempotent_record (biz_type, biz_key);

CREATE TABLE IF NOT EXISTS orders (
  id              INTEGER PRIMARY KEY AUTOINCREMENT,
  order_no        TEXT NOT NULL,
  customer_id     TEXT NOT NULL,
  status          TEXT NOT NULL,
  version         INTEGER NOT NULL,
  currency        TEXT NOT NULL,
  items           TEXT NOT NULL,
  shipping_amount INTEGER NOT NULL DEFAULT 0,
  tax_amount      INTEGER NOT NULL DEFAULT 0,
  discount_amount INTEGER NOT NULL DEFAULT 0,
  amount          INTEGER NOT NULL,
  amount_paid     INTEGER NOT NULL DEFAULT 0,
  amount_refunded INTEGER NOT NULL DEFAULT 0,
  shipping        TEXT NULL,
  metadata        TEXT NULL,
  carrier         TEXT NOT NULL DEFAULT '',
  tracking_no     TEXT NOT NULL DEFAULT '',
  sale_id         TEXT NOT NULL DEFAULT '',
  cancel_reason   TEXT NOT NULL DEFAULT '',
  content_hash    TEXT NOT NULL,
  checkout_token  TEXT NOT NULL,
  created_at      DATETIME NOT NULL,
  updated_at      DATETIME NOT NULL,
  expires_at      DATETIME NOT NULL,
  paid_at         DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_order_no ON orders (order_no);
CREATE INDEX IF NOT EXISTS ix_orders_created ON orders (created_at);
CREATE INDEX IF NOT EXISTS ix_orders_customer ON orders (customer_id, created_at);
CREATE INDEX IF NOT EXISTS ix_orders_status ON orders (status, created_at);
CREATE INDEX IF NOT EXISTS ix_orders_expiry ON orders (status, expires_at);

CREATE TABLE IF NOT EXISTS order_notes (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  note_no    TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  text       TEXT NOT NULL,
  actor      TEXT NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_note_no ON order_notes (note_no);
CREATE INDEX IF NOT EXISTS ix_notes_order ON order_notes (order_no);

CREATE TABLE IF NOT EXISTS customers (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  customer_id TEXT NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_customer_id ON customers (customer_id);

CREATE TABLE IF NOT EXISTS events (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,
  type          TEXT NOT NULL,
  order_no      TEXT NOT NULL,
  order_version INTEGER NOT NULL,
  actor         TEXT NOT NULL,
  data          BLOB NOT NULL,
  created_at    DATETIME NOT NULL
);
CREATE INDEX IF NOT EXISTS ix_events_order ON events (order_no);

CREATE TABLE IF NOT EXISTS event_marks (
  first_id INTEGER NOT NULL PRIMARY KEY
);

CREATE TABLE IF NOT EXISTS feed (
  event_id INTEGER NOT NULL PRIMARY KEY,
  seq      INTEGER NOT NULL,
  type     TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS ix_feed_seq ON feed (seq);
CREATE INDEX IF NOT EXISTS ix_feed_type ON feed (type, seq);

CREATE TABLE IF NOT EXISTS event_counter (
  id       INTEGER NOT NULL PRIMARY KEY,
  last_seq INTEGER NOT NULL
);

INSERT OR IGNORE INTO event_counter (id, last_seq) VALUES (1, 0);

CREATE TABLE IF NOT EXISTS attempts (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  attempt_no  TEXT NOT NULL,
  order_no    TEXT NOT NULL,
  gateway     TEXT NOT NULL,
  method      TEXT NOT NULL,
  status      TEXT NOT NULL,
  closing_at  DATETIME NULL,
  amount      INTEGER NOT NULL,
  currency    TEXT NOT NULL,
  subject     TEXT NOT NULL,
  return_url  TEXT NOT NULL,
  payer_id    TEXT NOT NULL,
  client_ip   TEXT NOT NULL,
  checkout    TEXT NULL,
  last_error  TEXT NOT NULL,
  created_at  DATETIME NOT NULL,
  expires_at  DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_attempt_no ON attempts (attempt_no);
CREATE INDEX IF NOT EXISTS ix_attempts_order ON attempts (order_no);

CREATE TABLE IF NOT EXISTS payment_record (
  id              INTEGER PRIMARY KEY AUTOINCREMENT,
  gateway         TEXT NOT NULL,
  pay_no          TEXT NOT NULL,
  order_no        TEXT NOT NULL,
  attempt_no      TEXT NOT NULL,
  disposition     TEXT NOT NULL,
  amount          INTEGER NOT NULL,
  currency        TEXT NOT NULL,
  amount_reserved INTEGER NOT NULL,
  amount_external INTEGER NOT NULL,
  amount_refunded INTEGER NOT NULL,
  amount_disputed INTEGER NOT NULL,
  paid_at         DATETIME NOT NULL,
  created_at      DATETIME NOT NULL,
  CONSTRAINT ck_refund_cap CHECK (amount_reserved BETWEEN 0 AND amount)
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_pay_no ON payment_record (pay_no, gateway);
CREATE INDEX IF NOT EXISTS ix_payments_order ON payment_record (order_no);
CREATE INDEX IF NOT EXISTS ix_payments_disposition ON payment_record (disposition);
CREATE INDEX IF NOT EXISTS ix_payments_day ON payment_record (gateway, paid_at);

CREATE TABLE IF NOT EXISTS refunds (
  id                INTEGER PRIMARY KEY AUTOINCREMENT,
  refund_no         TEXT NOT NULL,
  order_no          TEXT NOT NULL,
  gateway           TEXT NOT NULL,
  pay_no            TEXT NOT NULL,
  merchant_no       TEXT NOT NULL,
  gateway_refund_no TEXT NOT NULL,
  status            TEXT NOT NULL,
  amount            INTEGER NOT NULL,
  currency          TEXT NOT NULL,
  origin            TEXT NOT NULL,
  offline           BOOLEAN NOT NULL,
  reason            TEXT NOT NULL,
  actor             TEXT NOT NULL,
  last_error        TEXT NOT NULL,
  created_at        DATETIME NOT NULL,
  succeeded_at      DATETIME NULL,
  failed_at         DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_refund_no ON refunds (refund_no);
CREATE INDEX IF NOT EXISTS ix_refunds_order ON refunds (order_no);
CREATE INDEX IF NOT EXISTS ix_refunds_payment ON refunds (pay_no, gateway);
CREATE INDEX IF NOT EXISTS ix_refunds_status ON refunds (status);
CREATE INDEX IF NOT EXISTS ix_refunds_day ON refunds (gateway, succeeded_at);

CREATE TABLE IF NOT EXISTS disputes (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  dispute_id TEXT NOT NULL,
  gateway    TEXT NOT NULL,
  pay_no     TEXT NOT NULL,
  dispute_no TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  status     TEXT NOT NULL,
  amount     INTEGER NOT NULL,
  currency   TEXT NOT NULL,
  opened_at  DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_dispute_id ON disputes (dispute_id);
CREATE INDEX IF NOT EXISTS ix_disputes_order ON disputes (order_no);
CREATE INDEX IF NOT EXISTS ix_disputes_opened ON disputes (opened_at);

CREATE TABLE IF NOT EXISTS early_notices (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  notice_id  TEXT NOT NULL,
  gateway    TEXT NOT NULL,
  pay_no     TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  notice     TEXT NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_notice_id ON early_notices (notice_id);
CREATE INDEX IF NOT EXISTS ix_notices_payment ON early_notices (pay_no, gateway);

CREATE TABLE IF NOT EXISTS cases (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  case_no     TEXT NOT NULL,
  kind        TEXT NOT NULL,
  status      TEXT NOT NULL,
  detail      TEXT NOT NULL,
  order_no    TEXT NOT NULL,
  gateway     TEXT NOT NULL,
  pay_no      TEXT NOT NULL,
  refund_no   TEXT NOT NULL,
  endpoint_id TEXT NOT NULL,
  actions     TEXT NOT NULL,
  resolution  TEXT NOT NULL,
  note        TEXT NOT NULL,
  actor       TEXT NOT NULL,
  created_at  DATETIME NOT NULL,
  resolved_at DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_case_no ON cases (case_no);
CREATE INDEX IF NOT EXISTS ix_cases_status ON cases (status);
CREATE INDEX IF NOT EXISTS ix_cases_kind ON cases (kind, status);
CREATE INDEX IF NOT EXISTS ix_cases_order ON cases (order_no);
CREATE INDEX IF NOT EXISTS ix_cases_payment ON cases (pay_no, gateway);

CREATE TABLE IF NOT EXISTS jobs (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  queue      TEXT NOT NULL,
  subject    TEXT NOT NULL,
  lane       TEXT NOT NULL,
  due_at     DATETIME NOT NULL,
  claim      TEXT NOT NULL,
  woken      BOOLEAN NOT NULL,
  tries      INTEGER NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_job ON jobs (queue, subject);
CREATE INDEX IF NOT EXISTS ix_jobs_due ON jobs (queue, lane, due_at);

CREATE TABLE IF NOT EXISTS webhook_endpoints (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  endpoint_id TEXT NOT NULL,
  label       TEXT NOT NULL,
  last_seq    INTEGER NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_endpoint_id ON webhook_endpoints (endpoint_id);

CREATE TABLE IF NOT EXISTS webhook_deliveries (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  endpoint_id  TEXT NOT NULL,
  event_id     TEXT NOT NULL,
  event_type   TEXT NOT NULL,
  order_no     TEXT NOT NULL,
  status       TEXT NOT NULL,
  tries        INTEGER NOT NULL,
  last_error   TEXT NOT NULL,
  queued_at    DATETIME NOT NULL,
  delivered_at DATETIME NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_delivery ON webhook_deliveries (endpoint_id, event_id);
CREATE INDEX IF NOT EXISTS ix_deliveries_status ON webhook_deliveries (status);

CREATE TABLE IF NOT EXISTS products (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  sku         TEXT NOT NULL,
  name        TEXT NOT NULL,
  unit_amount INTEGER NOT NULL,
  currency    TEXT NOT NULL,
  stock       INTEGER NOT NULL,
  version     INTEGER NOT NULL,
  CONSTRAINT ck_stock CHECK (stock >= 0)
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_sku ON products (sku);

CREATE TABLE IF NOT EXISTS stock_movements (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  sku        TEXT NOT NULL,
  quantity   INTEGER NOT NULL,
  stock      INTEGER NOT NULL,
  reason     TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  sale_id    TEXT NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE INDEX IF NOT EXISTS ix_movements_sku ON stock_movements (sku);
CREATE INDEX IF NOT EXISTS ix_movements_order ON stock_movements (order_no);

CREATE TABLE IF NOT EXISTS sales (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  sale_id     TEXT NOT NULL,
  sku         TEXT NOT NULL,
  name        TEXT NOT NULL,
  unit_amount INTEGER NOT NULL,
  currency    TEXT NOT NULL,
  quantity    INTEGER NOT NULL,
  sold        INTEGER NOT NULL,
  revision    INTEGER NOT NULL,
  closed      BOOLEAN NOT NULL,
  starts_at   DATETIME NOT NULL,
  ends_at     DATETIME NOT NULL,
  CONSTRAINT ck_sold CHECK (sold BETWEEN 0 AND quantity)
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_sale_id ON sales (sale_id);
CREATE INDEX IF NOT EXISTS ix_sales_open ON sales (closed, starts_at);

CREATE TABLE IF NOT EXISTS sale_buyers (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  sale_id     TEXT NOT NULL,
  customer_id TEXT NOT NULL,
  order_no    TEXT NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_sale_customer ON sale_buyers (sale_id, customer_id);
