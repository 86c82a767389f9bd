package identity_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// estate is a user or a team, with a key and a grant of every sort.
type estate struct {
	principal object
	secret    string
	grants    []object
}

var principals = map[string]func(string, ...string) object{"user": garrettest.User, "team": garrettest.Team}

func settle(t *testing.T, admin *client, kind string) estate {
	t.Helper()
	name := unique("leaver") + "-x" // so that no other name contains it
	e := estate{principal: principals[kind](name)}
	e.secret = admin.Enrol(t, e.principal).Token()
	const tenants = "spec.localClusterAccessTemplate.spec."
	team, access := garrettest.Team(unique("team"), "loft-management-app-viewer"), garrettest.Manifest("ClusterAccess", unique("access"))
	e.grants = []object{
		garrettest.Manifest("App", unique("owned")).With("spec.owner", object{kind: name}),
		garrettest.Manifest("App", unique("shared")).With("spec.access", []object{{"verbs": []string{"get"}, kind + "s": []string{name, "stays"}}}),
		access.With(tenants+"users", []object{{kind: name}}),
	}
	if kind == "user" {
		e.grants = append(e.grants, team.With("spec.users", []string{name}))
	} else {
		e.grants[2] = access.With(tenants+"teams", []string{name}).With(tenants+"users", []object{{kind: name}})
		e.grants = append(e.grants, team.With("spec.groups", []string{"loft:team:" + name}))
	}
	for _, grant := range e.grants {
		admin.Create(t, grant)
	}
	return e
}

func (e estate) wantNothingInherited(t *testing.T, endpoint *garrettest.Endpoint, admin *client) {
	t.Helper()
	heir := admin.Enrol(t, e.principal)
	wantRevoked(t, endpoint.As(e.secret))
	wantFields(t, heir.Get(t, e.principal.Path()+"/accesskeys").Object(t), map[string]string{"accessKeys.1": ""})
	wantFields(t, heir.Get(t, e.principal.Path()).Object(t), map[string]string{"status.teams": ""})
	wantFields(t, heir.Get(t, "apps").Object(t), map[string]string{"items.0": ""})
	for _, grant := range e.grants {
		if spec := admin.Get(t, grant.Path()).Object(t).Text("spec"); strings.Contains(spec, e.principal.Name()) {
			t.Errorf("%s still has %s", grant.Path(), spec)
		}
	}
	wantFields(t, admin.Get(t, e.grants[1].Path()).Object(t), map[string]string{"spec.access.0." + e.principal.Collection(): "[stays]"})
}

func TestNamesakes(t *testing.T) {
	t.Parallel()
	all := stories{"password": func(t *testing.T, s site) {
		name, user := s.enrol(t)
		setPassword(t, user, name, password).Object(t)
		link := s.invite(t, name)
		s.admin.Delete(t, "users/"+name).Want(t, http.StatusOK)
		s.admin.Create(t, garrettest.User(name))
		s.login(t, name, password).Want(t, http.StatusUnauthorized)
		wantRevoked(t, link)
	}}
	for kind := range principals {
		all[kind] = func(t *testing.T, s site) {
			e := settle(t, s.admin, kind)
			s.admin.Delete(t, e.principal.Path()).Want(t, http.StatusOK)
			e.wantNothingInherited(t, s.Endpoint, s.admin)
		}
		all[kind+" with finalizer"] = func(t *testing.T, s site) {
			e := settle(t, s.admin, kind)
			change(t, s.admin, e.principal.Path(), "metadata.finalizers", []string{"example.org/keep"})
			s.admin.Delete(t, e.principal.Path()).Want(t, http.StatusOK)
			change(t, s.admin, e.principal.Path(), "metadata.finalizers", nil)
			e.wantNothingInherited(t, s.Endpoint, s.admin)
		}
		all[kind+" named again"] = func(t *testing.T, s site) { staleManifestIsWarned(t, s, kind) }
	}
	all.together(t, garrettest.Start(t))
}

func staleManifestIsWarned(t *testing.T, s site, kind string) {
	e := settle(t, s.admin, kind)
	s.admin.Delete(t, e.principal.Path()).Want(t, http.StatusOK)
	for _, grant := range e.grants {
		warning := apply(t, s.admin, grant).Want(t, http.StatusOK).Header.Get("Warning")
		if !strings.Contains(warning, e.principal.Name()) || !strings.Contains(warning, "has been deleted") {
			t.Errorf("%s earns the warning %q", grant.Path(), warning)
		}
	}
	_, manager := s.enrol(t, "loft-management-user-admin")
	create(t, manager, e.principal).Want(t, http.StatusForbidden, "takes the right to")
	s.admin.Enrol(t, e.principal).Get(t, e.grants[0].Path()).Want(t, http.StatusOK)
	if warning := apply(t, s.admin, e.grants[0]).Header.Get("Warning"); warning != "" {
		t.Errorf("the name is in use again, and earns the warning %q", warning)
	}
}

// rewind gives etcd the objects that it had at a revision, as if the server had died right then.
func rewind(t *testing.T, etcd *garrettest.Etcd, revision int64) {
	t.Helper()
	var steps []clientv3.Op
	then := map[string]bool{}
	for _, stored := range read(t, etcd, clientv3.WithRev(revision)).Kvs {
		then[string(stored.GetKey())] = true
		steps = append(steps, clientv3.OpPut(string(stored.GetKey()), string(stored.GetValue())))
	}
	for _, stored := range read(t, etcd).Kvs {
		if !then[string(stored.GetKey())] {
			steps = append(steps, clientv3.OpDelete(string(stored.GetKey())))
		}
	}
	if _, err := etcd.Client.Txn(t.Context()).Then(steps...).Commit(); err != nil {
		t.Fatal(err)
	}
}

func TestDeletionCutAtEachWrite(t *testing.T) {
	t.Parallel()
	for kind := range principals {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			etcd := garrettest.StartEtcd(t)
			srv := garrettest.Start(t, garrettest.WithEtcd(etcd), garrettest.WithFakeClock())
			admin := srv.Admin()
			e := settle(t, admin, kind)
			first := read(t, etcd).Header.GetRevision() + 1
			admin.Delete(t, e.principal.Path()).Want(t, http.StatusOK)
			last, halfDone := read(t, etcd).Header.GetRevision(), 0
			for revision := first; revision <= last; revision++ {
				srv.Stop(t)
				rewind(t, etcd, revision)
				srv.Restart(t)
				if admin.Get(t, e.principal.Path()).Code == http.StatusOK {
					srv.As(e.secret).Get(t, e.grants[0].Path()).Want(t, http.StatusOK)
					admin.Delete(t, e.principal.Path()).Want(t, http.StatusOK)
				} else {
					halfDone++
				}
				e.wantNothingInherited(t, srv.Endpoint, admin)
			}
			if halfDone <= len(e.grants) {
				t.Errorf("only %d cuts fell after the removal", halfDone)
			}
		})
	}
}

func TestDeletionKilled(t *testing.T) {
	t.Parallel()
	process := garrettest.Serve(t)
	admin := process.Admin()
	e := settle(t, admin, "user")
	for i := range 60 { // so that removing the name takes a while
		app := e.grants[0].With("metadata.name", fmt.Sprint("more-", i))
		admin.Create(t, app)
		e.grants = append(e.grants, app)
	}
	users := admin.Watch(t, "users?fieldSelector=metadata.name%3D"+e.principal.Name())
	users.Want(t, "ADDED", e.principal.Name())
	ctx, hangUp := context.WithCancel(t.Context())
	var deleting sync.WaitGroup
	deleting.Go(func() { _, _ = admin.Try(ctx, http.MethodDelete, e.principal.Path(), nil) }) // the kill may leave it unanswered
	users.Want(t, "DELETED", e.principal.Name())
	process.Stop(t, syscall.SIGKILL)
	hangUp()
	deleting.Wait()
	process.Start(t)
	e.wantNothingInherited(t, process.Endpoint, admin)
}
