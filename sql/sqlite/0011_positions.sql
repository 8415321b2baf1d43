-- The twin of ../mysql/0011_positions.sql.

-- +goose Up
ALTER TABLE refunds ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE refunds ADD COLUMN refunds_at_failure INTEGER NOT NULL DEFAULT 0;
ALTER TABLE shipments ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
