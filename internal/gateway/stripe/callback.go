package stripe

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v85/webhook"

	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// event is the envelope of a webhook. stripe-go's types fit one API version only, and an
// endpoint's version is the shop's choice, so these name just the fields that all versions share.
type event struct {
	Livemode bool   `json:"livemode"`
	Account  string `json:"account"`
	Created  int64  `json:"created"`
	Data     struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
}

// object is a session, PaymentIntent, charge, refund or dispute.
type object struct {
	ID                 string            `json:"id"`
	Status             string            `json:"status"`
	Created            int64             `json:"created"`
	Currency           string            `json:"currency"`
	Amount             int64             `json:"amount"`
	AmountTotal        int64             `json:"amount_total"`
	AmountReceived     int64             `json:"amount_received"`
	AmountCapturable   int64             `json:"amount_capturable"`
	Captured           *bool             `json:"captured"`
	CaptureMethod      string            `json:"capture_method"`
	CancellationReason string            `json:"cancellation_reason"`
	PaymentIntent      string            `json:"payment_intent"`
	PaymentStatus      string            `json:"payment_status"`
	Reason             string            `json:"reason"`
	FailureReason      string            `json:"failure_reason"`
	Metadata           map[string]string `json:"metadata"`
	Refunds            struct {
		Data []object `json:"data"`
	} `json:"refunds"`
	PaymentMethodDetails struct {
		Card struct {
			CaseType string `json:"case_type"`
		} `json:"card"`
	} `json:"payment_method_details"`
}

// readers turn the events of interest into notices that still hold Stripe's own amounts.
var readers = map[string]func(object) []payment.Notice{
	"checkout.session.completed":               sessionPaid,
	"checkout.session.async_payment_succeeded": sessionPaid,
	"checkout.session.async_payment_failed":    sessionEnded("the delayed payment failed"),
	"checkout.session.expired":                 sessionEnded("the session expired"),
	"payment_intent.succeeded":                 intentPaid,
	"payment_intent.amount_capturable_updated": intentHeld,
	"payment_intent.canceled":                  intentCanceled,
	"refund.created":                           refundChanged,
	"refund.updated":                           refundChanged,
	"refund.failed":                            refundChanged,
	"charge.refund.updated":                    refundChanged,
	"charge.refunded":                          chargeRefunded,
	"charge.dispute.created":                   disputeChanged,
	"charge.dispute.updated":                   disputeChanged,
	"charge.dispute.closed":                    disputeChanged,
	"charge.dispute.funds_withdrawn":           disputeChanged,
	"charge.dispute.funds_reinstated":          disputeChanged,
}

// ReadCallback implements gateway.Gateway.
func (g *Gateway) ReadCallback(_ context.Context, header http.Header, body []byte) ([]payment.Notice, error) {
	if !g.isSigned(header.Get("Stripe-Signature"), body) {
		return nil, errs.New(errs.SignatureInvalid, "Stripe-Signature is missing, wrong or more than 5 minutes off")
	}
	// The type is read alone first, since other kinds of event have other envelopes.
	var head struct {
		Type string `json:"type"`
	}
	if err := json.Unmarshal(body, &head); err != nil {
		return nil, errs.Invalid("the body is not a Stripe event").Because(err)
	}
	read := readers[head.Type]
	if read == nil {
		return nil, nil
	}
	var e event
	if err := json.Unmarshal(body, &e); err != nil {
		return nil, errs.Invalid("the body does not fit %s", head.Type).Because(err)
	}
	if e.Account != "" {
		return nil, nil // A connected account's money is not the shop's.
	}
	if e.Livemode != g.live {
		return nil, errs.Invalid("the event has livemode %t, which is not the mode of the API key", e.Livemode)
	}
	var o object
	if err := json.Unmarshal(e.Data.Object, &o); err != nil {
		return nil, errs.Invalid("data.object does not fit %s", head.Type).Because(err)
	}
	if o.ID == "" {
		return nil, errs.Invalid("data.object does not fit %s", head.Type)
	}
	notices := read(o)
	for i := range notices {
		n := &notices[i]
		n.Gateway = name
		n.OccurredAt = cmp.Or(n.OccurredAt, unixTime(e.Created))
		if n.Type == payment.PaymentFailed {
			continue
		}
		var err error
		n.Amount, n.Currency, err = fromStripe(n.Amount, n.Currency)
		if err != nil {
			return nil, errs.Invalid("data.object: %s", wire.Clip(err.Error(), wire.MessageBytesMax))
		}
	}
	return notices, nil
}

func (g *Gateway) isSigned(signature string, body []byte) bool {
	if isPostdated(signature) {
		return false
	}
	for _, secret := range g.secrets {
		if webhook.ValidatePayload(body, signature, secret) == nil {
			return true
		}
	}
	return false
}

// isPostdated reports whether a signature is dated too far in the future. stripe-go refuses only old ones.
func isPostdated(signature string) bool {
	latest := time.Now().Add(webhook.DefaultTolerance).Unix()
	for part := range strings.SplitSeq(signature, ",") {
		value, isTime := strings.CutPrefix(part, "t=")
		seconds, _ := strconv.ParseInt(value, 10, 64)
		if isTime && seconds > latest {
			return true
		}
	}
	return false
}

// Acknowledge implements gateway.Gateway. Stripe reads only the status.
func (*Gateway) Acknowledge(w http.ResponseWriter, _ int, refusal error) bool {
	if refusal != nil {
		return false
	}
	w.WriteHeader(http.StatusOK)
	return true
}

// attemptNo never trusts client_reference_id: on a Payment Link of the same account, the buyer chooses that.
func (o object) attemptNo() string { return o.Metadata[attemptKey] }

// sessionPaid ignores a session that completed unpaid, as one with a delayed method does. It also
// ignores one without a PaymentIntent, which is another system's subscription, and that of a hold,
// whose total is not what was captured.
func sessionPaid(o object) []payment.Notice {
	if o.PaymentStatus != "paid" || o.PaymentIntent == "" || o.Metadata[holdKey] != "" {
		return nil
	}
	return []payment.Notice{{
		Type:      payment.PaymentSucceeded,
		PayNo:     o.PaymentIntent,
		AttemptNo: o.attemptNo(),
		Amount:    o.AmountTotal,
		Currency:  o.Currency,
	}}
}

func sessionEnded(reason string) func(object) []payment.Notice {
	return func(o object) []payment.Notice {
		if o.attemptNo() == "" {
			return nil
		}
		return []payment.Notice{{Type: payment.PaymentFailed, AttemptNo: o.attemptNo(), Reason: reason}}
	}
}

func intentPaid(o object) []payment.Notice {
	return []payment.Notice{{
		Type:      payment.PaymentSucceeded,
		PayNo:     o.ID,
		AttemptNo: o.attemptNo(),
		Amount:    cmp.Or(o.AmountReceived, o.Amount),
		Currency:  o.Currency,
	}}
}

func refundChanged(o object) []payment.Notice {
	status := refundStatus(o.Status)
	if status == payment.RefundPending || o.PaymentIntent == "" || o.ID == "" {
		return nil
	}
	if o.Reason == "expired_uncaptured_charge" {
		return nil // A hold has lapsed, so no money moved.
	}
	n := payment.Notice{
		Type:            payment.RefundDone,
		PayNo:           o.PaymentIntent,
		AttemptNo:       o.attemptNo(),
		RefundNo:        o.Metadata[refundKey],
		GatewayRefundNo: o.ID,
		Amount:          o.Amount,
		Currency:        o.Currency,
		OccurredAt:      unixTime(o.Created),
	}
	if status == payment.RefundFailed {
		n.Type = payment.RefundRefused
		n.Reason = cmp.Or(o.FailureReason, o.Status)
	}
	return []payment.Notice{n}
}

// chargeRefunded serves older API versions, under which a charge lists its refunds. Under newer ones it finds none.
func chargeRefunded(charge object) (notices []payment.Notice) {
	if charge.Captured != nil && !*charge.Captured {
		return nil // A hold was released, so no money moved.
	}
	for _, refund := range charge.Refunds.Data {
		refund.PaymentIntent = charge.PaymentIntent
		for _, n := range refundChanged(refund) {
			n.AttemptNo = cmp.Or(n.AttemptNo, charge.attemptNo())
			notices = append(notices, n)
		}
	}
	return notices
}

// An inquiry, whose statuses start with "warning_", moves no money until it becomes a dispute.
var disputeNotices = map[string]payment.NoticeType{
	"needs_response": payment.DisputeOpened,
	"under_review":   payment.DisputeOpened,
	"won":            payment.DisputeWon,
	"lost":           payment.DisputeLost,
	// Stripe usually prevents a chargeback by giving the customer the money back.
	"prevented": payment.DisputeLost,
}

func disputeChanged(o object) []payment.Notice {
	kind, ok := disputeNotices[o.Status]
	if !ok || o.PaymentIntent == "" {
		return nil
	}
	if o.Status == "prevented" && o.PaymentMethodDetails.Card.CaseType == "block" {
		kind = payment.DisputeWon // The claim was turned away, and the shop keeps the money.
	}
	return []payment.Notice{{
		Type:      kind,
		PayNo:     o.PaymentIntent,
		DisputeNo: o.ID,
		Amount:    o.Amount,
		Currency:  o.Currency,
		Reason:    o.Reason,
	}}
}
