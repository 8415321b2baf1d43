-- The twin of ../mysql/0007_holds.sql.

-- +goose Up
ALTER TABLE attempts ADD COLUMN hold BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE attempts ADD COLUMN hold_no TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN hold_expires_at DATETIME NULL;
ALTER TABLE attempts ADD COLUMN capture_amount INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN captures_asked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN capture_actor TEXT NOT NULL DEFAULT '';
CREATE INDEX IF NOT EXISTS ix_attempts_hold ON attempts (hold_no);

ALTER TABLE sandbox_charges ADD COLUMN hold_amount INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sandbox_charges ADD COLUMN hold_expires_at DATETIME NULL;
