package hosted

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// longestSocketPath is macOS's limit. Linux allows 107 bytes.
const longestSocketPath = 103

// listenIn makes a Unix socket in a folder of any depth. Only a program that
// runs in that folder is sure to be able to name it.
func listenIn(ctx context.Context, dir, name string) (net.Listener, error) {
	path := filepath.Join(dir, name)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(path) > longestSocketPath {
		shortcut, err := os.MkdirTemp("/tmp", "garret") // $TMPDIR may be as deep
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(shortcut)
		if err := os.Symlink(dir, filepath.Join(shortcut, "dir")); err != nil {
			return nil, err
		}
		path = filepath.Join(shortcut, "dir", name)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if socket, ok := listener.(*net.UnixListener); ok {
		socket.SetUnlinkOnClose(false) // by then the shortcut may be another's
	}
	return listener, err
}
