package identity_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// A revocation returns the version after which nothing may reach the bearer.
type revocation func(t *testing.T, admin *client, owner, key string) (version string)

// deleting needs a finalizer on the object, which keeps it and so shows the version.
func deleting(t *testing.T, admin *client, path string) string {
	admin.Delete(t, path).Want(t, http.StatusOK)
	return admin.Get(t, path).Object(t).Version()
}

// marking returns a version that follows all that has happened so far.
func marking(t *testing.T, admin *client) string {
	return admin.Create(t, garrettest.Team(unique("mark"))).Version()
}

var revocations = map[string]struct {
	team, finalizers bool
	code             string
	revoke           revocation
}{
	"delete key": {code: "401", revoke: func(t *testing.T, admin *client, _, key string) string {
		admin.Delete(t, key).Want(t, http.StatusOK)
		return marking(t, admin)
	}},
	"delete user": {code: "401", revoke: func(t *testing.T, admin *client, owner, _ string) string {
		admin.Delete(t, owner).Want(t, http.StatusOK)
		return marking(t, admin)
	}},
	"delete key with finalizer": {finalizers: true, code: "401", revoke: func(t *testing.T, admin *client, _, key string) string {
		return deleting(t, admin, key)
	}},
	"delete user with finalizer": {finalizers: true, code: "401", revoke: func(t *testing.T, admin *client, owner, _ string) string {
		return deleting(t, admin, owner)
	}},
	"delete team with finalizer": {team: true, finalizers: true, code: "401", revoke: func(t *testing.T, admin *client, owner, _ string) string {
		return deleting(t, admin, owner)
	}},
	"disable key": {code: "401", revoke: func(t *testing.T, admin *client, _, key string) string {
		return change(t, admin, key, "spec.disabled", true).Version()
	}},
	"disable user": {code: "401", revoke: func(t *testing.T, admin *client, owner, _ string) string {
		return change(t, admin, owner, "spec.disabled", true).Version()
	}},
	"raise tokenGeneration": {code: "503", revoke: func(t *testing.T, admin *client, owner, _ string) string {
		return change(t, admin, owner, "spec.tokenGeneration", 1).Version()
	}},
	"narrow scope": {code: "410", revoke: func(t *testing.T, admin *client, _, key string) string {
		return change(t, admin, key, "spec.scope", scopeOf(object{"cluster": "dev"})).Version()
	}},
}

// streams are two watches with one key: on nothing, and on an object that changes without pause.
type streams struct{ idle, busy *garrettest.Watch }

func openStreams(t *testing.T, admin, bearer *client) streams {
	t.Helper()
	app := garrettest.Manifest("App", unique("app"))
	admin.Create(t, app)
	open := streams{
		idle: bearer.Watch(t, "apps?fieldSelector=metadata.name%3Dnothing"),
		busy: bearer.Watch(t, "apps?fieldSelector=metadata.name%3D"+app.Name()),
	}
	var writing sync.WaitGroup
	t.Cleanup(writing.Wait)
	writer := admin.WithHeader("Content-Type", string(types.MergePatchType))
	writing.Go(func() {
		for i := 0; t.Context().Err() == nil; i++ {
			if _, err := writer.Try(context.WithoutCancel(t.Context()), http.MethodPatch, app.Path(), object{}.With("spec.description", fmt.Sprint(i))); err != nil {
				t.Error(err)
				return
			}
		}
	})
	open.busy.Want(t, "ADDED", app.Name())
	open.busy.Want(t, "MODIFIED", app.Name())
	return open
}

// wantEnd expects a final error with a code, or none if that is empty.
func (open streams) wantEnd(t *testing.T, code, version string) {
	t.Helper()
	last, err := strconv.Atoi(version)
	if err != nil {
		t.Fatal(err)
	}
	for _, watch := range []*garrettest.Watch{open.busy, open.idle} {
		var final object
		for event, err := watch.Recv(); !errors.Is(err, io.EOF); event, err = watch.Recv() {
			if err != nil {
				t.Fatal(err)
			}
			final = event.Object
			if got, _ := strconv.Atoi(final.Version()); got > last {
				t.Fatalf("version %d came through after the revocation at %d", got, last)
			}
		}
		wantFields(t, final, map[string]string{"code": code})
	}
}

// testRevocations revokes on one server what is in use on another, which may be the same.
func testRevocations(t *testing.T, revoking, serving *garrettest.Server) {
	all := stories{}
	for name, tc := range revocations {
		all[name] = func(t *testing.T, s site) {
			admin := revoking.Admin().Through(t, s.door)
			owner, field := garrettest.User(unique("user"), "loft-management-app-viewer"), "user"
			if tc.team {
				owner, field = garrettest.Team(unique("team"), "loft-management-app-viewer"), "team"
			}
			admin.Create(t, owner)
			key, bearer := s.issue(t, admin, object{field: owner.Name()})
			if tc.finalizers {
				change(t, admin, owner.Path(), "metadata.finalizers", []string{"example.org/keep"})
				change(t, admin, key, "metadata.finalizers", []string{"example.org/keep"})
			}
			open := openStreams(t, admin, bearer)
			version := tc.revoke(t, admin, owner.Path(), key)
			code := tc.code
			if code == "401" {
				wantRevoked(t, bearer)
			} else if code == "503" && s.door == garrettest.REST {
				code = "" // a plain end, after which client-go resumes
			}
			open.wantEnd(t, code, version)
		}
	}
	all.together(t, serving)
}

func TestRevocation(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	testRevocations(t, srv, srv)
}

func TestRevocationAcrossReplicas(t *testing.T) {
	t.Parallel()
	first := garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	testRevocations(t, first, garrettest.Start(t, garrettest.ReplicaOf(first)))
}

func TestExpiryEndsStreams(t *testing.T) {
	t.Parallel()
	expire := func(t *testing.T, s site, bearer *client) {
		open := openStreams(t, s.admin, bearer)
		s.Clock.Step(time.Hour)
		open.wantEnd(t, "401", marking(t, s.admin))
	}
	stories{
		"key": func(t *testing.T, s site) {
			_, bearer := s.issue(t, s.admin, object{"ttl": 3600})
			expire(t, s, bearer)
		},
		"unused key": func(t *testing.T, s site) {
			_, bearer := s.issue(t, s.admin, object{"ttl": 3600, "ttlAfterLastActivity": true})
			expire(t, s, bearer)
		},
		"token": func(t *testing.T, s site) { expire(t, s, s.tokenFor(t, s.admin)) },
		"voided sign-in": func(t *testing.T, s site) {
			name, _ := s.enrol(t, adminRole)
			_, session := s.issue(t, s.admin, object{"user": name, "type": "Login"})
			open := openStreams(t, s.admin, session)
			open.wantEnd(t, "401", change(t, s.admin, "users/"+name, "spec.tokenGeneration", 1).Version())
		},
	}.inTurn(t, garrettest.Start(t, garrettest.WithFakeClock()))
}
