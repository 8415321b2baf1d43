package httpapi

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/web"
)

// observe gives each request an id, turns a panic into a 500, and logs and counts the answer.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began, request, response := time.Now(), c.Request(), c.Response()
		id := request.Header.Get(echo.HeaderXRequestID)
		if valid.Name("", id, "_.:-") != nil {
			id = rand.Text()[:16]
		}
		response.Header().Set(echo.HeaderXRequestID, id)
		response.Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
		response.Header().Set(echo.HeaderCacheControl, "no-store")
		err := recovered(next, c)
		if err != nil {
			c.Error(err)
		}

		// The pattern, not the path: a checkout link is a secret, and a path is users' text.
		route := request.Method + " " + c.Path()
		if c.Path() == "" || response.Status == http.StatusMethodNotAllowed {
			route = "unknown"
		}
		took, level := time.Since(began), slog.LevelInfo
		s.Metrics.Request(route, response.Status, took)
		attrs := []slog.Attr{
			slog.String("request_id", id), slog.String("route", route), slog.Int("status", response.Status),
			slog.Int64("ms", took.Milliseconds()),
		}
		for _, attr := range []slog.Attr{
			slog.String("actor", callerOf(c).Actor), slog.String("order_no", valid.Clip(c.Param("order_no"))),
			slog.String("layer", response.Header().Get(web.HeaderLayer)),
		} {
			if attr.Value.String() != "" {
				attrs = append(attrs, attr)
			}
		}
		if err != nil {
			attrs = append(attrs, slog.String("error", err.Error()))
		}
		if response.Status >= http.StatusInternalServerError {
			level = slog.LevelError
		} else if isProbe(c) {
			level = slog.LevelDebug
		}
		s.Log.LogAttrs(request.Context(), level, "request", attrs...)
		return nil
	}
}

func recovered(next echo.HandlerFunc, c echo.Context) (err error) {
	defer func() {
		if p := recover(); p == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
			panic(p)
		} else if p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return next(c)
}

func isProbe(c echo.Context) bool {
	return c.Path() == "/healthz" || c.Path() == "/readyz" || c.Path() == "/metrics"
}

// shed refuses at once what is beyond the instance's capacity, which bounds memory and waiting.
func shed(inFlightMax int) echo.MiddlewareFunc {
	slots := make(chan struct{}, inFlightMax)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if isProbe(c) {
				return next(c)
			}
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
				return next(c)
			default:
				return errs.New(errs.Unavailable, "this instance is overloaded; nothing was done, so send it again")
			}
		}
	}
}

// AnswerHead serves HEAD wherever the router serves GET. The router gets a copy of the request, so
// net/http still sees a HEAD, and leaves the body out.
func AnswerHead(router http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			r = web.HeadAsGet(r)
		}
		router.ServeHTTP(w, r)
	})
}

func cors(origins []string) echo.MiddlewareFunc {
	return middleware.CORSWithConfig(middleware.CORSConfig{
		Skipper:      func(c echo.Context) bool { return !strings.HasPrefix(c.Request().URL.Path, "/api/") },
		AllowOrigins: origins,
		AllowHeaders: []string{
			echo.HeaderAuthorization, echo.HeaderContentType, echo.HeaderXRequestID,
			headerIfMatch, headerIfNoneMatch, headerKey, headerKeyAlias, "Idempotent-Token", auth.HeaderOnBehalfOf,
			"traceparent", "tracestate", "baggage", // OpenTelemetry's browser SDK sends all three.
		},
		ExposeHeaders: []string{headerReplayed, web.HeaderLayer, headerETag, echo.HeaderRetryAfter, echo.HeaderXRequestID},
		MaxAge:        600,
	})
}

// ipExtractor believes X-Forwarded-For from the listed proxies alone. Echo would also trust any private address.
func ipExtractor(proxies []*net.IPNet) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(proxy))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}
