package kubelet

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// Protocol is how kubectl opens a stream.
type Protocol string

// The protocols.
const (
	WebSocket Protocol = "WebSocket"
	SPDY      Protocol = "SPDY"
)

// Kubectl runs the real kubectl in one namespace.
type Kubectl struct {
	Kubeconfig string // a path
	Namespace  string
	Protocol   Protocol // WebSocket if empty
}

// Session is a kubectl that has been started.
type Session struct {
	// Stdin is nil for a kubectl at a terminal.
	Stdin io.WriteCloser

	command        *exec.Cmd
	protocol       Protocol
	stdout, stderr *output
	exited         chan struct{}
}

// Start leaves kubectl running, at most until the test ends.
func (k Kubectl) Start(t testing.TB, args ...string) *Session {
	t.Helper()
	s := k.prepare(t, args...)
	var err error
	s.Stdin, err = s.command.StdinPipe()
	must(t, err)
	s.start(t)
	return s
}

// Run gives kubectl its input and waits for it to succeed.
func (k Kubectl) Run(t testing.TB, input string, args ...string) *Session {
	t.Helper()
	s := k.prepare(t, args...)
	s.command.Stdin = strings.NewReader(input)
	s.start(t)
	s.wantExit(t, 0)
	return s
}

func (k Kubectl) prepare(t testing.TB, args ...string) *Session {
	t.Helper()
	s := &Session{protocol: k.Protocol, stdout: newOutput(), stderr: newOutput(), exited: make(chan struct{})}
	// At this level kubectl logs each request's method and answer.
	s.command = garrettest.Tool(t, "kubectl", slices.Concat([]string{"--kubeconfig", k.Kubeconfig, "--namespace", k.Namespace, "-v=6"}, args)...)
	webSockets := strconv.FormatBool(k.Protocol != SPDY)
	s.command.Env = append(s.command.Env, "KUBECTL_REMOTE_COMMAND_WEBSOCKETS="+webSockets, "KUBECTL_PORT_FORWARD_WEBSOCKETS="+webSockets)
	s.command.Stdout, s.command.Stderr = s.stdout, s.stderr
	return s
}

func (s *Session) start(t testing.TB) {
	t.Helper()
	must(t, s.command.Start())
	go func() {
		defer close(s.exited)
		_ = s.command.Wait() // ProcessState has the outcome
	}()
	t.Cleanup(func() { <-s.exited })
}

func (s *Session) String() string {
	return fmt.Sprintf("%s\nstdout: %.2000q\nstderr:\n%s", s.command, s.stdout, s.stderr)
}

// Exited reports whether kubectl has ended.
func (s *Session) Exited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// Say writes a line to kubectl's standard input.
func (s *Session) Say(t testing.TB, line string) {
	t.Helper()
	if _, err := io.WriteString(s.Stdin, line+"\n"); err != nil {
		t.Fatalf("%v: %s", err, s)
	}
}

// Await waits for standard output to match a regular expression, and returns
// the match and its groups.
func (s *Session) Await(t testing.TB, pattern string) (match []string) {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	garrettest.Eventually(t, "kubectl prints "+pattern, func() bool {
		exited := s.Exited()
		if match = expression.FindStringSubmatch(s.stdout.String()); match == nil && exited {
			t.Fatalf("kubectl ended without printing %s: %s", pattern, s)
		}
		return match != nil
	})
	return match
}

func (s *Session) wantExit(t testing.TB, code int) {
	t.Helper()
	if <-s.exited; s.command.ProcessState.ExitCode() != code {
		t.Fatalf("got %v, want exit code %d: %s", s.command.ProcessState, code, s)
	}
}

func (s *Session) wantOutput(t testing.TB, want string) {
	t.Helper()
	if s.stdout.String() != want {
		t.Errorf("want the output %.2000q: %s", want, s)
	}
}

// wantUpgrade exposes a WebSocket that failed, which kubectl hides by falling back to SPDY.
func (s *Session) wantUpgrade(t testing.TB) {
	t.Helper()
	want, other := http.MethodGet, http.MethodPost
	if s.protocol == SPDY {
		want, other = other, want
	}
	tried := func(method string) bool {
		return regexp.MustCompile(`verb="` + method + `" url="[^"]*/(exec|attach|portforward)[?"]`).MatchString(s.stderr.String())
	}
	if !tried(want) || tried(other) {
		t.Errorf("want only streams opened by %s: %s", want, s)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
