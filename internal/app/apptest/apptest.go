// Package apptest runs whole instances of orderd inside a test, and talks to them over HTTP.
// Every answer is checked against the spec, and every test ends with the audit.
package apptest

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app"
	"orderd/internal/audit"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
)

// AdminKey works on every deployment.
const AdminKey = "an-admin-key-for-tests-only"

// Env is settings, by their ORDERD_… names. An empty value removes one of the harness's own.
type Env = map[string]string

// Deployment is instances that share a database, a Redis and a custom gateway.
type Deployment struct {
	*Client // It has the admin key, and takes turns among the instances.
	// Provider is behind the custom gateway. Its callbacks go to the first instance.
	Provider *customtest.Server
	// Damaged skips the closing audit, for a test that breaks the data on purpose.
	Damaged bool

	t      testing.TB
	env    Env
	offset atomic.Int64

	mu        sync.Mutex
	instances []*app.Instance
	stops     []func()
}

// Start runs one instance, on MySQL and Redis if the run has them. Retries begin after 50 ms.
func Start(t testing.TB, env ...Env) *Deployment {
	t.Helper()
	d := &Deployment{t: t, Provider: customtest.Start(t), env: Env{
		"ORDERD_LISTEN": "127.0.0.1:0", "ORDERD_API_KEY": AdminKey, "ORDERD_DATA": t.TempDir(), "ORDERD_REDIS": testenv.RedisURL(t),
		"ORDERD_RETRY_BASE": "50ms", "ORDERD_SHUTDOWN_DELAY": "0s", "ORDERD_MYSQL_POOL": "8",
	}}
	switch {
	case testenv.HasVitess():
		d.env["ORDERD_MYSQL"] = testenv.BorrowKeyspace(t, migrate)
	case testenv.HasMySQL():
		d.env["ORDERD_MYSQL"] = testenv.MySQL(t)
	}
	maps.Copy(d.env, d.Provider.Env())
	for _, more := range env {
		maps.Copy(d.env, more)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 256}
	d.Client = &Client{t: t, deployment: d, http: &http.Client{Transport: transport}, bearer: AdminKey, turn: new(atomic.Int64)}
	t.Cleanup(func() {
		if len(d.Instances()) > 0 && !d.Damaged {
			d.Audit()
		}
		d.Stop()
	})
	d.AddInstance()
	return d
}

// migrate makes the schema, and leaves it to the first instance to give the database its id and secret.
func migrate(t testing.TB, dsn string) {
	database, err := db.Open(t.Context(), db.Options{MySQL: dsn, Migrate: true})
	require.NoError(t, err)
	require.NoError(t, database.Tx(t.Context(), func(tx *db.Tx) error { return tx.Exec("DELETE FROM facts").Error }))
	require.NoError(t, database.Close())
}

// AddInstance starts one more instance. Any settings given also hold for later ones.
func (d *Deployment) AddInstance(env ...Env) *app.Instance {
	d.t.Helper()
	for _, more := range env {
		maps.Copy(d.env, more)
	}
	settings, err := app.ParseSettings(d.Env())
	require.NoError(d.t, err)
	if running := d.Instances(); len(running) > 0 {
		settings.PublicURL = running[0].Settings.PublicURL // Gateways must be told one callback URL by all.
	}
	settings.Clock = func() time.Time { return time.Now().Add(time.Duration(d.offset.Load())) }
	log := slog.New(slog.NewTextHandler(d.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	instance, err := app.Listen(context.Background(), settings, log)
	require.NoError(d.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- instance.Serve(ctx) }()

	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.instances) == 0 {
		d.Provider.Register(instance.URL() + "/api/callbacks/custom")
	}
	d.instances = append(d.instances, instance)
	d.stops = append(d.stops, func() {
		cancel()
		assert.NoError(d.t, <-served)
	})
	return instance
}

// Stop shuts every instance down. AddInstance then restarts the deployment.
func (d *Deployment) Stop() {
	d.mu.Lock()
	stops := d.stops
	d.instances, d.stops = nil, nil
	d.mu.Unlock()
	d.http.CloseIdleConnections()
	http.DefaultClient.CloseIdleConnections()
	for _, stop := range stops {
		stop()
	}
}

// Env returns the settings, for a command to run beside the instances.
func (d *Deployment) Env() Env {
	env := maps.Clone(d.env)
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
}

// Instances returns those that are running.
func (d *Deployment) Instances() []*app.Instance {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.instances
}

// App is the first instance.
func (d *Deployment) App() *app.Instance { return d.Instances()[0] }

// DB is the first instance's database.
func (d *Deployment) DB() *db.DB { return d.App().DB }

// Advance moves the clock of every instance.
func (d *Deployment) Advance(by time.Duration) { d.offset.Add(int64(by)) }

// Count returns the number of rows in what follows FROM, such as "orders WHERE status = ?".
func (d *Deployment) Count(from string, values ...any) (rows int) {
	d.t.Helper()
	require.NoError(d.t, d.DB().Read(context.Background()).Raw("SELECT COUNT(*) FROM "+from, values...).Scan(&rows).Error)
	return rows
}

// Exec changes the database behind orderd's back.
func (d *Deployment) Exec(statement string, values ...any) {
	d.t.Helper()
	require.NoError(d.t, d.DB().Tx(context.Background(), func(tx *db.Tx) error { return tx.Exec(statement, values...).Error }))
}

// Audit fails the test unless every invariant holds.
func (d *Deployment) Audit() {
	d.t.Helper()
	report, err := audit.Run(context.Background(), d.DB())
	assert.NoError(d.t, err)
	assert.Empty(d.t, report.Findings())
}

// Await polls until background work has made a condition true.
func (d *Deployment) Await(what string, condition func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(25 * time.Millisecond) {
		require.True(d.t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}
