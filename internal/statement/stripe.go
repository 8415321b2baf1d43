package statement

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"orderd/internal/money"
)

const (
	stripeTransaction field = iota
	stripeCreated
	stripeCurrency
	stripeGross
	stripeFee
	stripeNet
	stripeCategory
	stripeSource
	stripeCustomerAmount
	stripeCustomerCurrency
	stripePaymentIntent
	stripeRefund
	stripeAttemptNo
	stripeRefundNo
)

var stripeLayout = layout{
	format: "stripe", title: "a Stripe itemized balance report",
	encoding: unicode.UTF8, charset: "UTF-8", zone: time.UTC, multiline: true,
	columns: []column{
		stripeTransaction:      {name: "balance_transaction_id"},
		stripeCreated:          {name: "created_utc", alias: "created", kind: timeKind, required: true},
		stripeCurrency:         {name: "currency", required: true},
		stripeGross:            {name: "gross", kind: amountKind, required: true},
		stripeFee:              {name: "fee", kind: amountKind, required: true},
		stripeNet:              {name: "net", kind: amountKind},
		stripeCategory:         {name: "reporting_category", required: true},
		stripeSource:           {name: "source_id"},
		stripeCustomerAmount:   {name: "customer_facing_amount", kind: amountKind},
		stripeCustomerCurrency: {name: "customer_facing_currency"},
		stripePaymentIntent:    {name: "payment_intent_id"},
		stripeRefund:           {name: "refund_id"},
		stripeAttemptNo:        {name: "payment_metadata[attempt_no]"},
		stripeRefundNo:         {name: "refund_metadata[refund_no]"},
	},
}

// stripeTypes lists the categories that become rows. Disputes and failed refunds are not among them:
// their events report them, and neither is a payment or a refund to be matched.
var stripeTypes = map[string]Type{"charge": Payment, "refund": Refund}

func readStripe(t *table) {
	zone := t.options.Zone
	if fold(t.names[t.positions[stripeCreated]]) == "createdutc" {
		zone = time.UTC
	}
	if !t.has(stripePaymentIntent) && !t.has(stripeSource) {
		t.refuse("the header lacks payment_intent_id and source_id; a Stripe report must have one of them")
	}
	totals := totals{amount: stripeGross, fee: stripeFee, currency: stripeCurrency, sums: map[string]*sums{}}
	for t.next() {
		category := fold(t.text(stripeCategory))
		kind := stripeTypes[category]
		if kind == "" && (totals.keep(t, stripeCategory, stripeTransaction, stripeCreated) || isNote(t.cells)) {
			continue
		}
		t.checkWidth()
		if category == "" {
			t.refuseCell(stripeCategory, "is not a category")
		}
		settledIn := t.currency(stripeCurrency)
		gross, fee := t.amount(stripeGross, settledIn), t.amount(stripeFee, settledIn)
		if t.text(stripeNet) != "" && t.amount(stripeNet, settledIn) != gross-fee {
			t.refuseCell(stripeNet, "is not gross less fee, which is "+money.Format(gross-fee, settledIn))
		}
		totals.add(t, kind, settledIn, gross, fee)
		if kind == "" {
			continue
		}
		row := Row{
			Type:        kind,
			PayNo:       t.id(stripePaymentIntent),
			SourceID:    t.id(stripeSource),
			AttemptNo:   t.id(stripeAttemptNo),
			Currency:    settledIn,
			Fee:         fee,
			FeeCurrency: settledIn,
			OccurredAt:  t.time(stripeCreated, zone),
		}
		amount := stripeGross
		if t.text(stripeCustomerAmount) != "" {
			amount, row.Currency = stripeCustomerAmount, t.currency(stripeCustomerCurrency)
		}
		row.Amount = t.moved(amount, row.Currency, kind)
		if row.PayNo == "" {
			row.SourceID = t.requiredID(stripeSource)
			// A charge made without a PaymentIntent is not ours, but it is money that must show up.
			if t.has(stripePaymentIntent) || strings.HasPrefix(row.SourceID, "pi_") {
				row.PayNo = row.SourceID
			}
		}
		if kind == Refund {
			row.RefundNo = t.id(stripeRefundNo)
			row.GatewayRefundNo = cmp.Or(t.id(stripeRefund), t.id(stripeSource))
		}
		t.emit(row)
	}
	totals.check(t)
}
