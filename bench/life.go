package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/valyala/fasthttp"
)

// secret signs the gateway's callbacks and orderd's webhooks.
var secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(uuid.NewString()))

// payable is what a callback names. Answers about an order and about an attempt decode into it.
type payable struct {
	OrderNo   string `json:"order_no"`
	AttemptNo string `json:"attempt_no"`
}

// writePaid makes the request the gateway's signed callback for a payment in full.
func writePaid(r *fasthttp.Request, signer *standardwebhooks.Webhook, p payable) {
	id, now := uuid.NewString(), time.Now()
	body := fmt.Appendf(nil, `{"type":"payment.succeeded","pay_no":%q,"order_no":%q,"amount":2500,"currency":"CNY","occurred_at":%q`,
		id, p.OrderNo, now.UTC().Format(time.RFC3339))
	if p.AttemptNo != "" {
		body = fmt.Appendf(body, `,"attempt_no":%q`, p.AttemptNo)
	}
	body = append(body, '}')
	signature, _ := signer.Sign(id, now, body) // an HMAC cannot fail
	r.SetRequestURI("/api/callbacks/custom")
	r.Header.Set(standardwebhooks.HeaderWebhookID, id)
	r.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	r.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	r.SetBodyRaw(body)
}

// callbacks pays orders made beforehand. If they run out, the run is that much shorter.
func callbacks(ctx context.Context, t *trial) (traffic, error) {
	orderNo := func(n int64) string { return fmt.Sprintf("B-%09d", n) }
	numbered := t.creates(func(intent int64) string { return `"order_no":"` + orderNo(intent) + `",` + plainItem }, distinct)
	if _, err := t.send(ctx, numbered, t.warm+t.span); err != nil {
		return traffic{}, err
	}
	// Indexing those orders is part of creating them, and must not be charged to the callbacks.
	if err := t.awaitFollowers(ctx); err != nil {
		return traffic{}, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	write := func(n int64, r *fasthttp.Request) int64 {
		writePaid(r, signer, payable{OrderNo: orderNo(n)})
		return n
	}
	return traffic{
		sent:   new(atomic.Int64),
		write:  write,
		limit:  int64(len(t.acknowledged[orderRows])),
		status: http.StatusOK,
		adds:   paymentRows,
	}, err
}

// eventsOfALife are order.created, order.paid and order.shipped.
const eventsOfALife = 3

// lives takes each order from its creation through an attempt and its paid callback to its shipment.
func lives(_ context.Context, t *trial) (traffic, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	load := t.creates(plain, distinct)
	load.then = func(c *caller) error {
		var p payable
		if err := json.Unmarshal(c.response.Body(), &p); err != nil {
			return err
		}
		path := ordersPath + "/" + p.OrderNo
		c.begin(http.MethodPost, path+"/attempts", `{"gateway":"custom"}`)
		if err := c.expect(http.StatusCreated, `"attempt_no"`); err != nil {
			return err
		}
		if err := json.Unmarshal(c.response.Body(), &p); err != nil {
			return err
		}
		writePaid(&c.request, signer, p)
		if err := c.expect(http.StatusOK, ""); err != nil {
			return err
		}
		c.begin(http.MethodPost, path+"/ship", "")
		return c.expect(http.StatusOK, `"SHIPPED"`)
	}
	return load, err
}

// completedLives takes each order one step further, to its completion.
func completedLives(ctx context.Context, t *trial) (traffic, error) {
	load, err := lives(ctx, t)
	untilShipped := load.then
	load.then = func(c *caller) error {
		if err := untilShipped(c); err != nil {
			return err
		}
		var p payable
		if err := json.Unmarshal(c.response.Body(), &p); err != nil {
			return err
		}
		c.begin(http.MethodPost, ordersPath+"/"+p.OrderNo+"/complete", "")
		return c.expect(http.StatusOK, `"COMPLETED"`)
	}
	return load, err
}
