// Package web holds what the console and the checkout page share: styles, scripts, the content
// security policy, and amounts as people read and type them.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/ident"
)

const (
	policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	requestTimeout = 25 * time.Second
)

//go:embed static
var static embed.FS

var staticVersion = sync.OnceValue(func() string {
	names, _ := fs.Glob(static, "static/*") // embedded files cannot fail to be read
	contents := make([]string, len(names))
	for i, name := range names {
		content, _ := static.ReadFile(name)
		contents[i] = string(content)
	}
	return ident.Derive("", contents...)[:10]
})

// Static is the path of an embedded file. It changes with the files, so browsers may keep them.
func Static(name string) string { return "/static/" + name + "?v=" + staticVersion() }

// MountStatic serves the embedded files.
func MountStatic(e *echo.Echo) {
	e.GET("/static/:file", func(c echo.Context) error {
		if c.QueryParam("v") == staticVersion() {
			c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
		}
		return echo.StaticFileHandler("static/"+c.Param("file"), static)(c)
	})
}

// Funcs are for every template.
var Funcs = template.FuncMap{"static": Static, "money": Money, "number": Number}

// Render sends a page whole or not at all.
func Render[Data any](c echo.Context, status int, page *template.Template, data Data) error {
	var html bytes.Buffer
	if err := page.Execute(&html, data); err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentSecurityPolicy, policy)
	c.Response().Header().Set(echo.HeaderXFrameOptions, "DENY")
	return c.HTMLBlob(status, html.Bytes())
}

// Context bounds a request. A write goes on when its browser hangs up, as it does on a double click.
func Context(c echo.Context) (context.Context, context.CancelFunc) {
	ctx := c.Request().Context()
	if c.Request().Method != http.MethodGet {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, requestTimeout)
}

// Refusal turns any error into one that a person may read.
func Refusal(err error) *errs.Error {
	if refusal, ok := errors.AsType[*errs.Error](err); ok {
		return refusal
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errs.New(errs.TooLarge, "the form is larger than %s bytes", Number(tooLarge.Limit))
	}
	if db.Transient(err) {
		return errs.New(errs.Unavailable, "the database did not answer in time; try again")
	}
	return errs.New(errs.Internal, "something went wrong; the log has it under this request's id")
}
