package sieve

import (
	"bytes"
	"context"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

type event struct {
	Type   watch.EventType `json:"type"`
	Object jsontext.Value  `json:"object"`
}

// readEvents closes its channel when the stream ends, for whatever reason: the
// client then resumes, where an error would make it list again.
func readEvents(ctx context.Context, stream io.Reader) <-chan event {
	events := make(chan event)
	go func() {
		defer close(events)
		decoder := newDecoder(stream)
		for {
			var next event
			if json.UnmarshalDecode(decoder, &next) != nil {
				return
			}
			select {
			case events <- next:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

// unpack gives an event the shape of a list: of its object, or of its table's rows.
func (e event) unpack() (*envelope, []item, error) {
	object, err := parseItem(e.Object, false)
	if err != nil {
		return nil, nil, err
	}
	if !object.isTable() {
		return &envelope{typeMeta: object.typeMeta, Metadata: listMeta{Version: object.Metadata.Version}}, []item{object}, nil
	}
	var rows []item
	table, err := scan(bytes.NewReader(e.Object), func(_ *envelope, row item) error {
		row.raw = row.raw.Clone()
		rows = append(rows, row)
		return nil
	})
	return table, rows, err
}

// eventWriter turns items into events for the client.
type eventWriter struct {
	reply

	bareRows    bool
	columns     jsontext.Value // the cluster says these only once, perhaps with another tenant's row
	sentColumns bool
}

func (w *eventWriter) noteColumns(list *envelope) {
	if w.columns == nil && list.Columns.Kind() == '[' && len(list.Columns) > len("[]") {
		w.columns = list.Columns
	}
}

func (w *eventWriter) send(eventType watch.EventType, list *envelope, i item) (err error) {
	if !list.hasRows {
		if i.Kind == "" {
			if i.raw, err = withType(i.raw, list.itemType()); err != nil {
				return err
			}
		}
		return w.write(eventType, i.raw)
	}
	if w.bareRows {
		if i.raw, err = withoutObject(i.raw); err != nil {
			return err
		}
	}
	table := newTable(list.typeMeta, i.Metadata.Version, i.raw)
	if w.noteColumns(list); !w.sentColumns {
		table.Columns, w.sentColumns = w.columns, true
	}
	return w.write(eventType, table)
}

// bookmark marks a version for a watch of the given type of object.
func (w *eventWriter) bookmark(of typeMeta, version string, annotations map[string]string) error {
	var mark struct {
		typeMeta

		Metadata struct {
			Version     string            `json:"resourceVersion"`
			Annotations map[string]string `json:"annotations,omitempty"`
		} `json:"metadata"`
	}
	mark.typeMeta, mark.Metadata.Version, mark.Metadata.Annotations = of, version, annotations
	if !of.isTable() {
		return w.write(watch.Bookmark, mark)
	}
	table := newTable(of, version)
	if annotations != nil { // a table has none of its own
		mark.Kind = kindMetadata
		table.Rows = []any{map[string]any{"cells": []any{}, "object": mark}}
	}
	return w.write(watch.Bookmark, table)
}

func (w *eventWriter) fail(err error) {
	status, ok := asStatus(err)
	if !ok {
		status = apierrors.NewServiceUnavailable("the cluster could not be reached")
	}
	object := status.ErrStatus
	object.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	// Both fail only if the client has left.
	_ = w.write(watch.Error, object)
	_ = w.flush()
}

func (w *eventWriter) write(eventType watch.EventType, object any) error {
	line, err := marshal(struct {
		Type   watch.EventType `json:"type"`
		Object any             `json:"object"`
	}{eventType, object})
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

type table struct {
	typeMeta

	Metadata listMeta       `json:"metadata"`
	Columns  jsontext.Value `json:"columnDefinitions"`
	Rows     []any          `json:"rows"`
}

func newTable(t typeMeta, version string, rows ...any) table {
	return table{typeMeta: t, Metadata: listMeta{Version: version}, Rows: rows}
}

// withType adds kind and apiVersion to an object that has other members.
func withType(object jsontext.Value, t typeMeta) (jsontext.Value, error) {
	typed, err := marshal(t)
	if err != nil {
		return nil, err
	}
	typed[len(typed)-1] = ','
	return append(typed, object[1:]...), nil
}
