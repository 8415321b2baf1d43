package httpapi

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/idempotent"
	"orderd/internal/ident"
	"orderd/internal/render"
)

const (
	headerKey      = "Idempotency-Key"
	headerKeyAlias = "X-Idempotency-Key"
	headerReplayed = "Idempotent-Replayed"
	headerLayer    = "Idempotency-Layer"
	headerETag     = "ETag"
)

type (
	answer = idempotent.Response
	// effect is the database work of a write. Its answer is rendered inside the transaction, so
	// that the first caller and every repeat get the same bytes.
	effect = func(*db.Tx) (answer, error)
)

// keyPolicy says whether a route needs an idempotency key. Every write honours one.
type keyPolicy bool

const (
	keyRequired keyPolicy = true
	keyOptional keyPolicy = false
)

// write runs an effect once per key, and sends its answer.
func write[Body any](s *Server, c echo.Context, operation string, policy keyPolicy, body Body, do effect) error {
	request, err := keyed(c, operation, policy, body)
	if err != nil {
		return err
	}
	a, err := s.Records.Do(ctxOf(c), request, do)
	return s.send(c, a, err)
}

// keyed identifies a request. operation is stored with the key, so it must never be renamed.
func keyed[Body any](c echo.Context, operation string, policy keyPolicy, body Body) (idempotent.Request, error) {
	key, err := keyOf(c)
	if err == nil && key == "" && policy == keyRequired {
		err = errs.New(errs.KeyMissing, "this request needs an Idempotency-Key header")
	}
	if err != nil || key == "" {
		return idempotent.Request{}, err
	}
	return idempotent.Request{Scope: operation + " " + callerOf(c).Scope(), Key: key, Hash: hashOf(c, body)}, nil
}

// hashOf covers the decoded body, so JSON spacing and key order make no difference.
func hashOf[Body any](c echo.Context, body Body) string {
	return ident.Derive("", c.Request().URL.Path, string(render.JSON(body)))
}

func keyOf(c echo.Context) (string, error) {
	key, alias := c.Request().Header.Get(headerKey), c.Request().Header.Get(headerKeyAlias)
	if key == "" && alias == "" {
		return "", nil
	}
	key, alias = unquote(cmp.Or(key, alias)), unquote(cmp.Or(alias, key))
	if key != alias {
		return "", errs.Invalid("%s and %s differ", headerKey, headerKeyAlias)
	}
	if key == "" || len(key) > 255 || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errs.Invalid("%s must be 1 to 255 printable ASCII characters", headerKey)
	}
	return key, nil
}

func unquote(key string) string {
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		return key[1 : len(key)-1]
	}
	return key
}

// made is the answer to a write. If it changed nothing, it is the answer to a repeat that layer stopped.
func made[View any](status int, view View, effect string, changed bool, layer errs.Layer) answer {
	return madeJSON(status, render.JSON(view), effect, changed, layer)
}

func madeJSON(status int, body []byte, effect string, changed bool, layer errs.Layer) answer {
	a := answer{Status: status, Body: body, Effect: effect}
	if !changed {
		a.Status, a.Layer = http.StatusOK, layer
	}
	return a
}

func withVersion(a answer, version int64) answer {
	a.ETag = `"` + strconv.FormatInt(version, 10) + `"`
	return a
}

func (s *Server) send(c echo.Context, a answer, err error) error {
	if err != nil {
		return err
	}
	if a.ETag != "" {
		c.Response().Header().Set(headerETag, a.ETag)
	}
	s.replayed(c, a.Layer)
	return c.JSONBlob(a.Status, a.Body)
}

func (s *Server) replayed(c echo.Context, layer errs.Layer) {
	if layer != "" {
		c.Response().Header().Set(headerReplayed, "true")
		s.credit(c, layer)
	}
}

// credit names the layer that stopped a request, if one did.
func (s *Server) credit(c echo.Context, layer errs.Layer) {
	if layer != "" {
		c.Response().Header().Set(headerLayer, string(layer))
		s.Metrics.Duplicate(layer)
	}
}

func show[View any](c echo.Context, view View) error {
	return c.JSONBlob(http.StatusOK, render.JSON(view))
}

func showList[Row, View any](c echo.Context, view func(Row) View, list db.List[Row], err error) error {
	if err != nil {
		return err
	}
	views := make([]View, len(list.Rows))
	for i, row := range list.Rows {
		views[i] = view(row)
	}
	return show(c, struct {
		Data       []View  `json:"data"`
		NextCursor *string `json:"next_cursor"`
	}{views, api.OrNull(list.Next)})
}
