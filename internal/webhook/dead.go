package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// CaseDead is the kind of case that a dead receiver opens.
const CaseDead cases.Kind = "webhook_dead"

// giveUp stops a delivery, and tells a person.
func giveUp(tx *db.Tx, d Delivery, e event.Event, failure error) error {
	d.Status = Dead
	if err := tx.Select("tries", "last_error", "status").Updates(&d).Error; err != nil {
		return err
	}
	// Resolving such a case is an event too. If its failure opened the next case, none could be dismissed.
	if isAboutDeadReceiver(e) {
		return nil
	}
	endpoint, err := db.One[Endpoint](tx.DB, "webhook endpoint", "endpoint_id", d.EndpointID)
	if err != nil {
		return err
	}
	detail := fmt.Sprintf("Webhooks to %s have failed for three days: %s.", endpoint.Label, d.Failure())
	if errors.Is(failure, errGone) {
		detail = fmt.Sprintf("A webhook to %s was answered 410 Gone, and was given up. If the receiver is gone for good, remove it.", endpoint.Label)
	}
	return reportDead(tx, d.EndpointID, detail+" Retry sends all that were given up.")
}

func isAboutDeadReceiver(e event.Event) bool {
	if e.Type != event.CaseOpened && e.Type != event.CaseResolved {
		return false
	}
	var c api.Case
	_ = json.Unmarshal(e.Data, &c) // orderd wrote it from this very type.
	return c.Kind == string(CaseDead)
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
