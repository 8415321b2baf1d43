package httpapi

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

const (
	headerIfMatch     = "If-Match"
	headerIfNoneMatch = "If-None-Match"
	anyVersion        = "*"
)

// codingSuffix is what a proxy adds to the ETag of an answer that it compresses.
var codingSuffix = regexp.MustCompile(`-+(gzip|deflate|br|zstd)$`)

// parseVersion reads an If-Match header. It returns 0 if that names no version.
func parseVersion(ifMatch string) (int64, error) {
	if ifMatch == "" || ifMatch == anyVersion {
		return 0, nil
	}
	tag := strings.Trim(strings.TrimPrefix(ifMatch, "W/"), `"`)
	version, err := strconv.ParseInt(codingSuffix.ReplaceAllString(tag, ""), 10, 64)
	if err != nil || version < 0 {
		return 0, errs.Invalid(`If-Match must be one version, such as "3", or *`)
	}
	if version == 0 {
		return -1, nil // It is named, but never current.
	}
	return version, nil
}

// preconditionOf reads the two headers that take a star. A star is no part of a request's hash,
// because keys that were stored without it must still replay.
func preconditionOf(c echo.Context) shop.Precondition {
	header := c.Request().Header
	return shop.Precondition{
		MustExist:    header.Get(headerIfMatch) == anyVersion,
		MustNotExist: header.Get(headerIfNoneMatch) == anyVersion,
	}
}
