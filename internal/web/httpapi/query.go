package httpapi

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/errs"
)

// checkQuery refuses a query that would be partly ignored: a misspelt or empty filter would list
// everything, and a refund's amount in the query would refund all. It drops the other empty parameters.
func checkQuery(op operation) echo.MiddlewareFunc {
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
				if !strings.HasPrefix(name, "_") && !slices.Contains(op.Query, name) {
					return unknownParameter(name, op.Query)
				}
				if slices.Contains(op.Filters, name) && slices.ContainsFunc(query[name], isBlank) {
					return errs.Invalid("%s is empty; give it a value, or leave it out to list without that filter", name)
				}
				query[name] = slices.DeleteFunc(query[name], func(value string) bool { return value == "" })
			}
			address.RawQuery = query.Encode()
			return next(c)
		}
	}
}

func isBlank(value string) bool { return strings.TrimSpace(value) == "" }

func unknownParameter(name string, known []string) error {
	if len(known) == 0 {
		return errs.Invalid("unknown query parameter %.80q: this route takes none", name)
	}
	return errs.Invalid("unknown query parameter %.80q: this route takes %s", name, strings.Join(known, ", "))
}
