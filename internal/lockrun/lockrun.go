// Package lockrun runs a command under a lock. It is the whole of `orderd lock` but for the flags.
package lockrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"orderd/internal/platform/errs"
	"orderd/lock"
)

const (
	fenceVar = "ORDERD_LOCK_FENCE"
	heldVar  = "ORDERD_LOCK_HELD"

	exitUsage     = 2
	exitNoLock    = 75 // EX_TEMPFAIL
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignal    = 128

	maxGrace = 10 * time.Second
	// outputWait bounds the wait for output that the command's own children keep open.
	outputWait = time.Second
)

// Command runs argv while holding the locks of r, and returns the status to exit with.
//
// It handles the process's signals itself, so ctx should not be tied to them: cancelling ctx
// stops the command as a lost lease does, with TERM and then KILL.
func Command(ctx context.Context, l *lock.Locker, r lock.Request, argv []string, stdin io.Reader, stdout, stderr io.Writer) (exitStatus int) {
	fail := func(status int, err error) int {
		fmt.Fprintln(stderr, "orderd:", err)
		return status
	}
	if len(argv) == 0 {
		return fail(exitUsage, errors.New("name a command after --"))
	}
	// A typing mistake should not have to wait for the lock.
	if _, err := exec.LookPath(argv[0]); err != nil {
		return fail(startFailure(err), err)
	}
	if held := os.Getenv(heldVar); held != "" {
		var err error
		if ctx, err = l.Inherit(ctx, held); err != nil {
			return fail(exitUsage, fmt.Errorf("%s: %w", heldVar, err))
		}
	}

	signals := make(chan os.Signal, len(passedOn))
	for _, sig := range passedOn {
		if sig != syscall.SIGHUP || !signal.Ignored(sig) { // This keeps nohup in force.
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	waitOver := cancelOnSignal(signals, cancel)
	defer waitOver()

	exitStatus = exitNoLock
	err := l.Do(ctx, r, func(ctx context.Context, g lock.Grant) (err error) {
		if waitOver(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, stderr, outputWait
		cmd.Env = append(os.Environ(), fenceVar+"="+strconv.FormatInt(g.Fence, 10), heldVar+"="+l.Export(ctx))
		// A holder is warned a quarter of the lease ahead, so KILL still comes within the lease.
		grace := min(cmp.Or(r.Lease, lock.DefaultLease)/5, maxGrace)
		exitStatus, err = supervise(ctx, cmd, signals, grace)
		return err
	})
	switch {
	case err == nil:
		return exitStatus
	case errors.Is(err, lock.ErrLost):
		return fail(exitNoLock, err)
	case errs.CodeOf(err) == errs.InvalidRequest:
		return fail(exitUsage, err)
	default:
		return fail(exitStatus, err)
	}
}

func startFailure(err error) (exitStatus int) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}
