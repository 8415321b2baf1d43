package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/valyala/fasthttp"
)

const (
	defaultWorkloads = "create,create-256,one-client,duplicates,replay,callbacks,one-sku,sold-out"

	keyHeader    = "Idempotency-Key"
	ordersPath   = "/api/orders"
	replayedKeys = 500
	// A duplicate repeats one of the last so many requests, so about half meet their twin in flight.
	duplicateReach = 128

	plainItem   = `"items":[{"name":"Oolong","unit_amount":1250,"quantity":2}]`
	stockedItem = `"items":[{"sku":"cup","quantity":1}]`
)

var gatewaySecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(uuid.NewString()))

type workload struct {
	name, title string
	clients     int
	contenders  []contender
	env         []string // orderd's settings, beyond its servers
	filled      int      // orders stored beforehand
	prepare     func(context.Context, *trial) (traffic, error)

	countsSQL, watchesMemory bool
}

func allWorkloads(o options) []workload {
	alone := []contender{orderd}
	stored := func(name string, orders int) workload {
		title := fmt.Sprintf("Creates with %s orders stored", thousands(float64(orders)))
		return workload{name: name, title: title, clients: 64, contenders: alone, prepare: creates, filled: orders}
	}
	return []workload{
		{name: "create", title: "Keyed creates", clients: 64, contenders: []contender{orderd, unbatched, insert, fiber, textbook}, prepare: creates},
		{name: "create-256", title: "Keyed creates", clients: 256, contenders: []contender{orderd, insert}, prepare: creates},
		{name: "one-client", title: "Keyed creates", clients: 1, contenders: []contender{orderd, unbatched}, prepare: creates},
		{name: "duplicates", title: "Creates with 10% duplicates", clients: 64, contenders: []contender{orderd, fiber, textbook}, prepare: duplicates},
		{name: "replay", title: "Replays", clients: 64, contenders: []contender{orderd, fiber}, prepare: replays, countsSQL: true},
		{
			name: "callbacks", title: "Distinct paid callbacks", clients: 64, contenders: alone, prepare: callbacks,
			env: []string{"ORDERD_CUSTOM_GATEWAY_SECRET=" + gatewaySecret},
		},
		{name: "one-sku", title: "Creates that reserve one sku", clients: 64, contenders: alone, prepare: oneSKU},
		{name: "sold-out", title: "Refusals of a sold-out sale", clients: 64, contenders: alone, prepare: soldOut, countsSQL: true},
		stored("stored-tenth", o.stored/10),
		stored("stored", o.stored),
		{name: "memory", title: "Creates for " + o.memoryFor.String(), clients: 256, contenders: alone, prepare: creates, watchesMemory: true},
	}
}

// chooseWorkloads adds what the named ones are compared with.
func chooseWorkloads(list string, o options) ([]workload, error) {
	all, names := allWorkloads(o), strings.Split(list, ",")
	named := func(name string) bool { return slices.Contains(names, name) }
	for _, name := range names {
		if !slices.ContainsFunc(all, func(w workload) bool { return w.name == name }) {
			return nil, fmt.Errorf("there is no workload %q; choose from %s,stored,memory", name, defaultWorkloads)
		}
	}
	if named("stored") {
		names = append(names, "stored-tenth")
	}
	if o.baseline != "" {
		for i := range all {
			all[i].contenders = []contender{orderd, baseline}
		}
	} else if !named("create") && (named("callbacks") || named("one-sku") || named("sold-out")) {
		names, all[0].contenders = append(names, "create"), []contender{insert}
	}
	return slices.DeleteFunc(all, func(w workload) bool { return !named(w.name) }), nil
}

func orderBody(customer int64, fields string) string {
	return `{"customer_id":"c-` + strconv.FormatInt(customer, 10) + `","currency":"CNY",` + fields +
		`,"shipping":{"name":"A customer","phone":"555 0100","address":"1 Tea Street"}}`
}

// orders is keyed creates, in which the nth request has intent pick(n). Keys and customers are
// spread at random, as real ones are.
func (t *trial) orders(fields func(intent int64) string, pick func(n int64) int64) traffic {
	return traffic{status: http.StatusCreated, bodyHas: `"order_no"`, adds: orderRows, write: func(n int64, r *fasthttp.Request) int64 {
		intent := pick(n)
		key := uuid.NewMD5(t.salt, strconv.AppendInt(nil, intent, 10))
		r.SetRequestURI(ordersPath)
		r.Header.Set(keyHeader, key.String())
		r.SetBodyString(orderBody(int64(key.ID()%1_000_000), fields(intent)))
		return intent
	}}
}

func plain(int64) string     { return plainItem }
func distinct(n int64) int64 { return n }

func creates(_ context.Context, t *trial) (traffic, error) { return t.orders(plain, distinct), nil }

func duplicates(_ context.Context, t *trial) (traffic, error) {
	load := t.orders(plain, func(n int64) int64 {
		intent := n - n/10
		if n%10 == 9 {
			return max(0, intent-1-rand.Int64N(duplicateReach))
		}
		return intent
	})
	load.overlaps = true
	return load, nil
}

func replays(ctx context.Context, t *trial) (traffic, error) {
	load := t.orders(plain, func(n int64) int64 { return n % replayedKeys })
	originals := load
	originals.limit = replayedKeys
	_, err := t.drive(ctx, originals, 0, time.Minute)
	return load, err
}

// callbacks pays orders made beforehand. If they run out, the run is that much shorter.
func callbacks(ctx context.Context, t *trial) (traffic, error) {
	numbered := t.orders(func(intent int64) string { return fmt.Sprintf(`"order_no":"B-%09d",%s`, intent, plainItem) }, distinct)
	if _, err := t.drive(ctx, numbered, 0, t.warm+t.measure); err != nil {
		return traffic{}, err
	}
	signer, err := standardwebhooks.NewWebhook(gatewaySecret)
	write := func(n int64, r *fasthttp.Request) int64 {
		id, now := uuid.NewString(), time.Now()
		body := fmt.Appendf(nil, `{"type":"payment.succeeded","pay_no":%q,"order_no":"B-%09d","amount":2500,"currency":"CNY","occurred_at":%q}`,
			id, n, now.UTC().Format(time.RFC3339))
		signature, _ := signer.Sign(id, now, body) // an HMAC cannot fail
		r.SetRequestURI("/api/callbacks/custom")
		r.Header.Set(standardwebhooks.HeaderWebhookID, id)
		r.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		r.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
		r.SetBodyRaw(body)
		return n
	}
	return traffic{write: write, limit: int64(len(t.acknowledged[orderRows])), status: http.StatusOK, adds: paymentRows}, err
}

func (t *trial) stockCups() error {
	return errors.Join(
		t.call(http.MethodPut, "/api/products/cup", `{"name":"Cup","unit_amount":900,"currency":"CNY"}`, http.StatusOK),
		t.call(http.MethodPost, "/api/products/cup/movements", `{"quantity":100000000}`, http.StatusCreated))
}

func oneSKU(_ context.Context, t *trial) (traffic, error) {
	return t.orders(func(int64) string { return stockedItem }, distinct), t.stockCups()
}

func soldOut(_ context.Context, t *trial) (traffic, error) {
	const salePath = "/api/sales/midnight"
	now := time.Now().UTC()
	sale := fmt.Sprintf(`{"sku":"cup","unit_amount":100,"quantity":1,"starts_at":%q,"ends_at":%q}`,
		now.Add(-time.Minute).Format(time.RFC3339), now.Add(24*time.Hour).Format(time.RFC3339))
	err := errors.Join(t.stockCups(), t.call(http.MethodPut, salePath, sale, http.StatusOK),
		t.call(http.MethodPost, salePath+"/orders", `{"customer_id":"winner"}`, http.StatusCreated))
	t.acknowledge(orderRows, 0)
	return traffic{status: http.StatusConflict, bodyHas: `"sold_out"`, write: func(n int64, r *fasthttp.Request) int64 {
		r.SetRequestURI(salePath + "/orders")
		r.SetBodyString(`{"customer_id":"c-` + strconv.FormatInt(n, 10) + `"}`)
		return n
	}}, err
}
