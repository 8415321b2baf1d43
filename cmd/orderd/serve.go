package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"

	"orderd/internal/app"
)

// heapFloor is allocated and never touched, so it takes no memory itself. It spaces out the garbage
// collections of a small heap without multiplying a large one, as a higher GOGC would.
const heapFloor = 24 << 20

type serveCommand struct {
	Settings app.Settings `embed:""`
}

func (c serveCommand) Run(ctx context.Context) error {
	log := newLog(c.Settings.LogLevel)
	slog.SetDefault(log) // A worker's panic is logged there.
	ctx, stop := surviveHangUp(ctx, log)
	defer stop()
	c.Settings.Version = buildVersion()
	instance, err := app.Listen(ctx, c.Settings, log)
	if err != nil {
		return err
	}
	if unknown := app.UnknownVariables(); len(unknown) > 0 {
		log.Warn("these variables are not settings, and have no effect", "variables", unknown)
	}
	printWelcome(instance)
	defer runtime.KeepAlive(make([]byte, heapFloor))
	return instance.Serve(ctx)
}

func printWelcome(i *app.Instance) {
	line := func(label, value string) { fmt.Printf("  %-9s %s\n", label, value) }
	fmt.Printf("orderd is serving on %s\n\n", i.URL())
	if i.DB.Embedded() {
		line("Database", "embedded, in "+i.Settings.Storage.Data)
	} else {
		line("Database", "MySQL")
	}
	if gateways := slices.Sorted(maps.Keys(i.Shop.Gateways)); len(gateways) > 0 {
		line("Gateways", strings.Join(gateways, ", "))
	}
	line("Time zone", i.Settlement.Schedule.Zone.String())
	line("Console", consoleHint(i))
	key := "$ORDERD_API_KEY"
	switch file := i.Settings.KeyFile(); {
	case file != "":
		line("API key", "in "+file)
		key = "$(cat '" + strings.ReplaceAll(file, "'", `'\''`) + "')"
	case len(i.Settings.APIKey) > 0:
		line("API key", "from ORDERD_API_KEY")
	default:
		line("API key", "make one with: orderd key create --role admin")
	}
	fmt.Printf(`
Try this, twice:

  curl -i %s/api/orders -H "Authorization: Bearer %s" -H 'Idempotency-Key: first' \
    -d '{"customer_id": "c-7", "currency": "USD", "items": [{"name": "Oolong", "unit_amount": 1250, "quantity": 2}]}'

`, i.URL(), key)
}

// consoleHint tells a newcomer where the console is, and how to get in.
func consoleHint(i *app.Instance) string {
	if file := i.Settings.Storage.PasswordFile(); file != "" {
		return fmt.Sprintf("%s/console as %s; the password is in %s", i.URL(), app.FirstOperator, file)
	}
	return i.URL() + "/console; add an operator with: orderd operator create NAME --role admin"
}
