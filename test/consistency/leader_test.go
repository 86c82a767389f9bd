package consistency_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func awaitLead(t *testing.T, server *garrettest.Server) {
	t.Helper()
	garrettest.Eventually(t, server.URL+" leads", func() bool {
		return strings.Contains(server.Admin().Get(t, "/metrics").Want(t, http.StatusOK).Body, "\ngarret_leader 1\n")
	})
}

func wantFollower(t *testing.T, server *garrettest.Server) {
	t.Helper()
	server.Admin().Get(t, "/metrics").Want(t, http.StatusOK, "\ngarret_leader 0\n")
}

// makeGarbage returns a team whose owner is gone, which only a reconciler deletes.
func makeGarbage(t *testing.T, admin *garrettest.Client, name string) object {
	t.Helper()
	owner := admin.Create(t, garrettest.Team(name+"-owner"))
	garbage := admin.Create(t, garrettest.Team(name).With("metadata.ownerReferences", []object{
		{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner.Name(), "uid": owner.At("metadata.uid")},
	}))
	admin.Delete(t, owner.Path()).Want(t, http.StatusOK)
	return garbage
}

func awaitCollection(t *testing.T, admin *garrettest.Client, garbage object) {
	t.Helper()
	garrettest.Eventually(t, garbage.Name()+" is collected", func() bool { return admin.Get(t, garbage.Path()).Code == http.StatusNotFound })
}

func TestNewLeaderDoesWhatWasLeftUndone(t *testing.T) {
	t.Parallel()
	etcd := garrettest.StartEtcd(t)
	first := garrettest.Start(t, garrettest.WithEtcd(etcd))
	awaitLead(t, first)

	// The key of a dead replica, next in line, keeps everyone from leading until it goes.
	const dead = "/garret/system/candidates/dead"
	if _, err := etcd.Client.Put(t.Context(), dead, ""); err != nil {
		t.Fatal(err)
	}
	second := garrettest.Start(t, garrettest.ReplicaOf(first))
	admin := second.Admin()
	awaitCollection(t, admin, makeGarbage(t, admin, "through-the-follower"))
	wantFollower(t, second)

	first.Stop(t)
	left := makeGarbage(t, admin, "without-a-leader")
	wantFollower(t, second)
	admin.Get(t, left.Path()).Want(t, http.StatusOK)

	if _, err := etcd.Client.Delete(t.Context(), dead); err != nil {
		t.Fatal(err)
	}
	awaitLead(t, second)
	awaitCollection(t, admin, left)

	first.Restart(t)
	awaitCollection(t, admin, makeGarbage(t, first.Admin(), "after-the-hand-over"))
	wantFollower(t, first)
	second.Stop(t)
	awaitLead(t, first)
}
