package httpapi

import (
	"errors"
	"net/http"
	"regexp"
	"slices"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/web"
)

// refusalOf also puts the router's own errors into orderd's words.
func refusalOf(c echo.Context, err error) *errs.Error {
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		switch routing.Code {
		case http.StatusNotFound:
			return errs.New(errs.NotFound, "there is no such route; /openapi.yaml lists them")
		case http.StatusMethodNotAllowed:
			return errs.New(errs.MethodNotAllowed, "this route does not take that method")
		case http.StatusBadRequest:
			message, _ := routing.Message.(string)
			return badParameter(c, message)
		}
	}
	return web.Refusal(err)
}

// routerComplaint finds the parameter in the generated router's messages, which are all that it gives.
var routerComplaint = regexp.MustCompile(`^(Invalid format for parameter|Expected one value for) ([\w-]+)`)

// badParameter says what a parameter must be. The router's own message speaks of Go's types.
func badParameter(c echo.Context, message string) *errs.Error {
	complaint := routerComplaint.FindStringSubmatch(message)
	if complaint == nil {
		return errs.Invalid("a parameter is missing or cannot be read; /openapi.yaml lists those of this route")
	}
	name := complaint[2]
	sent := len(c.QueryParams()[name]) + len(c.Request().Header.Values(name))
	switch {
	case slices.Contains(c.ParamNames(), name):
		return errs.Invalid("%s in the path is empty or malformed; check it, and percent-encode it once", name)
	case sent > 1:
		return errs.Invalid("%s was sent %d times; send it once", name, sent)
	case sent == 0, c.QueryParam(name)+c.Request().Header.Get(name) == "":
		return errs.Invalid("%s has no value; give it one", name)
	}
	switch parameterType(name) {
	case "integer":
		return errs.Invalid("%s must be a whole number, within the range that /openapi.yaml gives", name)
	case "boolean":
		return errs.Invalid("%s must be true or false", name)
	default:
		return errs.Invalid("%s cannot be read; /openapi.yaml gives its format", name)
	}
}

func (s *Server) answerError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	refusal, header := refusalOf(c, err), c.Response().Header()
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
		Type:         "about:blank",
		Title:        http.StatusText(status),
		Status:       status,
		Code:         api.ProblemCode(refusal.Code),
		Detail:       refusal.Detail,
		RequestID:    header.Get(echo.HeaderXRequestID),
		ResumeCursor: refusal.ResumeCursor,
	}))
}
