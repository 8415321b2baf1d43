package settlement

import (
	"context"
	"errors"
	"fmt"
	"time"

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
	gateway  payment.Gateway
	failures int              // It counts the queries that have failed in a row.
	refunded map[string]int64 // It sums the refunds confirmed so far, by pay_no.
}

func newConfirmer(payments Payments, gateway payment.Gateway) *confirmer {
	return &confirmer{payments: payments, gateway: gateway, refunded: map[string]int64{}}
}

// doubt returns why a row must not be recorded, as sentences for its case. It returns "" if the
// gateway confirms the row.
func (c *confirmer) doubt(ctx context.Context, row statement.Row) string {
	const unanswered = "The gateway could not be asked to confirm it (%s). Settle the day again."
	if !c.gateway.Traits().ConfirmRows {
		return ""
	}
	if c.failures == queryFailuresMax {
		return fmt.Sprintf(unanswered, "too many queries failed")
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	ask := c.doubtPayment
	if row.Type == statement.Refund {
		ask = c.doubtRefund
	}
	doubt, err := ask(ctx, row)
	if err != nil {
		c.failures++
		return fmt.Sprintf(unanswered, err)
	}
	c.failures = 0
	return doubt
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
	case payment.RemotePaid:
		if same {
			return "", nil
		}
		return fmt.Sprintf("The gateway's query gives another payment for its attempt: %s, of %s.", report.PayNo, found), nil
	case payment.RemoteClosed:
		// Alipay closes a trade that was refunded in full. The refunds prove that it had been paid.
		if same && c.refunded[row.PayNo] == row.Amount {
			return "", nil
		}
		return "The gateway's query says that its attempt is closed: the payment failed, or was refunded in full.", nil
	case payment.RemoteAuthorized:
		return "The gateway's query says that the money is only held, and has not been captured.", nil
	case payment.RemotePending:
		return "The gateway's query says that it is not paid yet, as with a bank debit that has not cleared.", nil
	default:
		return "The gateway's query knows no such payment.", nil
	}
}

func (c *confirmer) doubtRefund(ctx context.Context, row statement.Row) (string, error) {
	report, err := c.gateway.QueryRefund(ctx, payment.RefundRequest{
		RefundNo:        row.RefundNo,
		GatewayRefundNo: row.GatewayRefundNo,
		PayNo:           row.PayNo,
		AttemptNo:       row.AttemptNo,
		Amount:          row.Amount,
		Currency:        row.Currency,
		CreatedAt:       row.OccurredAt,
	})
	switch {
	case errors.Is(err, payment.ErrNoSuchRefund):
		return "The gateway's query knows no such refund.", nil
	case err != nil:
		return "", err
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
