package console

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"orderd/api"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/gateway/wire"
	"orderd/internal/idempotent"
	"orderd/internal/lock"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/kv"
	"orderd/internal/shop"
	"orderd/internal/token"
)

// experiment aims duplicates at one layer, through the very code that serves the API.
type experiment struct {
	Layer        errs.Layer
	Name, Method string
	noun         string // of its effect
	prepare      func(trial) (target, error)
}

type target struct {
	// send returns the layer that recognised its copy as a repeat, or the refusal.
	send  func(n int) (errs.Layer, error)
	count func() (effects int64, err error)
}

var experiments = []experiment{
	{errs.LayerToken, "One-shot token", "Fifty different forms carry the same token.", "order", trial.token},
	{errs.LayerCache, "Result cache", "One request is retried under one idempotency key.", "order", trial.cache},
	{errs.LayerRecord, "Dedupe table", "The same retries, as they would go with Redis down.", "order", trial.record},
	{errs.LayerUniqueIndex, "Unique index", "No key at all, but the same order number.", "order", trial.uniqueIndex},
	{errs.LayerPayNo, "payNo table", "The sandbox's word of one payment arrives fifty times.", "payment", trial.payNo},
	{errs.LayerState, "State machine", "Everyone cancels the same order.", "cancellation", trial.state},
	{errs.LayerVersion, "Optimistic lock", "Fifty editors all start from version 1.", "edit", trial.version},
	{errs.LayerLock, "Distributed lock", "Fifty workers want the same job.", "run of the job", trial.lock},
}

// trial is one run. Its id is the customer of its orders, and its key or lock.
type trial struct {
	*request
	id string
}

func (t trial) newOrder() api.NewOrder {
	return api.NewOrder{
		CustomerID: t.id, Currency: "USD", Metadata: api.Metadata{"source": "playground"},
		Items: []api.NewItem{{Name: "Playground tea", UnitAmount: new(int64(1250)), Quantity: 1}},
	}
}

// unkeyed is a request that has neither a key nor a token.
func (t trial) unkeyed() shop.Request { return shop.Request{By: t.operator.Caller()} }

func (t trial) anOrder() (orderNo string, err error) {
	answer, err := t.CreateOrder(t.ctx, t.unkeyed(), t.newOrder())
	return strings.TrimPrefix(answer.Effect, "order:"), err
}

func (t trial) rows(table, condition, value string) func() (int64, error) {
	return func() (n int64, err error) {
		err = t.DB.Read(t.ctx).Table(table).Where(condition, value).Count(&n).Error
		return n, err
	}
}

func sending(count func() (int64, error), send func(n int) (shop.Answer, error)) target {
	return target{func(n int) (errs.Layer, error) {
		answer, err := send(n)
		return answer.Layer, err
	}, count}
}

func (t trial) creating(send func(n int) (shop.Answer, error)) target {
	return sending(t.rows("orders", "customer_id = ?", t.id), send)
}

func (t trial) token() (target, error) {
	issued, err := t.Tokens.Issue(t.ctx, "playground", t.actor(), time.Minute)
	return t.creating(func(n int) (shop.Answer, error) {
		wanted := t.newOrder()
		wanted.Items[0].Quantity += int64(n)
		request := t.unkeyed()
		request.Form = &token.Form{BizType: "playground", Caller: t.actor(), Token: issued, Hash: strconv.Itoa(n)}
		return t.CreateOrder(t.ctx, request, wanted)
	}), err
}

func (t trial) retrying(keys *idempotent.Store) target {
	withKeys := *t.Shop
	withKeys.Keys = keys
	request := t.unkeyed()
	request.Key = idempotent.Key{Scope: "playground", Name: t.id, Hash: t.id}
	return t.creating(func(int) (shop.Answer, error) { return withKeys.CreateOrder(t.ctx, request, t.newOrder()) })
}

func (t trial) cache() (target, error) { return t.retrying(t.Keys), nil }

func (t trial) record() (target, error) {
	// Closed before its first use, it never dials and fails every command.
	closed, err := kv.Open(strings.Replace(t.SandboxURL, "http", "redis", 1), slog.New(slog.DiscardHandler))
	if err != nil {
		return target{}, err
	}
	err = closed.Close()
	return t.retrying(idempotent.New(t.DB, closed, time.Minute)), err
}

func (t trial) uniqueIndex() (target, error) {
	return t.creating(func(int) (shop.Answer, error) {
		wanted := t.newOrder()
		wanted.OrderNo = &t.id
		return t.CreateOrder(t.ctx, t.unkeyed(), wanted)
	}), nil
}

func (t trial) payNo() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	notice, err := t.payQuietly(orderNo)
	return sending(t.rows("payment_record", "order_no = ?", orderNo), func(int) (shop.Answer, error) {
		outcome, err := t.Payments.Record(t.ctx, notice)
		return shop.Answer{Layer: outcome.Layer}, err
	}), err
}

// payQuietly pays at the sandbox without a callback, and returns what the callback would have said.
func (t trial) payQuietly(orderNo string) (payment.Notice, error) {
	a, _, err := t.Payments.StartAttempt(t.ctx, orderNo, api.NewAttempt{Gateway: sandbox.Name})
	if err != nil {
		return payment.Notice{}, err
	}
	pay, err := http.NewRequestWithContext(t.ctx, http.MethodPost, t.SandboxURL+"/sandbox/pay/"+a.AttemptNo, strings.NewReader("action=lose"))
	if err != nil {
		return payment.Notice{}, err
	}
	pay.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if _, _, _, err := wire.Fetch(t.Client, pay); err != nil {
		return payment.Notice{}, err
	}
	report, err := t.Payments.Gateways[sandbox.Name].Query(t.ctx, payment.AttemptRequest{AttemptNo: a.AttemptNo})
	if err == nil && report.State != payment.RemotePaid {
		err = fmt.Errorf("the sandbox has the attempt as %s", report.State)
	}
	return payment.Notice{
		Type: payment.PaymentSucceeded, Gateway: sandbox.Name, PayNo: report.PayNo, AttemptNo: a.AttemptNo, OrderNo: orderNo,
		Amount: report.Amount, Currency: report.Currency, OccurredAt: report.PaidAt,
	}, err
}

func (t trial) state() (target, error) {
	orderNo, err := t.anOrder()
	return sending(t.rows("events", "order_no = ? AND order_version > 1", orderNo), func(int) (shop.Answer, error) {
		return t.CancelOrder(t.ctx, t.unkeyed(), orderNo)
	}), err
}

func (t trial) version() (target, error) {
	orderNo, err := t.anOrder()
	return sending(t.rows("events", "order_no = ? AND order_version > 1", orderNo), func(n int) (shop.Answer, error) {
		return t.EditOrder(t.ctx, t.unkeyed(), orderNo, 1, api.OrderEdit{Shipping: &api.Shipping{Name: "Editor " + strconv.Itoa(n+1)}})
	}), err
}

// lock's job lasts until every worker has had its answer, so that none comes after it.
func (t trial) lock() (target, error) {
	var runs, answered atomic.Int64
	everyone := make(chan struct{})
	return target{func(int) (errs.Layer, error) {
		answer := sync.OnceFunc(func() {
			if answered.Add(1) == volleySize {
				close(everyone)
			}
		})
		defer answer()
		err := t.Locker.Do(t.ctx, lock.Request{Names: []string{t.id}}, func(context.Context, lock.Grant) error {
			runs.Add(1)
			answer()
			<-everyone
			return nil
		})
		if errors.Is(err, lock.ErrBusy) {
			err = errs.New(errs.InProgress, "another worker holds the lock").By(errs.LayerLock)
		}
		return "", err
	}, func() (int64, error) { return runs.Load(), nil }}, nil
}
