package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/term"

	"orderd/internal/app"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/platform/render"
	"orderd/internal/settlement"
)

// differencesShown keeps the readable report readable.
const differencesShown = 200

type reconcileCommand struct {
	Gateway  string       `required:"" env:"-" help:"custom, stripe, alipay, wechat or sandbox."`
	Date     string       `required:"" env:"-" placeholder:"YYYY-MM-DD" help:"A day in the gateway's own time zone."`
	File     *string      `env:"-" help:"The statement; - is standard input. Without it the gateway is asked, and missed payments are recorded."`
	JSON     bool         `env:"-" help:"Print the report as JSON."`
	Settings app.Settings `embed:""`
}

// Run exits with 1 if there are differences.
func (c reconcileCommand) Run(ctx context.Context) error {
	request := settlement.Request{Gateway: c.Gateway, Date: c.Date, Actor: "command:reconcile"}
	if c.File != nil {
		spool, err := spoolFile(*c.File)
		if err != nil {
			return err
		}
		defer spool.Close()
		request.File = spool.File()
	}
	c.Settings.Migrate = false // A mistyped folder must not pass for a shop without payments.
	a, err := app.Open(ctx, c.Settings, newLog(max(c.Settings.LogLevel, slog.LevelWarn)))
	if err != nil {
		return err
	}
	defer a.Close()
	if a.Sandbox != nil {
		stop, err := serveSandbox(a)
		if err != nil {
			return err
		}
		defer stop()
	}

	var bar progressBar
	if term.IsTerminal(int(os.Stderr.Fd())) {
		request.Progress = bar.show
	}
	report, err := a.Settlement.Run(ctx, request)
	bar.clear()
	if err != nil {
		return err
	}
	if c.JSON {
		_, err = fmt.Printf("%s\n", render.JSON(report.View()))
	} else {
		err = printReport(os.Stdout, report)
	}
	if err == nil && report.Day.Status != settlement.Balanced {
		return exitStatus(1)
	}
	return err
}

// spoolFile copies the statement, which may be a pipe, or change while it is being read.
func spoolFile(path string) (_ *settlement.Spool, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	spool, err := settlement.NewSpool()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(spool, file); err != nil {
		_ = spool.Close()
		return nil, err
	}
	return spool, nil
}

// serveSandbox gives this command a sandbox of its own on the same books, so that no server need be up.
func serveSandbox(a *app.App) (stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	provider, err := sandbox.New(a.DB, a.Settings.PublicURL, "http://"+listener.Addr().String(), http.DefaultClient, a.Log)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	a.Shop.AddGateway(provider.Gateway())
	server := &http.Server{Handler: provider.Handler(), ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends with stop.
	return func() { _ = server.Close() }, nil
}
