package sandbox

import (
	"cmp"
	"context"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/custom"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const (
	// A payment's number is its attempt's behind this prefix.
	payPrefix   = "play_"
	feePerMille = 6
	holdLife    = 7 * 24 * time.Hour
)

// charge is an attempt, and once it is paid, its payment.
type charge struct {
	db.Serial
	AttemptNo string
	OrderNo   string
	Amount    int64
	Currency  string
	Status    gateway.RemoteState
	PayNo     string
	Refunded  int64
	ReturnURL string
	ExpiresAt time.Time
	PaidAt    *time.Time
	// HoldAmount is set if the money is to be held. A capture then lowers Amount to what it takes.
	HoldAmount    int64
	HoldExpiresAt *time.Time
}

func (charge) TableName() string { return "sandbox_charges" }

func (c charge) fee() int64 { return c.Amount * feePerMille / 1000 }

// at is the charge as it stands at a time: past its expiry it can no longer be paid.
func (c charge) at(now time.Time) charge {
	if c.Status == gateway.RemotePending && !now.Before(c.ExpiresAt) {
		c.Status = gateway.RemoteClosed
	}
	if c.Status == gateway.RemoteAuthorized && !now.Before(*c.HoldExpiresAt) {
		c.Status = gateway.RemoteClosed
	}
	return c
}

type refund struct {
	db.Serial
	RefundNo  string
	PayNo     string
	OrderNo   string
	Amount    int64
	Currency  string
	Status    payment.RefundStatus
	CreatedAt time.Time
}

func (refund) TableName() string { return "sandbox_refunds" }

var errOtherTerms = errs.New(errs.InvalidTransition, "that number was used with other terms")

func lockCharge(tx *db.Tx, attemptNo string) (c charge, found bool, err error) {
	return db.Find[charge](tx.ForUpdate().Where("attempt_no = ?", attemptNo))
}

// open books an attempt once.
func (p *Provider) open(ctx context.Context, attemptNo string, a custom.Attempt) error {
	var holdAmount int64
	if a.Capture == custom.ManualCapture {
		holdAmount = a.Amount
	}
	return p.db.Tx(ctx, func(tx *db.Tx) error {
		known, found, err := lockCharge(tx, attemptNo)
		switch {
		case err != nil:
			return err
		case !found:
			return tx.Create(&charge{
				AttemptNo:  attemptNo,
				OrderNo:    a.OrderNo,
				Amount:     a.Amount,
				Currency:   a.Currency,
				Status:     gateway.RemotePending,
				ReturnURL:  a.ReturnURL,
				ExpiresAt:  db.Stamp(a.ExpiresAt),
				HoldAmount: holdAmount,
			}).Error
		case known.OrderNo != a.OrderNo || cmp.Or(known.HoldAmount, known.Amount) != a.Amount || known.Currency != a.Currency:
			return errOtherTerms
		default:
			return nil
		}
	})
}

func (p *Provider) find(ctx context.Context, attemptNo string) (charge, error) {
	c, err := db.One[charge](p.db.Read(ctx), "attempt", "attempt_no", attemptNo)
	return c.at(p.db.Now()), err
}

// step is something that happens to a charge. It leaves one that is not in a fit state as it is.
type step func(c *charge, now time.Time)

// pay takes the money, or holds it if that was asked for.
func pay(c *charge, now time.Time) {
	if c.Status != gateway.RemotePending {
		return
	}
	c.PayNo = payPrefix + c.AttemptNo
	if c.HoldAmount > 0 {
		c.Status = gateway.RemoteAuthorized
		c.HoldExpiresAt = new(now.Add(holdLife))
		return
	}
	c.Status = gateway.RemotePaid
	c.PaidAt = &now
}

func decline(c *charge, _ time.Time) {
	if c.Status == gateway.RemotePending {
		c.Status = gateway.RemoteClosed
	}
}

func release(c *charge, _ time.Time) {
	if c.Status == gateway.RemoteAuthorized {
		c.Status = gateway.RemoteClosed
	}
}

func declineOrRelease(c *charge, now time.Time) {
	decline(c, now)
	release(c, now)
}

func capture(amount int64) step {
	return func(c *charge, now time.Time) {
		if c.Status == gateway.RemoteAuthorized && amount <= c.HoldAmount {
			c.Status = gateway.RemotePaid
			c.Amount = amount
			c.PaidAt = &now
		}
	}
}

func captureAll(c *charge, now time.Time) { capture(c.HoldAmount)(c, now) }

// change takes a step with a charge, and returns it as it then is.
func (p *Provider) change(ctx context.Context, attemptNo string, take step) (c charge, err error) {
	err = p.db.Tx(ctx, func(tx *db.Tx) error {
		if c, err = db.One[charge](tx.ForUpdate(), "attempt", "attempt_no", attemptNo); err != nil {
			return err
		}
		c = c.at(tx.Now)
		take(&c, tx.Now)
		return tx.Select("status", "amount", "pay_no", "paid_at", "hold_expires_at").Updates(&c).Error
	})
	return c, err
}

// refund books a refund once. One that the payment cannot cover is booked as failed, and stays so.
func (p *Provider) refund(ctx context.Context, refundNo string, asked custom.Refund) (r refund, err error) {
	err = p.db.Tx(ctx, func(tx *db.Tx) error {
		c, _, err := lockCharge(tx, strings.TrimPrefix(asked.PayNo, payPrefix))
		if err != nil {
			return err
		}
		var found bool
		if r, found, err = db.Find[refund](tx.Where("refund_no = ?", refundNo)); err != nil {
			return err
		}
		if found {
			if asked != (custom.Refund{PayNo: r.PayNo, Amount: r.Amount, Currency: r.Currency}) {
				return errOtherTerms
			}
			return nil
		}
		r = refund{
			RefundNo:  refundNo,
			PayNo:     asked.PayNo,
			OrderNo:   c.OrderNo,
			Amount:    asked.Amount,
			Currency:  asked.Currency,
			Status:    payment.RefundFailed,
			CreatedAt: tx.Now,
		}
		if c.Status == gateway.RemotePaid && c.PayNo == r.PayNo && c.Currency == r.Currency && r.Amount <= c.Amount-c.Refunded {
			r.Status = payment.RefundSucceeded
			if err := tx.Model(&c).Update("refunded", c.Refunded+r.Amount).Error; err != nil {
				return err
			}
		}
		return tx.Create(&r).Error
	})
	return r, err
}
