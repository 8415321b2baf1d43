package main

import (
	"context"
	"fmt"

	"orderd/internal/app"
	"orderd/internal/audit"
)

type checkCommand struct {
	Storage app.Storage `embed:""`
}

func (c checkCommand) Run(ctx context.Context) error {
	d, err := c.Storage.Open(ctx, false)
	if err != nil {
		return err
	}
	defer d.Close()
	report, err := audit.Run(ctx, d)
	if err != nil {
		return err
	}
	for _, result := range report {
		verdict := "ok"
		if len(result.Findings) > 0 {
			verdict = "BROKEN"
		}
		fmt.Printf("%-6s  %d. %s\n", verdict, result.Number, result.Invariant)
		for _, finding := range result.Findings {
			fmt.Println("          -", finding)
		}
	}
	if len(report.Findings()) > 0 {
		return exitStatus(1)
	}
	return nil
}
