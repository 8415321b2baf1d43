package httpapi

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/event"
)

func (s *Server) ListEvents(c echo.Context, params api.ListEventsParams) error {
	if err := checkEnum("type", params.Type); err != nil {
		return err
	}
	filter := event.Filter{OrderNo: params.OrderNo, Type: params.Type}
	list, err := event.Feed(ctxOf(c), s.DB, filter, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, event.Event.View, list, err)
}

func (s *Server) ResendEvent(c echo.Context, id string, _ api.ResendEventParams) error {
	body, err := decode[nothing](c)
	if err != nil {
		return err
	}
	e, err := event.Get(ctxOf(c), s.DB, id)
	if err != nil {
		return err
	}
	return write(s, c, "event.resend", keyOptional, body, func(tx *db.Tx) (answer, error) {
		return made(http.StatusOK, e.View(), "event:"+id, true, ""), s.Webhooks.Resend(tx, e)
	})
}
