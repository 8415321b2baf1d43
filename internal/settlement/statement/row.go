package statement

import (
	"cmp"

	"golang.org/x/text/unicode/norm"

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
		if kind == "" && t.layout.typeOfOthers != nil {
			kind = t.layout.typeOfOthers(typeText)
		}
		currency := t.readAmounts(kind)
		if kind == "" {
			continue // A payout, say, counts only towards the totals.
		}
		if kind.IsCorrection() && (t.amounts[fieldAmount] == 0 || !t.isNamed()) {
			continue // It is only a fee, or is about no payment.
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
	if kind != "" && kind != Refund && t.text(fieldAmount) == "" {
		t.refuseCell(fieldAmount, "is empty") // Read as zero, it would make a correction pass for a fee.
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
	if !t.isNamed() {
		t.refuseCell(fieldPayNo, "is empty")
	}
	if kind == Refund || kind == RefundFailure {
		row.RefundNo = t.id(fieldRefundNo)
		row.GatewayRefundNo = t.id(fieldGatewayRefundNo)
	}
	t.layout.finish(t, &row)
	return row
}

// isNamed reports whether the line has any number by which its payment can be found.
func (t *table) isNamed() bool {
	return cmp.Or(t.text(fieldPayNo), t.text(fieldSourceID), t.text(fieldTransactionID)) != ""
}

// setAmount takes the row's amount from a field. A payment may not be written negative.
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
	code, err := money.Currency(norm.NFKC.String(t.text(f)))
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

func abs(n int64) int64 { return max(n, -n) }
