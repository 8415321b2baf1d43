package storm

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"orderd/api"
	"orderd/internal/idempotent"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/token"
	"orderd/lock"
)

// All has a storm for each layer, outermost first.
var All = []Storm{
	{
		Layer:   errs.LayerToken,
		What:    "One form, sent with different contents",
		Noun:    "order",
		Without: "the form carries no token",
		prepare: trial.token,
	},
	{
		Layer:   errs.LayerCache,
		What:    "One request, retried under one key",
		Noun:    "order",
		Without: "Redis is out of reach, so every copy goes to SQL",
		prepare: trial.cache,
	},
	{
		Layer:   errs.LayerRecord,
		What:    "The same retries, with Redis out of reach",
		Noun:    "order",
		Without: "the index uk_biz_type_key is dropped",
		removal: "DROP INDEX uk_biz_type_key",
		prepare: trial.record,
	},
	{
		Layer:   errs.LayerUniqueIndex,
		What:    "One order number, and no key",
		Noun:    "order",
		Without: "the index uk_order_no is dropped",
		removal: "DROP INDEX uk_order_no",
		prepare: trial.uniqueIndex,
	},
	{
		Layer:   errs.LayerPayNo,
		What:    "One payment, reported again and again",
		Noun:    "payment",
		Without: "the table forgets each payment's number",
		removal: `CREATE TRIGGER forget_pay_no AFTER INSERT ON payment_record
			BEGIN UPDATE payment_record SET pay_no = id WHERE id = NEW.id; END`,
		prepare: trial.payNo,
	},
	{
		Layer:   errs.LayerState,
		What:    "One order, cancelled by everyone",
		Noun:    "cancellation",
		Without: "the order forgets its status",
		removal: `CREATE TRIGGER forget_status AFTER UPDATE OF status ON orders
			BEGIN UPDATE orders SET status = OLD.status WHERE id = OLD.id; END`,
		prepare: trial.state,
	},
	{
		Layer:   errs.LayerVersion,
		What:    "Different edits of version 1",
		Noun:    "edit",
		Without: "each editor saves over whatever is there",
		prepare: trial.version,
	},
	{
		Layer:   errs.LayerLock,
		What:    "One job, started by many schedulers",
		Noun:    "run",
		Without: "the job takes no lock",
		prepare: trial.lock,
	},
}

func (t trial) token() (target, error) {
	issued, err := t.Shop.Tokens.Issue(t.ctx, "playground", stormer.Actor, time.Minute)
	if err != nil {
		return target{}, err
	}
	return t.creating(func(n int) (shop.Answer, error) {
		wanted := t.newOrder()
		wanted.Items[0].Quantity += int64(n)
		request := t.unkeyed()
		if t.withLayer {
			request.Form = &token.Form{BizType: "playground", Caller: stormer.Actor, Token: issued, Hash: strconv.Itoa(n)}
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
	return t.retrying(t.shopWithoutCache(), t.keyed()), nil
}

func (t trial) retrying(s *shop.Shop, request shop.Request) target {
	return t.creating(func(int) (shop.Answer, error) { return s.CreateOrder(t.ctx, request, t.newOrder()) })
}

// shopWithoutCache is a copy of the shop, for this run alone, that behaves as it does when Redis is down.
func (t trial) shopWithoutCache() *shop.Shop {
	keys := t.Shop.Keys
	uncached := *t.Shop
	uncached.Keys = &idempotent.Store{DB: keys.DB, Dialect: keys.Dialect, Resolve: keys.Resolve, Blocked: keys.Blocked, Now: keys.Now}
	return &uncached
}

func (t trial) uniqueIndex() (target, error) {
	return t.creating(func(int) (shop.Answer, error) {
		wanted := t.newOrder()
		wanted.OrderNo = &t.id
		return t.Shop.CreateOrder(t.ctx, t.unkeyed(), wanted)
	}), nil
}

func (t trial) payNo() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	report := func(int) (errs.Layer, error) { return t.reportPayment(orderNo) }
	return target{send: report, count: t.rows("payment_record", "order_no = ?", orderNo)}, nil
}

func (t trial) state() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	cancel := func(int) (errs.Layer, error) {
		return layerOf(t.Shop.CancelOrder(t.ctx, t.unkeyed(), orderNo, api.Cancellation{}))
	}
	return target{send: cancel, count: t.changes(orderNo)}, nil
}

func (t trial) version() (target, error) {
	orderNo, err := t.anOrder()
	if err != nil {
		return target{}, err
	}
	request := t.unkeyed()
	request.Precondition.MustExist = !t.withLayer // This is If-Match: *, which takes any version.
	edit := func(n int) (errs.Layer, error) {
		wanted := api.OrderEdit{Shipping: &api.Shipping{Name: "Editor " + strconv.Itoa(n+1)}}
		return layerOf(t.Shop.EditOrder(t.ctx, request, orderNo, 1, wanted))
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
