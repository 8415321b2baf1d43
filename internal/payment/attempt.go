package payment

import (
	"cmp"
	"context"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/job"
	"orderd/internal/order"
)

const attemptQueue = "attempts"

const (
	AttemptPending = api.AttemptStatusPending
	AttemptPaid    = api.AttemptStatusPaid
	AttemptClosed  = api.AttemptStatusClosed
	AttemptFailed  = api.AttemptStatusFailed
)

// Attempt is one try to pay an order on one gateway.
type Attempt struct {
	db.Serial
	AttemptNo string
	OrderNo   string
	Gateway   string
	Method    Method
	Status    api.AttemptStatus
	// ClosingAt is when orderd decided to close it. It stays pending until the gateway agrees.
	ClosingAt *time.Time
	Amount    int64
	Currency  string
	Subject   string
	ReturnURL string
	PayerID   string
	ClientIP  string
	Checkout  *Checkout `gorm:"serializer:json"` // nil until the gateway has answered
	LastError string
	CreatedAt time.Time
	ExpiresAt time.Time
}

// attemptOwner is the part of an attempt that never changes. It is read before the order is locked.
type attemptOwner struct {
	db.Serial
	AttemptNo, OrderNo, Gateway string
}

func (attemptOwner) TableName() string { return "attempts" }

var (
	attempts = &db.Table[Attempt]{
		Index: "uk_attempt_no", Columns: []string{"attempt_no"}, Rank: db.RankAttempt,
		Key: func(a Attempt) db.Key { return db.Key{a.AttemptNo} },
	}
	attemptsByOrder = &db.Lookup[Attempt]{
		Column: "order_no", Rank: db.RankAttempt, Value: func(a Attempt) string { return a.OrderNo },
	}
	attemptOwners = &db.Table[attemptOwner]{
		Index: "uk_attempt_no", Columns: []string{"attempt_no"}, Rank: db.RankRecord, Immutable: true,
		Key: func(a attemptOwner) db.Key { return db.Key{a.AttemptNo} },
	}
)

// orderOfAttempt reports whether a notice names an attempt that orderd issued on that gateway.
func orderOfAttempt(tx *db.Tx, n Notice) (orderNo string, issued bool, err error) {
	if n.AttemptNo == "" {
		return "", false, nil
	}
	owner, found, err := attemptOwners.Get(tx, db.Key{n.AttemptNo})
	return owner.OrderNo, found && owner.Gateway == n.Gateway, err
}

// Live reports whether a customer should still be sent to pay it.
func (a Attempt) Live(now time.Time) bool {
	return a.Status == AttemptPending && a.ClosingAt == nil && now.Before(a.ExpiresAt)
}

// CloseAttempts has the pending attempts of an order, which the caller holds, closed at their
// gateways. It returns when the latest of those that are still pending began to close, if any is.
func CloseAttempts(tx *db.Tx, orderNo string) (closingSince time.Time, err error) {
	all, err := attemptsByOrder.All(tx, orderNo)
	if err != nil {
		return closingSince, err
	}
	for _, a := range all {
		key := db.Key{a.AttemptNo}
		if a, _, err = attempts.Get(tx, key); err != nil {
			return closingSince, err
		}
		if a.Status != AttemptPending {
			continue
		}
		if a.ClosingAt == nil {
			if a, err = attempts.Update(tx, key, func(a *Attempt) { a.ClosingAt = &tx.Now }); err != nil {
				return closingSince, err
			}
			if err := a.wake(tx, 0); err != nil {
				return closingSince, err
			}
		}
		if a.ClosingAt.After(closingSince) {
			closingSince = *a.ClosingAt
		}
	}
	return closingSince, nil
}

func (a Attempt) wake(tx *db.Tx, delay time.Duration) error {
	return job.Wake(tx, attemptQueue, a.Gateway, a.AttemptNo, delay)
}

// recordFailure ends a pending attempt. It never touches the order, which another may have paid.
func recordFailure(tx *db.Tx, n Notice, issued bool) (Outcome, error) {
	if !issued {
		return Fresh, nil
	}
	if _, err := order.Lock(tx, n.OrderNo); err != nil {
		return "", err
	}
	key := db.Key{n.AttemptNo}
	a, _, err := attempts.Get(tx, key)
	if err != nil || a.Status != AttemptPending {
		return Repeat, err
	}
	if a, err = attempts.Update(tx, key, func(a *Attempt) {
		a.Status, a.LastError = AttemptFailed, cmp.Or(n.Reason, "the payment failed")
	}); err != nil {
		return "", err
	}
	return Fresh, a.wake(tx, 0) // to make sure that it cannot be paid after all
}

func (s *Service) requestOf(a Attempt) AttemptRequest {
	return AttemptRequest{
		AttemptNo: a.AttemptNo, OrderNo: a.OrderNo, Amount: a.Amount, Currency: a.Currency, Subject: a.Subject, Method: a.Method,
		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, ReturnURL: a.ReturnURL, CallbackURL: s.callbackURL(a.Gateway),
		PayerID: a.PayerID, ClientIP: a.ClientIP, Ref: api.OrZero(a.Checkout).Ref,
	}
}

// View is the attempt as callers see it.
func (a Attempt) View() api.Attempt {
	checkout := api.OrZero(a.Checkout)
	return api.Attempt{
		AttemptNo: a.AttemptNo, OrderNo: a.OrderNo, Gateway: a.Gateway, Method: string(a.Method), Status: a.Status,
		PayURL: checkout.PayURL, QRCode: checkout.QRCode, PayParams: checkout.PayParams,
		LastError: api.OrNull(a.LastError), CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt,
	}
}

func (s *Service) getAttempt(ctx context.Context, attemptNo string) (Attempt, error) {
	return db.One[Attempt](s.DB.Read(ctx), "attempt", "attempt_no", attemptNo)
}

// ListAttempts returns the attempts that match the set fields of like.
func ListAttempts(ctx context.Context, d *db.DB, like Attempt, page db.Page) (db.List[Attempt], error) {
	return db.Newest[Attempt](d.Read(ctx).Where(&like), page)
}
