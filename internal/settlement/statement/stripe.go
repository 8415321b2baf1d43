package statement

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// stripeRelease is the category of the row that takes back what a partial capture did not take.
// Stripe lists such a charge for the whole of its hold.
const stripeRelease = "partialcapturereversal"

// stripeUnmatched are the categories that make no row: the release, which is folded into its charge, and
// those that move no order's money. Any other that is not among the layout's types is an Adjustment.
var stripeUnmatched = foldAll(strings.Fields(stripeRelease + `
	advance advance_funding anticipation_repayment climate_order_purchase climate_order_refund
	connect_collection_transfer connect_reserved_funds contribution currency_conversion fee fee_credit_funding
	financing_paydown financing_paydown_reversal financing_payout financing_payout_reversal
	issuing_authorization_hold issuing_authorization_release issuing_disbursement issuing_dispute
	issuing_dispute_fraud_liability_debit issuing_dispute_provisional_credit issuing_dispute_provisional_credit_reversal
	issuing_transaction network_cost payment_network_reserve_hold payment_network_reserve_release
	payout payout_minimum_balance_hold payout_minimum_balance_release payout_reversal
	platform_earning platform_earning_refund revenue_share reward risk_reserved_funds
	stripe_balance_payment_debit stripe_balance_payment_debit_reversal tax tax_fund tax_withholding
	topup topup_reversal transfer transfer_reversal unreconciled_customer_funds`))

func otherStripeType(category string) Type {
	if slices.Contains(stripeUnmatched, category) {
		return ""
	}
	return Adjustment
}

func finishStripe(t *table, row *Row) {
	row.TransactionID = t.id(fieldTransactionID)
	row.Gross = t.amounts[fieldAmount]
	row.ZoneUnknown = t.isInAccountsZone()
	// A charge made without a PaymentIntent is not ours, but it is money that must show up.
	row.PayNo = cmp.Or(row.PayNo, row.SourceID, row.TransactionID)
	if t.columns[fieldPayNo] != "payment_intent_id" && !strings.HasPrefix(row.PayNo, "pi_") {
		row.PayNo = ""
	}
	switch row.Type {
	case Refund, RefundFailure:
		row.GatewayRefundNo = cmp.Or(row.GatewayRefundNo, row.SourceID)
	case Dispute, DisputeReversal:
		row.DisputeNo = cmp.Or(t.id(fieldDisputeNo), row.SourceID)
	default: // It goes by its payment's number.
	}

	amount := fieldAmount
	// The other amounts are in the account's currency, which may not be the one that the customer paid in.
	if t.text(fieldCustomerAmount) != "" {
		amount = fieldCustomerAmount
		row.Currency = t.currency(fieldCustomerCurrency)
		t.amounts[amount] = t.amount(amount, row.Currency)
	}
	t.setAmount(row, amount)
	if row.Type == Payment {
		t.deductRelease(row)
	}
}

// isInAccountsZone reports whether the line's time is in a zone that neither its column nor its text names.
func (t *table) isInAccountsZone() bool {
	if t.columns[fieldTime] != "created" {
		return false
	}
	// A time that names its zone is the same instant, whichever zone it is read in.
	inUTC, _ := t.parseTime(t.text(fieldTime), time.UTC) // The row's own reading has reported any error.
	inBeijing, _ := t.parseTime(t.text(fieldTime), beijing)
	return !inUTC.Equal(inBeijing)
}

// chargeKey is what ties a release to its charge in this file. It is empty if nothing does.
func (t *table) chargeKey() string {
	if t.columns[fieldPayNo] == "payment_intent_id" {
		return t.text(fieldPayNo)
	}
	return t.text(fieldAttemptNo)
}

// deductRelease makes a charge that was captured in part a payment of that part.
func (t *table) deductRelease(row *Row) {
	if t.chargeKey() == "" {
		return
	}
	if t.releases == nil {
		t.releases = map[string]record{}
		for ahead := range t.linesAhead {
			if fold(ahead.text(fieldType)) == stripeRelease {
				t.releases[ahead.chargeKey()] = ahead.record
			}
		}
	}
	release, released := t.releases[t.chargeKey()]
	if !released {
		return
	}
	charge := t.record
	t.record = release
	defer func() { t.record = charge }()

	read := func(f field, currency string) int64 {
		minor, err := t.parseAmount(t.text(f), currency)
		if err != nil {
			t.refuseCell(f, err.Error())
		}
		return minor
	}
	row.Fee += read(fieldFee, row.FeeCurrency)
	if row.Currency == row.FeeCurrency {
		row.Amount = row.Gross - abs(read(fieldAmount, row.Currency))
	} else {
		row.Amount -= abs(read(fieldCustomerAmount, row.Currency))
	}
	if row.Amount <= 0 {
		t.refuseCell(fieldAmount, "releases all of its charge, or more")
	}
}
