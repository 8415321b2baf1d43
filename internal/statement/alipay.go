package statement

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/unicode/norm"

	"orderd/internal/money"
)

const (
	alipayTradeNo field = iota
	alipayAttemptNo
	alipayType
	alipaySubject
	alipayCreated
	alipayFinished
	alipayAmount
	alipayReceived
	alipayRefundNo
	alipayFee
)

const yuan = "CNY"

var alipayLayout = layout{
	format: "alipay", title: "an Alipay trade bill",
	encoding: simplifiedchinese.GB18030, charset: "GBK", zone: beijing,
	columns: []column{
		alipayTradeNo:   {name: "支付宝交易号", required: true},
		alipayAttemptNo: {name: "商户订单号", required: true},
		alipayType:      {name: "业务类型", required: true},
		alipaySubject:   {name: "商品名称"},
		alipayCreated:   {name: "创建时间"},
		alipayFinished:  {name: "完成时间", kind: timeKind, required: true},
		alipayAmount:    {name: "订单金额（元）", kind: amountKind, required: true},
		alipayReceived:  {name: "商家实收（元）", kind: amountKind, required: true},
		alipayRefundNo:  {name: "退款批次号/请求号", required: true},
		alipayFee:       {name: "服务费（元）", kind: amountKind, required: true},
	},
	realign: realignAlipay,
}

var (
	alipayTypes = map[string]Type{"交易": Payment, "退款": Refund}
	alipayTotal = regexp.MustCompile(`^#(交易|退款)合计: *(\d+)笔(?:.*?商家实收(?:退款)?共(-?[\d.,]+)元)?`)
	alipayTime  = regexp.MustCompile(`^\d+[-/]\d+[-/]\d+ \d+:`)
)

// realignAlipay drops what unquoted commas split off the subject, which runs up to the time of
// creation, and off the remark at the end of the line.
func realignAlipay(c *cursor) {
	subject, created := c.positions[alipaySubject], c.positions[alipayCreated]
	if subject < 0 || created != subject+1 {
		return
	}
	surplus := c.cells[created : created+len(c.cells)-c.named+1]
	if pieces := slices.IndexFunc(surplus, func(cell string) bool { return alipayTime.MatchString(clean(cell)) }); pieces >= 0 {
		c.cells = slices.Delete(c.cells, created, created+pieces)
		if fold(c.names[c.named-1]) == "备注" {
			c.cells = c.cells[:c.named]
		}
	}
}

// alipayTally is what the rows of one type add up to.
type alipayTally struct {
	count    int
	received int64
	checked  bool
}

func readAlipay(t *table) {
	tallies := map[Type]*alipayTally{Payment: {}, Refund: {}}
	for t.next() {
		kind := alipayTypes[t.text(alipayType)]
		if kind == "" {
			if line := strings.Trim(norm.NFKC.String(strings.Join(t.cells, ",")), ", "); strings.HasPrefix(line, "#") {
				checkAlipayFooter(t, line, tallies)
				continue
			}
		}
		t.checkWidth()
		if kind == "" {
			t.refuseCell(alipayType, "is neither 交易 nor 退款")
			return
		}
		row := Row{
			Type:        kind,
			PayNo:       t.requiredID(alipayTradeNo),
			AttemptNo:   t.id(alipayAttemptNo),
			Amount:      t.moved(alipayAmount, yuan, kind),
			Currency:    yuan,
			Fee:         abs(t.amount(alipayFee, yuan)),
			FeeCurrency: yuan,
			OccurredAt:  t.time(alipayFinished, t.options.Zone),
		}
		if kind == Refund { // a refund can only give a fee back, whichever sign the bill uses
			row.RefundNo, row.Fee = t.id(alipayRefundNo), -row.Fee
		}
		tally := tallies[kind]
		if tally.checked {
			t.refuse("a row follows the bill's totals")
		}
		tally.count++
		t.add(&tally.received, abs(t.amount(alipayReceived, yuan)))
		t.emit(row)
	}
	if !tallies[Payment].checked || !tallies[Refund].checked {
		t.refuse("the bill ends without its totals (#交易合计 and #退款合计); it is cut short")
	}
}

func checkAlipayFooter(t *table, line string, tallies map[Type]*alipayTally) {
	m := alipayTotal.FindStringSubmatch(line)
	if m == nil {
		return
	}
	tally := tallies[alipayTypes[m[1]]]
	tally.checked = true
	if atoi(m[2]) != tally.count {
		t.refuse("%s合计 counts %.20s rows, but the bill has %d", m[1], m[2], tally.count)
	}
	stated, err := money.Parse(strings.ReplaceAll(m[3], ",", ""), yuan)
	if m[3] != "" && (err != nil || abs(stated) != tally.received) {
		t.refuse("%s合计 gives 商家实收 as %.20s, but the rows add up to %s", m[1], m[3], money.Format(tally.received, yuan))
	}
}
