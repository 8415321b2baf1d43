-- The twin of ../mysql/0017_customer_tokens.sql.

-- +goose Up
CREATE TABLE IF NOT EXISTS token_generations (
  customer_id TEXT NOT NULL PRIMARY KEY,
  generation  INTEGER NOT NULL,
  raised_at   DATETIME NOT NULL
);
CREATE INDEX IF NOT EXISTS ix_token_generations_raised ON token_generations (raised_at);

ALTER TABLE attempts ADD COLUMN return_by_customer BOOLEAN NOT NULL DEFAULT FALSE;
