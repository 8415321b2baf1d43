// Command orderd is an order and payment service with exactly one effect per intent.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // Some machines have no zone files.

	"github.com/alecthomas/kong"

	"orderd/internal/app"
)

type commands struct {
	Serve     serveCommand     `cmd:"" default:"withargs" help:"Serve the API and run the workers (the default)."`
	Demo      demoCommand      `cmd:"" help:"Storm a throwaway instance with duplicates, and show what stops them."`
	Check     checkCommand     `cmd:"" help:"Audit the invariants; exit 1 if any is broken."`
	Reconcile reconcileCommand `cmd:"" help:"Settle one day of a gateway; exit 1 if there are differences."`
	Lock      lockCommand      `cmd:"" help:"Run a command under a distributed lock."`
	Key       keyCommand       `cmd:"" help:"Manage API keys."`
	Operator  operatorCommand  `cmd:"" help:"Manage who may sign in to the console."`
	Webhook   webhookCommand   `cmd:"" help:"Manage the receivers of webhooks."`
	Migrate   migrateCommand   `cmd:"" help:"Bring the schema up to date."`
	Backup    backupCommand    `cmd:"" help:"Copy the embedded database, also while it is being served."`
	Version   versionCommand   `cmd:"" help:"Print the build."`
}

// exitFailure is the status of every error, so that 1 can mean "it ran, and found something wrong".
const exitFailure = 2

// exitStatus ends the process without another word.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	err := run(os.Args[1:])
	standardError.flush()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "orderd:", strings.ReplaceAll(err.Error(), "\n", "; "))
		os.Exit(exitFailure)
	}
}

// afterDashes is what follows "--": another program's arguments, which kong must not read.
type afterDashes []string

func run(args []string) error {
	var rest afterDashes
	if at := slices.Index(args, "--"); at >= 0 && args[0] == "lock" {
		args, rest = args[:at], args[at+1:]
	}
	parser, err := kong.New(&commands{}, append(app.FromEnvironment(),
		kong.Name("orderd"), kong.Description("Orders and payments with exactly one effect per intent."),
		kong.BindSingletonProvider(interruptible))...)
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	return command.Run(rest)
}

// interruptible ends at the first SIGINT or SIGTERM. A second one ends the process.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
