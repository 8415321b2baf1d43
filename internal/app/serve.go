package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/limit"
	"orderd/internal/web/apidocs"
	"orderd/internal/web/httpapi"
)

const (
	customerWritesPerMinute = 120
	drainTimeout            = 30 * time.Second
)

// Instance is an App that has its port and its routes.
type Instance struct {
	*App
	listener net.Listener
	api      *httpapi.Server
	router   *echo.Echo
}

// Listen takes the port and builds the instance. Requests wait until Serve is called.
func Listen(ctx context.Context, s Settings, log *slog.Logger) (*Instance, error) {
	proxies, err := parseProxies(s.TrustedProxies)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("ORDERD_LISTEN: %w", err)
	}
	s.Listen = listener.Addr().String()
	a, err := Open(ctx, s, log)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	i := &Instance{App: a, listener: listener, api: &httpapi.Server{
		Shop:           a.Shop,
		Metrics:        a.Metrics,
		Log:            log,
		CustomerLimit:  limit.Window{Redis: a.Redis, Name: a.DB.ID + " customers", Turns: customerWritesPerMinute, Length: time.Minute},
		TokenTTL:       s.TokenTTL,
		InFlightMax:    s.MaxInFlight,
		CORSOrigins:    a.Settings.CORSOrigins,
		TrustedProxies: proxies,
	}}
	if err = a.agreeOnZone(ctx); err == nil {
		err = i.route()
	}
	if err != nil {
		_ = listener.Close()
		a.Close()
		return nil, err
	}
	return i, nil
}

func (i *Instance) route() (err error) {
	if i.router, err = i.api.Echo(); err != nil {
		return err
	}
	apidocs.Route(i.router)
	if i.tracer != nil {
		i.router.Pre(i.tracer.Middleware)
	}
	i.routePages()
	if i.Sandbox != nil {
		i.routeSandbox()
	}
	return nil
}

// URL is how this machine reaches the instance.
func (i *Instance) URL() string { return ownURL(i.Settings.Listen) }

// Serve answers requests and runs the workers. When ctx ends it fails /readyz, lets requests in
// flight finish, hands its jobs back, and closes the App.
func (i *Instance) Serve(ctx context.Context) error {
	defer i.Close()
	stopWorkers := i.startWorkers(context.WithoutCancel(ctx))
	defer stopWorkers()
	server := &http.Server{
		Handler:           httpapi.AnswerHead(i.router),
		ErrorLog:          slog.NewLogLogger(i.Log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(i.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	i.Log.Info("shutting down")
	i.api.Draining.Store(true)
	time.Sleep(i.Settings.ShutdownDelay)
	stopWorkers() // They stop first, since they may be calling the sandbox through this very listener.
	i.client.CloseIdleConnections()
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	return server.Shutdown(drain)
}
