package shop

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// clockSkewMax is how far ahead of orderd's clock a caller's may be.
const clockSkewMax = 5 * time.Minute

// RecordPayment pays an order with money that came by no gateway, such as cash or a bank transfer. The bank's
// reference is the payNo, so the layer that stops a repeated callback also stops one transfer from paying two orders.
func (s *Shop) RecordPayment(ctx context.Context, r Request, orderNo string, received api.NewPayment) (Answer, error) {
	reference := strings.TrimSpace(received.Reference)
	if err := checkOffline(received, reference, s.DB.Now()); err != nil {
		return Answer{}, err
	}
	if payment.FoldReference(reference) == "" {
		reference = ""
	}
	answer, err := s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		p, err := c.RecordPayment(payment.Payment{
			PayNo:     cmp.Or(reference, ident.New("off_")),
			Reference: reference,
			Method:    received.Method,
			Amount:    received.Amount,
			PaidAt:    db.Stamp(*cmp.Or(received.PaidAt, &c.Now)),
		})
		return replyWith(http.StatusCreated, p.View(), "order:"+orderNo), err
	})
	if errors.Is(err, payment.ErrPayNoTaken) {
		return Answer{}, s.referenceUsed(ctx, r, reference)
	}
	return answer, err
}

func (s *Shop) referenceUsed(ctx context.Context, r Request, reference string) error {
	first, _, err := payment.FindReference(s.DB.Read(ctx), reference)
	if err != nil {
		return err
	}
	if r.Form != nil {
		s.Tokens.GiveBack(ctx, *r.Form)
	}
	return errs.New(errs.InvalidTransition, "reference %q has paid order %s already", cmp.Or(first.PayNo, reference), first.OrderNo).By(errs.LayerPayNo)
}

func checkOffline(received api.NewPayment, reference string, now time.Time) error {
	if len(reference) > payment.NumberBytesMax {
		return errs.Invalid("reference is longer than %d bytes", payment.NumberBytesMax)
	}
	if strings.ContainsFunc(reference, unicode.IsControl) {
		return errs.Invalid("reference must not contain control characters")
	}
	paidAt := *cmp.Or(received.PaidAt, &now)
	if paidAt.After(now.Add(clockSkewMax)) {
		return errs.Invalid("paid_at is in the future")
	}
	return cmp.Or(
		valid.Between("amount", received.Amount, 1, money.Max),
		valid.Text("method", received.Method, 64),
		valid.Text("reference", reference, payment.NumberBytesMax),
		valid.Time("paid_at", paidAt),
	)
}
