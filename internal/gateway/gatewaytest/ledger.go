package gatewaytest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/payment"
)

// Attempt is a try to pay, as the gateway knows it.
type Attempt struct {
	AttemptNo   string
	OrderNo     string // It is set if the gateway is told.
	Amount      int64
	Currency    string
	CallbackURL string
	// Terms is whatever else a repeat must spell the same way.
	Terms string
	State gateway.RemoteState
	// ManualCapture is set if the money is to be held.
	ManualCapture bool
}

// Payment is money that the gateway took.
type Payment struct {
	PayNo     string
	AttemptNo string
	OrderNo   string
	Amount    int64
	Fee       int64
	Currency  string
	At        time.Time
}

// Refund is money that the gateway was asked to give back.
type Refund struct {
	RefundNo        string // It is the merchant's, and may be empty for one made in the dashboard.
	GatewayRefundNo string
	PayNo           string
	Amount          int64
	Currency        string
	Status          payment.RefundStatus
	At              time.Time
}

// Books is a copy of all that a stand-in knows, oldest first.
type Books struct {
	Attempts []Attempt
	Payments []Payment
	Refunds  []Refund
	// Debits are the bank debits that were begun. One that has cleared is among the Payments too.
	Debits []Payment
	// Holds are all that were ever made. The state of its attempt tells what became of each.
	Holds []Hold
}

// Attempt finds an attempt by the merchant's number.
func (b Books) Attempt(attemptNo string) (Attempt, bool) {
	return find(b.Attempts, func(a Attempt) bool { return a.AttemptNo == attemptNo })
}

// Payment finds a payment by its own number or by its attempt's.
func (b Books) Payment(no string) (Payment, bool) {
	return find(b.Payments, func(p Payment) bool { return no != "" && (p.PayNo == no || p.AttemptNo == no) })
}

// Debit finds the bank debit of an attempt.
func (b Books) Debit(attemptNo string) (Payment, bool) {
	return find(b.Debits, func(p Payment) bool { return p.AttemptNo == attemptNo })
}

// Refund finds a refund by the merchant's number or by the gateway's.
func (b Books) Refund(no string) (Refund, bool) {
	return find(b.Refunds, func(r Refund) bool { return no != "" && (r.RefundNo == no || r.GatewayRefundNo == no) })
}

// Refunded adds up the refunds of a payment that have not failed.
func (b Books) Refunded(payNo string) (total int64) {
	for _, r := range b.Refunds {
		if r.PayNo == payNo && r.Status != payment.RefundFailed {
			total += r.Amount
		}
	}
	return total
}

// Between returns what a statement lists: the payments, and the refunds that have not failed,
// from one time up to but not including another.
func (b Books) Between(from, to time.Time) (payments []Payment, refunds []Refund) {
	outside := func(at time.Time) bool { return at.Before(from) || !at.Before(to) }
	payments = slices.DeleteFunc(slices.Clone(b.Payments), func(p Payment) bool { return outside(p.At) })
	refunds = slices.DeleteFunc(slices.Clone(b.Refunds), func(r Refund) bool {
		return outside(r.At) || r.Status == payment.RefundFailed
	})
	return payments, refunds
}

func find[T any](rows []T, match func(T) bool) (row T, ok bool) {
	if i := slices.IndexFunc(rows, match); i >= 0 {
		return rows[i], true
	}
	return row, false
}

// The ledger's refusals, which each stand-in puts into its gateway's words.
var (
	ErrUnknown  = errors.New("no such number")
	ErrConflict = errors.New("the number was used with other terms")
	ErrPaid     = errors.New("the attempt is paid")
	ErrClosed   = errors.New("the attempt is closed")
	ErrHeld     = errors.New("the money is held")
	ErrNotHeld  = errors.New("the attempt does not hold that much")
	ErrExceeds  = errors.New("the refund exceeds what is left of the payment")
)

// Ledger keeps a stand-in's books by the rules that all gateways share. It is safe for concurrent use.
type Ledger struct {
	payFormat, refundFormat string

	mu       sync.Mutex
	books    Books
	endpoint string
	hold     bool
	declined map[string]bool // by payment
	backdate time.Duration
}

// NewLedger takes the formats of the gateway's own numbers, each with one %d, such as "pi_%024d".
func NewLedger(payFormat, refundFormat string) *Ledger {
	return &Ledger{payFormat: payFormat, refundFormat: refundFormat, declined: map[string]bool{}}
}

// Books returns a copy of the books.
func (l *Ledger) Books() Books {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Books{
		Attempts: slices.Clone(l.books.Attempts),
		Payments: slices.Clone(l.books.Payments),
		Refunds:  slices.Clone(l.books.Refunds),
		Debits:   slices.Clone(l.books.Debits),
		Holds:    slices.Clone(l.books.Holds),
	}
}

// Register sets the callback URL as a shop does in the dashboard. Only a gateway that is not told
// it with each attempt, such as Stripe, needs that.
func (l *Ledger) Register(callbackURL string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endpoint = callbackURL
}

// Endpoint returns what was registered.
func (l *Ledger) Endpoint() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.endpoint
}

// HoldRefunds keeps the refunds that orderd asks for from now on pending, until EndRefund.
func (l *Ledger) HoldRefunds(hold bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hold = hold
}

// DeclineRefund makes the next refund of a payment fail.
func (l *Ledger) DeclineRefund(payNo string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.declined[payNo] = true
}

// Backdate stamps payments and refunds from now on that much earlier, to fill a day that is over.
func (l *Ledger) Backdate(by time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backdate = by
}

func (l *Ledger) now() time.Time { return time.Now().Add(-l.backdate).UTC().Truncate(time.Second) }

// BookAttempt opens an attempt. A repeat is harmless while the attempt is open and its terms are the same.
func (l *Ledger) BookAttempt(a Attempt) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	a.State = gateway.RemotePending
	known, err := l.open(a.AttemptNo)
	switch {
	case errors.Is(err, ErrUnknown):
		l.books.Attempts = append(l.books.Attempts, a)
		return nil
	case err != nil:
		return err
	case *known != a:
		return ErrConflict
	default:
		return nil
	}
}

// BookClose closes an open attempt, or releases its hold.
func (l *Ledger) BookClose(attemptNo string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, err := l.open(attemptNo)
	if err != nil {
		return err
	}
	a.State = gateway.RemoteClosed
	return nil
}

// BookPayment pays an open attempt, or clears its bank debit.
func (l *Ledger) BookPayment(attemptNo string) (Payment, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, err := l.open(attemptNo)
	if err != nil {
		return Payment{}, err
	}
	if a.State == gateway.RemoteAuthorized {
		return Payment{}, ErrHeld
	}
	a.State = gateway.RemotePaid
	p, begun := l.books.Debit(attemptNo)
	if !begun {
		p = l.newPayment(*a)
	}
	l.books.Payments = append(l.books.Payments, p)
	return p, nil
}

// BookDebit begins a bank debit for an open attempt. BookPayment clears it, and BookClose fails it.
func (l *Ledger) BookDebit(attemptNo string) (Payment, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, err := l.open(attemptNo)
	if err != nil {
		return Payment{}, err
	}
	p := l.newPayment(*a)
	l.books.Debits = append(l.books.Debits, p)
	return p, nil
}

// newPayment charges a fee of 0.6%.
func (l *Ledger) newPayment(a Attempt) Payment {
	return Payment{
		PayNo:     fmt.Sprintf(l.payFormat, len(l.books.Payments)+len(l.books.Debits)+len(l.books.Holds)+1),
		AttemptNo: a.AttemptNo,
		OrderNo:   a.OrderNo,
		Amount:    a.Amount,
		Fee:       a.Amount * 6 / 1000,
		Currency:  a.Currency,
		At:        l.now(),
	}
}

func (l *Ledger) open(attemptNo string) (*Attempt, error) {
	i := slices.IndexFunc(l.books.Attempts, func(a Attempt) bool { return a.AttemptNo == attemptNo })
	switch {
	case i < 0:
		return nil, ErrUnknown
	case l.books.Attempts[i].State == gateway.RemotePaid:
		return nil, ErrPaid
	case l.books.Attempts[i].State == gateway.RemoteClosed:
		return nil, ErrClosed
	default:
		return &l.books.Attempts[i], nil
	}
}

// BookRefund refunds once per refundNo; a repeat returns the first refund as it is now.
func (l *Ledger) BookRefund(refundNo, payNo string, amount int64) (r Refund, fresh bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, ok := l.books.Refund(refundNo); ok {
		if known.PayNo != payNo || known.Amount != amount {
			return Refund{}, false, ErrConflict
		}
		return known, false, nil
	}
	r, err = l.refund(refundNo, payNo, amount, l.hold)
	return r, err == nil, err
}

// BookUnkeyedRefund refunds on every call, as a gateway does to which refundNo is only a label.
func (l *Ledger) BookUnkeyedRefund(refundNo, payNo string, amount int64) (Refund, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refund(refundNo, payNo, amount, l.hold)
}

// BookDashboardRefund refunds at once. The dashboard may make up a merchant's number, or give none.
func (l *Ledger) BookDashboardRefund(refundNo, payNo string, amount int64) (Refund, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refund(refundNo, payNo, amount, false)
}

func (l *Ledger) refund(refundNo, payNo string, amount int64, hold bool) (Refund, error) {
	p, ok := l.books.Payment(payNo)
	if !ok {
		return Refund{}, ErrUnknown
	}
	if amount <= 0 || amount > p.Amount-l.books.Refunded(p.PayNo) {
		return Refund{}, ErrExceeds
	}
	r := Refund{
		RefundNo:        refundNo,
		GatewayRefundNo: fmt.Sprintf(l.refundFormat, len(l.books.Refunds)+1),
		PayNo:           p.PayNo,
		Amount:          amount,
		Currency:        p.Currency,
		Status:          payment.RefundSucceeded,
		At:              l.now(),
	}
	if hold {
		r.Status = payment.RefundPending
	}
	if l.declined[p.PayNo] {
		delete(l.declined, p.PayNo)
		r.Status = payment.RefundFailed
	}
	l.books.Refunds = append(l.books.Refunds, r)
	return r, nil
}

// BookRefundEnd sets the status of the refund with that number, the merchant's or the gateway's.
func (l *Ledger) BookRefundEnd(refundNo string, status payment.RefundStatus) (Refund, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.books.Refunds, func(r Refund) bool { return r.RefundNo == refundNo || r.GatewayRefundNo == refundNo })
	if i < 0 {
		return Refund{}, ErrUnknown
	}
	l.books.Refunds[i].Status = status
	return l.books.Refunds[i], nil
}
