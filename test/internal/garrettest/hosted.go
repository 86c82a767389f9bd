package garrettest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// WithHosted lets the server host virtual clusters, from a [HostedBinDir].
func WithHosted(t testing.TB, subfolders ...string) Option {
	t.Helper()
	dir := HostedBinDir(t, subfolders...)
	return func(s *Server) { s.Config.HostedBinDir = dir }
}

// HostedBinDir returns a folder for --hosted-bin-dir. It and each of its
// subfolders hold links to the programs on PATH.
func HostedBinDir(t testing.TB, subfolders ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, folder := range append([]string{"."}, subfolders...) {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"kube-apiserver", "kube-controller-manager"} {
			program, err := exec.LookPath(name)
			if err != nil {
				t.Fatalf("%v; `make test` installs it", err)
			}
			if err := os.Symlink(program, filepath.Join(dir, folder, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}
