-- A distributed engine hands out ids in no order, so rows whose order matters say where they stand.
-- An earlier release leaves these columns 0. MySQL has no ADD COLUMN IF NOT EXISTS, so each ALTER is
-- chosen by a look at the table. They only append columns with a default, which rebuilds nothing.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'refunds' AND column_name = 'position'),
  'DO 0',
  'ALTER TABLE refunds
    ADD COLUMN position           BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN refunds_at_failure BIGINT NOT NULL DEFAULT 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'shipments' AND column_name = 'position'),
  'DO 0',
  'ALTER TABLE shipments ADD COLUMN position BIGINT NOT NULL DEFAULT 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
