package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/garret-io/garret/server/internal/sandbox"
)

var roomy = sandbox.Limits{Time: time.Minute, CPU: time.Minute, Memory: 256 << 20, Output: 1 << 20}

var kept [][]byte

var act = sandbox.Job[string, string]{Name: "act", Work: func(ctx context.Context, parent sandbox.Parent, what string) (string, error) {
	switch what {
	case "look around":
		return fmt.Sprint(os.Environ(), os.Args), nil
	case "fail":
		return "", errors.New("as asked")
	case "panic":
		panic("a-secret")
	case "loop":
		for ctx.Err() == nil {
			kept = nil
		}
	case "wait":
		fmt.Fprintln(parent.Log, os.Getpid())
		time.Sleep(time.Hour)
	case "grow":
		for {
			kept = append(kept, []byte(strings.Repeat("x", 1<<20)))
		}
	case "one huge allocation":
		return strings.Repeat("x", 64<<30), nil
	case "one large allocation":
		return strings.Repeat("x", 512<<20), nil
	case "chatter":
		for {
			fmt.Fprintln(parent.Log, strings.Repeat("x", 1<<10))
		}
	case "answer at length":
		return strings.Repeat("x", 2<<20), nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://parent/", strings.NewReader(what))
	if err != nil {
		return "", err
	}
	response, err := parent.Transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}}

func init() { sandbox.Serve(act) }

func newPool(total, perTenant int) *sandbox.Pool {
	return sandbox.NewPool(total, perTenant, slog.New(slog.DiscardHandler))
}

func TestJobsAndTheirLimits(t *testing.T) {
	t.Parallel()
	var crashes strings.Builder
	pool := sandbox.NewPool(1, 1, slog.New(slog.NewTextHandler(&crashes, nil)))
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	for what, want := range map[string]string{
		"look around":          "[] [garret-sandbox act]",
		"ask the parent":       "ask the parent",
		"fail":                 "error: as asked",
		"panic":                "error: the job's process crashed; the server's log has the details",
		"loop":                 "error: the job was stopped at its limit of 300ms of processor time",
		"wait":                 "error: the job was stopped at its limit of 100ms",
		"grow":                 "error: the job was stopped at its limit of 256 MiB of memory",
		"one huge allocation":  "error: the job was stopped at its limit of 256 MiB of memory",
		"one large allocation": "error: the job was stopped at its limit of 256 MiB of memory",
		"chatter":              "error: the job was stopped at its limit of 1 MiB of log",
		"answer at length":     "error: the job was stopped at its limit of 1 MiB of output",
	} {
		var log strings.Builder
		call := sandbox.Call{Limits: roomy, Log: &log, Handler: echo}
		switch what {
		case "loop":
			call.Limits.CPU = 300 * time.Millisecond
		case "wait":
			call.Limits.Time = 100 * time.Millisecond
		}
		got, err := act.Run(t.Context(), pool, call, what)
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != want || int64(log.Len()) > roomy.Output {
			t.Errorf("%s: got %.200q and %d bytes of log, want %q", what, got, log.Len(), want)
		}
	}
	if told := crashes.String(); !strings.Contains(told, "sandbox_test.go") || strings.Contains(told, "a-secret") {
		t.Errorf("the server's log should have the crash's stack and not its message: %s", told)
	}
	if _, err := (sandbox.Job[string, string]{Name: "other"}).Run(t.Context(), pool, sandbox.Call{Limits: roomy}, ""); err == nil {
		t.Error("a job that the program does not serve was started")
	}
}

func TestOneTenantCannotFillThePool(t *testing.T) {
	t.Parallel()
	pool := newPool(2, 1)
	ctx, cancel := context.WithCancelCause(t.Context())
	started, log := io.Pipe()
	stopped := errors.New("stopped by the test")
	var waiting sync.WaitGroup
	for range 3 {
		waiting.Go(func() {
			if _, err := act.Run(ctx, pool, sandbox.Call{Tenant: "greedy", Limits: roomy, Log: log}, "wait"); !errors.Is(err, stopped) {
				t.Errorf("a cancelled job returned %v", err)
			}
		})
	}
	lines := bufio.NewScanner(started)
	lines.Scan()
	if _, err := act.Run(ctx, pool, sandbox.Call{Tenant: "modest", Limits: roomy}, "look around"); err != nil {
		t.Error(err)
	}
	cancel(stopped)
	go func() {
		waiting.Wait()
		log.Close()
	}()
	for lines.Scan() {
		t.Errorf("a second child of one tenant ran, as process %s", lines.Text())
	}
}

func TestChildDiesWithItsParent(t *testing.T) {
	t.Parallel()
	const role = "SANDBOX_TEST_PARENT"
	if os.Getenv(role) != "" {
		_, err := act.Run(t.Context(), newPool(1, 1), sandbox.Call{Limits: roomy, Log: os.Stdout}, "wait")
		t.Fatal(err)
	}
	// The child inherits this pipe, so it ends when the child does.
	ended, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer ended.Close()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildDiesWithItsParent$")
	parent.Env, parent.ExtraFiles = []string{role + "=1"}, []*os.File{nil, nil, held}
	output, err := parent.StdoutPipe()
	if err == nil {
		err = parent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	held.Close()
	var child int
	if _, err := fmt.Fscan(output, &child); err != nil {
		t.Fatal(err)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()
	_ = ended.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(ended); err != nil {
		t.Errorf("process %d outlived its parent: %v", child, err)
	}
}
