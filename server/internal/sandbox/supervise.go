package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"
)

// watchEvery is short enough that a child which fills memory at full speed passes its limit by tens of megabytes.
const watchEvery = 20 * time.Millisecond

// outOfMemory matches how the runtime, or the race detector, dies of a refused allocation.
var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|failed to allocate|address space collisions|stack overflow`)

// supervise runs one child to its end.
func supervise(ctx context.Context, logger *slog.Logger, job string, call Call, input []byte) (result, error) {
	limits := call.Limits
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, exceeded("%s", limits.Time))
	defer cancel()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)

	program, err := executable()
	if err != nil {
		return result{}, err
	}
	var crash bytes.Buffer
	cmd := exec.CommandContext(ctx, program, job) //nolint:gosec // this program, and the name of one of its jobs
	cmd.Args[0], cmd.Env, cmd.Dir = childName, []string{}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal's Ctrl-C is for the server to handle
	cmd.Stderr = &cappedWriter{to: &crash, left: 64 << 10, full: func() {}}
	log := &cappedWriter{to: call.Log, left: limits.Output, full: func() { kill(exceeded("%s of log", size(limits.Output))) }}
	cmd.Stdout = log

	link, closeLink, err := serveLink(ctx, call.Handler)
	if err != nil {
		return result{}, err
	}
	defer closeLink()
	orders, results, err := start(cmd, link)
	if err != nil {
		return result{}, fmt.Errorf("starting a child process: %w", err)
	}
	defer results.Close()

	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(func() { watch(ctx, cmd.Process.Pid, limits, kill) })
	// A child that does not take its order leaves no result, which is reported below.
	helpers.Go(func() { _ = json.NewEncoder(orders).Encode(order{Memory: limits.Memory, Input: input}) })

	var answer result
	bounded := &io.LimitedReader{R: results, N: limits.Output}
	unanswered := json.NewDecoder(bounded).Decode(&answer)
	stopped := context.Cause(ctx)
	kill(nil)
	exit := cmd.Wait()
	switch {
	case log.left < 0:
		return result{}, exceeded("%s of log", size(limits.Output))
	case unanswered == nil:
		return answer, nil
	case stopped != nil:
		return result{}, stopped
	case bounded.N == 0:
		return result{}, exceeded("%s of output", size(limits.Output))
	case outOfMemory.Match(crash.Bytes()):
		return result{}, exceeded("%s of memory", size(limits.Memory))
	}
	// What precedes the stacks may quote the input.
	_, stacks, _ := bytes.Cut(crash.Bytes(), []byte("\ngoroutine "))
	logger.Warn("a sandboxed job crashed", "job", job, "exit", exit, "stacks", string(stacks))
	return result{}, errors.New("the job's process crashed; the server's log has the details")
}

// start takes over the child's end of the link.
func start(cmd *exec.Cmd, link *os.File) (orders io.Writer, results *os.File, err error) {
	defer link.Close()
	results, childEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childEnd.Close()
	cmd.ExtraFiles = []*os.File{childEnd, link}
	if orders, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, errors.Join(err, results.Close())
	}
	return orders, results, nil
}

// watch measures from outside, since a child in the middle of one huge copy runs nothing else.
func watch(ctx context.Context, pid int, limits Limits, kill context.CancelCauseFunc) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch cpu, memory, err := usage(pid); {
		case err != nil: // the child has just exited
		case memory > limits.Memory:
			kill(exceeded("%s of memory", size(limits.Memory)))
		case cpu > limits.CPU:
			kill(exceeded("%s of processor time", limits.CPU))
		}
	}
}

func exceeded(format string, limit any) error {
	return fmt.Errorf("the job was stopped at its limit of "+format, limit)
}

func size(n int64) string {
	if n < 1<<20 {
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d MiB", n>>20)
}

// cappedWriter passes on the first bytes. It never fails, so the child never blocks on its pipe.
type cappedWriter struct {
	to   io.Writer
	left int64
	full func()
}

func (w *cappedWriter) Write(p []byte) (int, error) {
	if w.to != nil && w.left > 0 {
		_, _ = w.to.Write(p[:min(int64(len(p)), w.left)])
	}
	if w.left -= int64(len(p)); w.left < 0 {
		w.full()
	}
	return len(p), nil
}
