//go:build unix

package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is long because a loaded machine must not fail a test.
const Patience = 2 * time.Minute

// Process is a server that can be started again, on the same port and data, after it has ended.
// One goroutine at a time may control it.
type Process struct {
	Addr string

	command, env []string
	ready        func() bool
	log          string
	cmd          *exec.Cmd
	ended        chan struct{}
}

func startProcess(t testing.TB, p *Process) *Process {
	t.Helper()
	p.log = filepath.Join(t.TempDir(), "log")
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("the log of %s on %s ends:\n%s", filepath.Base(p.command[0]), p.Addr, p.logTail())
		}
	})
	require.NoError(t, p.Start())
	return p
}

// Start returns when the server answers. Like a supervisor, it starts one that exits again:
// orderd does so while its database is away.
func (p *Process) Start() error {
	if err := p.spawn(); err != nil {
		return err
	}
	for deadline := time.Now().Add(Patience); !p.ready(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%s did not come up:\n%s", p.command[0], p.logTail())
		}
		if !p.Running() {
			time.Sleep(300 * time.Millisecond)
			if err := p.spawn(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Process) spawn() error {
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, ended := exec.Command(p.command[0], p.command[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.env, log, log, dieWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.ended = cmd, ended
	go func() {
		_ = cmd.Wait() // Wait reports the status
		close(ended)
	}()
	return nil
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return p.cmd != nil
	}
}

// Kill is kill -9. It returns when the process is gone.
func (p *Process) Kill() {
	if p.Running() {
		p.signal(syscall.SIGKILL)
		<-p.ended
	}
}

// Terminate asks the process to end.
func (p *Process) Terminate() { p.signal(syscall.SIGTERM) }

// Freeze stops the process with its connections and locks intact, as a long pause would.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

// Wait returns how the process ended.
func (p *Process) Wait() *os.ProcessState {
	<-p.ended
	return p.cmd.ProcessState
}

func (p *Process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // it may have ended

func (p *Process) logTail() []byte {
	log, _ := os.ReadFile(p.log)
	return log[max(0, len(log)-600):]
}

// Ports come from below the range of outgoing connections, one of which could otherwise take the
// port of a server while it is down.
const firstPort, portCount = 12000, 18000

var (
	portOffset = rand.Int64N(portCount)
	portsTried atomic.Int64
)

// FreeAddr returns a loopback address that nothing listens on.
func FreeAddr() string {
	for {
		addr := fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsTried.Add(1))%portCount)
		if listener, err := net.Listen("tcp", addr); err == nil {
			_ = listener.Close()
			return addr
		}
	}
}

// Port returns the port of an address.
func Port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// Await polls until a condition is true.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// Listening reports whether an address accepts connections.
func Listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}
