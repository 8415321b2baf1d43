//go:build unix

package lockrun

import (
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const foregroundPoll = 100 * time.Millisecond

// terminal lends the controlling terminal to the command's process group, which could not read it
// otherwise. It is nil where there is none, as under cron.
type terminal struct {
	tty     *os.File
	group   int
	lent    bool
	stops   chan os.Signal
	closed  chan struct{}
	sharing sync.WaitGroup
}

// openTerminal puts an interactive command in the foreground from its start. One in a pipeline
// gets the terminal only when it asks, since a pager may need it more.
func openTerminal(cmd *exec.Cmd) *terminal {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	t := &terminal{tty: tty, stops: make(chan os.Signal, 1), closed: make(chan struct{})}
	signal.Notify(t.stops, syscall.SIGCHLD)
	stdin, _ := cmd.Stdin.(*os.File)
	stdout, _ := cmd.Stdout.(*os.File)
	if t.foreground() == syscall.Getpgrp() && term.IsTerminal(int(stdin.Fd())) && term.IsTerminal(int(stdout.Fd())) {
		cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty, t.lent = true, int(tty.Fd()), true
	}
	return t
}

// share resumes the command, in the foreground, whenever it is stopped: by using the terminal or by Ctrl-Z.
func (t *terminal) share(group int) {
	if t == nil {
		return
	}
	// Suspended, this process would let the lease run out under a running command.
	signal.Ignore(syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	t.group = group
	t.sharing.Go(func() {
		var retry <-chan time.Time
		for {
			select {
			case <-t.closed:
				return
			case <-t.stops:
			case <-retry:
			}
			if retry = nil; !t.resume() {
				retry = time.After(foregroundPoll)
			}
		}
	})
}

// resume fails while this is a background job, which has no terminal to lend.
func (t *terminal) resume() bool {
	if owner := t.foreground(); owner != syscall.Getpgrp() && owner != t.group {
		return false
	}
	t.lent = true
	t.setForeground(t.group)
	_ = syscall.Kill(-t.group, syscall.SIGCONT)
	return true
}

func (t *terminal) close() {
	if t == nil {
		return
	}
	signal.Stop(t.stops)
	close(t.closed)
	t.sharing.Wait()
	if neverStarted := t.group == 0; t.lent && (neverStarted || t.foreground() == t.group) {
		signal.Ignore(syscall.SIGTTOU)
		t.setForeground(syscall.Getpgrp())
		_ = syscall.Kill(0, syscall.SIGCONT) // The rest of our pipeline may have stopped for want of it.
	}
	_ = t.tty.Close()
}

func (t *terminal) foreground() (group int) {
	group, _ = unix.IoctlGetInt(int(t.tty.Fd()), unix.TIOCGPGRP)
	return group
}

func (t *terminal) setForeground(group int) {
	_ = unix.IoctlSetPointerInt(int(t.tty.Fd()), unix.TIOCSPGRP, group)
}
