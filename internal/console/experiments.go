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
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/gateway/wire"
	"orderd/internal/idempotent"
	"orderd/internal/kv"
	"orderd/internal/lock"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/sandbox"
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

func (t trial) create(wanted api.NewOrder) func(*db.Tx) (idempotent.Response, error) {
	return func(tx *db.Tx) (idempotent.Response, error) {
		draft, err := shop.Draft(wanted, t.operator.Caller())
		if err != nil {
			return idempotent.Response{}, err
		}
		o, created, err := t.Create(tx, draft, t.operator.Caller())
		return idempotent.Response{
			Status: http.StatusCreated, Body: []byte(o.OrderNo), Effect: "order:" + o.OrderNo, Layer: unless(created, errs.LayerUniqueIndex),
		}, err
	}
}

func unless(changed bool, layer errs.Layer) errs.Layer {
	if changed {
		return ""
	}
	return layer
}

func (t trial) anOrder() (orderNo string, err error) {
	response, err := t.Tokens.Records.Do(t.ctx, idempotent.Request{}, t.create(t.newOrder()))
	return string(response.Body), err
}

func (t trial) rows(table, condition, value string) func() (int64, error) {
	return func() (n int64, err error) {
		err = t.DB.Read(t.ctx).Table(table).Where(condition, value).Count(&n).Error
		return n, err
	}
}

func (t trial) creating(send func(n int) (idempotent.Response, error)) target {
	return target{func(n int) (errs.Layer, error) {
		response, err := send(n)
		return response.Layer, err
	}, t.rows("orders", "customer_id = ?", t.id)}
}

// changing sends each copy in a transaction, where it says whether it changed anything.
func (t trial) changing(layer errs.Layer, count func() (int64, error), change func(tx *db.Tx, n int) (bool, error)) target {
	return target{func(n int) (errs.Layer, error) {
		var changed bool
		err := t.DB.Batch(t.ctx, func(tx *db.Tx) (err error) {
			changed, err = change(tx, n)
			return err
		})
		return unless(changed, layer), err
	}, count}
}

func (t trial) token() (target, error) {
	issued, err := t.Tokens.Issue(t.ctx, "playground", t.actor(), time.Minute)
	return t.creating(func(n int) (idempotent.Response, error) {
		wanted := t.newOrder()
		wanted.Items[0].Quantity += int64(n)
		return t.Tokens.Do(t.ctx, token.Form{BizType: "playground", Caller: t.actor(), Token: issued, Hash: strconv.Itoa(n)}, t.create(wanted))
	}), err
}

func (t trial) retrying(store *idempotent.Store) target {
	return t.creating(func(int) (idempotent.Response, error) {
		return store.Do(t.ctx, idempotent.Request{Scope: "playground", Key: t.id, Hash: t.id}, t.create(t.newOrder()))
	})
}

func (t trial) cache() (target, error) { return t.retrying(t.Tokens.Records), nil }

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
	return t.creating(func(int) (idempotent.Response, error) {
		wanted := t.newOrder()
		wanted.OrderNo = &t.id
		return t.Tokens.Records.Do(t.ctx, idempotent.Request{}, t.create(wanted))
	}), nil
}

func (t trial) payNo() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	notice, err := t.payQuietly(orderNo)
	return t.changing(errs.LayerPayNo, t.rows("payment_record", "order_no = ?", orderNo), func(tx *db.Tx, _ int) (bool, error) {
		recorded, err := t.Payments.Record(tx, notice)
		return recorded == payment.Fresh, err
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
	return t.changing(errs.LayerState, t.rows("events", "order_no = ? AND order_version > 1", orderNo), func(tx *db.Tx, _ int) (bool, error) {
		_, cancelled, err := t.Cancel(tx, orderNo, t.operator.Caller())
		return cancelled, err
	}), err
}

func (t trial) version() (target, error) {
	orderNo, err := t.anOrder()
	return t.changing(errs.LayerVersion, t.rows("events", "order_no = ? AND order_version > 1", orderNo), func(tx *db.Tx, n int) (bool, error) {
		o, err := order.Lock(tx, orderNo)
		if err == nil {
			_, err = t.Orders.Edit(tx, o, 1, api.OrderEdit{Shipping: &api.Shipping{Name: "Editor " + strconv.Itoa(n+1)}}, t.actor())
		}
		return true, err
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
