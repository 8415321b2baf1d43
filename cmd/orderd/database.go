package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"orderd/internal/app"
)

type migrateCommand struct {
	Storage app.Storage `embed:""`
}

func (c migrateCommand) Run(ctx context.Context) error {
	d, err := c.Storage.Open(ctx, true)
	if err != nil {
		return err
	}
	defer d.Close()
	fmt.Println("The schema is up to date.")
	return nil
}

type backupCommand struct {
	File    string      `arg:"" optional:"" help:"The new file; orderd-TIME.db if not given. To restore, put it in an empty data folder as orderd.db."`
	Storage app.Storage `embed:""`
}

func (c backupCommand) Run(ctx context.Context) error {
	d, err := c.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	file := cmp.Or(c.File, "orderd-"+time.Now().UTC().Format("20060102-150405")+".db")
	if err := errors.Join(d.Backup(ctx, file), d.Close()); err != nil {
		return err
	}
	fmt.Println(file)
	return nil
}
