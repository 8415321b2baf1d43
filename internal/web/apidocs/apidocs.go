// Package apidocs shows the embedded OpenAPI spec as one page that needs no script and no network.
package apidocs

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/labstack/echo/v4"

	"orderd/api"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	styleHash = sha256.Sum256([]byte(pageCSS))
	policy    = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
)

// page is made when it is first asked for, so that a start does not wait for it.
var page = sync.OnceValues(func() ([]byte, error) {
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		return nil, err
	}
	layout, err := template.New("page").Funcs(template.FuncMap{
		"css": func() template.CSS { return template.CSS(pageCSS) }, "markdown": markdown, "json": indentedJSON,
		"operations": operations, "fields": fields, "typeOf": typeOf, "limits": limits, "example": example,
	}).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, spec)
	return out.Bytes(), err
})

// Show answers with the page.
func Show(c echo.Context) error {
	content, err := page()
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentSecurityPolicy, policy)
	return c.HTMLBlob(http.StatusOK, content)
}
