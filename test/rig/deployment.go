//go:build unix

package rig

import (
	"context"
	"maps"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"orderd/internal/gateway/custom/customtest"
)

// Env is settings, by their ORDERD_… names.
type Env = map[string]string

// Deployment is instances that share a database, a provider and a webhook receiver.
type Deployment struct {
	// Env holds for the instances that are added from now on, and for commands.
	Env       Env
	Provider  *customtest.Server
	Receiver  *Receiver
	Instances []*Instance
	Tally     Tally

	t testing.TB
}

// Instance is one orderd process.
type Instance struct {
	*Process
	transport *http.Transport
}

// Deploy prepares a deployment without instances, on the embedded database unless env names another.
func Deploy(t testing.TB, env Env) *Deployment {
	t.Helper()
	d := &Deployment{t: t, Provider: customtest.Start(t), Receiver: startReceiver(t)}
	d.Env = Env{
		"ORDERD_API_KEY": AdminKey, "ORDERD_DATA": t.TempDir(), "ORDERD_LOG_LEVEL": "warn", "ORDERD_RETRY_BASE": "500ms",
		"ORDERD_WEBHOOK_URLS": d.Receiver.URL, "ORDERD_WEBHOOK_SECRET": webhookSecret,
		// All instances share one, as behind a balancer. Nothing follows it: the test brings the callbacks.
		"ORDERD_PUBLIC_URL": "http://" + FreeAddr(),
	}
	maps.Copy(d.Env, d.Provider.Env())
	maps.Copy(d.Env, env)
	return d
}

// Add starts an instance, with any settings of its own.
func (d *Deployment) Add(own Env) *Instance {
	d.t.Helper()
	addr := FreeAddr()
	i := &Instance{transport: &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true}}
	d.t.Cleanup(i.transport.CloseIdleConnections)
	i.Process = &Process{
		Addr: addr, command: []string{Binary(d.t), "serve"}, env: environ(d.Env, own, Env{"ORDERD_LISTEN": addr}),
		ready: func() bool { return i.Readiness() == http.StatusOK },
	}
	startProcess(d.t, i.Process)
	d.Instances = append(d.Instances, i)
	return i
}

// Readiness is the status of /readyz, or 0 if it does not answer.
func (i *Instance) Readiness() int {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return i.Send(ctx, Get("/readyz")).Status
}

// Command runs orderd beside the instances, and returns all that it printed.
func (d *Deployment) Command(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(d.t.Context(), Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, Binary(d.t), args...)
	cmd.Env = environ(d.Env)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// Check fails the test unless orderd check passes.
func (d *Deployment) Check() {
	d.t.Helper()
	output, err := d.Command("check")
	assert.NoError(d.t, err, output)
}

// environ takes nothing from this process, whose settings might name real servers. Later layers win.
func environ(layers ...Env) (lines []string) {
	for _, layer := range layers {
		for name, value := range layer {
			lines = append(lines, name+"="+value)
		}
	}
	return lines
}
