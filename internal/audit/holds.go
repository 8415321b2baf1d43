package audit

// holding is true of an attempt a whose money the gateway holds.
const holding = "a.status IN ('authorized', 'capturing')"

var holdChecks = []check{
	none("the hold of attempt %q is not being released, and its order is not AUTHORIZED", `SELECT a.attempt_no AS name FROM attempts a
		WHERE `+holding+` AND a.closing_at IS NULL
		AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_no = a.order_no AND o.status = 'AUTHORIZED')`),
	none("order %q is AUTHORIZED, but does not have exactly one hold of its amount due", `SELECT o.order_no AS name FROM orders o
		WHERE o.status = 'AUTHORIZED' AND 1 <> (SELECT COUNT(*) FROM attempts a
			WHERE a.order_no = o.order_no AND `+holding+` AND a.closing_at IS NULL AND a.amount >= o.amount - o.credit_amount)`),
	none("attempt %q holds money, but nothing is watching it", `SELECT a.attempt_no AS name FROM attempts a
		WHERE `+holding+` AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.queue = 'attempts' AND j.subject = a.attempt_no)`),
	none("the hold of attempt %q is marked captured, but has no payment", `SELECT a.attempt_no AS name FROM attempts a
		WHERE a.hold_no <> '' AND a.status = 'paid' AND NOT EXISTS (SELECT 1 FROM payment_record p
			WHERE p.order_no = a.order_no AND p.gateway = a.gateway AND (p.pay_no = a.hold_no OR p.attempt_no = a.attempt_no))`),
}
