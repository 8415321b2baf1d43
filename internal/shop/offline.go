package shop

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"orderd/api"
	"orderd/internal/idempotent"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
	"orderd/internal/store"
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
	return s.unlessRepeat(ctx, r, func(ctx context.Context, _ idempotent.Claim) (Answer, error) {
		for use := 1; ; use++ {
			received.Reference = numbered(reference, use)
			answer, err := s.insertPayment(ctx, r, orderNo, received)
			if !errors.Is(err, payment.ErrPayNoTaken) {
				return answer, err
			}
			first, _, err := payment.FindByReference(s.DB.Read(ctx), received.Reference)
			if err != nil {
				return Answer{}, err
			}
			if first.VoidedAt == nil {
				return Answer{}, errs.New(errs.InvalidTransition, "reference %q has paid order %s already",
					cmp.Or(first.PayNo, reference), first.OrderNo).By(errs.LayerPayNo)
			}
		}
	})
}

// numbered tells the uses of a reference apart. A voided payment keeps its number, and the next is "B-7#2".
func numbered(reference string, use int) string {
	if use == 1 {
		return reference
	}
	return reference + "#" + strconv.Itoa(use)
}

func (s *Shop) insertPayment(ctx context.Context, r Request, orderNo string, received api.NewPayment) (Answer, error) {
	// A number that derives from the key shows a repeat even after the key's record has been purged.
	payNoOfKey := ident.Derive("off_", orderNo, "key", r.key().Name)
	payNo := received.Reference
	if payNo == "" || len(payNo) > payment.NumberBytesMax {
		payNo = payNoOfKey
	}
	return s.change(ctx, r, store.Order(orderNo), func(c *order.Change) (reply, error) {
		if err := r.admit(c.Order, orderNo); err != nil {
			return reply{}, err
		}
		if known := c.Payment(payment.GatewayOffline, payNoOfKey); known != nil {
			return repeatOfPayment(*known, received)
		}
		p, err := c.RecordPayment(payment.Payment{
			PayNo:     payNo,
			Reference: received.Reference,
			Method:    received.Method,
			Amount:    received.Amount,
			Fee:       received.Fee,
			PaidAt:    db.Stamp(*cmp.Or(received.PaidAt, &c.Now)),
		}, received.Partial)
		return replyWith(http.StatusCreated, p.View(), "order:"+orderNo), err
	})
}

func repeatOfPayment(known payment.Payment, received api.NewPayment) (reply, error) {
	if known.Amount != received.Amount || known.Fee != received.Fee || known.Method != received.Method {
		return reply{}, errs.New(errs.KeyReused, "this Idempotency-Key made payment %s, of another amount, fee or method", known.PayNo).By(errs.LayerState)
	}
	return replyWith(http.StatusCreated, known.View(), "order:"+known.OrderNo).repeatIf(true), nil
}

// VoidPayment undoes an offline payment that bounced, or was entered wrongly.
func (s *Shop) VoidPayment(ctx context.Context, r Request, payNo string, wanted api.NewVoid) (Answer, error) {
	if err := valid.Text("reason", wanted.Reason, 1000); err != nil {
		return Answer{}, err
	}
	return s.doToPayment(ctx, r, payment.GatewayOffline, payNo, func(c *order.Change, p *payment.Payment) (_ reply, err error) {
		repeat := p.VoidedAt != nil
		if !repeat {
			err = c.Void(p, wanted.Reason)
		}
		return replyWith(http.StatusOK, p.View(), "order:"+p.OrderNo).repeatIf(repeat), err
	})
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
		valid.Between("fee", received.Fee, 0, received.Amount),
		valid.Text("method", received.Method, 64),
		valid.Text("reference", reference, payment.NumberBytesMax),
		valid.Time("paid_at", paidAt),
	)
}
