package stripetest

import (
	"net/http"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/payment"
)

const disputeFee = 1500

// dispute is the one dispute of a payment.
type dispute struct {
	payNo, status, caseType string
	openedAt, changedAt     time.Time
}

// bookDispute enters the status of a payment's dispute, and returns the dispute's object.
func (s *Server) bookDispute(payNo, status, caseType string) object {
	d, known := s.disputes["dp_"+payNo]
	if !known {
		d = dispute{payNo: payNo, openedAt: s.Now()}
	}
	d.status, d.caseType, d.changedAt = status, caseType, s.Now()
	s.disputes["dp_"+payNo] = d
	return s.disputeObject(d)
}

func (s *Server) disputeObject(d dispute) object {
	p, _ := s.Books().Payment(d.payNo)
	return object{
		"id": "dp_" + d.payNo, "object": "dispute", "payment_intent": d.payNo, "status": d.status, "reason": "fraudulent",
		"amount": p.Amount, "currency": strings.ToLower(p.Currency), "metadata": object{}, "created": d.openedAt.Unix(),
		"payment_method_details": object{"type": "card", "card": object{"case_type": d.caseType}},
	}
}

func (s *Server) getDispute(r *http.Request) reply {
	d, known := s.disputes[r.PathValue("id")]
	if !known {
		return missing
	}
	return ok(s.disputeObject(d))
}

// listTransactions lists a bank debit from the moment it is begun, and keeps the row of a debit or
// refund that failed. A second row reverses that, on the day of the failure.
func (s *Server) listTransactions(r *http.Request) reply {
	var rows []object
	add := func(category string, at time.Time, amount, fee int64, source object) {
		if at.Unix() < number(r.Form, "created[gte]") || at.Unix() >= number(r.Form, "created[lt]") {
			return
		}
		row := object{
			"id": "txn_" + category + "_" + source["id"].(string), "object": "balance_transaction",
			"type": category, "reporting_category": category, "created": at.Unix(), "source": source["id"],
			"amount": amount, "fee": fee, "net": amount - fee, "currency": source["currency"],
		}
		if r.Form.Get("expand[0]") == "data.source" {
			row["source"] = source
		}
		rows = append(rows, row)
	}
	books := s.Books()
	for _, p := range books.Payments {
		gross := p.Amount
		if release, made := s.releases[p.PayNo]; made {
			rest := release["amount"].(int64)
			gross += rest
			add("partial_capture_reversal", p.At, -rest, 0, release)
		}
		add("charge", p.At, gross, p.Fee, s.chargeObject(p))

		d, disputed := s.disputes["dp_"+p.PayNo]
		if disputed && !strings.HasPrefix(d.status, "warning_") && d.caseType != "block" {
			add("dispute", d.openedAt, -p.Amount, disputeFee, s.disputeObject(d))
		}
		if d.status == "won" {
			add("dispute_reversal", d.changedAt, p.Amount, 0, s.disputeObject(d))
		}
	}
	for _, debit := range books.Debits {
		a, _ := books.Attempt(debit.AttemptNo)
		if a.State != gateway.RemotePaid {
			add("charge", debit.At, debit.Amount, debit.Fee, s.chargeObject(debit))
		}
		if a.State == gateway.RemoteClosed {
			// Stripe takes the money back with a refund of its own making, which has no metadata.
			add("charge_failure", s.failedAt[debit.AttemptNo], -debit.Amount, -debit.Fee, object{
				"id": "pyr_" + strings.TrimPrefix(debit.PayNo, "pi_"), "object": "refund", "payment_intent": debit.PayNo,
				"amount": debit.Amount, "currency": strings.ToLower(debit.Currency),
			})
		}
	}
	for _, refund := range books.Refunds {
		add("refund", refund.At, -refund.Amount, 0, s.refundObject(refund))
		if refund.Status == payment.RefundFailed {
			failedAt, later := s.failedAt[refund.GatewayRefundNo]
			if !later {
				failedAt = refund.At
			}
			add("refund_failure", failedAt, refund.Amount, 0, s.refundObject(refund))
		}
	}
	return page(r, rows)
}
