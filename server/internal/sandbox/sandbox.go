// Package sandbox runs work on untrusted input in a child of this executable,
// where running out of time or memory ends the job and not the server.
//
// A child has an empty environment, and nothing but the job's name on its
// command line. It is killed when it passes a limit or its caller gives up, and
// exits when its parent dies. It runs as the same user: the sandbox contains
// templates and parsers, and would not contain native code.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Limits bound one run of a job. All must be set.
type Limits struct {
	Time   time.Duration // on the clock, from the child's start
	CPU    time.Duration
	Memory int64 // resident bytes
	Output int64 // bytes of the result, and again of the log
}

// Call says for whom and how a job runs.
type Call struct {
	// Tenant is whose share of the pool the job takes.
	Tenant string
	Limits Limits
	// Log gets what the job writes to [Parent.Log], as it is written. It may be nil.
	Log io.Writer
	// Handler answers what the job sends by [Parent.Transport]. It may be nil.
	Handler http.Handler
}

// Parent is what a running job has of the server.
type Parent struct {
	Log       io.Writer
	Transport http.RoundTripper
}

// Job is a function that runs in a child. Its input and output travel as JSON,
// and its error as text.
type Job[In, Out any] struct {
	Name string
	Work func(ctx context.Context, parent Parent, input In) (Out, error)
}

// Run waits for room in the pool and runs the job. When it returns the child is
// gone, and the call's log and handler are no longer in use.
func (j Job[In, Out]) Run(ctx context.Context, pool *Pool, call Call, input In) (Out, error) {
	var output Out
	if _, served := jobs[j.Name]; !served { // the child would run the program's main function
		return output, fmt.Errorf("this program does not serve the job %q", j.Name)
	}
	encoded, err := json.Marshal(input)
	if err != nil {
		return output, err
	}
	leave, err := pool.enter(ctx, call.Tenant)
	if err != nil {
		return output, err
	}
	defer leave()
	answer, err := supervise(ctx, pool.logger, j.Name, call, encoded)
	if err != nil {
		return output, err
	}
	if answer.Failed {
		return output, errors.New(answer.Error)
	}
	err = json.Unmarshal(answer.Output, &output)
	return output, err
}

func (j Job[In, Out]) name() string { return j.Name }

func (j Job[In, Out]) work(ctx context.Context, parent Parent, encoded []byte) (json.RawMessage, error) {
	var input In
	if err := json.Unmarshal(encoded, &input); err != nil {
		return nil, err
	}
	output, err := j.Work(ctx, parent, input)
	if err != nil {
		return nil, err
	}
	return json.Marshal(output)
}

// order is what a child reads from its standard input.
type order struct {
	Memory int64
	Input  json.RawMessage
}

// result is what a child writes to resultFile.
type result struct {
	Output json.RawMessage
	Failed bool
	Error  string
}
