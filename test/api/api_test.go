// Package api_test checks what REST and gRPC clients may rely on, against a
// whole server. No test assumes that it has a kind to itself.
package api_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/garret-io/garret/test/internal/garrettest"
)

type object = garrettest.Object

const teamService = "/garret.management.v1.TeamService/"

func team(name string) object { return garrettest.Manifest("Team", name) }

// member returns a team that the selector set=SET finds.
func member(set, name string) object { return team(name).With("metadata.labels.set", set) }

func pluralOf(kind string) string {
	if strings.HasSuffix(kind, "s") {
		return kind + "es"
	}
	return kind + "s"
}

// pathOf returns the path of an object's collection.
func pathOf(o object) string {
	plural := strings.ToLower(pluralOf(o.Text("kind")))
	if namespace := o.Text("metadata.namespace"); namespace != "" {
		return "namespaces/" + namespace + "/" + plural
	}
	return plural
}

func urlOf(o object) string { return pathOf(o) + "/" + o.Name() }

func create(t *testing.T, c *garrettest.Client, o object) object {
	t.Helper()
	return c.Post(t, pathOf(o), o).Want(t, http.StatusCreated).Object(t)
}

// describe sets an object's description.
func describe(t *testing.T, c *garrettest.Client, o object, description string) object {
	t.Helper()
	return c.Patch(t, urlOf(o), mergePatch, object{}.With("spec.description", description)).Object(t)
}

// wantFields compares the text at each path with the text that follows the path.
func wantFields(t *testing.T, o object, pathsAndTexts ...string) {
	t.Helper()
	for pair := range slices.Chunk(pathsAndTexts, 2) {
		if got := o.Text(pair[0]); got != pair[1] {
			t.Errorf("%s of %q is %.300q, want %.300q", pair[0], o.Name(), got, pair[1])
		}
	}
}

func wantNames(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%.2000s", text, got)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Fatalf("got %.500v, want %s", err, want)
	}
}

// finishedCalls returns how many calls of a gRPC method have ended, with any code.
func finishedCalls(t *testing.T, admin *garrettest.Client, method string) (calls int) {
	t.Helper()
	for line := range strings.Lines(admin.Get(t, "/metrics").Want(t, http.StatusOK).Body) {
		if strings.HasPrefix(line, "garret_requests_total{") && strings.Contains(line, `method="`+method+`"`) {
			count, err := strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]))
			if err != nil {
				t.Fatal(err)
			}
			calls += count
		}
	}
	return calls
}
