package httpapi

import (
	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
)

func (s *Server) ListEvents(c echo.Context, params api.ListEventsParams) error {
	filter := event.Filter{OrderNo: api.OrZero(params.OrderNo), Type: event.Type(params.Type)}
	if filter.Type != "" && !params.Type.Valid() {
		if err := (event.Types{filter.Type}).Check(); err != nil {
			return err
		}
	}
	list, err := event.Feed(ctxOf(c), s.Shop.DB, filter, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, event.Event.View, list, err)
}

func (s *Server) ResendEvent(c echo.Context, id string, _ api.ResendEventParams) error {
	_, request, err := readWrite[nothing](c, "event.resend", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.ResendEvent(ctxOf(c), request, id, "")
	return s.respond(c, answer, err)
}
