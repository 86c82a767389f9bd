package tasks

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/garret-io/garret/server/internal/cluster"
)

const (
	maxLog  = 1 << 20
	maxLine = 16 << 10
	// timeLayout has one width, so that a reader need not search for its end.
	timeLayout = "2006-01-02T15:04:05.000Z "
)

// logWriter stores a task's log in batches of whole lines, each after its time. Writing to it never waits.
type logWriter struct {
	*Feature

	uid           string
	ending, ended chan struct{}

	mu           sync.Mutex
	line, unsent []byte
	size         int
	closed       bool
}

func (f *Feature) openLog(ctx context.Context, uid string, resumed bool) *logWriter {
	l := &logWriter{Feature: f, uid: uid, ending: make(chan struct{}), ended: make(chan struct{})}
	var earlier [][]byte
	_ = cluster.Poll(ctx, func(ctx context.Context) (done bool, _ error) { // it fails only with the term
		if !resumed {
			return true, nil
		}
		var err error
		earlier, err = f.logs.Read(ctx, uid, 0)
		return err == nil, nil
	})
	for _, part := range earlier {
		l.size += len(part)
	}
	go l.store(ctx, len(earlier))
	return l
}

func (l *logWriter) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(text) {
		if l.size > maxLog {
			break
		}
		l.line = append(l.line, piece[:min(len(piece), maxLine-len(l.line))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			if l.endLine(); l.size > maxLog {
				l.add("The rest of the log is left out, since it is longer than 1 MiB.")
			}
		}
	}
	return len(text), nil
}

func (l *logWriter) endLine() {
	l.add(string(l.line))
	l.line = l.line[:0]
}

// add drops what could command a terminal.
func (l *logWriter) add(line string) {
	before := len(l.unsent)
	l.unsent = fmt.Appendln(l.engine.Clock.Now().UTC().AppendFormat(l.unsent, timeLayout), strings.Map(func(char rune) rune {
		if unicode.IsControl(char) && char != '\t' {
			return -1
		}
		return char
	}, line))
	l.size += len(l.unsent) - before
}

// conclude adds the last words, however long the log is, and returns when all is stored.
func (l *logWriter) conclude(text string) {
	l.mu.Lock()
	if len(l.line) > 0 {
		l.endLine()
	}
	for line := range strings.Lines(text) {
		l.add(line)
	}
	l.mu.Unlock()
	l.close()
}

func (l *logWriter) close() {
	if !l.closed {
		l.closed = true
		close(l.ending)
	}
	<-l.ended
}

func (l *logWriter) store(ctx context.Context, part int) {
	defer close(l.ended)
	for last := false; !last; {
		select {
		case <-l.ending:
			last = true
		case <-time.After(time.Duration(10+part) * 10 * time.Millisecond): // a long log costs few writes
		}
		l.mu.Lock()
		batch := l.unsent
		l.unsent = nil
		l.mu.Unlock()
		if len(batch) == 0 {
			continue
		}
		if cluster.Poll(ctx, func(ctx context.Context) (bool, error) { return l.logs.Append(ctx, l.uid, part, batch) == nil, nil }) != nil {
			return
		}
		part++
	}
}
