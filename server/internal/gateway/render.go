package gateway

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/proto"

	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// gzipFrom is the size at which compression begins to pay.
const gzipFrom = 128 << 10

// document is a body in pieces, most of which belong to the view.
type document [][]byte

func (e *exchange) render(code int, reply proto.Message) {
	pieces := e.document(reply)
	if e.form.yaml {
		text, err := kubejson.ToYAML(bytes.Join(pieces, nil))
		if err != nil {
			e.form.yaml = false
			e.fail(err)
			return
		}
		pieces = document{text}
	}
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	header := e.response.Header()
	if size < gzipFrom || !strings.Contains(e.request.Header.Get("Accept-Encoding"), "gzip") {
		header["Content-Length"] = []string{strconv.Itoa(size)}
		e.writeHeader(code)
		pieces.writeTo(e.response)
		return
	}
	header.Set("Content-Encoding", "gzip")
	header.Set("Vary", "Accept-Encoding")
	e.writeHeader(code)
	compressor, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(e.response)
	pieces.writeTo(compressor)
	_ = compressor.Close() // fails only if the client has left
}

func (e *exchange) document(reply proto.Message) document {
	switch reply := reply.(type) {
	case *resource.Object:
		return document{e.objectJSON(reply, true)}
	case *resource.List:
		return e.listJSON(reply)
	case *resource.Deletion:
		if reply.Kept != nil {
			return e.document(reply.Kept)
		}
		return e.document(reply.Status)
	}
	if e.form.shape != whole {
		if shaped := shapeable(reply); shaped != nil {
			return e.document(shaped)
		}
	}
	return document{kubejson.Marshal(reply)}
}

// writeJSON answers with JSON, whichever form was asked for.
func (e *exchange) writeJSON(code int, json []byte) {
	e.form = form{}
	e.response.Header().Set("Content-Length", strconv.Itoa(len(json)))
	e.writeHeader(code)
	document{json}.writeTo(e.response)
}

// Shared, to spare every answer their allocation.
var uncached, unsniffed = []string{"no-cache, private"}, []string{"nosniff"}

func (e *exchange) writeHeader(code int) {
	header := e.response.Header()
	header["Content-Type"] = []string{e.form.contentType()}
	header["Cache-Control"], header["X-Content-Type-Options"] = uncached, unsniffed
	e.call.AddWarningsTo(header)
	e.response.WriteHeader(code)
}

// writeTo ignores failures: they mean that the client has left.
func (d document) writeTo(w io.Writer) {
	if len(d) == 1 {
		_, _ = w.Write(d[0])
		return
	}
	batch := rpc.Batch{To: w}
	for _, piece := range d {
		_, _ = batch.Write(piece)
	}
	_ = batch.Flush()
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return compressor
}}
