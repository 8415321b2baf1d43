-- What a customer token may no longer do: outlive an erasure, or steer the checkout page.

-- +goose Up
-- How often a customer's tokens have been revoked. A token of an earlier generation is refused.
CREATE TABLE IF NOT EXISTS token_generations (
  customer_id VARBINARY(512) NOT NULL PRIMARY KEY,
  generation  BIGINT NOT NULL,
  raised_at   DATETIME(6) NOT NULL,
  KEY ix_token_generations_raised (raised_at)
) ENGINE=InnoDB;

-- MySQL has no ADD COLUMN IF NOT EXISTS, and this must be safe to repeat after a crash.
SET @ddl = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'attempts' AND column_name = 'return_by_customer'),
  'DO 0',
  'ALTER TABLE attempts ADD COLUMN return_by_customer BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
