package garrettest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// Event is one event of a REST watch.
type Event struct {
	Type   string `json:"type"`
	Object Object `json:"object"`
}

// Watch is an open REST watch. It reads only when asked to.
type Watch struct {
	events *json.Decoder
	cancel context.CancelFunc
}

// Watch opens a watch on a collection's path, which may have a query, and
// returns once the server has accepted it.
func (c *Client) Watch(t testing.TB, path string) *Watch {
	t.Helper()
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(Patience, cancel).Stop()
	answer, err := c.Open(ctx, http.MethodGet, path+separator+"watch=true", nil)
	if err != nil {
		t.Fatalf("watch %s: %v", path, err)
	}
	t.Cleanup(func() { answer.Body.Close() })
	if answer.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(answer.Body)
		t.Fatalf("watch %s: got %d: %s", path, answer.StatusCode, refusal)
	}
	return &Watch{events: json.NewDecoder(answer.Body), cancel: cancel}
}

// Recv waits for the next event. It returns [io.EOF] at a clean end, and
// [context.Canceled] when its [Patience] runs out.
func (w *Watch) Recv() (event Event, err error) {
	defer time.AfterFunc(Patience, w.cancel).Stop()
	err = w.events.Decode(&event)
	return event, err
}

// Next returns the next event, and ends the test if none comes.
func (w *Watch) Next(t testing.TB) Event {
	t.Helper()
	event, err := w.Recv()
	if err != nil {
		t.Fatalf("wait for an event: %v", err)
	}
	return event
}

// Want returns the object of the next event, which must have the type and name.
func (w *Watch) Want(t testing.TB, eventType, name string) Object {
	t.Helper()
	event := w.Next(t)
	if event.Type != eventType || event.Object.Name() != name {
		t.Fatalf("got %s %q, want %s %q: %.2000s", event.Type, event.Object.Name(), eventType, name, event.Object)
	}
	return event.Object
}

// WantEnd ends the test unless the stream ends cleanly, with no further event.
func (w *Watch) WantEnd(t testing.TB) {
	t.Helper()
	if event, err := w.Recv(); !errors.Is(err, io.EOF) {
		t.Fatalf("got event %v and error %v, want a clean end", event, err)
	}
}

// Close hangs up.
func (w *Watch) Close() { w.cancel() }

// AwaitExpiry waits until a watch from a version is told that its history is
// gone. The path has a query, and its collection has changed since that version.
func (c *Client) AwaitExpiry(t testing.TB, path, version string) {
	t.Helper()
	Eventually(t, "version "+version+" has expired", func() bool {
		watch := c.Watch(t, path+"&resourceVersion="+version)
		defer watch.Close()
		event := watch.Next(t)
		return event.Type == "ERROR" && event.Object.Text("code") == "410"
	})
}
