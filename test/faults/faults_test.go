//go:build unix

// Package faults runs a workload on three instances while everything around them fails, and then
// compares the books. scripts/faults runs it.
package faults

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/test/rig"
	"orderd/test/rig/workload"
)

const clients = 32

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
	s := newStorm(startSite(t))
	var r report
	t.Cleanup(func() {
		r.print(seed, s)
		if t.Failed() {
			s.keepEvidence(seed)
		}
	})

	load := workload.Start(t, s.Deployment, seed, clients)
	began := time.Now()
	s.strikeUntil(seed, least.requests/max(least.faults, 50), func(faults int64) bool {
		return time.Since(began) >= least.length && s.Tally.Definite.Load() >= least.requests && faults >= least.faults
	})
	r.requests = s.Tally.Definite.Load()
	r.failedTries = s.Tally.Indefinite.Load()
	r.stormy = time.Since(began)

	s.note("the faults have ended")
	r.orders = load.Finish()
	assert.NoError(t, s.mysql.awaitReplica())
	r.intents = load.Intents()
	r.stories = load.Stories()
	r.settling = time.Since(began) - r.stormy
}
