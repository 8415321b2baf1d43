package statement_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
	"orderd/internal/settlement/statement"
)

func TestStripe(t *testing.T) {
	require.Equal(t, []statement.Row{
		{Line: 2, Type: statement.Payment, PayNo: "pi_1", TransactionID: "txn_1", SourceID: "ch_1", AttemptNo: "AT1", Gross: 671, Amount: 1000, Currency: "JPY", Fee: 49, FeeCurrency: "USD", OccurredAt: at("2026-12-24T09:30:00Z")},
		{Line: 3, Type: statement.Refund, PayNo: "pi_2", TransactionID: "txn_2", SourceID: "re_1", AttemptNo: "AT2", RefundNo: "RF1", GatewayRefundNo: "re_1", Gross: -820, Amount: 820, Currency: "USD", FeeCurrency: "USD", OccurredAt: at("2026-12-24T10:00:00Z")},
		{Line: 5, Type: statement.Dispute, PayNo: "pi_3", TransactionID: "txn_4", SourceID: "dp_1", AttemptNo: "AT3", DisputeNo: "dp_1", Gross: -2000, Amount: 2000, Currency: "USD", Fee: 1500, FeeCurrency: "USD", OccurredAt: at("2026-12-24T12:00:00Z")},
		{Line: 6, Type: statement.RefundFailure, PayNo: "pi_4", TransactionID: "txn_5", SourceID: "re_0", AttemptNo: "AT4", RefundNo: "RF0", GatewayRefundNo: "re_0", Gross: 300, Amount: 300, Currency: "USD", FeeCurrency: "USD", OccurredAt: at("2026-12-24T13:00:00Z")},
		{Line: 7, Type: statement.Payment, PayNo: "ch_9", TransactionID: "txn_6", SourceID: "ch_9", Gross: 900, Amount: 900, Currency: "USD", Fee: 56, FeeCurrency: "USD", OccurredAt: at("2026-12-24T14:00:00Z")},
	}, mustRead(t, "stripe", stripe))
	requireSame(t, "stripe", stripe, map[string]string{
		"re-saved":   edit(stripe, ",", ";", ".", ",", "2026-12-24", "24.12.2026"),
		"full-width": edit(stripe, "usd", "ｕｓｄ"),
		"totalled":   stripe + "Total,,,-1509.49,16.05,-1525.54,,,,,,,,\n",
		"workbook":   workbook(false, cells(stripe)...),
	})
	requireRefused(t, "stripe", errs.InvalidRequest, map[string]string{
		`line 2: net "6.23" is not gross less fee`:   edit(stripe, "6.22", "6.23"),
		"line 1: the header lacks payment_intent_id": edit(stripe, "payment_intent_id", "description", "source_id", "note", "balance_transaction_id", "row"),
		"line 7: 7 cells where the header has 14":    stripe[:strings.LastIndex(stripe, "rge,")],
		"line 5: gross is empty":                     edit(stripe, "-20.00,15.00,-35.00", ",15.00,"),
		"line 2: customer_facing_currency is empty":  edit(stripe, "jpy", ""),
	})
}

func TestStripeZone(t *testing.T) {
	created := edit(stripe, "created_utc", "created")
	require.False(t, mustRead(t, "stripe", stripe)[0].ZoneUnknown)
	require.True(t, mustRead(t, "stripe", created)[0].ZoneUnknown)
	requireSame(t, "stripe", stripe, map[string]string{"with offsets": edit(created, ":00,usd", ":00 +00:00,usd")})
}

func TestStripeReleaseIsTakenOffItsCharge(t *testing.T) {
	const (
		converted = "txn_7,2026-12-24 09:30:00,usd,-2.68,-0.08,-2.60,partial_capture_reversal,re_7,-400,jpy,pi_1,re_7,,\n"
		plain     = "txn_8,2026-12-24 15:00:00,usd,100.00,3.20,96.80,charge,ch_8,100.00,usd,pi_8,,,\n" +
			"txn_9,2026-12-24 15:00:00,usd,-40.00,-1.16,-38.84,partial_capture_reversal,re_9,-40.00,usd,pi_8,re_9,,\n"
	)
	rows := mustRead(t, "stripe", stripe+converted+plain)
	require.Len(t, rows, 6)
	require.Equal(t, []int64{600, 41, 6000, 204}, []int64{rows[0].Amount, rows[0].Fee, rows[5].Amount, rows[5].Fee})
}

func alipayArchive() string {
	return zipped(gbk("2088_20261224_业务明细(汇总).csv"), gbk("#支付宝业务汇总查询\n门店编号,门店名称,订单金额（元）,商家实收（元）\n合计,,20.00,19.00\n"),
		gbk("2088_20261224_业务明细.csv"), gbk(alipay))
}

func TestAlipay(t *testing.T) {
	const tradeNo = "2026122422001412345678901234"
	require.Equal(t, []statement.Row{
		{Line: 6, Type: statement.Payment, PayNo: tradeNo, AttemptNo: "AT1", Amount: 2500, Currency: "CNY", Fee: 15, FeeCurrency: "CNY", OccurredAt: at("2026-12-24T09:30:00+08:00")},
		{Line: 7, Type: statement.Refund, PayNo: tradeNo, AttemptNo: "AT1", RefundNo: "RF1", Amount: 500, Currency: "CNY", Fee: -3, FeeCurrency: "CNY", OccurredAt: at("2026-12-24T11:00:00+08:00")},
	}, mustRead(t, "alipay", alipayArchive()))
	requireSame(t, "alipay", alipayArchive(), map[string]string{
		"with a sum below": gbk(alipay + "合计,,,,,,,,,,,20.00\n"),
		"bare":             gbk(alipay),
		"plain UTF-8":      alipay,
		"zipped UTF-8":     zipped("业务明细.csv", alipay),
		"re-saved":         "\ufeff" + edit(alipay, tradeNo+"\t", `"`+tradeNo+"\t\"", "2026-12-24", "2026/12/24", ".00,", ",", "元\n", "元,,,\r\n"),
		"awkward subject":  gbk(edit(alipay, "绿茶", `"绿茶, 12,大`, "0.00,\n", "0.00,a,b\n")),
		"workbook":         workbook(false, cells(alipay)...),
	})
	requireRefused(t, "alipay", errs.InvalidRequest, map[string]string{
		"line 7: the bill ends without its totals":                    gbk(alipay[:strings.LastIndex(alipay, "#---")]),
		"line 9: 交易合计 counts 2 rows, but the bill has 1":              gbk(edit(alipay, "交易合计：1", "交易合计：2")),
		"line 10: 退款合计 gives 商家实收 as -6.00, but the rows add up to 5": gbk(edit(alipay, "共-5.00", "共-6.00")),
		`line 6: 支付宝交易号 "2.02612E+27" was rounded`:                    gbk(edit(alipay, tradeNo, "2.02612E+27")),
		"damaged or cut short": alipayArchive()[:400],
	})
}

func TestWeChat(t *testing.T) {
	const payNo = "4200000001202612241234567891"
	require.Equal(t, []statement.Row{
		{Line: 2, Type: statement.Payment, PayNo: payNo, AttemptNo: "AT1", Amount: 2500, Currency: "CNY", Fee: 15, FeeCurrency: "CNY", OccurredAt: at("2026-12-24T09:30:00+08:00")},
		{Line: 3, Type: statement.Refund, PayNo: payNo, AttemptNo: "AT1", RefundNo: "RF1", GatewayRefundNo: "50000000012026122412345678912", Amount: 500, Currency: "CNY", Fee: -3, FeeCurrency: "CNY", OccurredAt: at("2026-12-24T11:00:00+08:00")},
	}, mustRead(t, "wechat", wechat))
	requireSame(t, "wechat", wechat, map[string]string{
		"gzip":            gzipped("\ufeff" + edit(wechat, "\n", "\r\n")),
		"awkward subject": edit(wechat, "绿茶", `绿茶\, {"a":"b","c":1},"大`),
		"re-saved":        edit(wechat, "`", "", ",", ";", "总金额\n", "总金额;;;\n"),
		"blank lines":     wechat + "\n,,,\n",
		"with a remark":   wechat + "已核对\n",
		"revoked":         edit(wechat, "REFUND", "REVOKED"),
		"workbook":        workbook(false, cells(wechat)...),
	})
	requireRefused(t, "wechat", errs.InvalidRequest, map[string]string{
		"line 3: the bill ends without its summary":              wechat[:strings.Index(wechat, "总交易")],
		"line 4: the bill ends without its summary's figures":    wechat[:strings.Index(wechat, "`2,")],
		`line 5: 总交易单数 is "3", but the bill has 2 rows`:          edit(wechat, "`2,", "`3,"),
		`line 5: 订单总金额 is "25.00", but the rows add up to 26.00`: edit(wechat, "%,`25.00", "%,`26.00"),
		"line 7: a row follows":                                  wechat + wechat,
		`line 2: 交易状态 "NOTPAY"`:                                  edit(wechat, "NATIVE,`SUCCESS", "NATIVE,`NOTPAY"),
		"damaged or cut short":                                   strings.TrimSuffix(gzipped(wechat), "\x00"),
	})
}

func TestWeChatPublishedSample(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(testenv.Root(), "..", "shared", "samples", "wechat-tradebill-ALL.csv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the sample bill is absent")
	}
	require.NoError(t, err)
	counts, totals := map[statement.Type]int{}, map[statement.Type]int64{}
	for _, row := range mustRead(t, "wechat", string(file)) {
		counts[row.Type]++
		totals[row.Type] += row.Amount
	}
	require.Equal(t, map[statement.Type]int{statement.Payment: 31, statement.Refund: 14}, counts)
	require.Equal(t, map[statement.Type]int64{statement.Payment: 47, statement.Refund: 14}, totals)
}

func TestWeChatRefundUnderWay(t *testing.T) {
	require.True(t, mustRead(t, "wechat", edit(wechat, "ORIGINAL,`SUCCESS", "ORIGINAL,`PROCESSING"))[1].Unfinished)
}

func TestStripeWithoutPaymentIntents(t *testing.T) {
	rows := mustRead(t, "stripe", edit(stripe, "payment_intent_id", "description"))
	require.Equal(t, []string{"", "ch_1", "AT1"}, []string{rows[0].PayNo, rows[0].SourceID, rows[0].AttemptNo})
	require.Equal(t, []string{"", "re_1", "re_1"}, []string{rows[1].PayNo, rows[1].SourceID, rows[1].GatewayRefundNo})
}

func TestAlipayCommaInACouponsName(t *testing.T) {
	named := func(coupon string) string { return edit(alipay, "0.00,,0.00", "0.00,"+coupon+",0.00") }
	requireSame(t, "alipay", alipay, map[string]string{
		"words":            gbk(named("满100,减10")),
		"thousands":        gbk(named("满1,000")),
		"several":          gbk(named("1,2,,3")),
		"in every text":    gbk(edit(named("满100,减10"), "绿茶", "绿茶,大", "0.00,\n", "0.00,a,b\n")),
		"padded on saving": edit(named("满100,减10"), "备注\n", "备注,\n"),
		"workbook":         workbook(false, cells(named("满100,减10"))...),
	})
	requireRefused(t, "alipay", errs.InvalidRequest, map[string]string{
		// With a refund number of digits, the fee could be either of two cells.
		"line 7: 26 cells where the header has 25": edit(named("满1,000"), "RF1", "1001"),
		"line 6: 订单金额（元）":                          edit(alipay, "09:30:00,\t,", "09:30:00,\t,一店,东门"),
	})
}

func TestWeChatOlderBill(t *testing.T) {
	today := edit(wechat, "`24.00", "`25.00", "`4.80", "`5.00") // The older bill knows no merchant's coupons.
	older := edit(today, ",订单金额,申请退款金额,费率备注", "", "%,`25.00,`0.00,`", "%", "%,`0.00,`5.00,`", "%",
		",订单总金额,申请退款总金额", "", "0.12000,`25.00,`5.00", "0.12000")
	olderNames := edit(older, "应结订单金额", "总金额", "代金券金额", "企业红包金额", "应结订单总金额", "总交易额", "退款总金额", "总退款金额")
	requireSame(t, "wechat", wechat, map[string]string{"24 columns": older, "with their older names": olderNames})
	requireRefused(t, "wechat", errs.InvalidRequest, map[string]string{
		`line 5: 总交易额 is "26.00"`: edit(olderNames, "`2,`25.00", "`2,`26.00"),
	})
}

func TestWeChatBillOfRefundsAlone(t *testing.T) {
	lines := strings.SplitAfter(wechat, "\n")
	refunds := edit(lines[0], "微信退款单号", "退款申请时间,退款成功时间,微信退款单号") +
		edit(lines[2], "`5000000001", "`2026-12-24 11:00:00,`2026-12-24 11:00:05,`5000000001") +
		lines[3] + "`1,`0.00,`4.80,`0.00,`-0.03000,`0.00,`5.00\n"
	requireRefused(t, "wechat", errs.InvalidRequest, map[string]string{"line 1: this is the header of a bill of type REFUND": refunds})
	requireSame(t, "wechat", wechat, map[string]string{"beside the whole day's": zipped("refund.csv", refunds, "all.csv", wechat)})
}
