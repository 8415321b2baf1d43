package lockrun

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// cancelOnSignal lets a signal end the wait for the lock. Once stop has returned, signals stay in the channel.
func cancelOnSignal(signals <-chan os.Signal, cancel context.CancelCauseFunc) (stop func()) {
	stopped := make(chan struct{})
	var listener sync.WaitGroup
	listener.Go(func() {
		select {
		case sig := <-signals:
			cancel(fmt.Errorf("gave up waiting for the lock: %s", sig))
		case <-stopped:
		}
	})
	return sync.OnceFunc(func() { close(stopped); listener.Wait() })
}

// supervise runs cmd to its end. When ctx ends first, it stops cmd and its children.
func supervise(ctx context.Context, cmd *exec.Cmd, signals <-chan os.Signal, grace time.Duration) (exitStatus int, err error) {
	// Linux kills the command when the thread that started it ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	family, err := start(cmd)
	if err != nil {
		return startFailure(err), err
	}
	defer family.close()

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for ended := ctx.Done(); ; {
		select {
		case sig := <-signals:
			family.signal(sig)
		case <-ended:
			ended = nil
			family.stop(grace)
		case err := <-exited:
			if cmd.ProcessState == nil {
				return exitCannotRun, err
			}
			if ended != nil && ctx.Err() != nil {
				family.stop(grace) // The command is gone, but its children may not be.
			}
			return statusOf(cmd.ProcessState), nil
		}
	}
}

func statusOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitSignal + int(status.Signal())
	}
	return state.ExitCode()
}
