// Package httpapi serves the API of api/openapi.yaml.
package httpapi

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/limit"
	"orderd/internal/platform/metrics"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// Server implements the generated ServerInterface.
type Server struct {
	Shop          *shop.Shop
	CustomerLimit limit.Window
	Metrics       *metrics.Metrics
	Log           *slog.Logger

	TokenTTL       time.Duration
	InFlightMax    int
	CORSOrigins    []string
	TrustedProxies []*net.IPNet

	// Draining fails /readyz, so that a load balancer stops sending before the listener closes.
	Draining atomic.Bool

	// Customers have downloads of their own, so that they cannot keep the shop from its exports.
	shopDownloads, customerDownloads web.Downloads
}

// Echo returns the router. Routes added to it share its logging, limits and error handling.
func (s *Server) Echo() (*echo.Echo, error) {
	guards, err := s.guards()
	if err != nil {
		return nil, err
	}
	downloadsMax := min(web.DownloadsMax, max(1, s.InFlightMax/4))
	s.shopDownloads = web.NewDownloads(downloadsMax, s.Log)
	s.customerDownloads = web.NewDownloads(downloadsMax, s.Log)

	e := echo.New()
	e.HTTPErrorHandler, e.IPExtractor = s.answerError, ipExtractor(s.TrustedProxies)
	e.Use(s.observe)
	if len(s.CORSOrigins) > 0 {
		e.Use(cors(s.CORSOrigins))
	}
	e.Use(shed(s.InFlightMax))
	RegisterHandlersWithOptions(e, s, RegisterHandlersOptions{OperationMiddlewares: guards})
	e.POST("/api/callbacks/:gateway", s.receiveCallback, guards["receiveCallback"]...)
	e.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", api.Spec) })
	return e, nil
}

func (s *Server) GetHealth(c echo.Context) error { return show(c, api.Health{Status: "ok"}) }

func (s *Server) GetReadiness(c echo.Context) error {
	if s.Draining.Load() {
		return errs.New(errs.Unavailable, "this instance is shutting down")
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), 2*time.Second)
	defer cancel()
	if err := s.Shop.DB.CheckWritable(ctx); err != nil {
		return errs.New(errs.Unavailable, "the database is not answering, or takes no writes").Because(err)
	}
	return s.GetHealth(c)
}

func (s *Server) GetMetrics(c echo.Context) error { return echo.WrapHandler(s.Metrics.Handler)(c) }
