package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// surviveHangUp keeps a server up through SIGHUP, which supervisors and log rotation send as "reload".
// On a terminal it means that the window has closed, so there it ends the context as SIGTERM does.
func surviveHangUp(ctx context.Context, log *slog.Logger) (context.Context, context.CancelFunc) {
	if term.IsTerminal(int(os.Stderr.Fd())) && !signal.Ignored(syscall.SIGHUP) {
		return signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		for range hangUps {
			log.Warn("SIGHUP changes nothing; settings are read at the start, so restart to change them")
		}
	}()
	return ctx, func() {}
}
