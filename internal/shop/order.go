package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// EditOrder changes the version of an order that the editor saw, or nothing. It takes no lock.
func (s *Shop) EditOrder(ctx context.Context, r Request, orderNo string, seen int64, edit api.OrderEdit) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		o, err := order.Read(tx.DB, orderNo)
		if errs.CodeOf(err) == errs.NotFound && r.Precondition.MustExist {
			return Answer{}, r.Precondition.check("order", orderNo, false)
		}
		if err != nil {
			return Answer{}, err
		}
		if err := order.CheckEdit(edit); err != nil {
			return Answer{}, err
		}
		// An editor who takes any version is not refused after a lost race: the edit is made again.
		if !r.Precondition.MustExist {
			if err := order.CheckVersion(o, seen); err != nil {
				return Answer{}, err
			}
		}
		o, write, err := s.Orders.Edit(o, edit, r.By.Actor, tx.Now)
		if err != nil {
			return Answer{}, err
		}
		return s.orderAnswer(http.StatusOK, o), tx.Apply(write)
	})
}

// CancelOrder ends an unpaid order, and has its attempts closed.
func (s *Shop) CancelOrder(ctx context.Context, r Request, orderNo string) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		o, err := order.Read(tx.DB, orderNo)
		if err != nil {
			return Answer{}, err
		}
		return s.cancel(tx, o, r.By)
	})
}

func (s *Shop) cancel(tx *db.Tx, o order.Order, by auth.Caller) (Answer, error) {
	if err := checkOwner(o, by); err != nil {
		return Answer{}, err
	}
	if o.Passed(order.ActionCancel) {
		return s.repeatAnswer(o, errs.LayerState), nil
	}
	reason := order.ByShop
	if by.Role == auth.Customer {
		reason = order.ByCustomer
	}
	o, write, err := s.Orders.Cancel(o, reason, by.Actor, tx.Now)
	if err != nil {
		return Answer{}, err
	}
	if o.AuthorizationExpiresAt != nil {
		write = append(write, payment.CancelHold(o.OrderNo)...)
	}
	write = append(write, payment.CloseAttempts(o.OrderNo))
	return s.orderAnswer(http.StatusOK, o), tx.Apply(write)
}

// CompleteOrder marks a shipped order delivered.
func (s *Shop) CompleteOrder(ctx context.Context, r Request, orderNo string) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		o, err := order.Read(tx.DB, orderNo)
		if err != nil {
			return Answer{}, err
		}
		if o.Passed(order.ActionComplete) {
			return s.repeatAnswer(o, errs.LayerState), nil
		}
		o, write, err := s.Orders.Complete(o, r.By.Actor, tx.Now)
		if err != nil {
			return Answer{}, err
		}
		return s.orderAnswer(http.StatusOK, o), tx.Apply(write)
	})
}

// AddNote adds a remark by staff to an order.
func (s *Shop) AddNote(ctx context.Context, r Request, orderNo, text string) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		note, err := order.AddNote(tx, orderNo, text, r.By.Actor)
		return newAnswer(http.StatusCreated, note.View(), "note:"+note.NoteNo), err
	})
}
