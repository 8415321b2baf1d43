//go:build unix && !linux

package lockrun

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
