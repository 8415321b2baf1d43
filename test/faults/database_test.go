//go:build unix

package faults

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

// database is a MySQL primary and its replica, which change places at every switchover.
// One goroutine at a time may strike it.
type database struct {
	t                *testing.T
	primary, replica *rig.MySQL
	// address leads to the primary, and entrance to address, through Vitess if the run has it.
	address  *rig.Relay
	entrance string
	// lossy leads to entrance, and is at times told to lose a commit's reply.
	lossy *rig.Relay
}

// dsn names a user who, unlike root, has no rights over the server.
func dsn(addr string) string { return "shop@tcp(" + addr + ")/orderd" }

func startDatabase(t *testing.T) *database {
	d := &database{t: t, primary: startServer(t, 1), replica: startServer(t, 2)}
	require.NoError(t, makeWritable(d.primary))
	require.NoError(t, follow(d.replica, d.primary))
	d.primary.CreateDatabase(t)
	d.primary.Exec(t, "CREATE USER shop", "GRANT ALL ON orderd.* TO shop")
	d.address = rig.StartRelay(t, d.primary.Addr)
	d.entrance = testenv.Entrance(t, d.address.Addr, "orderd")
	d.lossy = rig.StartRelay(t, d.entrance)
	return d
}

// startServer starts a server that is read-only after every start, so that there are never two primaries.
func startServer(t *testing.T, id int) *rig.MySQL {
	return rig.StartMySQL(t,
		fmt.Sprint("--server-id=", id),
		"--super-read-only=ON",
		"--gtid-mode=ON",
		"--enforce-gtid-consistency=ON",
		"--relay-log=relay",
		// The rest leave the cores to orderd. None changes what a commit promises, or what survives kill -9.
		"--performance-schema=OFF",
		"--binlog-row-image=MINIMAL",
		"--replica-parallel-workers=0",
		"--innodb-log-writer-threads=OFF",
		"--innodb-spin-wait-delay=0",
		"--innodb-doublewrite=OFF",
		"--innodb-buffer-pool-load-at-startup=OFF",
		"--thread-cache-size=200",
		"--max-binlog-size=16M",
	)
}

// kill is kill -9 of the primary. The replica finds it again by itself.
func (d *database) kill(hold func()) {
	kill(d.t, d.primary.Process)(hold)
	assert.NoError(d.t, makeWritable(d.primary))
}

// switchOver takes the steps of docs/operating.md, and then has the old primary follow the new one.
func (d *database) switchOver(hold func()) error {
	old, next := d.primary, d.replica
	// An operator does not begin while the replica is far behind.
	if err := d.awaitReplica(); err != nil {
		return err
	}
	if err := execute(old, "SET GLOBAL super_read_only = ON"); err != nil {
		return err
	}
	hold()
	if err := d.awaitReplica(); err != nil {
		return err
	}
	if err := execute(next, "STOP REPLICA", "RESET REPLICA ALL"); err != nil {
		return err
	}
	d.address.PointAt(next.Addr)
	// A connection that stayed on the old primary would give stale reads once the new one takes writes.
	d.address.CloseConnections()
	if err := makeWritable(next); err != nil {
		return err
	}
	d.primary, d.replica = next, old
	return follow(old, next)
}

// awaitReplica returns when the replica has applied all that the primary had committed.
func (d *database) awaitReplica() error {
	var committed string
	if err := d.primary.Admin.QueryRow("SELECT @@gtid_executed").Scan(&committed); err != nil {
		return err
	}
	var timedOut bool
	err := d.replica.Admin.QueryRow("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)", committed, rig.Patience.Seconds()).Scan(&timedOut)
	if err != nil {
		return err
	}
	if timedOut {
		return fmt.Errorf("the replica on %s never caught up with %s", d.replica.Addr, committed)
	}
	return nil
}

func makeWritable(server *rig.MySQL) error { return execute(server, "SET GLOBAL read_only = OFF") }

func follow(replica, primary *rig.MySQL) error {
	const source = `CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_USER = 'root',
		SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 1000, SOURCE_PORT = `
	return execute(replica, source+rig.Port(primary.Addr), "START REPLICA")
}

// execute returns its error, since a fault runs outside the test's goroutine and cannot end the test.
func execute(server *rig.MySQL, statements ...string) error {
	for _, statement := range statements {
		if _, err := server.Admin.Exec(statement); err != nil {
			return fmt.Errorf("%s, on %s: %w", statement, server.Addr, err)
		}
	}
	return nil
}
