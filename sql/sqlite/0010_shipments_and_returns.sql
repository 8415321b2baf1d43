-- The twin of ../mysql/0010_shipments_and_returns.sql.

-- +goose Up
ALTER TABLE orders ADD COLUMN progress TEXT NULL;
ALTER TABLE refunds ADD COLUMN goods TEXT NULL;

CREATE TABLE IF NOT EXISTS shipments (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  shipment_no TEXT NOT NULL,
  order_no    TEXT NOT NULL,
  items       TEXT NOT NULL,
  carrier     TEXT NOT NULL,
  tracking_no TEXT NOT NULL,
  created_at  DATETIME NOT NULL,
  updated_at  DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_shipment_no ON shipments (shipment_no);
CREATE INDEX IF NOT EXISTS ix_shipments_order ON shipments (order_no);
