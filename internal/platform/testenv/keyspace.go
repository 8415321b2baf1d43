package testenv

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Migrating a database and starting its Vitess cost several times what most tests do, so tests take turns
// with a few keyspaces. Their databases go with the server that scripts/vitess has started.

// keyspace is a migrated database, and the Vitess before it.
type keyspace struct {
	database, dsn string
	server        *vitess
}

var keyspaces struct {
	sync.Mutex
	idle []keyspace
	// template names a migrated database that no test uses.
	template string
}

// BorrowKeyspace returns a DSN that leads through Vitess to a database which is as migrate leaves one.
func BorrowKeyspace(t testing.TB, migrate func(t testing.TB, dsn string)) string {
	t.Helper()
	k := takeKeyspace(t, migrate)
	t.Cleanup(func() { k.giveBack(t) })
	return k.dsn
}

func takeKeyspace(t testing.TB, migrate func(t testing.TB, dsn string)) keyspace {
	keyspaces.Lock()
	defer keyspaces.Unlock()
	if keyspaces.template == "" {
		template := createDatabase(t)
		migrate(t, template.FormatDSN())
		keyspaces.template = template.DBName
	}
	if len(keyspaces.idle) > 0 {
		k := keyspaces.idle[0]
		keyspaces.idle = keyspaces.idle[1:]
		return k
	}
	// Vitess starts last, since it would reload the schema after every statement of a migration.
	config := createDatabase(t)
	migrate(t, config.FormatDSN())
	server := startVitess(t, config.Addr, config.DBName)
	config.Addr = server.addr
	return keyspace{config.DBName, config.FormatDSN(), server}
}

// giveBack puts the template's rows in place of the test's, unless the test has failed or changed the schema.
func (k keyspace) giveBack(t testing.TB) {
	tables, rules := describe(t, k.database)
	templateTables, templateRules := describe(t, keyspaces.template)
	if t.Failed() || tables != templateTables || rules != templateRules {
		k.server.stop(t)
		return
	}
	var reset []string
	for table := range strings.SplitSeq(tables, ",") {
		reset = append(reset,
			"DELETE FROM "+table,
			"ALTER TABLE "+table+" AUTO_INCREMENT = 1",
			"INSERT INTO "+table+" SELECT * FROM "+keyspaces.template+"."+table)
	}
	execDirectly(t, k.database, reset...)

	keyspaces.Lock()
	defer keyspaces.Unlock()
	keyspaces.idle = append(keyspaces.idle, k)
}

// describe lists a database's tables, and counts its CHECK constraints and triggers.
func describe(t testing.TB, database string) (tables string, rules int) {
	const query = `SELECT
		(SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = DATABASE()),
		(SELECT COUNT(*) FROM information_schema.check_constraints WHERE constraint_schema = DATABASE()) +
		(SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = DATABASE())`
	conns := connectDirectly(t, database)
	defer conns.Close()
	require.NoError(t, conns.QueryRow(query).Scan(&tables, &rules))
	return tables, rules
}
