-- An operator can see whether a key is still in use before revoking it.

-- +goose Up
ALTER TABLE api_keys ADD COLUMN last_used_at DATETIME NULL;
