// Package cli_test runs the real command line, and kubectl through it, against a real server.
package cli_test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const password = "correct horse battery"

// shell is one person's home folder and environment.
type shell struct {
	home, stdin string
	env         []string
}

func newShell(t *testing.T) shell {
	return shell{home: t.TempDir()}
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

func (s shell) command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	command := garrettest.Tool(t, program, args...)
	command.Dir, command.Stdin = s.home, strings.NewReader(s.stdin)
	command.Env = slices.Concat(command.Env, []string{"HOME=" + s.home, "TZ=UTC", "GORACE=atexit_sleep_ms=0"}, s.env)
	return command
}

func (s shell) garret(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, s.command(t, garrettest.Binary(t), args...))
}

func (s shell) kubectl(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, s.command(t, "kubectl", args...))
}

// session returns the path of the one session file below the home folder, or "".
func (s shell) session(t *testing.T) (found string) {
	t.Helper()
	must(t, filepath.WalkDir(s.home, func(path string, _ os.DirEntry, err error) error {
		if filepath.Base(path) == "session.yaml" {
			found = path
		}
		return err
	}))
	return found
}

func (s shell) sessionKey(t *testing.T) string {
	t.Helper()
	return parse(t, readFile(t, s.session(t))).Text("accessKey")
}

type result struct {
	line, stdout, stderr string
	code                 int
}

func run(t *testing.T, command *exec.Cmd) result {
	t.Helper()
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return result{strings.Join(command.Args[1:], " "), stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (r result) succeeds(t *testing.T, texts ...string) result {
	t.Helper()
	return r.ends(t, 0, texts)
}

func (r result) fails(t *testing.T, texts ...string) result {
	t.Helper()
	return r.ends(t, 1, texts)
}

// ends checks the exit code, and that each text is on either stream.
func (r result) ends(t *testing.T, code int, texts []string) result {
	t.Helper()
	output := r.stdout + r.stderr
	if r.code != code {
		t.Fatalf("%s: got exit code %d, want %d:\n%s", r.line, r.code, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("%s: the output lacks %q:\n%s", r.line, text, output)
		}
	}
	return r
}

func (r result) lacks(t *testing.T, texts ...string) result {
	t.Helper()
	for _, text := range texts {
		if output := r.stdout + r.stderr; strings.Contains(output, text) {
			t.Errorf("%s: the output holds %q:\n%s", r.line, text, output)
		}
	}
	return r
}

// word returns standard output, which must be one word on one line.
func (r result) word(t *testing.T) string {
	t.Helper()
	words := strings.Fields(r.succeeds(t).stdout)
	if len(words) != 1 || r.stdout != words[0]+"\n" {
		t.Fatalf("%s: got %q on standard output, want one word", r.line, r.stdout)
	}
	return words[0]
}

func (r result) object(t *testing.T) garrettest.Object {
	t.Helper()
	return parse(t, r.succeeds(t).stdout)
}

func parse(t *testing.T, document string) (object garrettest.Object) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(document), &object))
	return object
}

// site is a server, and the shell of its administrator, who uses admin.kubeconfig.
type site struct {
	*garrettest.Server

	admin              shell
	caFile, kubeconfig string
}

func newSite(t *testing.T, options ...garrettest.Option) *site {
	t.Helper()
	s := &site{Server: garrettest.Start(t, options...)}
	s.caFile, s.kubeconfig = filepath.Join(s.Config.DataDir, "ca.crt"), filepath.Join(s.Config.DataDir, "admin.kubeconfig")
	s.admin = newShell(t).with("GARRET_KUBECONFIG=" + s.kubeconfig)
	return s
}

func (s *site) invite(t *testing.T, name string, flags ...string) (link string) {
	t.Helper()
	return s.admin.garret(t, append([]string{"user", "invite", name}, flags...)...).word(t)
}

// newInes returns the shell of the user ines, who has redeemed an invitation.
func (s *site) newInes(t *testing.T, flags ...string) shell {
	t.Helper()
	const name = "ines"
	user := newShell(t)
	user.piping(password).garret(t, "login", s.invite(t, name, flags...), "--password-stdin").succeeds(t)
	return user
}

// newTeam makes a team that its members may get.
func (s *site) newTeam(t *testing.T, name string) {
	t.Helper()
	access := []any{map[string]any{"verbs": []string{"get"}, "teams": []string{name}}}
	s.Admin().Post(t, "teams", garrettest.Manifest("Team", name).With("spec.access", access)).Want(t, http.StatusCreated)
}

func fingerprint(ca []byte) string {
	block, _ := pem.Decode(ca)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(block.Bytes))
}

// running is a command whose output can be read while it runs.
type running struct {
	*exec.Cmd

	output garrettest.Logs
}

func (r *running) await(t *testing.T, text string) {
	t.Helper()
	garrettest.Eventually(t, "the output holds "+text, func() bool { return strings.Contains(r.output.String(), text) })
}

func start(t *testing.T, command *exec.Cmd) *running {
	t.Helper()
	r := &running{Cmd: command}
	command.Stdout, command.Stderr = &r.output, &r.output
	must(t, command.Start())
	return r
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
