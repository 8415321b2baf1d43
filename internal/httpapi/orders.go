package httpapi

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/order"
	"orderd/internal/render"
	"orderd/internal/shop"
	"orderd/internal/token"
)

const orderForm = "order"

func (s *Server) GetFormToken(c echo.Context) error {
	if err := s.throttle(c, "form tokens"); err != nil {
		return err
	}
	expiresAt := s.DB.Now().Add(s.TokenTTL)
	issued, err := s.Tokens.Issue(ctxOf(c), orderForm, callerOf(c).Scope(), s.TokenTTL)
	if err != nil {
		return err
	}
	return show(c, api.Token{Token: issued, ExpiresAt: expiresAt})
}

func (s *Server) SubmitOrderForm(c echo.Context, params api.SubmitOrderFormParams) error {
	body, create, err := s.creation(c)
	if err != nil {
		return err
	}
	key, err := keyed(c, "order.submit", keyOptional, body)
	if err != nil {
		return err
	}
	form := token.Form{BizType: orderForm, Caller: callerOf(c).Scope(), Token: params.IdempotentToken, Hash: hashOf(c, body)}
	a, err := s.Tokens.DoKeyed(ctxOf(c), form, key, create)
	return s.send(c, a, err)
}

func (s *Server) CreateOrder(c echo.Context, _ api.CreateOrderParams) error {
	body, create, err := s.creation(c)
	if err != nil {
		return err
	}
	return write(s, c, "order.create", keyPolicy(body.OrderNo == nil), body, create)
}

func (s *Server) creation(c echo.Context) (api.NewOrder, effect, error) {
	body, err := decode[api.NewOrder](c)
	if err != nil {
		return body, nil, err
	}
	caller := callerOf(c)
	draft, err := shop.Draft(body, caller)
	return body, s.orderEffect(http.StatusCreated, errs.LayerUniqueIndex, func(tx *db.Tx) (order.Order, bool, error) {
		return s.Create(tx, draft, caller)
	}), err
}

// orderEffect answers with the order that a flow made or changed, or found made before by layer.
func (s *Server) orderEffect(status int, layer errs.Layer, flow func(*db.Tx) (order.Order, bool, error)) effect {
	return func(tx *db.Tx) (answer, error) {
		o, changed, err := flow(tx)
		if err != nil {
			return answer{}, err
		}
		return withVersion(madeJSON(status, s.Orders.JSON(o), "order:"+o.OrderNo, changed, layer), o.Version), nil
	}
}

func (s *Server) ListOrders(c echo.Context, params api.ListOrdersParams) error {
	own := callerOf(c).CustomerID
	filter := order.Filter{CustomerID: cmp.Or(params.CustomerID, own), Status: params.Status}
	var fromErr, toErr error
	filter.From, fromErr = parseTime("created_from", params.CreatedFrom)
	filter.To, toErr = parseTime("created_to", params.CreatedTo)
	if err := cmp.Or(fromErr, toErr, checkEnum("status", params.Status)); err != nil {
		return err
	}
	if own != "" && filter.CustomerID != own {
		return showList(c, s.Orders.View, db.List[order.Order]{}, nil)
	}
	list, err := order.List(ctxOf(c), s.DB, filter, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, s.Orders.View, list, err)
}

func (s *Server) GetOrder(c echo.Context, orderNo string) error {
	o, err := s.visibleOrder(c, orderNo)
	return s.showOrder(c, o, err)
}

func (s *Server) visibleOrder(c echo.Context, orderNo string) (order.Order, error) {
	o, err := order.Get(ctxOf(c), s.DB, orderNo)
	return o, cmp.Or(err, shop.Visible(o, callerOf(c)))
}

func (s *Server) showOrder(c echo.Context, o order.Order, err error) error {
	return s.send(c, withVersion(answer{Status: http.StatusOK, Body: render.JSON(s.Orders.View(o))}, o.Version), err)
}

// versioned is a body together with the version that it applies to, so that a key covers both.
type versioned[Body any] struct {
	Version int64
	Body    Body
}

func decodeVersioned[Body any](c echo.Context, ifMatch string) (v versioned[Body], err error) {
	if v.Body, err = decode[Body](c); err == nil {
		v.Version, err = parseVersion(ifMatch)
	}
	return v, err
}

func (s *Server) EditOrder(c echo.Context, orderNo string, params api.EditOrderParams) error {
	edit, err := decodeVersioned[api.OrderEdit](c, params.IfMatch)
	if err != nil {
		return err
	}
	if edit.Version == 0 {
		return errs.New(errs.VersionRequired, "send the version that you edited as If-Match")
	}
	return write(s, c, "order.edit", keyOptional, edit, s.orderEffect(http.StatusOK, "", func(tx *db.Tx) (order.Order, bool, error) {
		o, err := order.Lock(tx, orderNo)
		if err == nil {
			o, err = s.Orders.Edit(tx, o, edit.Version, edit.Body, callerOf(c).Actor)
		}
		return o, true, err
	}))
}

func (s *Server) CancelOrder(c echo.Context, orderNo string, _ api.CancelOrderParams) error {
	return transition(s, c, "order.cancel", func(tx *db.Tx, _ nothing) (order.Order, bool, error) {
		return s.Cancel(tx, orderNo, callerOf(c))
	})
}

func (s *Server) ShipOrder(c echo.Context, orderNo string, _ api.ShipOrderParams) error {
	return transition(s, c, "order.ship", func(tx *db.Tx, with api.Shipment) (order.Order, bool, error) {
		return s.Ship(tx, orderNo, with, callerOf(c))
	})
}

func (s *Server) CompleteOrder(c echo.Context, orderNo string, _ api.CompleteOrderParams) error {
	return transition(s, c, "order.complete", func(tx *db.Tx, _ nothing) (order.Order, bool, error) {
		return s.Complete(tx, orderNo, callerOf(c))
	})
}

func transition[Body any](s *Server, c echo.Context, operation string, move func(*db.Tx, Body) (order.Order, bool, error)) error {
	body, err := decode[Body](c)
	if err != nil {
		return err
	}
	return write(s, c, operation, keyOptional, body, s.orderEffect(http.StatusOK, errs.LayerState, func(tx *db.Tx) (order.Order, bool, error) {
		return move(tx, body)
	}))
}

func (s *Server) AddNote(c echo.Context, orderNo string, _ api.AddNoteParams) error {
	body, err := decode[api.NewNote](c)
	if err != nil {
		return err
	}
	return write(s, c, "note.add", keyRequired, body, func(tx *db.Tx) (answer, error) {
		note, err := order.AddNote(tx, orderNo, body.Text, callerOf(c).Actor)
		return made(http.StatusCreated, note.View(), "note:"+note.NoteNo, true, ""), err
	})
}

func (s *Server) ListNotes(c echo.Context, orderNo string, params api.ListNotesParams) error {
	list, err := order.ListNotes(ctxOf(c), s.DB, orderNo, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, order.Note.View, list, err)
}
