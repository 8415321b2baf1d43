// Package gatewaytest holds what the gateways' loopback stand-ins share: the interface through
// which a test plays customer, dashboard and network, and the books and faults behind it.
package gatewaytest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"orderd/internal/payment"
)

// Provider is a stateful stand-in for one gateway. It never sends a callback by itself: the test
// gets each as a value, to deliver once, often or never.
type Provider interface {
	Name() string
	Currency() string
	// Method is one for which creating an attempt calls the gateway.
	Method() payment.Method
	// Zone is where the days of its statements begin and end. Backdate fills a day that is over.
	Zone() *time.Location
	// Env returns the settings that point orderd at the stand-in.
	Env() map[string]string

	// Pay books the payment of an open attempt.
	Pay(attemptNo string) (payNo string, callback Callback, err error)
	// RefundInDashboard books a refund that orderd did not ask for.
	RefundInDashboard(payNo string, amount int64) (Callback, error)
	// EndRefund gives a refund that orderd asked for its final status, or repeats it. The callback
	// is zero where the gateway sends none for that status.
	EndRefund(refundNo string, status payment.RefundStatus) (Callback, error)

	// The rest comes with an embedded *Faults and *Ledger.

	Inject(op Op, fault Fault, calls int)
	Calls(op Op) int
	Register(callbackURL string)
	HoldRefunds(hold bool)
	Backdate(by time.Duration)
	Books() Books
}

// Callback is a signed notice. Its signature is as old as the value, so it keeps for five minutes.
type Callback struct {
	URL    string
	Header http.Header
	Body   []byte
	// Acknowledged says whether the gateway would take this answer for a success. If nil, any 2xx is.
	Acknowledged func(status int, body []byte) bool
}

// Deliver posts the callback, and fails unless it is acknowledged in the gateway's own form.
func (c Callback) Deliver(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(c.Body))
	if err != nil {
		return err
	}
	request.Header = c.Header.Clone()
	response, err := LoopbackClient().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if !c.acknowledged(response.StatusCode, body) {
		return fmt.Errorf("callback not acknowledged: %s: %s", response.Status, body)
	}
	return nil
}

func (c Callback) acknowledged(status int, body []byte) bool {
	if c.Acknowledged != nil {
		return c.Acknowledged(status, body)
	}
	return status/100 == 2
}
