package webhook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// CaseDead is the kind of case that a dead receiver opens.
const CaseDead cases.Kind = "webhook_dead"

const topicStopped db.Topic = "webhook.stopped"

// lockEndpoint makes those who give deliveries up, and those who queue them again, take turns.
func lockEndpoint(tx *db.Tx, endpointID string) (Endpoint, error) {
	return db.One[Endpoint](tx.ForUpdate(), "webhook endpoint", "endpoint_id", endpointID)
}

// giveUp ends the tries of one delivery, and tells a person.
func giveUp(tx *db.Tx, tried Delivery, e event.Event) error {
	endpoint, err := lockEndpoint(tx, tried.EndpointID)
	if err != nil {
		return err
	}
	d, _, err := findDelivery(tx.ForUpdate(), tried.EndpointID, tried.EventID)
	if err != nil || d.Status != Pending || !d.QueuedAt.Equal(tried.QueuedAt) {
		return err
	}
	if err := tx.Model(&d).Update("status", Dead).Error; err != nil {
		return err
	}
	// Resolving such a case is an event too. If its failure opened the next case, none could be dismissed.
	if isAboutDeadReceiver(e) {
		return nil
	}
	detail := fmt.Sprintf("Webhooks to %s have failed for three days: %s. Retry sends all that were given up.",
		endpoint.Label, cmp.Or(d.Failure(), "it is down"))
	return reportDead(tx, d.EndpointID, detail)
}

func isAboutDeadReceiver(e event.Event) bool {
	if e.Type != event.CaseOpened && e.Type != event.CaseResolved {
		return false
	}
	var c api.Case
	_ = json.Unmarshal(e.Data, &c) // orderd wrote it from this very type.
	return c.Kind == string(CaseDead)
}

// stop gives up all that is pending for a receiver that has answered 410, and has later events wait in the feed.
func stop(tx *db.Tx, endpointID string) error {
	endpoint, err := lockEndpoint(tx, endpointID)
	if err != nil {
		return err
	}
	if err := tx.Model(&endpoint).Update("stopped", true).Error; err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM jobs WHERE queue = ? AND lane = ?", queueName, endpointID).Error; err != nil {
		return err
	}
	if err := tx.Exec("UPDATE webhook_deliveries SET status = ? WHERE status = ? AND endpoint_id = ?", Dead, Pending, endpointID).Error; err != nil {
		return err
	}
	tx.Signal(topicStopped, db.Subject{})
	return reportDead(tx, endpointID, endpoint.Label+" answered 410 Gone, so nothing more is sent to it. "+
		"If it is gone for good, remove it. Retry sends all that it has missed, and goes on from there.")
}

// reportDead keeps one open case per receiver, however many deliveries die. The cause is the number of
// its earlier cases, so two deliveries that die together agree on it.
func reportDead(tx *db.Tx, endpointID, detail string) error {
	var earlier int64
	resolved := cases.Case{Kind: CaseDead, Status: cases.StatusResolved, EndpointID: endpointID}
	if err := tx.Model(&cases.Case{}).Where(&resolved).Count(&earlier).Error; err != nil {
		return err
	}
	c := cases.Case{
		Kind:       CaseDead,
		EndpointID: endpointID,
		Actions:    []cases.Action{cases.Retry},
		Detail:     detail,
	}
	return cases.Open(tx, c, endpointID, strconv.FormatInt(earlier, 10))
}

// revive follows a delivery that has arrived after all. The receiver is not gone, and its case may be over.
func revive(tx *db.Tx, endpointID string) error {
	if err := resume(tx, endpointID); err != nil {
		return err
	}
	c, isOpen, err := db.Find[cases.Case](tx.Where(&cases.Case{Kind: CaseDead, Status: cases.StatusOpen, EndpointID: endpointID}))
	if !isOpen {
		return err
	}
	// Of two last deliveries that arrive together, this lock lets the second see the first.
	if _, err := lockEndpoint(tx, endpointID); err != nil {
		return err
	}
	_, someLeft, err := db.Find[Delivery](tx.Where("status IN ? AND endpoint_id = ?", []Status{Dead, Pending}, endpointID))
	if err != nil || someLeft {
		return err
	}
	_, err = cases.Clear(tx, c.CaseNo, "Every delivery that was given up has arrived.")
	return err
}

func resume(tx *db.Tx, endpointID string) error {
	return tx.Exec("UPDATE webhook_endpoints SET stopped = FALSE WHERE endpoint_id = ? AND stopped", endpointID).Error
}

// RetryDead queues again all that a receiver was given up on, and lets it go on if it was stopped.
func RetryDead(tx *db.Tx, endpointID string) error {
	if _, err := lockEndpoint(tx, endpointID); err != nil {
		return err
	}
	const dead = " FROM webhook_deliveries WHERE status = 'dead' AND endpoint_id = ?"
	// A delivery that has only just died still has its job, which is about to end.
	err := tx.Exec("DELETE FROM jobs WHERE queue = ? AND lane = ? AND subject IN (SELECT "+subjectOfRow+dead+")", queueName, endpointID, endpointID).Error
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO jobs (queue, subject, lane, due_at, claim, woken, tries, created_at)
		SELECT ?, `+subjectOfRow+`, endpoint_id, ?, '', FALSE, 0, ?`+dead, queueName, tx.Now, tx.Now, endpointID).Error
	if err != nil {
		return err
	}
	err = tx.Exec("UPDATE webhook_deliveries SET status = ?, queued_at = ? WHERE status = ? AND endpoint_id = ?", Pending, tx.Now, Dead, endpointID).Error
	if err != nil {
		return err
	}
	return resume(tx, endpointID)
}
