//go:build unix

package lockrun

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const exitPoll = 10 * time.Millisecond

var passedOn = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// family is the command and its descendants: a process group of their own.
type family struct {
	group    int
	terminal *terminal
	dismiss  func()
}

func start(cmd *exec.Cmd) (*family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	terminal := openTerminal(cmd)
	if err := cmd.Start(); err != nil {
		terminal.close()
		return nil, err
	}
	group := cmd.Process.Pid
	dismiss := postGuard(group)
	terminal.share(group)
	return &family{group: group, terminal: terminal, dismiss: dismiss}, nil
}

// postGuard starts a shell that kills the group if this process dies, which it learns from its
// input closing. A system without a shell has only dieWithParent.
func postGuard(group int) (dismiss func()) {
	guard := exec.Command("/bin/sh", "-c", `read -r _ || kill -s KILL -- "-$0"`, strconv.Itoa(group))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // It is out of reach of what kills our own group.
	lifeline, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil {
		return func() {}
	}
	return func() {
		_, _ = lifeline.Write([]byte("\n"))
		_ = guard.Wait()
	}
}

func (f *family) signal(sig os.Signal) { _ = syscall.Kill(-f.group, sig.(syscall.Signal)) }

// stop asks the whole group to end, and kills what is left of it after grace.
func (f *family) stop(grace time.Duration) {
	f.signal(syscall.SIGTERM)
	f.signal(syscall.SIGCONT)
	for deadline := time.Now().Add(grace); syscall.Kill(-f.group, 0) == nil; time.Sleep(exitPoll) {
		if time.Now().After(deadline) {
			f.signal(syscall.SIGKILL)
			return
		}
	}
}

func (f *family) close() {
	f.terminal.close()
	f.dismiss()
}
