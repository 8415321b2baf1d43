package payment

// The payNo layer stops a payment from being counted twice. Gateways repeat their callbacks for days,
// and a poll or a statement may bring the same news. Every payment has the gateway's own number, its
// payNo, and the table payment_record is unique on gateway and pay_no. A repeat is found there and
// acknowledged. If it names another order, or none, the index refuses its row and undoes its change.
//
// It cannot stop a second payment for one order, which has another number. The state machine stands
// behind it: it finds the order paid, and the money goes back.

import (
	"errors"

	"orderd/internal/platform/db"
)

// ErrPayNoTaken means that a unique index refused a payment's number, or its reference.
var ErrPayNoTaken = errors.New("the payment is on record already")

// Insert puts payments on record, in the transaction that pays their orders.
func Insert(tx *db.Tx, payments []Payment) error {
	err := db.InsertAll(tx, payments) // INSERT INTO payment_record …
	if err == nil {
		err = db.InsertAll(tx, ReferencesOf(payments))
	}
	if db.IsDuplicate(err) {
		return ErrPayNoTaken
	}
	return err
}
