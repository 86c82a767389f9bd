package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

// executable stays valid when an upgrade replaces the program's file.
func executable() (string, error) { return "/proc/self/exe", nil }

// Fields of /proc/PID/stat, numbered as in proc_pid_stat(5).
const (
	statState      = 3
	statUserTime   = 14
	statSystemTime = 15
	statVirtual    = 23
	statResident   = 24

	clockTick = 10 * time.Millisecond
)

func readStat(process string) (func(field int) int64, error) {
	stat, err := os.ReadFile("/proc/" + process + "/stat")
	if err != nil {
		return nil, err
	}
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= statResident-statState {
		return nil, fmt.Errorf("/proc/%s/stat is too short", process)
	}
	return func(field int) int64 {
		value, _ := strconv.ParseInt(string(fields[field-statState]), 10, 64)
		return value
	}, nil
}

func usage(pid int) (cpu time.Duration, memory int64, err error) {
	stat, err := readStat(strconv.Itoa(pid))
	if err != nil {
		return 0, 0, err
	}
	return time.Duration(stat(statUserTime)+stat(statSystemTime)) * clockTick, stat(statResident) * int64(os.Getpagesize()), nil
}

// confine has the kernel back up the parent's watch: it refuses a huge
// allocation outright, and kills this process first if the machine runs short.
func confine(memory int64) error {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // some containers forbid it
	stat, err := readStat("self")
	if err != nil {
		return err
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit); err != nil {
		return err
	}
	// Threads, and the race detector, reserve far more addresses than they use.
	limit.Cur = min(limit.Cur, uint64(stat(statVirtual)+2*memory+2<<30))
	return syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
}
