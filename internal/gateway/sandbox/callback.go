package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/ident"
)

const callbackTimeout = 10 * time.Second

// notify tells orderd what has become of a charge, with that many copies of one callback at once.
// It does not retry: orderd's polling finds what a failed callback would have told it.
func (p *Provider) notify(ctx context.Context, c charge, copies int) error {
	m := message{
		Type:       payment.PaymentSucceeded,
		PayNo:      c.PayNo,
		OrderNo:    c.OrderNo,
		AttemptNo:  c.AttemptNo,
		Amount:     c.Amount,
		Currency:   c.Currency,
		OccurredAt: c.PaidAt,
	}
	switch {
	case c.Status == gateway.RemoteAuthorized:
		m.Type = payment.PaymentHeld
		m.ExpiresAt = c.HoldExpiresAt
	case c.Status == gateway.RemoteClosed && c.HoldExpiresAt != nil:
		m.Type = payment.PaymentFailed
		m.Reason = "the hold lapsed"
	case c.Status == gateway.RemoteClosed:
		m.Type = payment.PaymentFailed
		m.Reason = "declined on the sandbox's pay page"
	}
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	// The money has moved, so a customer who closes the tab must not stop the callback.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callbackTimeout)
	defer cancel()
	var deliveries errgroup.Group
	for range copies {
		deliveries.Go(func() error { return p.deliver(ctx, ident.Derive("msg_", c.AttemptNo, string(m.Type)), body) })
	}
	return deliveries.Wait()
}

func (p *Provider) deliver(ctx context.Context, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.callbackURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	p.keys.Sign(request.Header, id, time.Now(), body)
	status, _, _, err := wire.Fetch(p.client, request)
	if err != nil {
		return err
	}
	if status != http.StatusOK {
		return wire.StatusError(status)
	}
	return nil
}
