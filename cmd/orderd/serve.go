package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orderd/internal/app"
)

type serveCommand struct {
	Settings app.Settings `embed:""`
}

func (c serveCommand) Run(ctx context.Context) error {
	instance, err := app.Listen(ctx, c.Settings, newLog(c.Settings.LogLevel))
	if err != nil {
		return err
	}
	printWelcome(instance)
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
	if gateways := slices.Sorted(maps.Keys(i.Payments.Gateways)); len(gateways) > 0 {
		line("Gateways", strings.Join(gateways, ", "))
	}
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
