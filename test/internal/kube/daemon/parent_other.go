//go:build !linux

package daemon

import "os/exec"

// dieWithParent needs the help of Linux.
func dieWithParent(*exec.Cmd) {}
