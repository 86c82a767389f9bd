// Package identity_test checks keys, passwords, revocation and recovery through the whole server.
package identity_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

type (
	object   = garrettest.Object
	client   = garrettest.Client
	response = garrettest.Response
)

const adminRole = "loft-management-admin"

// site is a server that is reached by one door.
type site struct {
	*garrettest.Server

	door  garrettest.Door
	admin *client
}

func siteOf(t *testing.T, srv *garrettest.Server, door garrettest.Door) site {
	return site{srv, door, srv.Admin().Through(t, door)}
}

// stories share a server, and each is told once for each door.
type stories map[string]func(*testing.T, site)

func (all stories) together(t *testing.T, srv *garrettest.Server) {
	for name, story := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			garrettest.EachDoor(t, func(t *testing.T, door garrettest.Door) { story(t, siteOf(t, srv, door)) })
		})
	}
}

// inTurn is for stories that move the clock or change the Config.
func (all stories) inTurn(t *testing.T, srv *garrettest.Server) {
	for name, story := range all {
		for _, door := range []garrettest.Door{garrettest.REST, garrettest.GRPC} {
			t.Run(name+"/"+string(door), func(t *testing.T) { story(t, siteOf(t, srv, door)) })
		}
	}
}

var serial atomic.Int64

func unique(prefix string) string { return fmt.Sprint(prefix, "-", serial.Add(1)) }

func (s site) as(t *testing.T, secret string) *client { return s.As(secret).Through(t, s.door) }

// enrol returns the name of a new user, and a client with an unlimited key of theirs.
func (s site) enrol(t *testing.T, roles ...string) (string, *client) {
	t.Helper()
	name := unique("user")
	return name, s.admin.Enrol(t, garrettest.User(name, roles...))
}

func newKey(spec object) object {
	return garrettest.Manifest("OwnedAccessKey", unique("key")).With("spec", map[string]any(spec))
}

// issue returns the path of a new key, and a client that sends it.
func (s site) issue(t *testing.T, maker *client, spec object) (string, *client) {
	t.Helper()
	key := newKey(spec)
	return key.Path(), s.as(t, maker.Create(t, key).Text("spec.key"))
}

func chosenSecret() string { return unique("a-secret-that-somebody-has-chosen") }

func scopeOf(rules ...object) object { return object{"rules": rules} }

func resources(names ...string) []object {
	return []object{{"group": "management.loft.sh", "resources": names}}
}

func self(t *testing.T, c *client) *response {
	t.Helper()
	return c.Post(t, "selves", object{})
}

func wantValid(t *testing.T, clients ...*client) {
	t.Helper()
	for _, c := range clients {
		self(t, c).Want(t, http.StatusCreated)
	}
}

func wantRevoked(t *testing.T, clients ...*client) {
	t.Helper()
	for _, c := range clients {
		self(t, c).Want(t, http.StatusUnauthorized)
	}
}

func wantFields(t *testing.T, got object, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got.Text(path) != value {
			t.Errorf("%s is %q, want %q", path, got.Text(path), value)
		}
	}
}

func change(t *testing.T, c *client, path, field string, value any) object {
	t.Helper()
	return c.Patch(t, path, types.MergePatchType, object{}.With(field, value)).Object(t)
}

func stamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }

// edits are all the ways to make an existing object agree with a manifest.
var edits = map[string]func(*testing.T, *client, object) *response{
	"update": func(t *testing.T, c *client, o object) *response { return c.Put(t, o.Path(), o) },
	"merge patch": func(t *testing.T, c *client, o object) *response {
		return c.Patch(t, o.Path(), types.MergePatchType, o)
	},
	"strategic patch": func(t *testing.T, c *client, o object) *response {
		return c.Patch(t, o.Path(), types.StrategicMergePatchType, o)
	},
	"JSON patch": func(t *testing.T, c *client, o object) *response {
		return c.Patch(t, o.Path(), types.JSONPatchType, []object{{"op": "replace", "path": "/spec", "value": o["spec"]}})
	},
	"apply": apply,
}

func apply(t *testing.T, c *client, o object) *response {
	return c.Patch(t, o.Path()+"?fieldManager=git&force=true", types.ApplyYAMLPatchType, o)
}

func create(t *testing.T, c *client, o object) *response { return c.Post(t, o.Collection(), o) }

func configOf(document string) object {
	return garrettest.Manifest("Config", "loft-config").With("spec.raw", []byte(document))
}

func configure(t *testing.T, c *client, document string) {
	t.Helper()
	c.Put(t, "configs/loft-config", configOf(document)).Want(t, http.StatusOK)
}

// race sends requests at once, and returns the answers in their order.
func race(t *testing.T, count int, send func(i int) (*response, error)) []*response {
	t.Helper()
	answers := make([]*response, count)
	var sending sync.WaitGroup
	for i := range answers {
		sending.Go(func() {
			var err error
			if answers[i], err = send(i); err != nil {
				t.Error(err)
			}
		})
	}
	sending.Wait()
	if slices.Contains(answers, nil) {
		t.FailNow()
	}
	return answers
}
