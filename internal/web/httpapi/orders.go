package httpapi

import (
	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/token"
)

const orderForm = "order"

func (s *Server) GetFormToken(c echo.Context) error {
	if err := s.throttle(c, "form tokens"); err != nil {
		return err
	}
	expiresAt := s.Shop.DB.Now().Add(s.TokenTTL)
	issued, err := s.Shop.Tokens.Issue(ctxOf(c), orderForm, callerOf(c).Scope(), s.TokenTTL)
	if err != nil {
		return err
	}
	return show(c, api.Token{Token: issued, ExpiresAt: expiresAt})
}

func (s *Server) SubmitOrderForm(c echo.Context, params api.SubmitOrderFormParams) error {
	body, request, err := readWrite[api.NewOrder](c, "order.submit", keyOptional)
	if err != nil {
		return err
	}
	if err := s.checkCustomerID(c, "customer_id", body.CustomerID); err != nil {
		return err
	}
	request.Form = &token.Form{BizType: orderForm, Caller: request.By.Scope(), Token: params.IdempotentToken, Hash: hashOf(c, body)}
	answer, err := s.Shop.CreateOrder(ctxOf(c), request, body)
	return s.respond(c, answer, err)
}

func (s *Server) CreateOrder(c echo.Context, _ api.CreateOrderParams) error {
	body, err := decode[api.NewOrder](c)
	if err != nil {
		return err
	}
	if err := s.checkCustomerID(c, "customer_id", body.CustomerID); err != nil {
		return err
	}
	// An order that the shop has numbered needs no key, since its number identifies it.
	request, err := identify(c, "order.create", keyPolicy(body.OrderNo == nil), body)
	if err != nil {
		return err
	}
	answer, err := s.Shop.CreateOrder(ctxOf(c), request, body)
	return s.respond(c, answer, err)
}

func (s *Server) GetOrder(c echo.Context, orderNo string) error {
	o, err := s.Shop.GetOrder(ctxOf(c), callerOf(c), orderNo)
	if err != nil {
		return err
	}
	return showVersion(c, s.Shop.View(o), o.Version)
}

func (s *Server) EditOrder(c echo.Context, orderNo string, params api.EditOrderParams) error {
	edit, err := decodeVersioned[api.OrderEdit](c, params.IfMatch)
	if err != nil {
		return err
	}
	if params.IfMatch == "" {
		return errs.New(errs.VersionRequired, "send the version that you edited as If-Match")
	}
	request, err := identify(c, "order.edit", keyOptional, edit)
	if err != nil {
		return err
	}
	answer, err := s.Shop.EditOrder(ctxOf(c), request, orderNo, edit.Version, edit.Body)
	return s.respond(c, answer, err)
}

func (s *Server) DropUnits(c echo.Context, orderNo string, _ api.DropUnitsParams) error {
	body, request, err := readWrite[api.NewDrop](c, "order.drop", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.DropUnits(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) CancelOrder(c echo.Context, orderNo string, _ api.CancelOrderParams) error {
	body, request, err := readWrite[api.Cancellation](c, "order.cancel", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.CancelOrder(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) CaptureOrder(c echo.Context, orderNo string, _ api.CaptureOrderParams) error {
	body, request, err := readWrite[api.NewCapture](c, "order.capture", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.CaptureOrder(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) ShipOrder(c echo.Context, orderNo string, _ api.ShipOrderParams) error {
	body, request, err := readWrite[api.Shipment](c, "order.ship", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.ShipOrder(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) CompleteOrder(c echo.Context, orderNo string, _ api.CompleteOrderParams) error {
	_, request, err := readWrite[nothing](c, "order.complete", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.CompleteOrder(ctxOf(c), request, orderNo)
	return s.respond(c, answer, err)
}

func (s *Server) AddNote(c echo.Context, orderNo string, _ api.AddNoteParams) error {
	body, request, err := readWrite[api.NewNote](c, "note.add", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.AddNote(ctxOf(c), request, orderNo, body.Text)
	return s.respond(c, answer, err)
}

func (s *Server) ListNotes(c echo.Context, orderNo string, params api.ListNotesParams) error {
	list, err := order.ListNotes(ctxOf(c), s.Shop.DB, orderNo, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, shop.NoteView, list, err)
}

func (s *Server) CreateCustomerToken(c echo.Context) error {
	body, request, err := readWrite[api.NewCustomerToken](c, "customer-token.create", keyOptional)
	if err != nil {
		return err
	}
	if err := s.checkCustomerID(c, "customer_id", body.CustomerID); err != nil {
		return err
	}
	answer, err := s.Shop.MintCustomerToken(ctxOf(c), request, body)
	return s.respond(c, answer, err)
}
