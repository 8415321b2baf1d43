package httpapi

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/errs"
)

// checkQuery refuses a query that would be partly ignored: a misspelt filter would list everything,
// and a refund's amount in the query would refund all. It then drops the empty parameters.
func checkQuery(known []string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			address := c.Request().URL
			if address.RawQuery == "" {
				return next(c)
			}
			query, err := url.ParseQuery(address.RawQuery)
			if err != nil {
				return errs.Invalid("the query cannot be read: %.100s", err)
			}
			for _, name := range slices.Sorted(maps.Keys(query)) {
				// Browsers' libraries add such a parameter to get past caches.
				if !strings.HasPrefix(name, "_") && !slices.Contains(known, name) {
					return unknownParameter(name, known)
				}
				query[name] = slices.DeleteFunc(query[name], func(value string) bool { return value == "" })
			}
			address.RawQuery = query.Encode()
			return next(c)
		}
	}
}

func unknownParameter(name string, known []string) error {
	if len(known) == 0 {
		return errs.Invalid("unknown query parameter %.80q: this route takes none", name)
	}
	return errs.Invalid("unknown query parameter %.80q: this route takes %s", name, strings.Join(known, ", "))
}
