-- Where the checkout page sends a customer who has paid.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS, and this must be safe to repeat after a crash.
SET @ddl = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'return_url'),
  'DO 0',
  'ALTER TABLE orders ADD COLUMN return_url TEXT NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
