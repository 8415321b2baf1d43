package shop

import (
	"bytes"
	"encoding/json"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/render"
)

// eraseCopies goes through every table that repeats the personal data of locked orders, or adds to it. It
// returns the keys of their stored answers, and whether something could not be erased yet.
func (s *Shop) eraseCopies(tx *db.Tx, orders []order.Order) (keys []idempotent.Key, someLeft bool, err error) {
	var orderNos []string
	for _, o := range orders {
		orderNos = append(orderNos, o.OrderNo)
	}

	notes, err := order.DeleteNotes(tx, orderNos)
	if err != nil {
		return nil, false, err
	}
	for _, note := range notes {
		// The key of a deleted note must go on stopping its repeats, so it passes to the order.
		if err := reassignAnswers(tx, "note:"+note.NoteNo, "order:"+note.OrderNo); err != nil {
			return nil, false, err
		}
	}
	attemptNos, someLeft, err := s.Payments.EraseAttempts(tx, orders)
	if err != nil {
		return nil, false, err
	}
	if err := sandbox.EraseReturnURLs(tx, attemptNos); err != nil {
		return nil, false, err
	}
	caseNos, err := cases.EraseNotes(tx, orderNos)
	if err != nil {
		return nil, false, err
	}
	eventIDs, err := event.Rewrite(tx, orderNos, withoutPersonalData)
	if err != nil {
		return nil, false, err
	}

	var effects []string
	for kind, names := range map[string][]string{"order": orderNos, "attempt": attemptNos, "case": caseNos, "event": eventIDs} {
		for _, name := range names {
			effects = append(effects, kind+":"+name)
		}
	}
	keys, err = rewriteAnswers(tx, effects, withoutPersonalData)
	return keys, someLeft, err
}

// personalFields are what an erasure takes out of stored JSON. A field that the spec requires is given an
// empty value, and the others are left out.
var personalFields = map[string]json.RawMessage{
	// Of an order:
	"email":      nil,
	"shipping":   nil,
	"return_url": nil,
	"metadata":   json.RawMessage(`{}`),
	// Of a note, and of a case:
	"text": json.RawMessage(`""`),
	"note": nil,
	// Of an attempt:
	"pay_url":    nil,
	"qr_code":    nil,
	"pay_params": nil,
}

// withoutPersonalData erases an event's data or a stored answer. It goes field by field, and not through
// today's models, so that what another release stored keeps its shape.
func withoutPersonalData(stored []byte) ([]byte, error) {
	if !bytes.HasPrefix(stored, []byte("{")) {
		return stored, nil // A page's answer is only the address of the next page.
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(stored, &fields); err != nil {
		return nil, err
	}
	for name, empty := range personalFields {
		if _, present := fields[name]; present && empty != nil {
			fields[name] = empty
		} else {
			delete(fields, name)
		}
	}
	// The answer to a resend is an event, with its object inside.
	if data, isEvent := fields["data"]; isEvent {
		erased, err := withoutPersonalData(data)
		if err != nil {
			return nil, err
		}
		fields["data"] = erased
	}
	return render.JSON(fields), nil
}
