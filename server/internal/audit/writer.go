package audit

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/storage"
)

const (
	// batchBytes of lines, and one more event, are far below the least size of a file.
	batchBytes = 256 << 10
	// maxUnstoredBytes of batches wait for an etcd that does not answer.
	maxUnstoredBytes = 16 << 20
)

var errUnstored = errors.New("etcd has taken none for too long")

// writer takes events to the file and to the journal.
type writer struct {
	journal *storage.Journal
	outlets outlets

	mu            sync.Mutex
	file          logFile
	open          batch         // kept for its buffers
	unstored      []sealedBatch // oldest first
	unstoredBytes int64
}

type sealedBatch struct {
	storage.Sealed

	events int
}

// batch is events of one second, so that a time selects whole batches.
type batch struct {
	second  time.Time
	events  int
	lines   []byte // for the file
	records []byte // for the journal: protobuf messages, each after its length
}

// flush empties a backlog. It fails if some event is not in the journal yet; the next flush tries again.
func (w *writer) flush(ctx context.Context, from *backlog, settings *v1.Audit) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.encode(from.take(), settings)
	for len(w.unstored) > 0 {
		oldest := w.unstored[0]
		if err := w.journal.Append(ctx, oldest.Sealed); err != nil {
			return err
		}
		w.outlets.journal.pass(oldest.events)
		w.unstored, w.unstoredBytes = w.unstored[1:], w.unstoredBytes-oldest.Size()
	}
	w.unstored = nil
	return nil
}

func (w *writer) encode(entries []*entry, settings *v1.Audit) {
	open := &w.open
	var record []byte
	for _, each := range entries {
		if second := each.at.Truncate(time.Second); !second.Equal(open.second) || len(open.lines) >= batchBytes {
			w.seal(settings)
			open.second = second
		}
		event := each.event()
		var err error
		if record, err = (proto.MarshalOptions{}).MarshalAppend(record[:0], event); err != nil {
			w.outlets.backlog.lose(1, err)
			continue
		}
		open.events++
		open.lines = append(kubejson.Append(open.lines, event), '\n')
		open.records = protowire.AppendBytes(open.records, record)
	}
	w.seal(settings)
}

func (w *writer) seal(settings *v1.Audit) {
	full := w.open
	w.open = batch{second: full.second, lines: full.lines[:0], records: full.records[:0]}
	if full.events == 0 {
		return
	}
	if err := w.file.write(full.lines, settings); err != nil {
		w.outlets.file.lose(full.events, err)
	} else {
		w.outlets.file.pass(full.events)
	}
	if w.unstoredBytes >= maxUnstoredBytes {
		w.outlets.journal.lose(full.events, errUnstored)
		return
	}
	sealed := sealedBatch{w.journal.Seal(full.second, full.records), full.events}
	w.unstored, w.unstoredBytes = append(w.unstored, sealed), w.unstoredBytes+sealed.Size()
}

// close gives up on the batches that the last flush failed to append.
func (w *writer) close(cause error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, each := range w.unstored {
		w.outlets.journal.lose(each.events, cause)
	}
	w.file.close()
}

// decodeBatch returns the records of a batch, oldest first.
func decodeBatch(data []byte) ([][]byte, error) {
	var records [][]byte
	for len(data) > 0 {
		record, length := protowire.ConsumeBytes(data)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		records, data = append(records, record), data[length:]
	}
	return records, nil
}
