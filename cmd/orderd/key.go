package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"orderd/internal/app"
	"orderd/internal/auth"
)

type keyCommand struct {
	Storage app.Storage `embed:""`

	Create keyCreateCommand `cmd:"" help:"Make a key and print it, once."`
	List   keyListCommand   `cmd:"" help:"List the stored keys."`
	Revoke keyRevokeCommand `cmd:"" help:"Revoke a key; every instance refuses it within a second."`
}

type keyCreateCommand struct {
	Name     string    `arg:"" optional:"" help:"How events name the key; its id if not given."`
	NameFlag string    `name:"name" env:"-" help:"The same, as a flag."`
	Role     auth.Role `enum:"read,write,admin,fulfil,metrics" default:"write" env:"-" help:"read, write, admin, fulfil (a warehouse) or metrics (Prometheus)."`
}

func (c keyCreateCommand) Run(ctx context.Context, parent *keyCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	key, secret, err := auth.CreateKey(ctx, d, cmp.Or(c.Name, c.NameFlag), c.Role)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Made the %s key %s. Only its hash is stored, so keep it now:\n", key.Role, key.Name)
	fmt.Println(secret)
	return nil
}

type keyListCommand struct{}

func (keyListCommand) Run(ctx context.Context, parent *keyCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	keys, err := auth.ListKeys(ctx, d)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tROLE\tCREATED\tREVOKED\tLAST USED")
	for _, key := range keys {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			key.KeyID, key.Name, key.Role, timeCell(&key.CreatedAt), timeCell(key.RevokedAt), timeCell(key.LastUsedAt))
	}
	return table.Flush()
}

func timeCell(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.Format(time.RFC3339)
}

type keyRevokeCommand struct {
	Key string `arg:"" help:"The key's id or name."`
}

func (c keyRevokeCommand) Run(ctx context.Context, parent *keyCommand) error {
	d, err := parent.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	return auth.RevokeKey(ctx, d, c.Key)
}
