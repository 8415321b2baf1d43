package httpapi

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/idempotent"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/shop"
)

const (
	headerKey      = "Idempotency-Key"
	headerKeyAlias = "X-Idempotency-Key"
)

// keyPolicy says whether a route needs an idempotency key. Every write honours one.
type keyPolicy bool

const (
	keyRequired keyPolicy = true
	keyOptional keyPolicy = false
)

// readWrite decodes a write's body, and identifies the request.
func readWrite[Body any](c echo.Context, operation string, policy keyPolicy) (Body, shop.Request, error) {
	body, err := decode[Body](c)
	if err != nil {
		return body, shop.Request{}, err
	}
	request, err := identify(c, operation, policy, body)
	return body, request, err
}

// identify says who is asking, and under which key. operation is stored with the key, so it must never be renamed.
func identify[Body any](c echo.Context, operation string, policy keyPolicy, body Body) (shop.Request, error) {
	request := shop.Request{By: callerOf(c), Precondition: preconditionOf(c)}
	key, err := keyOf(c)
	switch {
	case err != nil:
		return request, err
	case key != "":
		request.Key = idempotent.Key{Scope: operation + " " + request.By.Scope(), Name: key, Hash: hashOf(c, body)}
	case policy == keyRequired:
		return request, errs.New(errs.KeyMissing, "this request needs an Idempotency-Key header")
	}
	return request, nil
}

// hashOf covers the decoded body, so JSON spacing and key order make no difference.
func hashOf[Body any](c echo.Context, body Body) string {
	return render.Hash(body, c.Request().URL.Path)
}

// versioned is a body together with the version that it applies to, so that a key's hash covers both.
type versioned[Body any] struct {
	Version int64
	Body    Body
}

func decodeVersioned[Body any](c echo.Context, ifMatch string) (v versioned[Body], err error) {
	if v.Body, err = decode[Body](c); err != nil {
		return v, err
	}
	v.Version, err = parseVersion(ifMatch)
	return v, err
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
