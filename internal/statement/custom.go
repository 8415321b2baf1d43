package statement

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	customType field = iota
	customPayNo
	customRefundNo
	customOrderNo
	customAttemptNo
	customAmount
	customCurrency
	customFee
	customTime
)

var customLayout = layout{
	format: "custom", title: "a custom statement",
	encoding: unicode.UTF8, charset: "UTF-8", zone: time.UTC, multiline: true,
	columns: []column{
		customType:      {name: "type", required: true},
		customPayNo:     {name: "pay_no", alias: "pay number", required: true},
		customRefundNo:  {name: "refund_no", alias: "refund number"},
		customOrderNo:   {name: "order_no", alias: "order number"},
		customAttemptNo: {name: "attempt_no", alias: "attempt number"},
		customAmount:    {name: "amount", kind: amountKind, required: true},
		customCurrency:  {name: "currency", required: true},
		customFee:       {name: "fee", alias: "fees", kind: amountKind},
		customTime:      {name: "occurred_at", kind: timeKind, required: true},
	},
}

func readCustom(t *table) {
	totals := totals{amount: customAmount, fee: customFee, currency: customCurrency, sums: map[string]*sums{}}
	for t.next() {
		kind := Type(t.text(customType))
		if kind != Payment && kind != Refund {
			kind = Type(fold(string(kind)))
		}
		if kind != Payment && kind != Refund {
			if !totals.keep(t, customType, customPayNo, customTime) && !isNote(t.cells) && !isUnits(t) {
				t.checkWidth()
				t.refuseCell(customType, "is neither payment nor refund")
			}
			continue
		}
		t.checkWidth()
		currency := t.currency(customCurrency)
		row := Row{
			Type:        kind,
			PayNo:       t.requiredID(customPayNo),
			OrderNo:     t.id(customOrderNo),
			AttemptNo:   t.id(customAttemptNo),
			Amount:      t.moved(customAmount, currency, kind),
			Currency:    currency,
			Fee:         t.amount(customFee, currency),
			FeeCurrency: currency,
			OccurredAt:  t.time(customTime, t.options.Zone),
		}
		written := row.Amount
		if kind == Refund {
			row.RefundNo = t.requiredID(customRefundNo)
			written, _ = t.parseAmount(t.text(customAmount), currency)
		}
		totals.add(t, kind, currency, written, row.Fee)
		t.emit(row)
	}
	totals.check(t)
}

var (
	noteStart = regexp.MustCompile("^(#|```|\\pL+:? )")
	rowWords  = regexp.MustCompile(`(?i)\b(payment|refund)\b.*\d`)
)

// isNote reports whether a line is a lone remark such as "Exported by finance", and not a row that
// was cut short or written with another delimiter.
func isNote(cells []string) bool {
	note := strings.TrimSpace(cells[0])
	return !slices.ContainsFunc(cells[1:], filled) && noteStart.MatchString(note) && !rowWords.MatchString(note)
}

// isUnits reports whether a line only puts units under the headings: it has no type and no digits.
func isUnits(t *table) bool {
	hasDigit := func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }
	return t.text(customType) == "" && t.text(customPayNo) == "" && t.text(customAmount) != "" && !slices.ContainsFunc(t.cells, hasDigit)
}
