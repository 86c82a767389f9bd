// Package process_test checks the real binary: how it starts, how it ends, and
// what it leaves on disk.
package process_test

import (
	"crypto/rand"
	"encoding/base64"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func team(name string) garrettest.Object { return garrettest.Manifest("Team", name) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// filesIn returns the content of each file below a folder, by path.
func filesIn(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = readFile(t, path)
		}
		return err
	}))
	return files
}

func newKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

func stop(t *testing.T, p *garrettest.Process) {
	t.Helper()
	if code := p.Stop(t, syscall.SIGTERM); code != 0 {
		t.Fatalf("got exit code %d after SIGTERM, want 0", code)
	}
}

// wantFailure waits for the process to give up with a message, not a stack trace.
func wantFailure(t *testing.T, p *garrettest.Process, texts ...string) {
	t.Helper()
	code, logs := p.Wait(t), p.Logs.String()
	if code <= 0 || strings.Contains(logs, "\ngoroutine ") {
		t.Errorf("got exit code %d, want a failure without a stack trace: %.1000s", code, logs)
	}
	for _, text := range texts {
		if !strings.Contains(logs, text) {
			t.Errorf("the message lacks %q", text)
		}
	}
}

func TestSecretsNeverReachDiskOrLog(t *testing.T) {
	t.Parallel()
	const marker, visible = "hush-hush-marker-hush-hush-marker", "in-plain-sight"
	p := garrettest.Serve(t)
	admin := p.Admin()
	admin.Post(t, "teams", team("open").With("spec.description", visible)).Want(t, http.StatusCreated)
	// kubectl repeats each secret in an annotation.
	encoded := base64.StdEncoding.EncodeToString([]byte(marker))
	admin.Kubectl(t, "apply", "-f", garrettest.WriteFile(t, "secrets.yaml", `---
{apiVersion: management.loft.sh/v1, kind: SharedSecret, metadata: {name: a, namespace: vault}, spec: {data: {token: `+encoded+`}}}
---
{apiVersion: management.loft.sh/v1, kind: App, metadata: {name: a}, spec: {config: {chart: {name: a, password: `+marker+`}}}}`))
	stop(t, p)

	files := filesIn(t, p.DataDir)
	files["the log"] = p.Logs.String()
	readable := false
	for path, content := range files {
		readable = readable || strings.Contains(content, visible)
		for _, hidden := range []string{marker, encoded, p.AdminToken} {
			if strings.Contains(content, hidden) && (hidden != p.AdminToken || filepath.Base(path) != "admin.kubeconfig") {
				t.Errorf("%s holds %q", path, hidden)
			}
		}
	}
	if !readable {
		t.Error("not even a team's description was found, so the search proves nothing")
	}

	p.Start(t)
	admin.Get(t, "namespaces/vault/sharedsecrets/a").Want(t, http.StatusOK, encoded)
	admin.Get(t, "apps/a").Want(t, http.StatusOK, marker)
}
