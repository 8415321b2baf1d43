package payment

import (
	"cmp"
	"errors"
	"strings"
	"time"
	"unicode"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// GatewayOffline stands for the gateway of a payment that staff recorded. Nothing can be asked of it.
const GatewayOffline = "offline"

// clockSkewMax is how far ahead of orderd's clock a caller's may be.
const clockSkewMax = 5 * time.Minute

// RecordOffline pays an order on the word of staff. The bank's reference is the payNo, so the layer
// that stops a repeated callback also stops one transfer from paying two orders.
//
// A gateway's money is recorded whatever the order's state, since a callback cannot be told no. A
// person can, so here all that would not pay the order is refused.
func (s *Service) RecordOffline(tx *db.Tx, orderNo string, received api.NewPayment, actor string) (Payment, error) {
	received.Reference = strings.TrimSpace(received.Reference)
	if err := checkOffline(received, tx.Now); err != nil {
		return Payment{}, err
	}
	o, err := order.Read(tx.DB, orderNo)
	if err != nil {
		return Payment{}, err
	}
	p := Payment{
		Gateway:     GatewayOffline,
		PayNo:       cmp.Or(received.Reference, ident.New("off_")),
		OrderNo:     o.OrderNo,
		Method:      received.Method,
		Disposition: Applied,
		Amount:      received.Amount,
		Currency:    o.Currency,
		PaidAt:      db.Stamp(*cmp.Or(received.PaidAt, &tx.Now)),
		CreatedAt:   tx.Now,
	}
	pay, err := s.payOrder(p, o, Attempt{}, actor, tx.Now)
	if err != nil {
		return p, err
	}
	if p.Amount != o.AmountDue() {
		return p, errs.Invalid("amount is %s, but the amount due is %s",
			money.Display(p.Amount, o.Currency), money.Display(o.AmountDue(), o.Currency))
	}

	err = tx.Apply(append(db.Write{insertPayNo(p)}, pay...))
	if errors.Is(err, errPayNoTaken) {
		return p, referenceUsed(tx, p.PayNo)
	}
	return p, err
}

func referenceUsed(tx *db.Tx, reference string) error {
	first, err := read(tx.DB, GatewayOffline, reference)
	if err != nil {
		return err
	}
	return errs.New(errs.InvalidTransition, "reference %q has paid order %s already", reference, first.OrderNo).By(errs.LayerPayNo)
}

func checkOffline(received api.NewPayment, now time.Time) error {
	if len(received.Reference) > numberBytesMax {
		return errs.Invalid("reference is longer than %d bytes", numberBytesMax)
	}
	if strings.ContainsFunc(received.Reference, unicode.IsControl) {
		return errs.Invalid("reference must not contain control characters")
	}
	paidAt := *cmp.Or(received.PaidAt, &now)
	if paidAt.After(now.Add(clockSkewMax)) {
		return errs.Invalid("paid_at is in the future")
	}
	return cmp.Or(
		valid.Between("amount", received.Amount, 1, money.Max),
		valid.Text("method", received.Method, 64),
		valid.Text("reference", received.Reference, numberBytesMax),
		valid.Time("paid_at", paidAt),
	)
}
