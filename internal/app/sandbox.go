package app

import (
	"context"
	"database/sql"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/gateway/sandbox"
	"orderd/internal/platform/errs"
)

// Anyone can pay any order with the sandbox. So unless it is asked for, it is there only for a trial on this machine.

const sandboxBodyBytesMax = 1 << 20

// wantsSandbox is true unasked only where nothing suggests real money.
func (a *App) wantsSandbox(ctx context.Context, otherGateways int) (bool, error) {
	s := a.Settings
	if s.Sandbox != nil {
		return *s.Sandbox, nil
	}
	if s.Storage.MySQL != "" || otherGateways > 0 || !isLoopback("http://"+s.Listen) || !isLoopback(s.PublicURL) {
		return false, nil
	}
	const query = `SELECT EXISTS (SELECT 1 FROM payment_record WHERE gateway <> @sandbox)
		OR EXISTS (SELECT 1 FROM attempts WHERE gateway <> @sandbox)`
	var realMoney bool
	err := a.DB.Read(ctx).Raw(query, sql.Named("sandbox", sandbox.Name)).Scan(&realMoney).Error
	if realMoney {
		a.Log.Warn("the sandbox is off, since the books have real payments; if they are only a trial's, set ORDERD_SANDBOX=true")
	}
	return !realMoney, err
}

func (i *Instance) routeSandbox() {
	serve := echo.WrapHandler(http.MaxBytesHandler(i.Sandbox.Handler(), sandboxBodyBytesMax))
	i.router.Any("/sandbox/*", func(c echo.Context) error {
		if i.Settings.Sandbox == nil && isForwarded(c.Request()) {
			return errs.New(errs.Forbidden, "the sandbox serves no request that came through a proxy, unless ORDERD_SANDBOX=true")
		}
		return serve(c)
	})
}

// isForwarded knows a proxy by what it adds, or by the address that the browser had used. nginx adds
// nothing by default, but speaks HTTP/1.0.
func isForwarded(r *http.Request) bool {
	for name := range r.Header {
		if strings.Contains(name, "Forwarded") || strings.HasSuffix(name, "-Ip") || name == "Via" {
			return true
		}
	}
	origin := r.Header.Get(echo.HeaderOrigin)
	return !r.ProtoAtLeast(1, 1) || !isLoopback("http://"+r.Host) || origin != "" && !isLoopback(origin)
}
