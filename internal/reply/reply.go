// Package reply holds what the API and the pages do alike around a request: its time limit, the
// words for its failure, and sending a long file.
package reply

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/db"
	"orderd/internal/errs"
)

const timeout = 25 * time.Second

// Context bounds a request. A write goes on when its client hangs up, so that the retry finds an answer.
func Context(c echo.Context) (context.Context, context.CancelFunc) {
	ctx := c.Request().Context()
	if c.Request().Method != http.MethodGet {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// LongContext lifts the usual limits for a file on its way up or down. It is for admitted callers.
func LongContext(c echo.Context, span time.Duration) (context.Context, context.CancelFunc) {
	deadline, connection := time.Now().Add(span), http.NewResponseController(c.Response().Writer)
	_ = connection.SetReadDeadline(deadline) // these fail only where there is no deadline to lift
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

// CSV streams a download. If that fails midway it cuts the connection, so that a part cannot pass for the whole.
func CSV(c echo.Context, log *slog.Logger, fileName string, write func(io.Writer) error) error {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, `attachment; filename="`+fileName+`"`)
	err := write(c.Response())
	if err != nil && c.Response().Committed {
		log.Warn("a download was cut short", "file", fileName, "error", err)
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		header.Del(echo.HeaderContentType)
		header.Del(echo.HeaderContentDisposition)
	}
	return err
}
