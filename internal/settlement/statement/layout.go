package statement

import (
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// A layout describes one gateway's statement.
type layout struct {
	title    string // Messages use it.
	encoding encoding.Encoding
	zone     *time.Location
	currency string // It serves a statement that has no column for it.

	// Each field has the names that its column goes by. The first one that the header has is used.
	required, optional map[field][]string
	// notFor names columns that give away a similar file, and says what that file is.
	notFor map[string]string

	types map[string]Type // The keys are the folded text of fieldType.
	// otherType refuses a row of any other type. If it is empty, such rows are skipped.
	otherType string
	// typeOfOthers, if set, may give such a row a type after all.
	typeOfOthers func(text string) Type

	// realign is set for a gateway that quotes nothing. It mends a line that commas in free text have split.
	realign func(*table)
	// finish sets a row's amount, and whatever else the gateway writes in its own way.
	finish func(*table, *Row)
	// footer takes the current line if it is no row, and reports whether it did.
	footer func(*table) bool
	// end checks the totals when all lines are read.
	end func(*table)
}

// A field is what a column means.
type field int

const (
	fieldType field = iota
	fieldPayNo
	fieldSourceID
	fieldTransactionID
	fieldDisputeNo
	fieldOrderNo
	fieldAttemptNo
	fieldRefundNo
	fieldGatewayRefundNo
	fieldRefundState
	fieldAmount
	fieldRefundAmount // Some bills give refunds a column of their own.
	fieldReceived     // This is the amount less the merchant's coupons.
	fieldGivenBack    // This is the same for a refund.
	fieldCurrency
	fieldFee
	fieldNet
	fieldCustomerAmount
	fieldCustomerCurrency
	fieldTime
	fieldCount
)

const yuan = "CNY"

var beijing = time.FixedZone("UTC+8", 8*60*60)

var layouts = map[string]*layout{
	"custom": {
		title:    "a custom statement",
		encoding: unicode.UTF8,
		zone:     time.UTC,
		required: map[field][]string{
			fieldType:     {"type"},
			fieldPayNo:    {"pay_no", "pay number"},
			fieldAmount:   {"amount"},
			fieldCurrency: {"currency"},
			fieldTime:     {"occurred_at"},
		},
		optional: map[field][]string{
			fieldRefundNo:  {"refund_no", "refund number"},
			fieldOrderNo:   {"order_no", "order number"},
			fieldAttemptNo: {"attempt_no", "attempt number"},
			fieldFee:       {"fee", "fees"},
		},
		types:     map[string]Type{"payment": Payment, "refund": Refund},
		otherType: "is neither payment nor refund",
		finish:    finishCustom,
		footer:    takeAddedLine,
		end:       checkAddedTotals,
	},
	"stripe": {
		title:    "a Stripe itemized balance report",
		encoding: unicode.UTF8,
		zone:     time.UTC,
		required: map[field][]string{
			fieldType:     {"reporting_category"},
			fieldPayNo:    {"payment_intent_id", "source_id", "balance_transaction_id"},
			fieldAmount:   {"gross"},
			fieldCurrency: {"currency"},
			fieldFee:      {"fee"},
			fieldTime:     {"created_utc", "created"},
		},
		optional: map[field][]string{
			fieldTransactionID:    {"balance_transaction_id"},
			fieldDisputeNo:        {"dispute_id"},
			fieldSourceID:         {"source_id"},
			fieldAttemptNo:        {"payment_metadata[attempt_no]"},
			fieldRefundNo:         {"refund_metadata[refund_no]"},
			fieldGatewayRefundNo:  {"refund_id"},
			fieldNet:              {"net"},
			fieldCustomerAmount:   {"customer_facing_amount"},
			fieldCustomerCurrency: {"customer_facing_currency"},
		},
		types: map[string]Type{
			"charge": Payment, "chargefailure": PaymentFailure,
			"refund": Refund, "refundfailure": RefundFailure,
			"dispute": Dispute, "disputereversal": DisputeReversal,
		},
		typeOfOthers: otherStripeType,
		finish:       finishStripe,
		footer:       takeAddedLine,
		end:          checkAddedTotals,
	},
	"alipay": {
		title:    "an Alipay trade bill",
		encoding: simplifiedchinese.GB18030,
		zone:     beijing,
		currency: yuan,
		required: map[field][]string{
			fieldType:      {"业务类型"},
			fieldPayNo:     {"支付宝交易号"},
			fieldAttemptNo: {"商户订单号"},
			fieldRefundNo:  {"退款批次号/请求号"},
			fieldAmount:    {"订单金额（元）"},
			fieldReceived:  {"商家实收（元）"},
			fieldFee:       {"服务费（元）"},
			fieldTime:      {"完成时间"},
		},
		types:     map[string]Type{"交易": Payment, "退款": Refund},
		otherType: "is neither 交易 nor 退款",
		realign:   realignAlipay,
		finish:    finishAlipay,
		footer:    takeAlipayFooter,
		end:       requireAlipayTotals,
	},
	"wechat": {
		title:    "a WeChat Pay trade bill of type ALL",
		encoding: unicode.UTF8,
		zone:     beijing,
		// The older bill of 24 columns has one amount for a payment and one for a refund.
		required: map[field][]string{
			fieldType:            {"交易状态"},
			fieldPayNo:           {"微信订单号"},
			fieldAttemptNo:       {"商户订单号"},
			fieldRefundNo:        {"商户退款单号"},
			fieldGatewayRefundNo: {"微信退款单号"},
			fieldAmount:          {"订单金额", "应结订单金额", "总金额"},
			fieldRefundAmount:    {"申请退款金额", "退款金额"},
			fieldCurrency:        {"货币种类"},
			fieldFee:             {"手续费"},
			fieldTime:            {"交易时间"},
		},
		optional: map[field][]string{
			fieldRefundState: {"退款状态"},
			fieldReceived:    {"应结订单金额", "总金额"},
			fieldGivenBack:   {"退款金额"},
		},
		notFor: map[string]string{"退款申请时间": "a bill of type REFUND (which leaves out the day's payments)"},
		// A revoked payment went back to the payer, as a refund does.
		types:     map[string]Type{"success": Payment, "refund": Refund, "revoked": Refund},
		otherType: "is not SUCCESS, REFUND or REVOKED",
		realign:   realignWeChat,
		finish:    finishWeChat,
		footer:    takeWeChatSummary,
		end:       checkWeChatSummary,
	},
}
