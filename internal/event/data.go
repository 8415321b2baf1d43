package event

// An event's JSON is stored as a Zstandard frame. Most of that JSON is the names
// of its fields, so a dictionary that has them leaves little but the values.

import (
	"bytes"
	"database/sql"

	"github.com/klauspost/compress/zstd"
)

// Data is an event's JSON. It is read from a column that holds it plain or packed.
type Data []byte

// dictionary must never change: no stored event can be read without it. A better one takes a new id.
const (
	dictionaryID = 1
	dictionary   = `{"actor":"system","amount":0,"created_at":"","credit_amount":0,"currency":"EUR","gateway":"stripe",` +
		`"gateway_refund_no":"","last_error":null,"offline":false,"order_no":"ord_","origin":"api","pay_no":"",` +
		`"reason":"","refund_no":"ref_","status":"succeeded","succeeded_at":null}"status":"pending",` +
		`"status":"CANCELLED","status":"COMPLETED","status":"SHIPPED","status":"PAID","currency":"CNY",` +
		`"cancel_reason":"expired","carrier":"","tracking_no":"","return_url":"https://","sale_id":"","reference":"",` +
		`"checkout_url":"http://127.0.0.1:8080/checkout/ord_` +
		`{"amount":0,"amount_due":0,"amount_paid":0,"amount_refunded":0,"cancel_reason":null,` +
		`"checkout_url":"https://pay.shop.com/checkout/ord_","created_at":"2027-01-01T00:00:00.000000Z",` +
		`"credit_amount":0,"currency":"USD","customer_id":"","discount_amount":0,"email":"@gmail.com","expires_at":"",` +
		`"items":[{"line":1,"name":"","quantity":1,"quantity_refunded":0,"quantity_shipped":0,"sku":"","unit_amount":0},` +
		`{"line":2,"name":"","quantity":2,"quantity_refunded":0,"quantity_shipped":0,"unit_amount":00}],` +
		`"metadata":{},"order_no":"ord_","paid_at":null,"payment_terms":"prepaid",` +
		`"shipping":{"address":"","city":"","country":"","line2":"","name":"","phone":"","postal_code":"","region":""},` +
		`"shipping_amount":0,"status":"INIT","tax_amount":0,"updated_at":"","version":1}`
)

// frameMagic starts every Zstandard frame, and no JSON.
var frameMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}

// Neither can fail with these options.
var (
	encoder, _ = zstd.NewWriter(nil,
		zstd.WithEncoderDictRaw(dictionaryID, []byte(dictionary)),
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(64<<10),
	)
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderDictRaw(dictionaryID, []byte(dictionary)))
)

// packed is what the column is to hold.
func (d Data) packed() []byte { return encoder.EncodeAll(d, nil) }

// Scan reads the column, in either format.
func (d *Data) Scan(column any) (err error) {
	var stored sql.Null[[]byte] // It takes text or bytes, and copies them out of the driver's buffer.
	if err := stored.Scan(column); err != nil {
		return err
	}
	*d = stored.V
	if bytes.HasPrefix(stored.V, frameMagic) {
		*d, err = decoder.DecodeAll(stored.V, nil)
	}
	return err
}
