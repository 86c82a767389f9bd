package sieve

import (
	"bufio"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime"
)

// reply is the answer to the client. Until it has begun, a failure can still
// get a status code of its own.
type reply struct {
	w      http.ResponseWriter
	source *source
	begun  bool
}

func (r *reply) begin() {
	if r.begun {
		return
	}
	r.begun = true
	header := r.w.Header()
	header.Set("Content-Type", runtime.ContentTypeJSON)
	header.Set("Cache-Control", "no-cache, private")
	for _, warning := range r.source.warnings {
		header.Add("Warning", warning)
	}
	r.w.WriteHeader(http.StatusOK)
}

func (r *reply) Write(data []byte) (int, error) {
	r.begin()
	return r.w.Write(data)
}

func (r *reply) flush() error {
	r.begin()
	return http.NewResponseController(r.w).Flush()
}

// listWriter writes a list's items first and its envelope last, when the
// continue token is known.
type listWriter struct {
	out    *bufio.Writer // keeps its first error, for the last write to report
	opened bool
}

func newListWriter(r *reply) *listWriter {
	return &listWriter{out: bufio.NewWriterSize(r, 32<<10)}
}

func (l *listWriter) open(list *envelope) {
	opening := `{"items":[`
	if list.hasRows {
		opening = `{"rows":[`
	}
	_, _ = l.out.WriteString(opening)
	l.opened = true
}

func (l *listWriter) add(list *envelope, raw jsontext.Value) error {
	if l.opened {
		_ = l.out.WriteByte(',')
	} else {
		l.open(list)
	}
	_, err := l.out.Write(raw)
	return err
}

func (l *listWriter) finish(list *envelope) error {
	rest, err := marshal(list)
	if err != nil {
		return err
	}
	if !l.opened {
		l.open(list)
	}
	_, _ = l.out.WriteString("]," + string(rest[1:]) + "\n")
	return l.out.Flush()
}
