package testcluster

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from a child, so that we decide the
// order of a shutdown, and ends the child if we die.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
