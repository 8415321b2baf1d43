package audit

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/search"
)

var erasedAndIndexed = []check{
	none("order %q is erased, but has personal data", `SELECT order_no AS name FROM orders WHERE erased_at IS NOT NULL
		AND (email <> '' OR return_url <> '' OR shipping NOT LIKE '`+countryAlone+`' OR metadata IS NOT NULL)`),
	none("order %q is erased, but has a note", `SELECT DISTINCT o.order_no AS name FROM order_notes n
		JOIN orders o ON o.order_no = n.order_no WHERE o.erased_at IS NOT NULL`),
	eventsAreErased,
	// Until the erasure's job has ended, a request that was running may have stored one more answer.
	none("order %q is erased, but a stored answer has its personal data", `SELECT DISTINCT o.order_no AS name FROM orders o
		JOIN idempotent_record i ON i.effect = CONCAT('order:', o.order_no) WHERE o.erased_at IS NOT NULL AND `+showsPersonalData("i.response")+`
		AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.queue = 'erasures' AND INSTR(CONCAT(' ', j.subject, ' '), CONCAT(' ', o.order_no, ' ')) > 0)`),
	// A case that clears itself has a note in orderd's own words, which may stay.
	none("order %q is erased, but a case has a person's note", `SELECT DISTINCT o.order_no AS name FROM cases c
		JOIN orders o ON o.order_no = c.order_no WHERE o.erased_at IS NOT NULL AND c.actor <> 'system' AND c.note <> ''`),
	none("order %q is erased, but a case's stored answer has a person's note", `SELECT DISTINCT o.order_no AS name FROM cases c
		JOIN orders o ON o.order_no = c.order_no JOIN idempotent_record i ON i.effect = CONCAT('case:', c.case_no)
		WHERE o.erased_at IS NOT NULL AND INSTR(i.response, '"note":"') > 0`),
	func(q *gorm.DB) ([]string, error) { return search.Audit(q, findingsMax) },
}

// personalFields start the personal data in an order's JSON. Quotes inside a string are escaped, so only a field can match.
var personalFields = []string{`"email":"`, `"metadata":{"`}

// An address is personal too, unless it is only a country. countryAlone is a pattern for LIKE.
const (
	addressField = `"shipping":{`
	countryAlone = `{"country":"__"}`
)

var countryAloneField = regexp.MustCompile(`"shipping":\{"country":"\w\w"\}`)

func showsPersonalData(column string) string {
	tests := []string{"INSTR(" + column + ", '" + addressField + "') > 0 AND " + column + ` NOT LIKE '%"shipping":` + countryAlone + "%'"}
	for _, field := range personalFields {
		tests = append(tests, "INSTR("+column+", '"+field+"') > 0")
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// eventsAreErased reads the events one by one, because SQL cannot look into one that is packed.
func eventsAreErased(q *gorm.DB) (findings []string, err error) {
	rows, err := q.Raw(`SELECT e.order_no, e.type, e.actor, e.payload FROM orders o
		JOIN events e ON e.order_no = o.order_no WHERE o.erased_at IS NOT NULL`).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() && len(findings) < findingsMax {
		var e event.Event
		if err := rows.Scan(&e.OrderNo, &e.Type, &e.Actor, &e.Data); err != nil {
			return nil, err
		}
		has := func(field string) bool { return bytes.Contains(e.Data, []byte(field)) }
		if slices.ContainsFunc(personalFields, has) || has(addressField) && !countryAloneField.Match(e.Data) {
			findings = append(findings, fmt.Sprintf("order %q is erased, but an event has its personal data", e.OrderNo))
		}
		if e.Type == event.CaseResolved && e.Actor != event.System && has(`"note":"`) {
			findings = append(findings, fmt.Sprintf("order %q is erased, but a case's event has a person's note", e.OrderNo))
		}
	}
	return slices.Compact(findings), rows.Err()
}
