package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
)

// childName stands in place of the program's name on a child's command line.
const childName = "garret-sandbox"

// The descriptors that a child inherits besides the standard three.
const (
	resultFile = 3 + iota
	linkFile
)

// AnyJob is a [Job] of any types.
type AnyJob interface {
	name() string
	work(ctx context.Context, parent Parent, input []byte) (json.RawMessage, error)
}

var jobs = map[string]AnyJob{}

// Serve makes jobs available, and must be called once, from an init function.
// In a child it runs the job and does not return.
func Serve(served ...AnyJob) {
	for _, job := range served {
		jobs[job.name()] = job
	}
	if len(os.Args) != 2 || os.Args[0] != childName {
		return
	}
	if err := serveChild(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveChild(name string) error {
	job, known := jobs[name]
	if !known {
		return fmt.Errorf("there is no job %q", name)
	}
	var given order
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil {
		return err
	}
	go func() {
		// The parent holds the pipe open for as long as it lives.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	runtime.GOMAXPROCS(min(2, runtime.GOMAXPROCS(0)))
	debug.SetMemoryLimit(given.Memory * 3 / 4) // so that garbage does not count against the job
	if err := confine(given.Memory); err != nil {
		return err
	}
	ctx := context.Background()
	transport, err := dialLink(ctx, os.NewFile(linkFile, "link"))
	if err != nil {
		return err
	}
	var answer result
	if answer.Output, err = job.work(ctx, Parent{Log: os.Stdout, Transport: transport}, given.Input); err != nil {
		answer.Failed, answer.Error = true, err.Error()
	}
	return json.NewEncoder(os.NewFile(resultFile, "result")).Encode(answer)
}
