package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"orderd/internal/app"
	"orderd/internal/lockrun"
	"orderd/lock"
)

type lockCommand struct {
	Wait   time.Duration `env:"-" help:"How long to queue for the lock; by default not at all."`
	Lease  time.Duration `env:"-" default:"30s" help:"How long the lock outlives a holder that dies."`
	Shared bool          `env:"-" help:"Share the lock with other --shared holders."`
	Redis  app.Redis     `embed:""`
	Names  []string      `arg:"" name:"name" help:"NAME… -- COMMAND…"`
}

// Run exits with the command's status, or 75 if the lock was not had or was lost.
func (c lockCommand) Run(command afterDashes) error {
	if len(command) == 0 {
		return errors.New("usage: orderd lock [--wait D] [--lease D] [--shared] NAME… -- COMMAND…")
	}
	if c.Redis.URL == "" && len(c.Redis.LockRedis) == 0 {
		return errors.New("a lock needs a Redis that others can see: set ORDERD_REDIS or ORDERD_LOCK_REDIS")
	}
	connections, err := c.Redis.Open(slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer connections.Close()
	request := lock.Request{Names: c.Names, Wait: c.Wait, Lease: c.Lease, Shared: c.Shared}
	// Not the interruptible context: signals are passed on to the command.
	return exitStatus(lockrun.Command(context.Background(), connections.Locker, request, command, os.Stdin, os.Stdout, os.Stderr))
}
