package audit

// creditChecks compare balances with their movements, and movements with the orders and refunds that caused them.
var creditChecks = []check{
	none("the credit of customer %q is negative, or not the sum of its movements", `SELECT a.customer_id AS name FROM credit_accounts a
		WHERE a.balance < 0 OR a.balance <> (SELECT COALESCE(SUM(m.amount), 0) FROM credit_movements m
			WHERE m.customer_id = a.customer_id AND m.currency = a.currency)`),
	none("credit movement %q has no account", `SELECT m.movement_no AS name FROM credit_movements m
		WHERE NOT EXISTS (SELECT 1 FROM credit_accounts a WHERE a.customer_id = m.customer_id AND a.currency = m.currency)`),
	none("transfer %q is not two movements that add up to nothing", `SELECT transfer_no AS name FROM credit_movements
		WHERE transfer_no <> '' GROUP BY transfer_no, currency HAVING COUNT(*) <> 2 OR SUM(amount) <> 0`),
	none("order %q did not take its credit once, or did not return it once on its cancel", `SELECT o.order_no AS name FROM orders o
		WHERE o.credit_amount > -`+creditOfOrder("spent")+`
		OR CASE WHEN o.status = 'CANCELLED' THEN 0 ELSE o.credit_amount END <> -`+creditOfOrder("spent")+` - `+creditOfOrder("returned")),
	none("order %q has refunds to credit that differ from its movements", `SELECT o.order_no AS name FROM orders o
		WHERE `+creditedByRefunds+` <> `+creditOfOrder("refunded")),
	none("order %q gives back more than was paid for it", `SELECT o.order_no AS name FROM orders o
		WHERE o.amount_paid < `+sumOfAppliedPayments("p.amount_reserved")+` + `+promisedBesidePayments),
}

// creditedByRefunds includes a refund that failed after it had succeeded, since its credit stays.
var creditedByRefunds = sumOfRefunds("r.credit_amount", "r.succeeded_at IS NOT NULL")

// paidBackOffline is what order o has given back in money of what credit paid.
var paidBackOffline = sumOfRefunds("r.amount - r.credit_amount", "r.pay_no = ''")

// promisedBesidePayments is what order o has given back, or still may, that no payment's totals count.
var promisedBesidePayments = "(" + sumOfRefunds("r.credit_amount", "r.status = 'pending' OR r.succeeded_at IS NOT NULL") + " + " + paidBackOffline + ")"

// sumOfRefunds adds up an expression over those refunds r of order o that meet a condition.
func sumOfRefunds(expression, condition string) string {
	return "(SELECT COALESCE(SUM(CASE WHEN " + condition + " THEN " + expression + " END), 0) FROM " + refundsOfOrder + ")"
}

// creditOfOrder sums the movements of one kind that order o caused.
func creditOfOrder(kind string) string {
	return "(SELECT COALESCE(SUM(m.amount), 0) FROM " + movementsOfOrder + " AND m.kind = '" + kind + "')"
}

// sumOfAppliedPayments adds up an expression over the payments p that paid order o.
func sumOfAppliedPayments(expression string) string {
	return "(SELECT COALESCE(SUM(CASE WHEN p.disposition = 'applied' AND p.voided_at IS NULL THEN " + expression + " END), 0) FROM " + paymentsOfOrder + ")"
}
