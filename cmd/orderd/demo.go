package main

import (
	"context"
	"os"

	"orderd/internal/demo"
)

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context) error {
	held, err := demo.Run(ctx, os.Stdout)
	if err == nil && !held {
		return exitStatus(1)
	}
	return err
}
