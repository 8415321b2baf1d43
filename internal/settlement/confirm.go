package settlement

import (
	"context"
	"errors"
	"fmt"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

const (
	queryTimeout = 15 * time.Second
	// queryFailuresMax is how many queries in a row may fail before a run stops asking. Without it,
	// a gateway that is down would cost a time-out for every row.
	queryFailuresMax = 5
)

// confirmer checks statement rows against the gateway's own query. A row is only a hint: it may list
// a bank debit that is still pending or a refund that later failed, and a file is not signed.
type confirmer struct {
	payments Payments
	gateway  gateway.Gateway
	failures int              // It counts the queries that have failed in a row.
	refunded map[string]int64 // It sums the refunds confirmed so far, by pay_no.
}

func newConfirmer(payments Payments, gateway gateway.Gateway) *confirmer {
	return &confirmer{payments: payments, gateway: gateway, refunded: map[string]int64{}}
}

// disputeQuerier is a gateway whose statements list disputes.
type disputeQuerier interface {
	QueryDispute(ctx context.Context, disputeNo string) ([]payment.Notice, error)
}

// confirm returns the notices that record a row. If the gateway does not confirm the row, it returns a
// doubt instead: why not, as sentences for its case.
func (c *confirmer) confirm(ctx context.Context, row statement.Row) (notices []payment.Notice, doubt string) {
	const unanswered = "The gateway could not be asked to confirm it (%s). Settle the day again."
	notices = []payment.Notice{c.noticeOf(row)}
	if !c.gateway.Traits().ConfirmRows {
		return notices, ""
	}
	if c.failures == queryFailuresMax {
		return nil, fmt.Sprintf(unanswered, "too many queries failed")
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var err error
	switch row.Type {
	case statement.Payment:
		doubt, err = c.doubtPayment(ctx, row)
	case statement.Refund, statement.RefundFailure:
		doubt, err = c.doubtRefund(ctx, row, &notices[0])
	default:
		notices, doubt, err = c.queryDispute(ctx, row)
	}
	if err != nil {
		c.failures++
		return nil, fmt.Sprintf(unanswered, err)
	}
	c.failures = 0
	return notices, doubt
}

var noticeTypes = map[statement.Type]payment.NoticeType{
	statement.Payment:       payment.PaymentSucceeded,
	statement.Refund:        payment.RefundDone,
	statement.RefundFailure: payment.RefundRefused,
}

func (c *confirmer) noticeOf(row statement.Row) payment.Notice {
	return payment.Notice{
		Type:            noticeTypes[row.Type],
		Gateway:         c.gateway.Traits().Name,
		PayNo:           row.PayNo,
		AttemptNo:       row.AttemptNo,
		OrderNo:         row.OrderNo,
		RefundNo:        row.RefundNo,
		GatewayRefundNo: row.GatewayRefundNo,
		Amount:          row.Amount,
		Currency:        row.Currency,
		OccurredAt:      row.OccurredAt,
	}
}

// queryDispute returns the dispute as it stands now, which may be further on than the row.
func (c *confirmer) queryDispute(ctx context.Context, row statement.Row) (notices []payment.Notice, doubt string, err error) {
	if gateway, ok := c.gateway.(disputeQuerier); ok {
		if notices, err = gateway.QueryDispute(ctx, row.DisputeNo); err != nil {
			return nil, "", err
		}
	}
	switch {
	case len(notices) == 0 || notices[0].PayNo != row.PayNo:
		return nil, "The gateway's query knows no such dispute of this payment.", nil
	case row.Type == statement.DisputeReversal && notices[len(notices)-1].Type != payment.DisputeWon:
		return nil, "The gateway's query does not say that it was won.", nil
	default:
		return notices, "", nil
	}
}

func (c *confirmer) doubtPayment(ctx context.Context, row statement.Row) (string, error) {
	report, err := c.payments.QueryAttempt(ctx, c.gateway.Traits().Name, row.AttemptNo)
	if errs.CodeOf(err) == errs.NotFound {
		return "It names no attempt that orderd could ask the gateway about.", nil
	}
	if err != nil {
		return "", err
	}
	found := Money{Amount: report.Amount, Currency: report.Currency}
	same := report.PayNo == row.PayNo && found == Money{Amount: row.Amount, Currency: row.Currency}
	switch report.State {
	case gateway.RemotePaid:
		if same {
			return "", nil
		}
		return fmt.Sprintf("The gateway's query gives another payment for its attempt: %s, of %s.", report.PayNo, found), nil
	case gateway.RemoteClosed:
		// Alipay closes a trade that was refunded in full. The refunds prove that it had been paid.
		if same && c.refunded[row.PayNo] == row.Amount {
			return "", nil
		}
		return "The gateway's query says that its attempt is closed: the payment failed, or was refunded in full.", nil
	case gateway.RemoteAuthorized:
		return "The gateway's query says that the money is only held, and has not been captured.", nil
	case gateway.RemotePending:
		return "The gateway's query says that it is not paid yet, as with a bank debit that has not cleared.", nil
	default:
		return "The gateway's query knows no such payment.", nil
	}
}

// doubtRefund checks a refund or its failure. It gives the notice of a failure its reason.
func (c *confirmer) doubtRefund(ctx context.Context, row statement.Row, n *payment.Notice) (string, error) {
	report, err := c.gateway.QueryRefund(ctx, gateway.RefundRequest{
		RefundNo:        row.RefundNo,
		GatewayRefundNo: row.GatewayRefundNo,
		PayNo:           row.PayNo,
		AttemptNo:       row.AttemptNo,
		Amount:          row.Amount,
		Currency:        row.Currency,
	})
	switch {
	case errors.Is(err, gateway.ErrNoSuchRefund):
		return "The gateway's query knows no such refund.", nil
	case err != nil:
		return "", err
	case row.Type == statement.RefundFailure && report.Status == payment.RefundFailed:
		n.Reason = report.Reason
		return "", nil
	case row.Type == statement.RefundFailure:
		return "The gateway's query does not say that it failed.", nil
	case report.Status == payment.RefundSucceeded:
		c.refunded[row.PayNo] += row.Amount
		return "", nil
	case report.Status == payment.RefundFailed:
		return fmt.Sprintf("The gateway's query says that it failed (%s), so the customer did not get the money.", report.Reason), nil
	case report.Stuck:
		return fmt.Sprintf("The gateway's query does not confirm it: %s.", report.Reason), nil
	default:
		return "The gateway's query says that it is still pending.", nil
	}
}
