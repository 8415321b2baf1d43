package httpapi

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/payment"
)

// A callback is counted under a payment.Outcome, or under one of these.
const (
	callbackIgnored = "ignored"
	callbackRefused = "refused"
	callbackFailed  = "failed"
)

func (s *Server) receiveCallback(c echo.Context) error {
	name := c.Param("gateway")
	gateway, configured := s.Payments.Gateways[name]
	if !configured {
		return db.NotFound("configured gateway", name)
	}
	outcome, err := s.recordCallback(c, gateway)
	if err != nil {
		outcome = callbackFailed
		if errs.Definite(err) {
			outcome = callbackRefused
		}
		s.Metrics.Callback(name, string(outcome))
		refusal := refusalOf(err)
		gateway.Acknowledge(c.Response(), refusal.Code.Status(), refusal)
		return err // logged, and sent as a problem if the gateway has no form of its own
	}
	s.Metrics.Callback(name, string(outcome))
	if outcome == payment.Repeat {
		s.replayed(c, errs.LayerPayNo)
	}
	gateway.Acknowledge(c.Response(), http.StatusOK, nil)
	return nil
}

func (s *Server) recordCallback(c echo.Context, gateway payment.Gateway) (outcome payment.Outcome, err error) {
	body, err := readBody(c)
	if err != nil {
		return "", err
	}
	notices, err := gateway.ReadCallback(ctxOf(c), c.Request().Header, body)
	if err != nil || len(notices) == 0 {
		return callbackIgnored, err
	}
	err = s.DB.Batch(ctxOf(c), func(tx *db.Tx) error {
		outcome = ""
		for _, n := range notices {
			recorded, err := s.Payments.Record(tx, n)
			if err != nil {
				return err
			}
			if outcome != payment.Fresh {
				outcome = recorded
			}
		}
		return nil
	})
	return outcome, err
}
