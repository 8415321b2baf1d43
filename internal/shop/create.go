package shop

import (
	"context"
	"errors"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

// CreateOrder is the story of a create. However often it is called with one token, one key or one order
// number, there is one order.
func (s *Shop) CreateOrder(ctx context.Context, r Request, wanted api.NewOrder) (Answer, error) {
	draft, err := checkOrder(wanted, r.By)
	if err != nil {
		return Answer{}, err
	}

	// The token. A form that comes again with other content ends here.
	if err := s.spendToken(ctx, r); err != nil {
		return s.finishForm(ctx, r, Answer{}, err)
	}

	// The cache. A repeat whose answer is in Redis ends here, without any SQL.
	claim := s.claim(ctx, r.key())
	if claim.Answered() {
		answer, err := claim.Replay()
		return s.finishForm(ctx, r, answer, err)
	}
	bounded, cancel := claim.Bound(ctx)
	defer cancel()

	// The record. The key, the order, its event and its stock commit together. If the key is taken,
	// none of it is written, and Finish replays the first answer.
	answer, err := s.insertOrder(bounded, r, draft)

	// The unique index. A taken number refuses the insert in the same way, and the caller gets the order
	// that has it. That goes before any other refusal: the first order may have taken the last unit.
	if draft.Numbered() && (errors.Is(err, order.ErrNumberTaken) || errs.Definite(err)) {
		answer, err = s.firstOrder(bounded, r, draft, err)
	}

	// Finish caches a success. After any failure it looks for the key's record, and replays that if it is there.
	answer, err = s.Keys.Finish(ctx, claim, answer, err)
	return s.finishForm(ctx, r, answer, err)
}

// insertOrder decides the order from plain reads, as a value, and commits that with the request's record.
func (s *Shop) insertOrder(ctx context.Context, r Request, draft order.Draft) (Answer, error) {
	products, err := stock.ReadCatalogue(ctx, s.DB, draft.SKUs())
	if err != nil {
		return Answer{}, err
	}
	o, write, err := s.Orders.Create(draft, products, r.By.Actor, s.DB.Now())
	if err != nil {
		return Answer{}, err
	}
	if draft.Numbered() {
		waiting, err := s.Payments.HasWaiting(ctx, o.OrderNo)
		if err != nil {
			return Answer{}, err
		}
		if waiting {
			return s.insertPaidOrder(ctx, r, o, write)
		}
	}
	return s.commitOrder(ctx, r, o, write)
}

// commitOrder puts the record in front of a new order's write, so that a duplicate is refused by its
// key before anything else is written. The write shares its transaction with others that are waiting.
func (s *Shop) commitOrder(ctx context.Context, r Request, o order.Order, create db.Write) (Answer, error) {
	answer, record := r.record(s.orderAnswer(http.StatusCreated, o), o.CreatedAt)
	write := append(db.Write{record}, create...)
	if r.By.Role == auth.Customer {
		write = append(write, order.CapUnpaid(o))
	}
	return answer, s.DB.Commit(ctx, write)
}

// insertPaidOrder is for an order whose payment arrived before it did. Its answer shows it paid.
func (s *Shop) insertPaidOrder(ctx context.Context, r Request, o order.Order, create db.Write) (Answer, error) {
	return s.commit(ctx, r, func(tx *db.Tx) (Answer, error) {
		if err := tx.Apply(create); err != nil {
			return Answer{}, err
		}
		if err := s.Payments.ApplyWaiting(tx, o.OrderNo); err != nil {
			return Answer{}, err
		}
		paid, err := order.Read(tx.DB, o.OrderNo)
		return s.orderAnswer(http.StatusCreated, paid), err
	})
}

// firstOrder answers a refused create with the order that has its number, if there is one.
func (s *Shop) firstOrder(ctx context.Context, r Request, draft order.Draft, refusal error) (Answer, error) {
	first, found, err := order.First(s.DB.Read(ctx), draft)
	if err != nil {
		return Answer{}, err
	}
	if !found {
		return Answer{}, refusal
	}
	return s.store(ctx, r, s.repeatAnswer(first, errs.LayerUniqueIndex))
}
