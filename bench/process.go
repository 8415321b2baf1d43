package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const startTimeout = 2 * time.Minute

// command leaves out the caller's own settings, so that orderd runs on its defaults.
func command(ctx context.Context, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "ORDERD_") || strings.HasPrefix(setting, "OTEL_") ||
			strings.HasPrefix(setting, "GOGC=") || strings.HasPrefix(setting, "GOMEMLIMIT=")
	}), env...)
	return cmd
}

// output runs a command to its end.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// process is a server that the benchmark started.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

// startServer returns once the command accepts connections at addr.
func startServer(cmd *exec.Cmd, addr, logPath string) (*process, error) {
	logFile, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	cmd.Stdout, cmd.Stderr = logFile, logFile
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // a server that dies fails the requests sent to it
		close(p.ended)
	}()
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); {
		if conn, err := net.Dial("tcp", addr); err == nil {
			return p, conn.Close()
		}
		select {
		case <-p.ended:
			said, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("%s ended at its start: %s", cmd.Path, said)
		case <-time.After(20 * time.Millisecond):
		}
	}
	p.end(syscall.SIGKILL)
	return nil, fmt.Errorf("%s is not listening after %s", cmd.Path, startTimeout)
}

func (p *process) end(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	<-p.ended
}

func (p *process) residentMiB(ctx context.Context) (float64, error) {
	text, err := output(command(ctx, nil, "ps", "-o", "rss=", "-p", strconv.Itoa(p.cmd.Process.Pid)))
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(text, 64)
	return kib / 1024, err
}

// freeAddr returns a loopback address that nothing listened on a moment ago, and its port.
func freeAddr() (addr, port string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	return listener.Addr().String(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
