package erasure

import (
	"bytes"
	"encoding/json"
	"slices"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/render"
)

// eraseCopies goes through every other table that repeats the personal data of orders, or adds to it. It
// returns the keys of their stored answers.
func eraseCopies(tx *db.Tx, orderNos, attemptNos []string) (keys []idempotent.Key, err error) {
	if err := deleteNotes(tx, orderNos); err != nil {
		return nil, err
	}
	if err := sandbox.EraseReturnURLs(tx, attemptNos); err != nil {
		return nil, err
	}
	caseNos, err := cases.EraseNotes(tx, orderNos)
	if err != nil {
		return nil, err
	}
	eventIDs, err := event.Rewrite(tx, orderNos, withoutPersonalData)
	if err != nil {
		return nil, err
	}

	var effects []string
	for kind, names := range map[string][]string{"order": orderNos, "attempt": attemptNos, "case": caseNos, "event": eventIDs} {
		for _, name := range names {
			effects = append(effects, kind+":"+name)
		}
	}
	return rewriteAnswers(tx, effects)
}

func deleteNotes(tx *db.Tx, orderNos []string) error {
	var notes []order.Note
	if err := tx.Select("id", "note_no", "order_no").Where("order_no IN ?", orderNos).Find(&notes).Error; err != nil {
		return err
	}
	for some := range slices.Chunk(notes, effectsPerQuery) {
		var ids []int64
		var effects, heirs []string
		for _, note := range some {
			ids = append(ids, note.ID)
			effects = append(effects, "note:"+note.NoteNo)
			heirs = append(heirs, "order:"+note.OrderNo)
		}
		// The key of a deleted note must go on stopping its repeats, so it passes to the order.
		records := db.UsingIndex(tx.DB, "idempotent_record", "ix_records_effect")
		if err := tx.Exec("UPDATE "+records+" SET effect = ? WHERE effect IN ?", db.PerRow("effect", effects, heirs), effects).Error; err != nil {
			return err
		}
		if err := tx.Exec(db.DeleteUsingIndex(tx.DB, "order_notes", "PRIMARY")+" WHERE id IN ?", ids).Error; err != nil {
			return err
		}
	}
	return nil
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
	var address struct {
		Country string `json:"country"`
	}
	_ = json.Unmarshal(fields["shipping"], &address) // Without an address there is no country to keep.
	for name, empty := range personalFields {
		if _, present := fields[name]; present && empty != nil {
			fields[name] = empty
		} else {
			delete(fields, name)
		}
	}
	if address.Country != "" {
		fields["shipping"] = render.JSON(address)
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
