//go:build unix

// Package cluster runs orderd on clustered servers, and through failovers, restarts and overload.
// scripts/clusters runs it.
package cluster

import (
	"os"
	"testing"

	"orderd/test/rig"
	"orderd/test/rig/workload"
)

func TestMain(m *testing.M) {
	if os.Getenv("ORDERD_TEST_CLUSTERS") != "" {
		rig.Main(m)
	}
}

func startMySQL(t testing.TB) *rig.MySQL {
	mysql := rig.StartMySQL(t, "--skip-log-bin", "--performance-schema=OFF")
	mysql.CreateDatabase(t)
	return mysql
}

func deploy(t testing.TB, instances int, mysqlAddr, redisURL string) *rig.Deployment {
	d := rig.Deploy(t, rig.Env{"ORDERD_MYSQL": rig.DSN(mysqlAddr), "ORDERD_REDIS": redisURL})
	for range instances {
		d.Add(nil)
	}
	return d
}

// throughout runs the workload before, during and after an event, and then compares the books.
func throughout(t *testing.T, d *rig.Deployment, event func()) {
	load := workload.Start(t, d, 1, 16)
	work := func() {
		enough := load.Intents() + 400
		rig.Await(t, "the clients get on", func() bool { return load.Intents() > enough || t.Failed() })
	}
	work()
	event()
	work()
	orders := load.Finish()
	t.Logf("%d requests answered, %d tries failed, %d orders", d.Tally.Definite.Load(), d.Tally.Indefinite.Load(), orders)
}
