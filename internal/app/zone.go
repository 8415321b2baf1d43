package app

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

const zoneFact = "time_zone"

// agreeOnZone makes the shop's zone the database's, so that every instance reads a time of day alike.
// The first start stores its machine's, and ORDERD_TIME_ZONE replaces that.
func (a *App) agreeOnZone(ctx context.Context) error {
	if name := a.Settings.TimeZone; name != "" && name != "Local" {
		return a.DB.SetFact(ctx, zoneFact, name)
	}
	name, err := a.DB.EnsureFact(ctx, zoneFact, machineZone())
	if err != nil {
		return err
	}
	if a.Settlement.Schedule.Zone, err = time.LoadLocation(name); err != nil {
		return fmt.Errorf("the database's time zone cannot be used; set ORDERD_TIME_ZONE: %w", err)
	}
	return nil
}

// machineZone is the name of this machine's zone, which Go does not tell. Where there is none, it is UTC.
func machineZone() string {
	names := []string{strings.TrimPrefix(os.Getenv("TZ"), ":")}
	if _, isSet := os.LookupEnv("TZ"); !isSet {
		link, _ := os.Readlink("/etc/localtime")
		written, _ := os.ReadFile("/etc/timezone")
		names = []string{link, strings.TrimSpace(string(written))}
	}
	for _, name := range names {
		if _, inFolder, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = inFolder
		}
		if _, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
			return name
		}
	}
	return "UTC"
}
