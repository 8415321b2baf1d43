package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/valyala/fasthttp"
)

const (
	keyHeader    = "Idempotency-Key"
	ordersPath   = "/api/orders"
	replayedKeys = 500
	// A duplicate repeats one of the last so many requests, so about half meet their twin in flight.
	duplicateReach = 128

	plainItem   = `"items":[{"name":"Oolong","unit_amount":1250,"quantity":2}]`
	stockedItem = `"items":[{"sku":"cup","quantity":1}]`
)

// creates is keyed creates, in which the nth request has intent pick(n). Keys and customers are
// spread at random, as real ones are.
func (t *trial) creates(fields func(intent int64) string, pick func(n int64) int64) traffic {
	return traffic{sent: new(atomic.Int64), status: http.StatusCreated, bodyHas: `"order_no"`, adds: orderRows, write: func(n int64, r *fasthttp.Request) int64 {
		intent := pick(n)
		key := uuid.NewMD5(t.salt, strconv.AppendInt(nil, intent, 10))
		r.SetRequestURI(ordersPath)
		r.Header.Set(keyHeader, key.String())
		r.SetBodyString(t.orderBody(int64(key.ID()%1_000_000), fields(intent)))
		return intent
	}}
}

func plain(int64) string     { return plainItem }
func distinct(n int64) int64 { return n }

func creates(_ context.Context, t *trial) (traffic, error) { return t.creates(plain, distinct), nil }

func duplicates(_ context.Context, t *trial) (traffic, error) {
	load := t.creates(plain, func(n int64) int64 {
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
	load := t.creates(plain, func(n int64) int64 { return n % replayedKeys })
	originals := load
	originals.limit = replayedKeys
	_, err := t.send(ctx, originals, time.Minute)
	return load, err
}

func (t *trial) stockCups() error {
	return errors.Join(
		t.call(http.MethodPut, "/api/products/cup", `{"name":"Cup","unit_amount":900,"currency":"CNY"}`, http.StatusOK),
		t.call(http.MethodPost, "/api/products/cup/movements", `{"quantity":100000000}`, http.StatusCreated))
}

func oneSKU(_ context.Context, t *trial) (traffic, error) {
	return t.creates(func(int64) string { return stockedItem }, distinct), t.stockCups()
}

func soldOut(_ context.Context, t *trial) (traffic, error) {
	const salePath = "/api/sales/midnight"
	now := time.Now().UTC()
	sale := fmt.Sprintf(`{"sku":"cup","unit_amount":100,"quantity":1,"starts_at":%q,"ends_at":%q}`,
		now.Add(-time.Minute).Format(time.RFC3339), now.Add(24*time.Hour).Format(time.RFC3339))
	err := errors.Join(t.stockCups(), t.call(http.MethodPut, salePath, sale, http.StatusOK),
		t.call(http.MethodPost, salePath+"/orders", `{"customer_id":"winner"}`, http.StatusCreated))
	t.acknowledge(orderRows, 0)
	return traffic{sent: new(atomic.Int64), status: http.StatusConflict, bodyHas: `"sold_out"`, write: func(n int64, r *fasthttp.Request) int64 {
		r.SetRequestURI(salePath + "/orders")
		r.SetBodyString(`{"customer_id":"c-` + strconv.FormatInt(n, 10) + `"}`)
		return n
	}}, err
}
