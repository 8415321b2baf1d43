package audit

import "fmt"

var invariants = []struct {
	statement string
	checks    []check
}{
	{"An idempotency record exists only together with its effect", []check{
		effectsExist("order", "orders", "order_no"),
		effectsExist("note", "order_notes", "note_no"),
		effectsExist("attempt", "attempts", "attempt_no"),
		effectsExist("refund", "refunds", "refund_no"),
		effectsExist("case", "cases", "case_no"),
		effectsExist("product", "products", "sku"),
		effectsExist("stock", "stock_movements", "sku"),
		effectsExist("sale", "sales", "sale_id"),
		effectsExist("credit", "credit_movements", "movement_no"),
	}},
	{"An order's total is its items, plus shipping and tax, minus discount and dropped units", []check{
		eachOrder(totalsAddUp),
		none("the refunds of order %q have more tax than it had", `SELECT o.order_no AS name FROM orders o
			WHERE o.tax_amount < `+sumOfRefunds("r.tax_amount", "r.status <> 'failed'")),
	}},
	{"Each version of an order has one event, and the events trace the state machine", []check{
		eachOrder(eventsTraceTheMachine),
		none("there are events of order %q, but no such order", `SELECT DISTINCT e.order_no AS name FROM events e
			WHERE e.order_version > 0 AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_no = e.order_no)`),
		none("there are several orders numbered %q", `SELECT order_no AS name FROM orders GROUP BY order_no HAVING COUNT(*) > 1`),
	}},
	{"A paid order's payments cover its amount due, or are what was captured of it; any other order knows what is outstanding", []check{
		none("order %q shows the wrong amount_paid", `SELECT o.order_no AS name FROM orders o WHERE o.amount_paid <> `+received+`
			+ CASE WHEN o.paid_at IS NOT NULL OR o.status <> 'CANCELLED' AND `+received+` > 0 THEN o.credit_amount ELSE 0 END`),
		none("order %q is paid, but with too little", `SELECT order_no AS name FROM orders WHERE paid_at IS NOT NULL
			AND amount_paid < amount AND NOT (payment_terms = 'authorize' AND amount_paid > credit_amount)`),
		none("order %q was paid too much, though none of it had gone back", `SELECT o.order_no AS name FROM orders o WHERE o.amount_paid > o.amount
			AND NOT EXISTS (SELECT 1 FROM `+refundsOfOrder+`) AND NOT EXISTS (SELECT 1 FROM disputes d WHERE d.order_no = o.order_no)`),
		none("order %q shows the wrong amount_outstanding", `SELECT o.order_no AS name FROM orders o
			WHERE CASE WHEN o.paid_at IS NOT NULL OR o.status IN ('CANCELLED', 'REFUNDED') THEN o.amount_outstanding <> 0
			ELSE o.amount_outstanding <= 0 OR o.amount_outstanding <> o.amount - o.credit_amount - `+covered+` END`),
		none("order %q has a status that disagrees with its paid_at", `SELECT o.order_no AS name FROM orders o
			WHERE (paid_at IS NULL) <> (status IN ('INIT', 'AUTHORIZED', 'CONFIRMED', 'CANCELLED'))
			AND NOT (status = 'SHIPPED' AND payment_terms = 'on_delivery')
			AND NOT (status IN ('SHIPPED', 'REFUNDED') AND EXISTS (SELECT 1 FROM `+paymentsOfOrder+` AND p.voided_at IS NOT NULL))`),
		none("applied payment %q has no order in its currency", `SELECT p.pay_no AS name FROM payment_record p
			LEFT JOIN orders o ON o.order_no = p.order_no WHERE p.disposition = 'applied' AND (o.id IS NULL OR o.currency <> p.currency)`),
		none("order %q shows the wrong amount_refunded", `SELECT o.order_no AS name FROM orders o
			WHERE o.amount_refunded <> `+sumOfAppliedPayments("p.amount_refunded")+` + `+creditedByRefunds+` + `+paidBackOffline),
		none("payment %q is on record more than once", `SELECT pay_no AS name FROM payment_record GROUP BY pay_no, gateway HAVING COUNT(*) > 1`),
	}},
	{"Every payment is applied, refunded, being refunded, or has a case", []check{
		none("payment %q is not accounted for", `SELECT p.pay_no AS name FROM payment_record p WHERE p.disposition <> 'applied'
			AND p.amount > `+refundsOfPayment("r.status <> 'failed'")+`
			AND NOT EXISTS (SELECT 1 FROM cases c WHERE c.pay_no = p.pay_no AND c.gateway = p.gateway AND c.resolution <> 'cleared')`),
		none("order %q is cancelled, and keeps money that has no case", `SELECT o.order_no AS name FROM orders o
			WHERE o.status = 'CANCELLED' AND o.amount_paid > 0 AND `+kept+` > 0
			AND NOT EXISTS (SELECT 1 FROM cases c WHERE c.order_no = o.order_no AND c.resolution <> 'cleared')`),
		none("refund %q is pending, but nothing is sending it", `SELECT r.refund_no AS name FROM refunds r WHERE r.status = 'pending'
			AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.queue = 'refunds' AND j.subject = r.refund_no)`),
	}},
	{"orderd's refunds of a payment never add up to more than the payment; if more has gone back, there is a case", []check{
		none("more has gone back of payment %q than came in, and it has no case", `SELECT p.pay_no AS name FROM payment_record p
			WHERE p.amount_external + p.amount_disputed > 0 AND p.amount < `+goneOfPayment+` AND `+noOverlapCase("p")),
		none("more has gone back for order %q than came in, and it has no case", `SELECT DISTINCT o.order_no AS name FROM payment_record x
			JOIN orders o ON o.order_no = x.order_no WHERE x.disposition = 'applied' AND x.amount_external + x.amount_disputed > 0
			AND o.amount_paid < `+sumOfAppliedPayments(goneOfPayment)+` + `+promisedBesidePayments+` AND `+noOverlapCase("o")),
		none("payment %q is refunded beyond its amount", `SELECT p.pay_no AS name FROM payment_record p
			WHERE p.amount < `+refundsOfPayment(ownRefund)),
		none("payment %q has running totals that differ from its refunds", `SELECT p.pay_no AS name FROM payment_record p
			WHERE p.amount_reserved <> `+refundsOfPayment(ownRefund)+` OR p.amount_refunded <> `+refundsOfPayment("r.status = 'succeeded'")),
		none("payment %q has an amount_disputed that differs from its disputes", `SELECT p.pay_no AS name FROM payment_record p
			WHERE p.amount_disputed <> (SELECT COALESCE(SUM(d.amount), 0) FROM disputes d
				WHERE d.order_no = p.order_no AND d.pay_no = p.pay_no AND d.gateway = p.gateway AND d.status <> 'won')`),
		none("refund %q has no payment", `SELECT r.refund_no AS name FROM refunds r WHERE r.amount > r.credit_amount
			AND NOT (r.gateway = 'offline' AND r.pay_no = '')
			AND NOT EXISTS (SELECT 1 FROM payment_record p WHERE p.pay_no = r.pay_no AND p.gateway = r.gateway)`),
	}},
	{"Stock is the sum of its movements and never negative; no sale oversells", []check{
		none("the stock of %q is negative, or not the sum of its movements", `SELECT p.sku AS name FROM products p
			WHERE p.stock < 0 OR p.stock <> (SELECT COALESCE(SUM(m.quantity), 0) FROM stock_movements m WHERE m.sku = p.sku)`),
		none("sale %q has sold more than its quantity, or miscounts what it sold", `SELECT s.sale_id AS name FROM sales s
			LEFT JOIN (SELECT sale_id, COUNT(*) AS live FROM orders WHERE `+liveSaleOrder+` GROUP BY sale_id) o ON o.sale_id = s.sale_id
			WHERE s.sold > s.quantity OR s.sold < COALESCE(o.live, 0)
			OR s.sold <> (SELECT COUNT(*) FROM sale_buyers b WHERE b.sale_id = s.sale_id AND b.order_no <> '')`),
		none("customer %q holds several live orders in one sale", `SELECT customer_id AS name FROM orders
			WHERE `+liveSaleOrder+` GROUP BY sale_id, customer_id HAVING COUNT(*) > 1`),
	}},
	{"Every authorisation is captured, released, being either, or belongs to an AUTHORIZED order", holdChecks},
	{"An erased order has no personal data, and the search index agrees with the orders", erasedAndIndexed},
	{"Credit is the sum of its movements and never negative; no order gives back more than was paid for it", creditChecks},
	{"Each unit is waiting, reserved, shipped or dropped, as its order's shipments, refunds and stock movements say", lineChecks},
}

const (
	ownRefund     = "r.status <> 'failed' AND r.origin <> 'gateway'"
	liveSaleOrder = "sale_id <> '' AND status NOT IN ('CANCELLED', 'REFUNDED')"
)

// These are read once for each order. While MySQL's statistics still say that a table is empty, it would
// scan all of it each time, so the index is named in a comment that only MySQL reads.
const (
	paymentsOfOrder  = "payment_record p /*! FORCE INDEX (ix_payments_order) */ WHERE p.order_no = o.order_no"
	refundsOfOrder   = "refunds r /*! FORCE INDEX (ix_refunds_order) */ WHERE r.order_no = o.order_no"
	movementsOfOrder = "credit_movements m /*! FORCE INDEX (ix_credit_order) */ WHERE m.order_no = o.order_no"
)

// goneOfPayment is the refunds of payment p that have succeeded or still may, and its lost disputes.
const goneOfPayment = `p.amount_reserved + p.amount_external + (SELECT COALESCE(SUM(d.amount), 0) FROM disputes d
	WHERE d.order_no = p.order_no AND d.pay_no = p.pay_no AND d.gateway = p.gateway AND d.status = 'lost')`

// received is what the payments of order o brought, and kept is how much of that has not gone back.
// covered adds what a void has waived, up to what was received.
var (
	received = sumOfAppliedPayments("p.amount")
	kept     = "(" + received + " - " + sumOfAppliedPayments(goneOfPayment) + " - " + promisedBesidePayments + ")"
	counted  = "(o.amount_waived + CASE WHEN " + kept + " > 0 THEN " + kept + " ELSE 0 END)"
	covered  = "(CASE WHEN " + counted + " < " + received + " THEN " + counted + " ELSE " + received + " END)"
)

// noOverlapCase is true if nobody has been told that money of the row's order went back twice.
func noOverlapCase(row string) string {
	return "NOT EXISTS (SELECT 1 FROM cases c WHERE c.order_no = " + row + ".order_no AND c.kind = 'refund_overlap' AND c.resolution <> 'cleared')"
}

// refundsOfPayment sums what those refunds of payment p that meet a condition take from it.
func refundsOfPayment(condition string) string {
	return "(SELECT COALESCE(SUM(CASE WHEN " + condition + " THEN r.amount - r.credit_amount END), 0) FROM refunds r WHERE r.pay_no = p.pay_no AND r.gateway = p.gateway)"
}

// effectsExist checks the records whose effect is "kind:name" against the table of that kind.
func effectsExist(kind, table, column string) check {
	return none("a key is on record for %q, which does not exist", fmt.Sprintf(`SELECT i.effect AS name FROM idempotent_record i
		WHERE SUBSTR(i.effect, 1, %[4]d) = '%[1]s:' AND NOT EXISTS (SELECT 1 FROM %[2]s t WHERE t.%[3]s = SUBSTR(i.effect, %[4]d + 1))`,
		kind, table, column, len(kind)+1))
}
