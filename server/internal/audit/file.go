package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/natefinch/lumberjack.v2"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const (
	stdoutPath        = "-"
	defaultPath       = "audit.log"
	defaultMaxSize    = 100
	defaultMaxBackups = 10
)

// logFile is the file that the settings name, opened when it is first written.
type logFile struct {
	dataDir  string
	rotation rotation
	open     *lumberjack.Logger
}

type rotation struct {
	path                        string
	maxSize, maxAge, maxBackups int
	compress                    bool
}

func (f *logFile) write(lines []byte, settings *v1.Audit) error {
	wanted := rotation{
		path:       settings.GetPath(),
		maxSize:    cmp.Or(int(settings.GetMaxSize()), defaultMaxSize),
		maxAge:     int(settings.GetMaxAge()),
		maxBackups: cmp.Or(int(settings.GetMaxBackups()), defaultMaxBackups),
		compress:   settings.GetCompress(),
	}
	if wanted != f.rotation {
		f.close()
	}
	if wanted.path == stdoutPath {
		_, err := os.Stdout.Write(lines)
		return err
	}
	if f.open == nil {
		// Only the replica that took the Config has checked its disk.
		path := locate(f.dataDir, wanted.path)
		if err := checkFile(f.dataDir, path); err != nil {
			return fmt.Errorf("%s %w", path, err)
		}
		f.rotation, f.open = wanted, &lumberjack.Logger{
			Filename: path, MaxSize: wanted.maxSize, MaxAge: wanted.maxAge, MaxBackups: wanted.maxBackups, Compress: wanted.compress,
		}
	}
	_, err := f.open.Write(lines)
	return err
}

func (f *logFile) close() {
	if f.open != nil {
		_ = f.open.Close() // nothing is buffered, and every write has reported its own outcome
		f.open = nil
	}
}

func locate(dataDir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dataDir, cmp.Or(path, defaultPath))
}

// CheckPath says why this replica could not keep its file at a path. It leaves
// nothing behind, and its error does not repeat the path.
func (t *Trail) CheckPath(path string) error {
	if path == stdoutPath {
		return nil
	}
	return checkFile(t.dataDir, locate(t.dataDir, path))
}

// checkFile matters because rotation renames, and in the end deletes, whatever it finds at the path.
func checkFile(dataDir, path string) error {
	if belongsToStorage(dataDir, path) {
		return errors.New("belongs to Garret's storage")
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return unusable(err)
	case !info.Mode().IsRegular():
		return errors.New(`is not a regular file; for standard output, write "-"`)
	default:
		if err := checkContents(path); err != nil {
			return err
		}
	}
	return checkFolder(filepath.Dir(path))
}

func belongsToStorage(dataDir, path string) bool {
	dataDir, _ = filepath.Abs(dataDir) // without a working folder, neither path can be opened
	path, _ = filepath.Abs(path)
	within, inside := strings.CutPrefix(path, dataDir+string(filepath.Separator))
	top, _, _ := strings.Cut(within, string(filepath.Separator))
	return inside && (top == "etcd" || top == "lock")
}

func checkContents(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return unusable(err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1<<10))
	if err != nil {
		return unusable(err)
	}
	if len(start) > 0 && !bytes.Contains(start, []byte(`"auditID"`)) {
		return errors.New("holds something other than audit events")
	}
	return nil
}

// checkFolder tries the folder, or else the nearest one above it that exists.
func checkFolder(folder string) error {
	probe, err := os.CreateTemp(folder, ".garret-probe-")
	if err == nil {
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if _, missing := os.Lstat(folder); errors.Is(missing, fs.ErrNotExist) && folder != filepath.Dir(folder) {
		return checkFolder(filepath.Dir(folder))
	}
	return unusable(err)
}

func unusable(err error) error {
	if about, ok := errors.AsType[*fs.PathError](err); ok {
		err = about.Err
	}
	return fmt.Errorf("cannot be written: %w", err)
}
