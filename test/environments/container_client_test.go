package environments_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

var gkeProgram = &fleettest.Shared[string]{Make: func(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "gke")
	if output, err := exec.Command("go", "-C", "../gke", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, ".").CombinedOutput(); err != nil {
		t.Fatalf("building test/gke: %v\n%s", err, output)
	}
	return path
}}

// gke calls the Container API through Google's client.
type gke struct {
	server                         *garrettest.Server
	token, spelling, project, zone string
}

func gkeFor(t *testing.T, client *garrettest.Client, project string) gke {
	t.Helper()
	return gke{garret.Get(t), client.Token(), "zones", project, "dev"}
}

func (g gke) at(project, zone string) gke {
	g.project, g.zone = project, zone
	return g
}

func (g gke) withLocations() gke {
	g.spelling = "locations"
	return g
}

func (g gke) try(t *testing.T, method, id string, body object) (answer object) {
	t.Helper()
	request, _ := json.Marshal(body)
	command := garrettest.Tool(t, gkeProgram.Get(t), g.spelling, method, g.project, g.zone, id, string(request))
	command.Env = append(command.Env, "GKE_URL="+g.server.URL, "GKE_CA="+string(g.server.CA), "GKE_TOKEN="+g.token)
	output, err := command.CombinedOutput()
	if err != nil || json.Unmarshal(output, &answer) != nil || bytes.Contains(output, []byte(gkeSecret)) {
		t.Fatalf("%s %s: %v\n%s", method, id, err, output)
	}
	return answer
}

// gkeSecret is sent as a password and as a private key, and must come back nowhere.
const gkeSecret = "hush-hush-gke"

func (g gke) do(t *testing.T, method, id string, body object) object {
	t.Helper()
	answer := g.try(t, method, id, body)
	if answer["refusal"] != nil {
		t.Fatalf("%s %s in %s/%s: %v", method, id, g.project, g.zone, answer)
	}
	return answer
}

// refused wants an error that the client has understood, such as "404 notFound", with texts in its message.
func (g gke) refused(t *testing.T, method, id string, body object, want string, texts ...string) {
	t.Helper()
	answer := g.try(t, method, id, body)
	matches := answer.Text("refusal.code")+" "+answer.Text("refusal.errors.0.reason") == want
	for _, text := range texts {
		matches = matches && strings.Contains(answer.Text("refusal.message"), text)
	}
	if !matches {
		t.Errorf("%s %s %v in %s/%s: got %v, want %s with %q", method, id, body, g.project, g.zone, answer, want, texts)
	}
}

// await returns an operation once it is done. Following its log spares a process for each poll.
func (g gke) await(t *testing.T, operation object) object {
	t.Helper()
	name := operation.Text("name")
	garrettest.Eventually(t, name+" is done", func() bool {
		g.server.As(g.token).Get(t, "tasks/"+name+"/log?follow=true")
		operation = g.do(t, "operations.get", name, nil)
		return operation.Text("status") == "DONE"
	})
	return operation
}

func (g gke) succeed(t *testing.T, operation object) {
	t.Helper()
	if done := g.await(t, operation); done["error"] != nil || done["statusMessage"] != nil || done["endTime"] == nil {
		t.Fatalf("the operation did not succeed: %v", done)
	}
}

// wantListed checks the names of "clusters" or "operations".
func (g gke) wantListed(t *testing.T, collection string, want ...string) {
	t.Helper()
	var got []string
	for _, item := range g.do(t, collection+".list", "", nil).Objects(collection) {
		got = append(got, item.Text("name"))
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("%s of %s/%s: got %q, want %q", collection, g.project, g.zone, got, want)
	}
}

func gkeCluster(name string) object { return object{}.With("cluster.name", name) }

func gkeUpdate(field, value string) object { return object{}.With("update."+field, value) }
