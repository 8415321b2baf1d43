package rig

import "syscall"

// dieWithParent leaves no server behind when a test times out or is killed.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
