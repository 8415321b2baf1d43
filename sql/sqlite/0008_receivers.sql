-- The twin of ../mysql/0008_receivers.sql, which explains the table.

-- +goose Up
CREATE TABLE IF NOT EXISTS webhook_receivers (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  name        TEXT NOT NULL,
  endpoint_id TEXT NOT NULL,
  url         TEXT NOT NULL,
  types       TEXT NOT NULL,
  secret      TEXT NOT NULL,
  old_secrets TEXT NOT NULL,
  created_at  DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_receiver_name ON webhook_receivers (name);
