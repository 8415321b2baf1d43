// Package apidocs serves Swagger UI at /docs. All of it is in the binary, so it needs no network.
package apidocs

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"

	"github.com/labstack/echo/v4"
	swaggerui "github.com/swaggest/swgui/v5/static"
	"github.com/vearutop/statigz"
)

// People paste API keys into this page, so it may load from and talk to orderd alone.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

var (
	//go:embed page.html
	pageHTML string
	//go:embed start.js
	startScript []byte

	page = template.Must(template.New("page").Parse(pageHTML))
)

// Route adds the page and its files to a router.
func Route(router *echo.Echo) {
	router.GET("/docs", showPage("."))
	router.GET("/docs/", showPage(".."))
	router.GET("/docs/start.js", func(c echo.Context) error {
		return c.Blob(http.StatusOK, "text/javascript; charset=utf-8", startScript)
	})

	// Swagger UI's files are stored compressed. statigz unpacks them for a client that needs it.
	files := echo.WrapHandler(http.StripPrefix("/docs", statigz.FileServer(swaggerui.FS)))
	for _, name := range []string{"swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"} {
		router.GET("/docs/"+name, func(c echo.Context) error {
			c.Response().Header().Set(echo.HeaderCacheControl, "no-cache") // A browser may keep it, and asks by its ETag.
			return files(c)
		})
	}
}

// showPage takes the way from the page to orderd's root. Relative links also work behind a proxy that adds a prefix.
func showPage(root string) echo.HandlerFunc {
	return func(c echo.Context) error {
		var content bytes.Buffer
		if err := page.Execute(&content, root); err != nil {
			return err
		}
		c.Response().Header().Set(echo.HeaderContentSecurityPolicy, policy)
		return c.HTMLBlob(http.StatusOK, content.Bytes())
	}
}
