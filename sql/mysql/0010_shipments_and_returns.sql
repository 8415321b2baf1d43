-- MySQL has no ADD COLUMN IF NOT EXISTS, so each ALTER is chosen by a look at the table. They only
-- append a column that may be NULL, which rebuilds nothing. No row is filled in: an order that has
-- shipped without rows in shipments is read as having one.

-- +goose Up
-- How many units of each line have shipped, been refunded, or been dropped, as JSON.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'progress'),
  'DO 0',
  'ALTER TABLE orders ADD COLUMN progress MEDIUMTEXT NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- The units that a refund is for, as JSON.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'refunds' AND column_name = 'goods'),
  'DO 0',
  'ALTER TABLE refunds ADD COLUMN goods MEDIUMTEXT NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;

CREATE TABLE IF NOT EXISTS shipments (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  shipment_no VARBINARY(32) NOT NULL,
  order_no    VARBINARY(64) NOT NULL,
  items       MEDIUMTEXT NOT NULL,
  carrier     VARCHAR(255) NOT NULL,
  tracking_no VARCHAR(255) NOT NULL,
  created_at  DATETIME(6) NOT NULL,
  updated_at  DATETIME(6) NOT NULL,
  UNIQUE KEY uk_shipment_no (shipment_no),
  KEY ix_shipments_order (order_no)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
