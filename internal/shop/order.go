package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// EditOrder changes the version of an order that the editor saw, or nothing.
func (s *Shop) EditOrder(ctx context.Context, r Request, orderNo string, seen int64, edit api.OrderEdit) (Answer, error) {
	if err := checkEdit(edit); err != nil {
		return Answer{}, err
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		// An editor who takes any version is not refused after a lost race: the edit is made again.
		if err := c.CheckVersion(seen); err != nil && !r.Precondition.MustExist {
			return reply{}, err
		}
		return theOrder, c.Edit(order.Edit{
			Email:    edit.Email,
			Shipping: (*order.Shipping)(edit.Shipping),
			Metadata: (*map[string]string)(edit.Metadata),
		})
	})
}

// DropUnits takes units off an order that is not paid. The request must have a key or a token.
func (s *Shop) DropUnits(ctx context.Context, r Request, orderNo string, wanted api.NewDrop) (Answer, error) {
	if len(wanted.Items) == 0 {
		return Answer{}, errs.Invalid("items must name at least one line")
	}
	if err := checkQuantities("items", wanted.Items, func(item api.NewDropItem) int64 { return item.Quantity }); err != nil {
		return Answer{}, err
	}
	var items []order.DroppedUnits
	for _, item := range wanted.Items {
		units := order.LineUnits{Line: item.Line, Quantity: item.Quantity}
		items = append(items, order.DroppedUnits{LineUnits: units, WriteOff: isFalse(item.Restock)})
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		repeat, err := c.Drop(r.key().Name, items)
		return theOrder.repeatIf(repeat), err
	})
}

// isFalse tells a "no" from a field that was left out.
func isFalse(sent *bool) bool { return sent != nil && !*sent }

// CancelOrder ends an unpaid order, and has its attempts closed. A restock is for a refused parcel whose goods
// are back. The order may have been cancelled already, while the parcel was still on its way.
func (s *Shop) CancelOrder(ctx context.Context, r Request, orderNo string, wanted api.Cancellation) (Answer, error) {
	if wanted.Restock && r.By.Role == auth.Customer {
		return Answer{}, errs.New(errs.Forbidden, "a customer token may not set restock")
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		cancelled, err := cancel(c, r.By)
		if wanted.Restock && c.RestockParcels() {
			return theOrder, err // Even if the cancel was a repeat, the request was not.
		}
		return cancelled, err
	})
}

func cancel(c *order.Change, by auth.Caller) (reply, error) {
	if c.Passed(order.ActionCancel) {
		return theOrder.repeatIf(true), nil
	}
	if c.IsPartlyPaid() && by.Role != auth.Admin {
		return reply{}, errs.New(errs.Forbidden, "the order is partly paid, so a cancel gives money back, which needs the role admin")
	}
	if by.Role == auth.Customer {
		return theOrder, c.Cancel(order.ByCustomer)
	}
	return theOrder, c.Cancel(order.ByShop)
}

// CompleteOrder marks a shipped order delivered.
func (s *Shop) CompleteOrder(ctx context.Context, r Request, orderNo string) (Answer, error) {
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		if c.Passed(order.ActionComplete) {
			return theOrder.repeatIf(true), nil
		}
		return theOrder, c.Complete()
	})
}

// AddNote adds a remark by staff to an order.
func (s *Shop) AddNote(ctx context.Context, r Request, orderNo, text string) (Answer, error) {
	if err := valid.Required("text", text, 10_000); err != nil {
		return Answer{}, err
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		note, err := c.AddNote(text)
		return replyWith(http.StatusCreated, NoteView(note), "note:"+note.NoteNo), err
	})
}
