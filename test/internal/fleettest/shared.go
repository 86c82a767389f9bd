package fleettest

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
)

// Shared is something that the tests of one package use together. It is made
// when the first of them asks, and lasts until [Main] returns.
type Shared[T any] struct {
	Make func(testing.TB) T

	once  sync.Once
	value T
	made  bool
}

// Get ends the test if the thing could not be made.
func (s *Shared[T]) Get(t testing.TB) T {
	t.Helper()
	s.once.Do(func() { s.value, s.made = s.Make(packageTB{t}), true })
	if !s.made {
		t.Fatal("the first test that needed it could not make what is shared")
	}
	return s.value
}

// Main is the TestMain of a package that has anything [Shared].
func Main(m *testing.M) {
	whole.failed = m.Run() != 0
	for _, cleanup := range slices.Backward(whole.cleanups) {
		var running sync.WaitGroup
		running.Go(cleanup) // it may end its goroutine
		running.Wait()
	}
	if whole.failed {
		os.Exit(1)
	}
}

var whole struct {
	sync.Mutex

	cleanups []func()
	failed   bool
}

// packageTB stands for all the tests of a package, and so outlives the one that it wraps.
type packageTB struct{ testing.TB }

func (packageTB) Helper()                  {}
func (packageTB) Context() context.Context { return context.Background() }

func (packageTB) Cleanup(cleanup func()) {
	whole.Lock()
	defer whole.Unlock()
	whole.cleanups = append(whole.cleanups, cleanup)
}

func (p packageTB) TempDir() string {
	dir, err := os.MkdirTemp("", "garret-test-")
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (packageTB) Failed() bool {
	whole.Lock()
	defer whole.Unlock()
	return whole.failed
}

func (packageTB) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (p packageTB) Errorf(format string, args ...any) {
	p.Logf(format, args...)
	whole.Lock()
	defer whole.Unlock()
	whole.failed = true
}

func (p packageTB) Fatal(args ...any) { p.Fatalf("%s", fmt.Sprint(args...)) }

func (p packageTB) Fatalf(format string, args ...any) {
	p.Errorf(format, args...)
	runtime.Goexit()
}
