package gatewaytest

import (
	"time"

	"orderd/internal/gateway"
)

// HoldLife is how long a card is usually held.
const HoldLife = 7 * 24 * time.Hour

// Holder is a stand-in for a gateway that can hold money.
type Holder interface {
	Provider
	// Authorize holds the money of an open attempt for so long. The hold ends only by Lapse, a capture or a release.
	Authorize(attemptNo string, life time.Duration) (Callback, error)
	// CaptureInDashboard books a capture that orderd did not ask for.
	CaptureInDashboard(attemptNo string, amount int64) (Callback, error)
	// Lapse ends a hold.
	Lapse(attemptNo string) (Callback, error)
}

// Hold is money that the gateway has set aside. A capture makes a payment of the same number.
type Hold struct {
	Payment
	ExpiresAt time.Time
}

// Hold finds a hold by its own number or by its attempt's.
func (b Books) Hold(no string) (Hold, bool) {
	return find(b.Holds, func(h Hold) bool { return h.PayNo == no || h.AttemptNo == no })
}

// BookHold holds the money of an open attempt that asked for that.
func (l *Ledger) BookHold(attemptNo string, life time.Duration) (Hold, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, err := l.open(attemptNo)
	switch {
	case err != nil:
		return Hold{}, err
	case !a.ManualCapture:
		return Hold{}, ErrConflict
	case a.State == gateway.RemoteAuthorized:
		return Hold{}, ErrHeld
	}
	a.State = gateway.RemoteAuthorized
	h := Hold{Payment: l.newPayment(*a), ExpiresAt: time.Now().Add(life).UTC().Truncate(time.Second)}
	l.books.Holds = append(l.books.Holds, h)
	return h, nil
}

// BookCapture takes all or part of a hold, and releases the rest.
func (l *Ledger) BookCapture(attemptNo string, amount int64) (Payment, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, err := l.open(attemptNo)
	if err != nil {
		return Payment{}, err
	}
	h, held := l.books.Hold(attemptNo)
	if !held || amount < 1 || amount > h.Amount {
		return Payment{}, ErrNotHeld
	}
	a.State = gateway.RemotePaid
	captured := *a
	captured.Amount = amount
	p := l.newPayment(captured)
	p.PayNo = h.PayNo
	l.books.Payments = append(l.books.Payments, p)
	return p, nil
}
