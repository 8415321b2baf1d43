package storm

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"orderd/api"
	"orderd/internal/lock"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/token"
)

// All has a storm for each layer, outermost first.
var All = []Storm{
	{
		Layer:   errs.LayerToken,
		Name:    "One-shot token",
		What:    "One form, sent with different contents",
		Noun:    "order",
		Without: "the form carries no token",
		prepare: trial.token,
	},
	{
		Layer:   errs.LayerCache,
		Name:    "Result cache",
		What:    "One request, retried under one key",
		Noun:    "order",
		Without: "Redis is out of reach, so every copy goes to SQL",
		prepare: trial.cache,
	},
	{
		Layer:   errs.LayerRecord,
		Name:    "Dedupe table",
		What:    "The same retries, with Redis out of reach",
		Noun:    "order",
		Without: "the request carries no key",
		prepare: trial.record,
	},
	{
		Layer:   errs.LayerUniqueIndex,
		Name:    "Unique index",
		What:    "One order number, and no key",
		Noun:    "order",
		Without: "the request names no order number",
		prepare: trial.uniqueIndex,
	},
	{
		Layer:   errs.LayerPayNo,
		Name:    "payNo table",
		What:    "One payment, reported again and again",
		Noun:    "payment",
		prepare: trial.payNo,
	},
	{
		Layer:   errs.LayerState,
		Name:    "State machine",
		What:    "One order, cancelled by everyone",
		Noun:    "cancellation",
		prepare: trial.state,
	},
	{
		Layer:   errs.LayerVersion,
		Name:    "Optimistic lock",
		What:    "Different edits of version 1",
		Noun:    "edit",
		Without: "each editor saves over whatever is there",
		prepare: trial.version,
	},
	{
		Layer:   errs.LayerLock,
		Name:    "Distributed lock",
		What:    "One job, started by many schedulers",
		Noun:    "run",
		Without: "the job takes no lock",
		prepare: trial.lock,
	},
}

func (t trial) token() (target, error) {
	issued, err := t.Shop.Tokens.Issue(t.ctx, "playground", t.By.Actor, time.Minute)
	if err != nil {
		return target{}, err
	}
	return t.creating(func(n int) (shop.Answer, error) {
		wanted := t.newOrder()
		wanted.Items[0].Quantity += int64(n)
		request := t.unkeyed()
		if t.withLayer {
			request.Form = &token.Form{BizType: "playground", Caller: t.By.Actor, Token: issued, Hash: strconv.Itoa(n)}
		}
		return t.Shop.CreateOrder(t.ctx, request, wanted)
	}), nil
}

func (t trial) cache() (target, error) {
	if t.withLayer {
		return t.retrying(t.Shop, t.keyed()), nil
	}
	return t.retrying(t.shopWithoutCache(), t.keyed()), nil
}

func (t trial) record() (target, error) {
	request := t.unkeyed()
	if t.withLayer {
		request = t.keyed()
	}
	return t.retrying(t.shopWithoutCache(), request), nil
}

func (t trial) retrying(s *shop.Shop, request shop.Request) target {
	return t.creating(func(int) (shop.Answer, error) { return s.CreateOrder(t.ctx, request, t.newOrder()) })
}

// shopWithoutCache is a copy of the shop, for this run alone, that behaves as it does when Redis is down.
func (t trial) shopWithoutCache() *shop.Shop {
	keys := *t.Shop.Keys
	keys.Redis = nil
	uncached := *t.Shop
	uncached.Keys = &keys
	return &uncached
}

func (t trial) uniqueIndex() (target, error) {
	return t.creating(func(int) (shop.Answer, error) {
		wanted := t.newOrder()
		if t.withLayer {
			wanted.OrderNo = &t.id
		}
		return t.Shop.CreateOrder(t.ctx, t.unkeyed(), wanted)
	}), nil
}

func (t trial) payNo() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	notice, err := t.payQuietly(orderNo)
	if err != nil {
		return target{}, err
	}
	report := func(int) (errs.Layer, error) {
		outcome, err := t.Shop.Payments.Record(t.ctx, notice)
		return outcome.Layer, err
	}
	return target{send: report, count: t.rows("payment_record", "order_no = ?", orderNo)}, nil
}

func (t trial) state() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	cancel := func(int) (errs.Layer, error) {
		return layerOf(t.Shop.CancelOrder(t.ctx, t.unkeyed(), orderNo))
	}
	return target{send: cancel, count: t.changes(orderNo)}, nil
}

func (t trial) version() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	save := func(n int, seen int64) (errs.Layer, error) {
		edit := api.OrderEdit{Shipping: &api.Shipping{Name: "Editor " + strconv.Itoa(n+1)}}
		return layerOf(t.Shop.EditOrder(t.ctx, t.unkeyed(), orderNo, seen, edit))
	}
	var turn sync.Mutex
	edit := func(n int) (errs.Layer, error) {
		if t.withLayer {
			return save(n, 1)
		}
		// An edit must name a version, so these editors take turns and name one that they never saw.
		turn.Lock()
		defer turn.Unlock()
		current, err := order.Get(t.ctx, t.Shop.DB, orderNo)
		if err != nil {
			return "", err
		}
		return save(n, current.Version)
	}
	return target{send: edit, count: t.changes(orderNo)}, nil
}

// lock starts a job that adds a note to an order, so that its runs can be counted in the database.
func (t trial) lock() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	job := func(ctx context.Context) (errs.Layer, error) {
		return layerOf(t.Shop.AddNote(ctx, t.unkeyed(), orderNo, "The job ran."))
	}
	var everyone sync.WaitGroup
	everyone.Add(Copies)
	start := func(int) (errs.Layer, error) {
		if !t.withLayer {
			return job(t.ctx)
		}
		tried := sync.OnceFunc(everyone.Done)
		defer tried()
		err := t.Locker.Do(t.ctx, lock.Request{Names: []string{t.id}}, func(ctx context.Context, _ lock.Grant) error {
			// A lock does not stop a scheduler that comes after the job, so the job lasts until all have tried.
			tried()
			everyone.Wait()
			_, err := job(ctx)
			return err
		})
		if errors.Is(err, lock.ErrBusy) {
			return "", errs.New(errs.InProgress, "another scheduler holds the lock").By(errs.LayerLock)
		}
		return "", err
	}
	return target{send: start, count: t.rows("order_notes", "order_no = ?", orderNo)}, nil
}
