package audit

import (
	"gorm.io/gorm"

	"orderd/internal/order/search"
)

var erasedAndIndexed = []check{
	none("order %q is erased, but has personal data", `SELECT order_no AS name FROM orders WHERE erased_at IS NOT NULL
		AND (email <> '' OR return_url <> '' OR shipping IS NOT NULL OR metadata IS NOT NULL)`),
	none("order %q is erased, but has a note", `SELECT DISTINCT o.order_no AS name FROM order_notes n
		JOIN orders o ON o.order_no = n.order_no WHERE o.erased_at IS NOT NULL`),
	none("order %q is erased, but an event has its personal data", `SELECT DISTINCT o.order_no AS name FROM orders o
		JOIN events e ON e.order_no = o.order_no WHERE o.erased_at IS NOT NULL AND `+showsPersonalData("e.data")),
	// Until the erasure's job has ended, a request that was running may have stored one more answer.
	none("order %q is erased, but a stored answer has its personal data", `SELECT DISTINCT o.order_no AS name FROM orders o
		JOIN idempotent_record i ON i.effect = CONCAT('order:', o.order_no) WHERE o.erased_at IS NOT NULL AND `+showsPersonalData("i.response")+`
		AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.queue = 'erasures' AND j.subject = o.order_no)`),
	// A case that clears itself has a note in orderd's own words, which may stay.
	none("order %q is erased, but a case has a person's note", `SELECT DISTINCT o.order_no AS name FROM cases c
		JOIN orders o ON o.order_no = c.order_no WHERE o.erased_at IS NOT NULL AND c.actor <> 'system' AND c.note <> ''`),
	none("order %q is erased, but a case's event has a person's note", `SELECT DISTINCT o.order_no AS name FROM orders o
		JOIN events e ON e.order_no = o.order_no WHERE o.erased_at IS NOT NULL AND e.type = 'case.resolved'
		AND e.actor <> 'system' AND INSTR(e.data, '"note":"') > 0`),
	none("order %q is erased, but a case's stored answer has a person's note", `SELECT DISTINCT o.order_no AS name FROM cases c
		JOIN orders o ON o.order_no = c.order_no JOIN idempotent_record i ON i.effect = CONCAT('case:', c.case_no)
		WHERE o.erased_at IS NOT NULL AND INSTR(i.response, '"note":"') > 0`),
	func(q *gorm.DB) ([]string, error) { return search.Audit(q, findingsMax) },
}

// showsPersonalData tests an order's JSON. Quotes inside a string are escaped, so only a field can match.
func showsPersonalData(column string) string {
	return `(INSTR(` + column + `, '"email":"') > 0 OR INSTR(` + column + `, '"shipping":{') > 0 OR INSTR(` + column + `, '"metadata":{"') > 0)`
}
