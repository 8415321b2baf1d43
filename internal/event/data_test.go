package event

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
)

const sample = `{"amount":2500,"amount_due":2500,"amount_paid":0,"amount_refunded":0,"cancel_reason":null,"currency":"USD",` +
	`"customer_id":"c-7","items":[{"line":1,"name":"Oolong","quantity":2,"quantity_refunded":0,"quantity_shipped":0,"unit_amount":1250}],` +
	`"metadata":{},"order_no":"A-1001","paid_at":null,"payment_terms":"prepaid","status":"INIT","version":1}`

const packed = "KLUv/UUAAVYA9QEAhAEyNTBkdWVjLTdPb2xvbmcxMjVBLTEwMDELAFlrAN52QP01C/6Ko+wXWqyIexgJEdBPnKBmH9vEnnubAALcdUnI" +
	""

// A change to the dictionary would leave such stored events unreadable.
func TestAPackedEventStaysReadable(t *testing.T) {
	stored, err := base64.StdEncoding.DecodeString(packed)
	require.NoError(t, err)
	var data Data
	require.NoError(t, data.Scan(stored))
	require.Equal(t, sample, string(data))
}

func TestADamagedEventIsAnError(t *testing.T) {
	stored := Data(sample).packed()
	stored[len(stored)/2]++
	var data Data
	require.Error(t, data.Scan(stored))
}
