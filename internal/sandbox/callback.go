package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/gateway/wire"
	"orderd/internal/ident"
	"orderd/internal/payment"
)

const callbackTimeout = 10 * time.Second

// notify tells orderd how a charge ended, with that many copies of one callback at once.
// It does not retry: orderd's polling finds what a failed callback would have told it.
func (p *Provider) notify(ctx context.Context, c charge, copies int) error {
	m := c.report()
	m.Type, m.Status, m.OrderNo, m.AttemptNo = payment.PaymentSucceeded, "", c.OrderNo, c.AttemptNo
	if c.Status != payment.RemotePaid {
		m.Type, m.Reason = payment.PaymentFailed, "declined on the sandbox's pay page"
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
		deliveries.Go(func() error { return p.deliver(ctx, ident.Derive("msg_", c.AttemptNo), body) })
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
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("HTTP %d", status)
	}
	return err
}
