package daemon

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the ends that run no clean-up: a panic, a timeout, a kill.
func dieWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
