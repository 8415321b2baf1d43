package statement

import (
	"cmp"
	"strings"

	"orderd/internal/money"
)

// amountFields are the columns that hold money in the row's own currency.
var amountFields = []field{fieldAmount, fieldRefundAmount, fieldReceived, fieldGivenBack, fieldFee, fieldNet}

// readRows reads the lines below the header, in any layout.
func (t *table) readRows(yield func(Row) error) error {
	t.line = t.skip
	for range t.lines {
		typeText := fold(t.text(fieldType))
		kind := t.layout.types[typeText]
		if kind == "" && t.layout.footer(t) {
			continue
		}
		t.checkWidth()
		if typeText == "" || kind == "" && t.layout.otherType != "" {
			t.refuseCell(fieldType, cmp.Or(t.layout.otherType, "is not a category"))
		}
		currency := t.readAmounts(kind)
		if kind == "" {
			continue // A payout, say, counts only towards the totals.
		}
		row := t.row(kind, currency)
		if t.err == nil {
			t.err = yield(row)
		}
	}
	if t.err != nil {
		return t.err
	}
	t.layout.end(t)
	t.checkIDsKeptTheirDigits()
	return t.err
}

// readAmounts reads the line's money into t.amounts, adds it to the sums, and returns its currency.
func (t *table) readAmounts(kind Type) string {
	currency := t.layout.currency
	if currency == "" {
		currency = t.currency(fieldCurrency)
	}
	for _, f := range amountFields {
		t.amounts[f] = t.amount(f, currency)
	}
	if net := t.amounts[fieldAmount] - t.amounts[fieldFee]; t.text(fieldNet) != "" && t.amounts[fieldNet] != net {
		t.refuseCell(fieldNet, "is not gross less fee, which is "+money.Format(net, currency))
	}
	t.addToSums(kind, currency)
	return currency
}

func (t *table) row(kind Type, currency string) Row {
	row := Row{
		Line:        t.line,
		Type:        kind,
		PayNo:       t.id(fieldPayNo),
		SourceID:    t.id(fieldSourceID),
		OrderNo:     t.id(fieldOrderNo),
		AttemptNo:   t.id(fieldAttemptNo),
		Currency:    currency,
		Fee:         t.amounts[fieldFee],
		FeeCurrency: currency,
		OccurredAt:  t.time(),
	}
	if row.PayNo == "" && row.SourceID == "" {
		t.refuseCell(fieldPayNo, "is empty")
	}
	if kind == Refund {
		row.RefundNo = t.id(fieldRefundNo)
		row.GatewayRefundNo = t.id(fieldGatewayRefundNo)
	}
	t.layout.finish(t, &row)
	return row
}

// setAmount takes the row's amount from a field. Only a refund may be written negative.
func (t *table) setAmount(row *Row, f field) {
	if t.amounts[f] == 0 {
		t.refuseCell(f, "is zero")
	}
	if t.amounts[f] < 0 && row.Type == Payment {
		t.refuseCell(f, "is negative on a payment")
	}
	row.Amount = abs(t.amounts[f])
}

func (t *table) currency(f field) string {
	code, err := money.Currency(t.text(f))
	if err != nil {
		t.refuseCell(f, "is not an ISO 4217 currency code")
	}
	return code
}

func finishCustom(t *table, row *Row) {
	t.setAmount(row, fieldAmount)
	if row.Type == Refund && row.RefundNo == "" {
		t.refuseCell(fieldRefundNo, "is empty")
	}
}

func finishStripe(t *table, row *Row) {
	amount := fieldAmount
	// The other amounts are in the account's currency, which may not be the one that the customer paid in.
	if t.text(fieldCustomerAmount) != "" {
		amount = fieldCustomerAmount
		row.Currency = t.currency(fieldCustomerCurrency)
		t.amounts[amount] = t.amount(amount, row.Currency)
	}
	t.setAmount(row, amount)
	// A charge made without a PaymentIntent is not ours, but it is money that must show up.
	row.PayNo = cmp.Or(row.PayNo, row.SourceID)
	if t.positions[fieldPayNo] == t.positions[fieldSourceID] && !strings.HasPrefix(row.SourceID, "pi_") {
		row.PayNo = "" // The report was saved without payment_intent_id.
	}
	if row.Type == Refund {
		row.GatewayRefundNo = cmp.Or(row.GatewayRefundNo, row.SourceID)
	}
}

func abs(n int64) int64 { return max(n, -n) }
