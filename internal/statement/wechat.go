package statement

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"orderd/internal/money"
)

const (
	wechatTime field = iota
	wechatPayNo
	wechatAttemptNo
	wechatState
	wechatCurrency
	wechatGatewayRefundNo
	wechatRefundNo
	wechatRefundState
	wechatSettled
	wechatRefunded
	wechatFee
	wechatAmount
	wechatRefundAmount
)

var wechatLayout = layout{
	format: "wechat", title: "a WeChat Pay trade bill of type ALL",
	encoding: unicode.UTF8, charset: "UTF-8", zone: beijing,
	columns: []column{
		wechatTime:            {name: "交易时间", kind: timeKind, required: true},
		wechatPayNo:           {name: "微信订单号", required: true},
		wechatAttemptNo:       {name: "商户订单号", required: true},
		wechatState:           {name: "交易状态", required: true},
		wechatCurrency:        {name: "货币种类", required: true},
		wechatGatewayRefundNo: {name: "微信退款单号", required: true},
		wechatRefundNo:        {name: "商户退款单号", required: true},
		wechatRefundState:     {name: "退款状态"},
		wechatSettled:         {name: "应结订单金额", kind: amountKind},
		wechatRefunded:        {name: "退款金额", kind: amountKind},
		wechatFee:             {name: "手续费", kind: amountKind, required: true},
		wechatAmount:          {name: "订单金额", kind: amountKind, required: true},
		wechatRefundAmount:    {name: "申请退款金额", kind: amountKind, required: true},
	},
	realign: realignWeChat,
}

const wechatCount = "总交易单数"

var (
	// A revoked payment went back to the payer, as a refund does.
	wechatTypes = map[string]Type{"SUCCESS": Payment, "REFUND": Refund, "REVOKED": Refund}
	// wechatSummary names the total of each amount column.
	wechatSummary = []struct {
		name string
		of   field
	}{
		{"应结订单总金额", wechatSettled}, {"退款总金额", wechatRefunded}, {"手续费总金额", wechatFee},
		{"订单总金额", wechatAmount}, {"申请退款总金额", wechatRefundAmount},
	}
)

// realignWeChat drops what unquoted commas split off free text. Every real cell starts with a back-tick.
func realignWeChat(c *cursor) {
	isPiece := func(cell string) bool { return !strings.HasPrefix(strings.TrimSpace(cell), "`") }
	if !isPiece(c.cells[0]) {
		c.cells = slices.DeleteFunc(c.cells, isPiece)
	}
}

func readWeChat(t *table) {
	var amounts, sums [wechatRefundAmount + 1]int64
	count, currency := 0, yuan
	for t.next() {
		kind := wechatTypes[strings.ToUpper(t.text(wechatState))]
		if kind == "" {
			if names := foldAll(t.cells); slices.Contains(names, wechatCount) {
				checkWeChatSummary(t, names, count, sums[:], currency)
				return
			}
		}
		t.checkWidth()
		if kind == "" {
			t.refuseCell(wechatState, "is not SUCCESS, REFUND or REVOKED")
		}
		count++
		currency = t.currency(wechatCurrency)
		for _, total := range wechatSummary {
			amounts[total.of] = t.amount(total.of, currency)
			t.add(&sums[total.of], amounts[total.of])
		}
		row := Row{
			Type:        kind,
			PayNo:       t.requiredID(wechatPayNo),
			AttemptNo:   t.id(wechatAttemptNo),
			Currency:    currency,
			Fee:         amounts[wechatFee],
			FeeCurrency: currency,
			OccurredAt:  t.time(wechatTime, t.options.Zone),
		}
		amount := wechatAmount
		if kind == Refund {
			row.RefundNo, row.GatewayRefundNo = wechatID(t, wechatRefundNo), wechatID(t, wechatGatewayRefundNo)
			row.Unfinished = !strings.EqualFold(cmp.Or(t.text(wechatRefundState), "SUCCESS"), "SUCCESS")
			if amount = wechatRefundAmount; amounts[amount] == 0 && t.has(wechatRefunded) {
				amount = wechatRefunded
			}
		}
		row.Amount = t.moved(amount, currency, kind)
		t.emit(row)
	}
	t.refuse("the bill ends without its summary (%s); it is cut short", wechatCount)
}

// wechatID reads a refund's number, for which the bill writes 0 when there is none.
func wechatID(t *table, f field) string {
	if id := t.id(f); id != "0" {
		return id
	}
	return ""
}

func checkWeChatSummary(t *table, names []string, count int, sums []int64, currency string) {
	if !t.next() {
		t.refuse("the bill ends without its summary's figures; it is cut short")
		return
	}
	figure := func(name string) string {
		if position := slices.Index(names, name); position < len(t.cells) {
			return clean(t.cells[position])
		}
		return ""
	}
	if stated, err := t.parseAmount(figure(wechatCount), yuan); err != nil || stated != int64(count)*100 { // written 45 or 45.0
		t.refuse("%s is %.20q, but the bill has %d rows", wechatCount, figure(wechatCount), count)
	}
	for _, total := range wechatSummary {
		if !slices.Contains(names, total.name) || !t.has(total.of) {
			continue
		}
		// An empty figure must not pass for zero.
		if stated, err := t.parseAmount(cmp.Or(figure(total.name), "none"), currency); err != nil || stated != sums[total.of] {
			t.refuse("%s is %.20q, but the rows add up to %s", total.name, figure(total.name), money.Format(sums[total.of], currency))
		}
	}
	if t.next() {
		t.refuse("a row follows the bill's summary")
	}
}
