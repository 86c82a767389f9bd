package garrettest

import (
	"strings"
	"sync"
	"testing"
)

// Logs holds what a server has logged.
type Logs struct {
	mu   sync.Mutex
	text strings.Builder
}

// captureLogs returns logs whose end is printed if the test fails.
func captureLogs(t testing.TB) *Logs {
	logs := &Logs{}
	t.Cleanup(func() {
		if t.Failed() {
			lines := strings.SplitAfter(logs.String(), "\n")
			t.Logf("the server's last words:\n%s", strings.Join(lines[max(0, len(lines)-40):], ""))
		}
	})
	return logs
}

func (l *Logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
