-- Every write to an order takes one path, under lock_version. This adds what that path stores, and gives
-- old rows those of its facts that SQL can work out. Package upgrade does the rest.

-- +goose Up
ALTER TABLE orders ADD COLUMN lock_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN shipped_at DATETIME NULL;
ALTER TABLE orders ADD COLUMN amount_outstanding INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN amount_waived INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN shipping_tax_amount INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN shipping_discount_amount INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN tax_included BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE attempts ADD COLUMN claimed_until DATETIME NULL;
ALTER TABLE attempts ADD COLUMN refused BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE attempts ADD COLUMN expiry_guessed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE attempts ADD COLUMN deposit BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE payment_record ADD COLUMN lock_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE payment_record ADD COLUMN actor TEXT NOT NULL DEFAULT '';
ALTER TABLE payment_record ADD COLUMN fee INTEGER NOT NULL DEFAULT 0;
ALTER TABLE payment_record ADD COLUMN voided_at DATETIME NULL;
ALTER TABLE payment_record ADD COLUMN voided_by TEXT NOT NULL DEFAULT '';
ALTER TABLE payment_record ADD COLUMN void_reason TEXT NOT NULL DEFAULT '';

ALTER TABLE refunds ADD COLUMN sent_at DATETIME NULL;
ALTER TABLE refunds ADD COLUMN claimed_until DATETIME NULL;
ALTER TABLE refunds ADD COLUMN paused_until DATETIME NULL;
ALTER TABLE refunds ADD COLUMN tax_amount INTEGER NOT NULL DEFAULT 0;

ALTER TABLE disputes ADD COLUMN lost_at DATETIME NULL;

ALTER TABLE shipments ADD COLUMN keyless BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE shipments ADD COLUMN replaces TEXT NOT NULL DEFAULT '';
ALTER TABLE shipments ADD COLUMN lost BOOLEAN NOT NULL DEFAULT FALSE;

CREATE INDEX ix_orders_unpaid ON orders (status, customer_id);

-- The references of offline payments, folded and hashed.
CREATE TABLE payment_references (
  reference_key TEXT NOT NULL PRIMARY KEY,
  pay_no        TEXT NOT NULL,
  order_no      TEXT NOT NULL
);

UPDATE jobs SET queue = 'attempts' WHERE queue = 'holds';

-- A refund that is pending may have been sent.
UPDATE refunds SET sent_at = created_at WHERE status = 'pending' AND sent_at IS NULL;

-- The next poll that gives a hold's time clears this.
UPDATE attempts SET expiry_guessed = TRUE WHERE hold_no <> '' AND status IN ('authorized', 'capturing');

UPDATE cases SET actions = '["abandon","dismiss"]' WHERE kind = 'refund_stuck' AND status = 'open';

UPDATE disputes SET lost_at = COALESCE(
  (SELECT MAX(e.created_at) FROM events e WHERE e.order_no = disputes.order_no AND e.type = 'dispute.lost'), opened_at)
WHERE status = 'lost' AND lost_at IS NULL;

UPDATE orders SET amount_outstanding = amount - credit_amount
WHERE status IN ('INIT', 'AUTHORIZED', 'CONFIRMED') OR status = 'SHIPPED' AND paid_at IS NULL;

-- The orders up to last_id are still to be brought up to date.
CREATE TABLE order_upgrade (
  id      INTEGER NOT NULL PRIMARY KEY,
  last_id INTEGER NOT NULL
);

INSERT INTO order_upgrade (id, last_id) SELECT 1, COALESCE(MAX(id), 0) FROM orders;
