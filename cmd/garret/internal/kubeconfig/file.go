package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

// read takes a missing file for an empty one.
func read(path string) (*clientcmdapi.Config, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading your kubeconfig: %w", err)
	}
	config, err := clientcmd.Load(content)
	if err != nil { // which could quote a secret
		return nil, display.WithHint(fmt.Errorf("%s is not a valid kubeconfig", path),
			"Nothing was changed. Mend it, or name another file in KUBECONFIG. To see the fault, run: kubectl config view")
	}
	return config, nil
}

// edit replaces a file in one step, under the lock that kubectl takes. The file
// keeps its mode, and a link to it stays a link.
func edit(path string, change func(*clientcmdapi.Config) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("writing your kubeconfig: %w", err)
	}
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_EXCL, 0)
	if errors.Is(err, fs.ErrExist) {
		return display.WithHint(fmt.Errorf("another program is changing %s", path), "Try again. If none is running, remove "+path+".lock")
	} else if err != nil {
		return fmt.Errorf("writing your kubeconfig: %w", err)
	}
	defer os.Remove(lock.Name())
	lock.Close()

	config, err := read(path)
	if err != nil {
		return err
	}
	if err := refuseUnknownFields(path); err != nil {
		return err
	}
	if err := change(config); err != nil {
		return err
	}
	if err := write(path, config); err != nil {
		return fmt.Errorf("writing your kubeconfig: %w", err)
	}
	return nil
}

// refuseUnknownFields keeps a rewrite from dropping them. To client-go, any YAML is a kubeconfig.
func refuseUnknownFields(path string) error {
	content, err := os.ReadFile(path)
	if err == nil && yaml.UnmarshalStrict(content, &clientcmdv1.Config{}) != nil {
		return display.WithHint(fmt.Errorf("%s has fields that a kubeconfig does not, and they would be lost", path),
			"Nothing was changed. Remove them, or put another file first in KUBECONFIG.")
	}
	return nil
}

func write(path string, config *clientcmdapi.Config) error {
	content, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	// A rename would replace a file that is read-only, and a link that leads nowhere yet.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	file.Close()
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return maybe.WriteFile(path, content, 0o600) // or the mode that it has
}
