package sieve

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is how deeply JSON may nest for the decoder, and for Kubernetes.
const maxDepth = 10_000

// newDecoder reads an answer of the cluster.
func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(&shallowReader{source: r}, lenient)
}

// shallowReader turns each array or object below maxDepth into 0.
//
// Kubernetes stores an object that just fits, and a list or an event adds
// levels. One tenant could so break every tenant's answers.
type shallowReader struct {
	source            io.Reader
	depth             int
	inString, escaped bool
}

func (r *shallowReader) Read(data []byte) (int, error) {
	n, err := r.source.Read(data)
	for i, c := range data[:n] {
		if r.depth > maxDepth {
			data[i] = ' '
		}
		switch {
		case r.escaped:
			r.escaped = false
		case r.inString:
			r.inString, r.escaped = c != '"', c == '\\'
		case c == '"':
			r.inString = true
		case c == '[' || c == '{':
			if r.depth++; r.depth == maxDepth+1 {
				data[i] = '0'
			}
		case c == ']' || c == '}':
			r.depth--
		}
	}
	return n, err
}
