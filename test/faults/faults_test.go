//go:build unix

// Package faults runs a workload on three instances while everything around them fails, and then
// compares the books. scripts/faults runs it.
package faults

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/test/rig"
	"orderd/test/rig/workload"
)

const clients = 48

// extent is how much one seed must do.
type extent struct {
	length           time.Duration
	requests, faults int64
}

func TestMain(m *testing.M) { rig.Main(m) }

func TestFaults(t *testing.T) {
	seeds := strings.Fields(os.Getenv("ORDERD_FAULTS_SEEDS"))
	if len(seeds) == 0 {
		t.Skip("scripts/faults runs this")
	}
	setting := func(name string) int64 { return int64(number(t, os.Getenv("ORDERD_FAULTS_"+name))) }
	least := extent{time.Duration(setting("SECONDS")) * time.Second, setting("REQUESTS"), setting("FAULTS")}
	for _, seed := range seeds {
		t.Run("seed "+seed, func(t *testing.T) {
			t.Parallel()
			run(t, number(t, seed), least)
		})
	}
}

func number(t *testing.T, text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 63)
	require.NoError(t, err)
	return n
}

func run(t *testing.T, seed uint64, least extent) {
	s := startSite(t)
	load, began := workload.Start(t, s.Deployment, seed, clients), time.Now()
	struck := s.strikeUntil(seed, least.requests/max(least.faults, 50), func(faults int64) bool {
		select {
		case <-load.Failed():
			return true
		default:
			return time.Since(began) >= least.length && s.Tally.Definite.Load() >= least.requests && faults >= least.faults
		}
	})
	requests, retried, stormy := s.Tally.Definite.Load(), s.Tally.Indefinite.Load(), time.Since(began)
	orders := load.Finish()

	verdict, faults := "ok", 0
	if t.Failed() {
		verdict = "BROKEN"
	}
	for _, times := range struck {
		faults += times
	}
	fmt.Printf("seed %d: %s, %d requests answered, %d faults, %d tries failed, %d intents, %d orders, %d lost commit replies; %.0f s of faults, %.0f s to settle and check\n",
		seed, verdict, requests, faults, retried, load.Intents(), orders, s.relay.Lost.Load(), stormy.Seconds(), (time.Since(began) - stormy).Seconds())
	t.Log(struck)
}
