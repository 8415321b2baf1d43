package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"orderd/internal/app"
	"orderd/internal/webhook"
)

type webhookCommand struct {
	Storage app.Storage `embed:""`

	Add    webhookAddCommand    `cmd:"" help:"Store a receiver and print its secret, once."`
	List   webhookListCommand   `cmd:"" help:"List the stored receivers."`
	Rotate webhookRotateCommand `cmd:"" help:"Give a receiver a new secret and print it; the old one signs too, for a while."`
	Remove webhookRemoveCommand `cmd:"" help:"Stop sending to a receiver, and forget its URL and secrets."`
}

type webhookAddCommand struct {
	Name  string   `arg:"" help:"What to call the receiver."`
	URL   string   `arg:"" help:"Where its events are posted."`
	Types []string `env:"-" placeholder:"TYPE" help:"The event types that it gets, such as order.paid,refund.*; all if not given."`
}

func (c webhookAddCommand) Run(ctx context.Context, parent *webhookCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	r, err := webhook.AddReceiver(ctx, d, c.Name, c.URL, c.Types)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Added the receiver %s. Its secret is not shown again, so keep it now:\n", r.Label())
	fmt.Println(r.Secret)
	return nil
}

type webhookListCommand struct{}

func (webhookListCommand) Run(ctx context.Context, parent *webhookCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	receivers, err := webhook.ListReceivers(d.Read(ctx))
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tHOST\tTYPES\tCREATED\tOLD SECRET SIGNS UNTIL")
	for _, r := range receivers {
		until := "-"
		if end := r.RotationEnd(d.Now()); end != nil {
			until = end.Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.Name, r.Origin(), strings.ReplaceAll(r.Types.String(), " ", ""), r.CreatedAt.Format(time.RFC3339), until)
	}
	return table.Flush()
}

type webhookRotateCommand struct {
	Name    string        `arg:"" help:"The receiver's name."`
	Overlap time.Duration `default:"24h" env:"-" help:"How long its earlier secrets go on signing, at most; 0s if one has leaked."`
}

func (c webhookRotateCommand) Run(ctx context.Context, parent *webhookCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	r, err := webhook.RotateSecret(ctx, d, c.Name, c.Overlap)
	if err != nil {
		return err
	}
	if end := r.RotationEnd(d.Now()); end != nil {
		fmt.Fprintf(os.Stderr, "The old secret signs too until %s. Give %s the new one before then:\n", end.Format(time.RFC3339), r.Name)
	} else {
		fmt.Fprintf(os.Stderr, "The old secret no longer signs. Give %s the new one now:\n", r.Name)
	}
	fmt.Println(r.Secret)
	return nil
}

type webhookRemoveCommand struct {
	Name string `arg:"" help:"The receiver's name."`
}

func (c webhookRemoveCommand) Run(ctx context.Context, parent *webhookCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	waiting, err := webhook.RemoveReceiver(ctx, d, c.Name)
	if err != nil {
		return err
	}
	if waiting > 0 {
		fmt.Fprintf(os.Stderr, "Deliveries left waiting: %d. They are sent if you add %s again with the same URL.\n", waiting, c.Name)
	}
	return nil
}
