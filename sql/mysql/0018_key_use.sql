-- An operator can see whether a key is still in use before revoking it.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'api_keys' AND column_name = 'last_used_at'),
  'DO 0',
  'ALTER TABLE api_keys ADD COLUMN last_used_at DATETIME(6) NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
