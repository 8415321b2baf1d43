// Package web holds what the API, the console and the checkout page share: a request's time limit, the
// words for its failure, uploads and downloads, styles and scripts, and amounts as people type them.
package web

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"sync"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/ident"
)

const (
	policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed static
var static embed.FS

var staticVersion = sync.OnceValue(func() string {
	names, _ := fs.Glob(static, "static/*") // Embedded files cannot fail to be read.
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
