// Package audit_test checks the audit trail, and the Config that governs it, through the whole server.
package audit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

type object = garrettest.Object

func configOf(document string) object {
	return garrettest.Manifest("Config", "loft-config").With("spec.raw", []byte(document))
}

func configure(t *testing.T, client *garrettest.Client, document string) object {
	t.Helper()
	return client.Put(t, "configs/loft-config", configOf(document)).Want(t, http.StatusOK).Object(t)
}

func createTeam(t *testing.T, client *garrettest.Client, name string) {
	t.Helper()
	client.Post(t, "teams", garrettest.Manifest("Team", name)).Want(t, http.StatusCreated)
}

// events returns the status of each event that a selector matches, oldest first.
func events(t *testing.T, client *garrettest.Client, selector string) []object {
	t.Helper()
	var found []object
	for _, item := range client.Get(t, "events?fieldSelector="+url.QueryEscape(selector)).Object(t).Objects("items") {
		found = slices.Insert(found, 0, object(item["status"].(map[string]any)))
	}
	return found
}

// wantEvents compares the values at some paths of each event, joined by spaces.
func wantEvents(t *testing.T, found []object, paths string, want ...string) {
	t.Helper()
	var got []string
	for _, event := range found {
		var values []string
		for path := range strings.FieldsSeq(paths) {
			values = append(values, event.Text(path))
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(values, " ")), " "))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("events, as %s:\n got %q\nwant %q", paths, got, want)
	}
}

// eventsIn reads the whole lines of an audit file.
func eventsIn(t *testing.T, path ...string) []object {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	var found []object
	for line := range strings.Lines(string(text[:bytes.LastIndexByte(text, '\n')+1])) {
		var event object
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("a line of the file is not JSON: %v: %.200s", err, line)
		}
		found = append(found, event)
	}
	return found
}

func about(resource string, found []object) []object {
	return slices.DeleteFunc(found, func(event object) bool { return event.Text("objectRef.resource") != resource })
}

// createBulky leaves events of about 120 KB at level 4.
func createBulky(t *testing.T, client *garrettest.Client, count int) {
	t.Helper()
	for i := range count {
		team := garrettest.Manifest("Team", fmt.Sprint("bulky-", i)).With("spec.description", strings.Repeat("x", 60_000))
		client.Post(t, "teams?dryRun=All", team).Want(t, http.StatusCreated)
	}
}
