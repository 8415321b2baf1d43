package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"orderd/internal/app"
	"orderd/internal/auth"
	"orderd/internal/platform/db"
)

type operatorCommand struct {
	Storage app.Storage `embed:""`

	Create  operatorCreateCommand  `cmd:"" help:"Add an operator and print their password, once."`
	List    operatorListCommand    `cmd:"" help:"List the operators."`
	Passwd  operatorPasswdCommand  `cmd:"" help:"Give an operator a new password, and end their sessions."`
	Role    operatorRoleCommand    `cmd:"" help:"Change what an operator may do."`
	SignOut operatorSignOutCommand `cmd:"" help:"End all of an operator's sessions."`
	Remove  operatorRemoveCommand  `cmd:"" help:"Remove an operator, and end their sessions."`
}

func (c *operatorCommand) with(ctx context.Context, do func(*db.DB) error) error {
	d, err := c.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	return do(d)
}

// passwordChoice has no flag for the password itself, which others could read in the list of processes.
type passwordChoice struct {
	PasswordStdin bool `env:"-" help:"Take the password from the first line of standard input, instead of making one."`
}

func (p passwordChoice) set(store func(password string) error) error {
	if p.PasswordStdin {
		lines := bufio.NewScanner(os.Stdin)
		if !lines.Scan() && lines.Err() != nil {
			return fmt.Errorf("read the password: %w", lines.Err())
		}
		return store(lines.Text())
	}
	password := auth.NewPassword()
	if err := store(password); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Only the password's hash is stored, so keep it now:")
	fmt.Println(password)
	return nil
}

type operatorCreateCommand struct {
	Name     string         `arg:"" help:"What they sign in with, and how events name them."`
	Role     auth.Role      `enum:"read,write,admin" default:"write" env:"-" help:"read, write or admin."`
	Password passwordChoice `embed:""`
}

func (c operatorCreateCommand) Run(ctx context.Context, parent *operatorCommand) error {
	return parent.with(ctx, func(d *db.DB) error {
		return c.Password.set(func(password string) error { return auth.CreateOperator(ctx, d, c.Name, c.Role, password) })
	})
}

type operatorListCommand struct{}

func (operatorListCommand) Run(ctx context.Context, parent *operatorCommand) error {
	return parent.with(ctx, func(d *db.DB) error {
		operators, err := auth.ListOperators(ctx, d)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "NAME\tROLE\tCREATED\tSESSIONS")
		for _, o := range operators {
			sessions, err := auth.CountSessions(ctx, d, o.Name)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\n", o.Name, o.Role, o.CreatedAt.Format(time.RFC3339), sessions)
		}
		return table.Flush()
	})
}

type operatorPasswdCommand struct {
	Name     string         `arg:"" help:"The operator."`
	Password passwordChoice `embed:""`
}

func (c operatorPasswdCommand) Run(ctx context.Context, parent *operatorCommand) error {
	return parent.with(ctx, func(d *db.DB) error {
		if err := c.Password.set(func(password string) error { return auth.SetPassword(ctx, d, c.Name, password) }); err != nil {
			return err
		}
		return parent.Storage.ForgetPassword(c.Name)
	})
}

type operatorRoleCommand struct {
	Name string    `arg:"" help:"The operator."`
	Role auth.Role `arg:"" enum:"read,write,admin" help:"read, write or admin."`
}

func (c operatorRoleCommand) Run(ctx context.Context, parent *operatorCommand) error {
	return parent.with(ctx, func(d *db.DB) error { return auth.SetRole(ctx, d, c.Name, c.Role) })
}

type operatorSignOutCommand struct {
	Name string `arg:"" help:"The operator."`
}

func (c operatorSignOutCommand) Run(ctx context.Context, parent *operatorCommand) error {
	return parent.with(ctx, func(d *db.DB) error { return auth.RevokeSessions(ctx, d, c.Name) })
}

type operatorRemoveCommand struct {
	Name string `arg:"" help:"The operator."`
}

func (c operatorRemoveCommand) Run(ctx context.Context, parent *operatorCommand) error {
	return parent.with(ctx, func(d *db.DB) error {
		if err := auth.RemoveOperator(ctx, d, c.Name); err != nil {
			return err
		}
		return parent.Storage.ForgetPassword(c.Name)
	})
}
