package lockrun

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var passedOn = []os.Signal{os.Interrupt, syscall.SIGTERM}

// family is the command and its descendants: a job object, which ends them when this process ends.
type family struct{ job windows.Handle }

func start(cmd *exec.Cmd) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	f := &family{job: job}
	if err := cmd.Start(); err != nil {
		f.close()
		return nil, err
	}
	if err := f.adopt(cmd.Process); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		f.close()
		return nil, fmt.Errorf("put the command in a job object: %w", err)
	}
	return f, nil
}

func (f *family) adopt(process *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(f.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(process.Pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	return windows.AssignProcessToJobObject(f.job, handle)
}

// signal has nothing to do: the console sends its events to the command as well.
func (f *family) signal(os.Signal) {}

// stop gives no grace, because Windows has no way to ask a process to end.
func (f *family) stop(time.Duration) { _ = windows.TerminateJobObject(f.job, exitNoLock) }

func (f *family) close() { _ = windows.CloseHandle(f.job) }
