package payment

import (
	"cmp"
	"context"
	"time"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
)

const (
	attemptQueue = "attempts"
	// holdQueue has the attempts that ask for a hold. They are watched for days, and an earlier release,
	// which would take a hold for an attempt to close, does not serve it.
	holdQueue = "holds"
)

// Attempt is one try to pay an order on one gateway.
type Attempt struct {
	db.Serial
	AttemptNo string
	OrderNo   string
	Gateway   string
	Method    Method
	Status    AttemptStatus
	// ClosingAt is when orderd decided to close it. It keeps its status until the gateway agrees.
	ClosingAt *time.Time
	Amount    int64
	Currency  string
	Subject   string
	ReturnURL string
	PayerID   string
	ClientIP  string
	// Checkout is nil until the gateway has answered.
	Checkout  *Checkout `gorm:"serializer:json"`
	LastError string
	CreatedAt time.Time
	ExpiresAt time.Time

	// ReturnByCustomer is set if a customer token chose ReturnURL. The checkout page then never leads there.
	ReturnByCustomer bool

	// Hold is set if the money is to be held. HoldNo and HoldExpiresAt are set once it is.
	Hold          bool
	HoldNo        string
	HoldExpiresAt *time.Time
	// CaptureAmount and CaptureActor are those of the capture that was asked for and has not failed.
	CaptureAmount int64
	CaptureActor  string
	CapturesAsked int64
}

// Live reports whether a customer should still be sent to pay it.
func (a Attempt) Live(now time.Time) bool {
	return a.Status == AttemptPending && a.ClosingAt == nil && now.Before(a.ExpiresAt)
}

// attemptOf returns the attempt that a notice names, if orderd issued it on that gateway.
func (s *Service) attemptOf(ctx context.Context, n Notice) (a Attempt, issued bool, err error) {
	if n.AttemptNo == "" {
		return a, false, nil
	}
	return db.Find[Attempt](s.DB.Read(ctx).Where("attempt_no = ? AND gateway = ?", n.AttemptNo, n.Gateway))
}

func (s *Service) getAttempt(ctx context.Context, attemptNo string) (Attempt, error) {
	return db.One[Attempt](s.DB.Read(ctx), "attempt", "attempt_no", attemptNo)
}

func lockAttempt(tx *db.Tx, attemptNo string) (Attempt, error) {
	return db.One[Attempt](tx.ForUpdate(), "attempt", "attempt_no", attemptNo)
}

// markPaid is the step that ends an attempt as paid, whatever its status. For the zero Attempt it does nothing.
func markPaid(a Attempt) db.Step {
	var attemptNos []string
	if a.ID != 0 {
		attemptNos = []string{a.AttemptNo}
	}
	return db.NewStep("mark attempts paid", markAttemptsPaid, attemptNos...)
}

func markAttemptsPaid(tx *db.Tx, attemptNos []string) error {
	attempts := db.UsingIndex(tx.DB, "attempts", "uk_attempt_no")
	return tx.Exec("UPDATE "+attempts+" SET status = ?, last_error = '' WHERE attempt_no IN ?", AttemptPaid, attemptNos).Error
}

// CloseAttempts is the step that has an order's attempts closed at their gateways, and its hold released.
// It follows the update of the order, so it sees every attempt that was started before.
func CloseAttempts(orderNo string) db.Step {
	return db.NewStep("close attempts", closeAttemptsThatAre(AttemptPending, AttemptAuthorized, AttemptCapturing), orderNo)
}

// ClosePendingAttempts is the step for an order that has not ended yet. It spares a hold that has just arrived.
func ClosePendingAttempts(orderNo string) db.Step {
	return db.NewStep("close pending attempts", closeAttemptsThatAre(AttemptPending), orderNo)
}

func closeAttemptsThatAre(statuses ...AttemptStatus) func(*db.Tx, []string) error {
	return func(tx *db.Tx, orderNos []string) error {
		var open []Attempt
		err := tx.Select("attempt_no", "gateway", "hold").
			Where("order_no IN ? AND status IN ? AND closing_at IS NULL", orderNos, statuses).
			Find(&open).Error
		if err != nil {
			return err
		}
		for _, a := range open {
			err := tx.Exec("UPDATE attempts SET closing_at = ? WHERE attempt_no = ? AND status IN ? AND closing_at IS NULL",
				tx.Now, a.AttemptNo, statuses).Error
			if err != nil {
				return err
			}
			if err := a.wake(tx); err != nil {
				return err
			}
		}
		return nil
	}
}

// MayStillBePaid reports whether an order has a pending attempt whose gateway has not yet had the grace
// period to close it.
func (s *Service) MayStillBePaid(ctx context.Context, orderNo string, grace time.Duration) (bool, error) {
	_, found, err := db.Find[Attempt](s.DB.Read(ctx).Select("id").
		Where("order_no = ? AND status = ?", orderNo, AttemptPending).
		Where("closing_at IS NULL OR closing_at > ?", s.DB.Now().Add(-grace)))
	return found, err
}

// wake has a worker look at the attempt now.
func (a Attempt) wake(tx *db.Tx) error { return job.Wake(tx, a.queue(), a.Gateway, a.AttemptNo) }

func (a Attempt) queue() string {
	if a.Hold {
		return holdQueue
	}
	return attemptQueue
}

// recordFailure ends a pending attempt. It never touches the order, which another attempt may have paid.
func recordFailure(tx *db.Tx, n Notice) (Outcome, error) {
	a, err := lockAttempt(tx, n.AttemptNo)
	if err != nil {
		return Outcome{}, err
	}
	if !a.Status.canBecome(AttemptFailed) {
		return repeatStoppedBy(errs.LayerState), nil
	}
	a.Status = AttemptFailed
	a.LastError = cmp.Or(n.Reason, "the payment failed")
	if err := tx.Select("status", "last_error").Updates(&a).Error; err != nil {
		return Outcome{}, err
	}
	// The worker closes it at the gateway, to make sure that it cannot be paid after all.
	return Fresh, a.wake(tx)
}

func (s *Service) requestOf(a Attempt) AttemptRequest {
	return AttemptRequest{
		AttemptNo:   a.AttemptNo,
		OrderNo:     a.OrderNo,
		Amount:      a.Amount,
		Currency:    a.Currency,
		Subject:     a.Subject,
		Method:      a.Method,
		CreatedAt:   a.CreatedAt,
		ExpiresAt:   a.ExpiresAt,
		ReturnURL:   a.ReturnURL,
		CallbackURL: s.callbackURL(a.Gateway),
		PayerID:     a.PayerID,
		ClientIP:    a.ClientIP,
		Ref:         api.OrZero(a.Checkout).Ref,
		Hold:        a.Hold,
		HoldNo:      a.HoldNo,
	}
}

// View is the attempt as callers see it.
func (a Attempt) View() api.Attempt {
	checkout := api.OrZero(a.Checkout)
	return api.Attempt{
		AttemptNo: a.AttemptNo,
		OrderNo:   a.OrderNo,
		Gateway:   a.Gateway,
		Method:    string(a.Method),
		Status:    api.AttemptStatus(a.Status),
		PayURL:    checkout.PayURL,
		QRCode:    checkout.QRCode,
		PayParams: checkout.PayParams,
		LastError: api.OrNull(a.LastError),
		CreatedAt: a.CreatedAt,
		ExpiresAt: a.ExpiresAt,

		CaptureAmount: a.CaptureAmount,
	}
}

// ListAttempts returns the attempts that match the set fields of like.
func ListAttempts(ctx context.Context, d *db.DB, like Attempt, page db.Page) (db.List[Attempt], error) {
	return db.Newest[Attempt](d.Read(ctx).Where(&like), page)
}
