//go:build !linux

package sandbox

import (
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func executable() (string, error) { return os.Executable() }

func usage(pid int) (cpu time.Duration, memory int64, err error) {
	child := process.Process{Pid: int32(pid)}
	times, err := child.Times()
	if err != nil {
		return 0, 0, err
	}
	info, err := child.MemoryInfo()
	if err != nil {
		return 0, 0, err
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), int64(info.RSS), nil
}

// confine leaves memory to the parent's watch.
func confine(int64) error { return nil }
