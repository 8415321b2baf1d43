-- The twin of ../mysql/0016_books.sql.

-- +goose Up
ALTER TABLE settlement_differences ADD COLUMN dispute_no TEXT NOT NULL DEFAULT '';
CREATE INDEX ix_differences_payment ON settlement_differences (pay_no);

CREATE TABLE settlement_failures (
  pay_no        TEXT NOT NULL,
  settlement_id INTEGER NOT NULL,
  gateway       TEXT NOT NULL,
  PRIMARY KEY (pay_no, settlement_id)
);
CREATE INDEX ix_failures_settlement ON settlement_failures (settlement_id);

UPDATE settlements SET status = 'unsettled', last_error = 'the last statement given has no row of this day'
WHERE id IN (SELECT settlement_id FROM settlement_differences WHERE type = 'day');

-- Settlement follows the feed from here on, for payments that are recorded after their day was settled.
INSERT INTO feed_cursors (name, seq) SELECT 'settlement', last_seq FROM event_counter;

-- The books are read by the day of a payment, a void and a loss.
CREATE INDEX ix_orders_paid ON orders (paid_at) WHERE paid_at IS NOT NULL;
CREATE INDEX ix_payments_voided ON payment_record (voided_at) WHERE voided_at IS NOT NULL;
CREATE INDEX ix_disputes_lost ON disputes (lost_at) WHERE lost_at IS NOT NULL;
