package web

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/metrics"
)

const requestTimeout = 25 * time.Second

// Context bounds a request. A write goes on when its client hangs up, so that the retry finds an answer.
func Context(c echo.Context) (context.Context, context.CancelFunc) {
	ctx := c.Request().Context()
	if c.Request().Method != http.MethodGet {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, requestTimeout)
}

// LongContext lifts the usual limits for a file on its way up or down. It is for admitted callers.
func LongContext(c echo.Context, span time.Duration) (context.Context, context.CancelFunc) {
	deadline, connection := time.Now().Add(span), http.NewResponseController(c.Response().Writer)
	_ = connection.SetReadDeadline(deadline) // These fail only where there is no deadline to lift.
	_ = connection.SetWriteDeadline(deadline.Add(time.Minute))
	return context.WithDeadline(context.WithoutCancel(c.Request().Context()), deadline)
}

// Refusal turns any error into one that a caller may read.
func Refusal(err error) *errs.Error {
	if refusal, ok := errors.AsType[*errs.Error](err); ok {
		return refusal
	}
	if db.Transient(err) {
		return errs.New(errs.Unavailable, "the database did not answer in time; send the same request again")
	}
	return errs.New(errs.Internal, "something went wrong; the log has it under this request's id")
}

// HeaderLayer names the layer that stopped a request.
const HeaderLayer = "Idempotency-Layer"

// ReportLayer tells the caller and the metrics which layer stopped a request, if one did.
func ReportLayer(c echo.Context, m *metrics.Metrics, layer errs.Layer) {
	if layer != "" {
		c.Response().Header().Set(HeaderLayer, string(layer))
		m.Duplicate(layer)
	}
}

// SetRetryAfter rounds a wait up to whole seconds, and to one at least.
func SetRetryAfter(c echo.Context, wait time.Duration) {
	seconds := max(1, int(math.Ceil(wait.Seconds())))
	c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(seconds))
}
