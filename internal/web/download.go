package web

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/errs"
)

// DownloadsMax is the most files that one kind of caller is sent at once.
const DownloadsMax = 8

// Downloads bounds the files that are on their way down. Each lasts as long as its reader likes, so without
// a bound they could take the place of every other request.
type Downloads struct {
	slots chan struct{}
	log   *slog.Logger
}

// NewDownloads allows so many files at once.
func NewDownloads(atOnce int, log *slog.Logger) Downloads {
	return Downloads{slots: make(chan struct{}, atOnce), log: log}
}

// CSV streams a download. If that fails midway it cuts the connection, so that a part cannot pass for the whole.
func (d Downloads) CSV(c echo.Context, fileName string, write func(io.Writer) error) error {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, `attachment; filename="`+fileName+`"`)
	err := d.send(c, write)
	if err != nil && c.Response().Committed {
		d.log.Warn("a download was cut short", "file", fileName, "error", err)
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		header.Del(echo.HeaderContentType)
		header.Del(echo.HeaderContentDisposition)
	}
	return err
}

func (d Downloads) send(c echo.Context, write func(io.Writer) error) error {
	if wasHead(c.Request()) {
		// The file is begun, so that a bad filter is refused as it is in a GET.
		if err := write(noBody{}); !errors.Is(err, errNoBody) {
			return err
		}
		return c.NoContent(http.StatusOK)
	}
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
		return write(c.Response())
	default:
		return errs.New(errs.Unavailable, "too many downloads are running; try again when one has ended")
	}
}

var errNoBody = errors.New("the answer to HEAD has no body")

// noBody ends a file at its first byte.
type noBody struct{}

func (noBody) Write([]byte) (int, error) { return 0, errNoBody }

type headKey struct{}

// HeadAsGet returns a copy of a HEAD request that is routed as a GET. A download still knows it for a HEAD.
func HeadAsGet(r *http.Request) *http.Request {
	r = r.Clone(context.WithValue(r.Context(), headKey{}, true))
	r.Method = http.MethodGet
	return r
}

func wasHead(r *http.Request) bool { return r.Context().Value(headKey{}) != nil }
