package statement

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"orderd/internal/money"
)

func finishAlipay(t *table, row *Row) {
	t.setAmount(row, fieldAmount)
	// A payment can only cost a fee and a refund give one back, whichever sign the bill uses.
	row.Fee = abs(row.Fee)
	if row.Type == Refund {
		row.Fee = -row.Fee
	}
}

// alipayAnchors are the columns that follow the subject and the coupon's name. Those two are free text,
// so a comma in one moves its anchors to the right, and the look of their values shows how far.
var alipayAnchors = []struct {
	after   string
	columns []string // The names are folded.
	look    *regexp.Regexp
}{
	{"商品名称", []string{"创建时间", "完成时间"}, regexp.MustCompile(`^\d+[-/]\d+[-/]\d+ \d+:|^\d{5}\.\d+$`)},
	{"券名称", []string{"商家红包消费金额元", "卡消费金额元", "服务费元", "分润元"}, regexp.MustCompile(`^[-(¥￥ ]*[\d.,E-]+[)元]?$`)},
}

func realignAlipay(t *table) {
	if t.layout.types[t.text(fieldType)] == "" {
		return
	}
	for _, anchor := range alipayAnchors {
		text := slices.Index(t.folded, anchor.after)
		surplus := len(t.cells) - len(t.folded)
		if t.isSheet {
			surplus++ // A worksheet drops an empty last cell.
		}
		if text < 0 || surplus <= 0 {
			continue
		}
		var shifts []int
		for shift := range surplus + 1 {
			misfits := func(column string) bool {
				position := slices.Index(t.folded, column)
				return position >= 0 && !anchor.look.MatchString(t.cell(position+shift))
			}
			if !slices.ContainsFunc(anchor.columns, misfits) {
				shifts = append(shifts, shift)
			}
		}
		switch {
		case len(shifts) == 1:
			t.cells = slices.Delete(t.cells, text+1, text+1+shifts[0])
		case len(t.cells) > len(t.names), len(shifts) > 1 && len(t.cells) > len(t.folded):
			t.refuse("%d cells where the header has %d, and it is not clear which a comma has split; remove it from %s or the remark",
				len(t.cells), len(t.folded), anchor.after)
		}
	}
	if len(t.cells) > len(t.folded) && t.folded[len(t.folded)-1] == "备注" {
		t.cells = t.cells[:len(t.folded)] // What is left over was split off the remark.
	}
}

var alipayTotal = regexp.MustCompile(`^#(交易|退款)合计: *(\d+)笔(?:.*?商家实收(?:退款)?共(-?[\d.,]+)元)?`)

// takeAlipayFooter takes a line that starts with #, and checks it if it is one of the two totals.
func takeAlipayFooter(t *table) bool {
	line := strings.Trim(norm.NFKC.String(strings.Join(t.cells, ",")), ", ")
	match := alipayTotal.FindStringSubmatch(line)
	if match == nil {
		// The bill's own totals vouch for its rows, so what a person has added below them does no harm.
		return strings.HasPrefix(line, "#") || t.sumOf(Payment, yuan).checked && t.sumOf(Refund, yuan).checked
	}
	typeText, count, received := match[1], match[2], match[3]
	sum := t.sumOf(t.layout.types[typeText], yuan)
	sum.checked = true
	if atoi(count) != sum.rows {
		t.refuse("%s合计 counts %.20s rows, but the bill has %d", typeText, count, sum.rows)
	}
	if received == "" {
		return true
	}
	stated, err := money.Parse(strings.ReplaceAll(received, ",", ""), yuan)
	if err != nil {
		t.refuse("%s合计 gives 商家实收 as %.20s, which is not an amount", typeText, received)
	}
	if want := sum.unsigned[fieldReceived]; abs(stated) != want {
		t.refuse("%s合计 gives 商家实收 as %.20s, but the rows add up to %s", typeText, received, money.Format(want, yuan))
	}
	return true
}

func requireAlipayTotals(t *table) {
	if !t.sumOf(Payment, yuan).checked || !t.sumOf(Refund, yuan).checked {
		t.refuse("the bill ends without its totals (#交易合计 and #退款合计); it is cut short")
	}
}
