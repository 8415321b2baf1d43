package alipay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/money"
	"orderd/internal/payment"
)

// refundLag is the 10 s that Alipay's refund query lags, the 10 s that a call may take, and a margin.
const refundLag = 30 * time.Second

// refundRefusals are the answers that rule a refund out. Any other leaves its outcome unknown.
var refundRefusals = []string{
	"ACQ.SELLER_BALANCE_NOT_ENOUGH", "ACQ.TRADE_HAS_FINISHED", "ACQ.TRADE_HAS_CLOSE", "ACQ.TRADE_STATUS_ERROR", tradeNotFound,
	"ACQ.TRADE_NOT_ALLOW_REFUND", "ACQ.REASON_TRADE_REFUND_FEE_ERR", "ACQ.REFUND_AMT_NOT_EQUAL_TOTAL", "ACQ.REFUND_FEE_ERROR",
	"ACQ.REASON_TRADE_BEEN_FREEZEN", "ACQ.REASON_TRADE_STATUS_INVALID", "ACQ.INVALID_PARAMETER", "ACQ.DISCORDANT_REPEAT_REQUEST",
	"ACQ.NOT_ALLOW_PARTIAL_REFUND", "ACQ.ONLINE_TRADE_VOUCHER_NOT_ALLOW_REFUND", "ACQ.CURRENCY_NOT_SUPPORT", "ACQ.TRADE_SETTLE_ERROR",
	"ACQ.BUYER_NOT_EXIST", "ACQ.BUYER_ENABLE_STATUS_FORBID", "ACQ.BUYER_ERROR", "ACQ.CUSTOMER_VALIDATE_ERROR", "ACQ.USER_NOT_MATCH_ERR",
	"ACQ.ALLOC_AMOUNT_VALIDATE_ERROR", "ACQ.REFUNDALLOC_UNAUTH_LIMIT", "ACQ.REFUND_ROYALTY_PAYEE_ACCOUNT_NOT_EXIST",
	"ACQ.REFUND_ACCOUNT_NOT_EXIST", "ACQ.OVERDRAFT_AGREEMENT_NOT_MATCH", "ACQ.OVERDRAFT_ASSIGN_ACCOUNT_INVALID",
	"ACQ.ENTERPRISE_PAY_BIZ_ERROR",
}

type refundAnswer struct {
	TradeNo    string `json:"trade_no"`
	FundChange string `json:"fund_change"`
	RefundedAt string `json:"gmt_refund_pay"`
}

type refundQueryAnswer struct {
	OutRequestNo string      `json:"out_request_no"`
	Status       string      `json:"refund_status"`
	Amount       json.Number `json:"refund_amount"`
	RefundedAt   string      `json:"gmt_refund_pay"`
}

// Refund implements gateway.Gateway. Sending again is always safe, as Alipay keeps a refund's
// number for good. Only fund_change=Y proves that money moved; every other answer is checked by a
// query, since even a refusal may be due to this very refund having gone through before.
func (g *Gateway) Refund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	answer, sendErr := call[refundAnswer](ctx, g, request{
		method: "alipay.trade.refund",
		content: content{
			TradeNo:      r.PayNo,
			OutRequestNo: r.RefundNo,
			RefundAmount: money.Format(r.Amount, currency),
			RefundReason: wire.Clip(r.Reason, textBytesMax),
		},
	})
	refused := answered(sendErr, refundRefusals...)
	if sendErr != nil && !refused {
		return payment.RefundReport{}, sendErr
	}
	if answer.FundChange == "Y" && answer.TradeNo == r.PayNo {
		return payment.RefundReport{Status: payment.RefundSucceeded, OccurredAt: parseTime(answer.RefundedAt)}, nil
	}
	report, err := g.findRefund(ctx, r)
	switch {
	case !errors.Is(err, gateway.ErrNoSuchRefund):
		return report, err
	case !refused: // Alipay took the request, and the query does not show it yet.
		return payment.RefundReport{Status: payment.RefundPending}, nil
	case time.Since(r.LastSentAt) < refundLag: // An earlier request may have gone through.
		return payment.RefundReport{Status: payment.RefundPending}, nil
	default:
		return payment.RefundReport{Status: payment.RefundFailed, Reason: sendErr.Error()}, nil
	}
}

// QueryRefund implements gateway.Gateway. Alipay shows only refunds that succeeded, so one that
// failed is ErrNoSuchRefund too.
func (g *Gateway) QueryRefund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	// A refund that was given no number of its own goes by the trade's.
	r.RefundNo = cmp.Or(r.RefundNo, r.AttemptNo)
	return g.findRefund(ctx, r)
}

func (g *Gateway) findRefund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	refund, err := call[refundQueryAnswer](ctx, g, request{
		method:  "alipay.trade.fastpay.refund.query",
		content: content{TradeNo: r.PayNo, OutRequestNo: r.RefundNo, QueryOptions: []string{"gmt_refund_pay"}},
	})
	switch {
	case answered(err, tradeNotFound):
		return payment.RefundReport{}, gateway.ErrNoSuchRefund
	case err != nil:
		return payment.RefundReport{}, err
	case refund.Status != "REFUND_SUCCESS":
		return payment.RefundReport{}, gateway.ErrNoSuchRefund
	case refund.OutRequestNo != r.RefundNo:
		return payment.RefundReport{}, errors.New("alipay.trade.fastpay.refund.query: the answer is about another refund")
	}
	// The amount is an optional field of the answer.
	if amount, err := parseYuan(refund.Amount.String()); err == nil && amount != r.Amount {
		return wire.OtherAmount(amount, currency), nil
	}
	return payment.RefundReport{Status: payment.RefundSucceeded, OccurredAt: parseTime(refund.RefundedAt)}, nil
}
