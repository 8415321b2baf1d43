package statement

import (
	"slices"
	"strings"

	"orderd/internal/money"
)

// realignWeChat drops what commas split off free text. Every real cell starts with a back-tick.
func realignWeChat(t *table) {
	isPiece := func(cell string) bool { return !strings.HasPrefix(strings.TrimSpace(cell), "`") }
	if len(t.cells) > len(t.folded) && !isPiece(t.cells[0]) {
		t.cells = slices.DeleteFunc(t.cells, isPiece)
	}
}

func finishWeChat(t *table, row *Row) {
	if len(t.totalsRows) > 0 {
		t.refuse("a row follows the bill's summary")
	}
	switch {
	case row.Type == Payment:
		t.setAmount(row, fieldAmount)
		return
	case t.amounts[fieldRefundAmount] == 0 && t.has(fieldGivenBack):
		t.setAmount(row, fieldGivenBack)
	default:
		t.setAmount(row, fieldRefundAmount)
	}
	state := t.text(fieldRefundState)
	row.Unfinished = state != "" && !strings.EqualFold(state, "SUCCESS")
	// The bill writes 0 where there is no number.
	if row.RefundNo == "0" {
		row.RefundNo = ""
	}
	if row.GatewayRefundNo == "0" {
		row.GatewayRefundNo = ""
	}
}

const wechatCount = "总交易单数"

// wechatSummary says which column each of the summary's figures adds up.
var wechatSummary = map[string]field{
	"订单总金额": fieldAmount, "申请退款总金额": fieldRefundAmount, "手续费总金额": fieldFee,
	"应结订单总金额": fieldReceived, "退款总金额": fieldGivenBack,
	"总交易额": fieldReceived, "总退款金额": fieldGivenBack, // The older bill has these names.
}

// takeWeChatSummary keeps the last two lines of a bill: the names of its totals, and their figures.
func takeWeChatSummary(t *table) bool {
	if len(t.totalsRows) == 2 {
		return true // The summary vouches for the rows, so what a person has added below it does no harm.
	}
	if len(t.totalsRows) == 0 && !slices.Contains(foldAll(t.cells), wechatCount) {
		return false
	}
	t.totalsRows = append(t.totalsRows, t.record)
	return true
}

func checkWeChatSummary(t *table) {
	switch len(t.totalsRows) {
	case 0:
		t.refuse("the bill ends without its summary (%s); it is cut short", wechatCount)
		return
	case 1:
		t.refuse("the bill ends without its summary's figures; it is cut short")
		return
	}
	t.record = t.totalsRows[1]
	rows, currency := 0, yuan
	var sums [fieldCount]int64
	for group, sum := range t.sums {
		rows += sum.rows
		currency = group.currency
		for f := range sums {
			sums[f] += sum.signed[f]
		}
	}
	for position, name := range foldAll(t.totalsRows[0].cells) {
		figure := t.cell(position)
		if name == wechatCount && !t.isAmount(figure, int64(rows)*100, yuan) { // It is written 45 or 45.0.
			t.refuse("%s is %.20q, but the bill has %d rows", name, figure, rows)
		}
		if f, isTotal := wechatSummary[name]; isTotal && t.has(f) && !t.isAmount(figure, sums[f], currency) {
			t.refuse("%s is %.20q, but the rows add up to %s", name, figure, money.Format(sums[f], currency))
		}
	}
}

// isAmount reports whether text spells this amount. Empty text does not pass for zero.
func (t *table) isAmount(text string, minor int64, currency string) bool {
	stated, err := t.parseAmount(text, currency)
	if err != nil {
		return false
	}
	return text != "" && stated == minor
}
