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
	depth, inString, escaped := r.depth, r.inString, r.escaped
	for i, c := range data[:n] {
		if depth > maxDepth {
			data[i] = ' '
		}
		switch {
		case escaped:
			escaped = false
		case inString:
			inString, escaped = c != '"', c == '\\'
		case c == '"':
			inString = true
		case c == '[' || c == '{':
			if depth++; depth == maxDepth+1 {
				data[i] = '0'
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	r.depth, r.inString, r.escaped = depth, inString, escaped
	return n, err
}
