package httpapi

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/internal/gateway"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/web"
)

// receiveCallback answers in the gateway's own form. Anything but a success has it sent again.
func (s *Server) receiveCallback(c echo.Context) error {
	name := c.Param("gateway")
	gateway, configured := s.Shop.Gateways[name]
	if !configured {
		return db.NotFound("configured gateway", name)
	}
	body, err := readBody(c)
	if err != nil {
		return s.refuseCallback(c, gateway, err)
	}
	if err := checkEntries(body, callbackEntriesMax); err != nil {
		return s.refuseCallback(c, gateway, err)
	}
	outcome, err := s.Shop.TakeCallback(ctxOf(c), gateway, c.Request().Header, body)
	if err != nil {
		return s.refuseCallback(c, gateway, err)
	}

	s.Metrics.Callback(name, outcome.Name)
	if outcome.IsRepeat() {
		c.Response().Header().Set(headerReplayed, "true")
	}
	web.ReportLayer(c, s.Metrics, outcome.Layer)
	gateway.Acknowledge(c.Response(), http.StatusOK, nil)
	return nil
}

// refuseCallback returns the error, to be logged, and sent as a problem if the gateway has no form of its own.
func (s *Server) refuseCallback(c echo.Context, from gateway.Gateway, err error) error {
	outcome := "failed"
	switch {
	case errors.Is(err, gateway.ErrProbe):
		outcome = "probe"
	case errs.Definite(err):
		outcome = "refused"
	}
	s.Metrics.Callback(c.Param("gateway"), outcome)
	refusal := refusalOf(c, err)
	from.Acknowledge(c.Response(), refusal.Code.Status(), refusal)
	return err
}
