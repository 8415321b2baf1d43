// Package library_test tests package once as its users have it, on MySQL, PostgreSQL and SQLite.
package library_test

import (
	"crypto/rand"
	"database/sql"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/glebarez/go-sqlite"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
	"orderd/once"
)

// database is new, and has only the table bookings. Its DSN leaves every setting at the driver's default.
type database struct {
	*sql.DB
	dialect     once.Dialect
	driver, dsn string
}

func onEachDatabase(t *testing.T, test func(*testing.T, database)) {
	on(t, []once.Dialect{once.MySQL, once.Postgres, once.SQLite}, test)
}

func on(t *testing.T, dialects []once.Dialect, test func(*testing.T, database)) {
	t.Parallel()
	for _, dialect := range dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, newDatabase(t, dialect))
		})
	}
}

func newDatabase(t *testing.T, dialect once.Dialect) database {
	d := database{dialect: dialect, driver: string(dialect)}
	switch dialect {
	case once.MySQL:
		d.dsn = testenv.MySQL(t)
	case once.Postgres:
		d.driver, d.dsn = "pgx", newPostgres(t)
	case once.SQLite:
		d.dsn = "file:" + filepath.Join(t.TempDir(), "bookings.db")
	}
	d = d.reopened(t, d.dsn)
	d.exec(t, "CREATE TABLE bookings (id VARCHAR(64), seat VARCHAR(64))")
	return d
}

func newPostgres(t *testing.T) (dsn string) {
	server := os.Getenv("ORDERD_TEST_POSTGRES")
	if server == "" {
		testenv.Missing(t, "ORDERD_TEST_POSTGRES")
	}
	address, err := url.Parse(server)
	require.NoError(t, err)
	admin := database{driver: "pgx"}.reopened(t, server)
	admin.SetMaxIdleConns(0)
	name := "orderd_test_" + strings.ToLower(rand.Text())
	admin.exec(t, "CREATE DATABASE "+name)
	t.Cleanup(func() { admin.exec(t, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = name
	return address.String()
}

// reopened gives the database another pool, as another process would have.
func (d database) reopened(t *testing.T, dsn string) database {
	pool, err := sql.Open(d.driver, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	d.DB, d.dsn = pool, dsn
	return d
}

// shared is the database as several processes use it. On SQLite they must be told to wait for each other.
func (d database) shared(t *testing.T) database {
	switch d.dialect {
	case once.SQLite:
		return d.reopened(t, d.dsn+"?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)")
	case once.MySQL:
		return d.reopened(t, d.dsn+"?interpolateParams=true") // Each statement is then one step.
	default:
		return d.reopened(t, d.dsn)
	}
}

func (d database) exec(t *testing.T, statement string) {
	_, err := d.Exec(statement)
	require.NoError(t, err)
}

func (d database) count(t *testing.T, rows string) (count int) {
	require.NoError(t, d.QueryRow("SELECT COUNT(*) FROM "+rows).Scan(&count))
	return count
}

// reply has status 0, and the error as its body, if no answer came.
type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) replayed() bool { return r.header.Get("Idempotent-Replayed") == "true" }

// client never sends a request again by itself, as Go's default one does when it has a key.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// send takes headers as names and values in turn.
func send(t *testing.T, method, address, body string, headers ...string) reply {
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	assert.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(answer)}
}

func race[Result any](copies int, call func(i int) Result) []Result {
	results := make([]Result, copies)
	var running sync.WaitGroup
	for i := range results {
		running.Go(func() { results[i] = call(i) })
	}
	running.Wait()
	return results
}
