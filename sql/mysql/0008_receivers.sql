-- The receivers that `orderd webhook add` stores.

-- +goose Up
-- A receiver's place in the feed is its row in webhook_endpoints, which outlives it.
-- types and old_secrets are JSON lists.
CREATE TABLE IF NOT EXISTS webhook_receivers (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name        VARBINARY(64) NOT NULL,
  endpoint_id VARBINARY(32) NOT NULL,
  url         TEXT NOT NULL,
  types       TEXT NOT NULL,
  secret      VARBINARY(128) NOT NULL,
  old_secrets TEXT NOT NULL,
  created_at  DATETIME(6) NOT NULL,
  UNIQUE KEY uk_receiver_name (name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
