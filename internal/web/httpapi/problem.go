package httpapi

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
	"orderd/internal/web"
)

// refusalOf also puts the router's own errors into orderd's words.
func refusalOf(err error) *errs.Error {
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		switch routing.Code {
		case http.StatusNotFound:
			return errs.New(errs.NotFound, "there is no such route; /openapi.yaml lists them")
		case http.StatusMethodNotAllowed:
			return errs.New(errs.MethodNotAllowed, "this route does not take that method")
		case http.StatusBadRequest:
			message, _ := routing.Message.(string)
			return errs.Invalid("%s", valid.Clip(message))
		}
	}
	return web.Refusal(err)
}

func (s *Server) answerError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	refusal, header := refusalOf(err), c.Response().Header()
	status := refusal.Code.Status()
	web.ReportLayer(c, s.Metrics, refusal.Layer)
	switch refusal.Code {
	case errs.InProgress, errs.RateLimited, errs.GatewayError, errs.Unavailable:
		web.SetRetryAfter(c, refusal.RetryAfter)
	case errs.Unauthorized:
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	default:
	}
	_ = c.Blob(status, "application/problem+json", render.JSON(api.Problem{
		Type: "about:blank", Title: http.StatusText(status), Status: status,
		Code: api.ProblemCode(refusal.Code), Detail: refusal.Detail, RequestID: header.Get(echo.HeaderXRequestID),
	}))
}
