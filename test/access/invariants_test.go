package access_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const noneLeft = "no active administrator"

func TestTheLastAdministratorStays(t *testing.T) {
	t.Parallel()
	garrettest.EachDoor(t, func(t *testing.T, door garrettest.Door) {
		w := newWorld(t, garrettest.Start(t), door)
		const user, team, role = "users/admin", "teams/loft-admins", "clusterroletemplates/" + adminRole
		// Neither of these can sign in as an administrator.
		w.create(garrettest.User("disabled", adminRole).With("spec.disabled", true))
		w.create(garrettest.Team("empty", adminRole))
		removals := []edit{
			{path: user, field: "spec.disabled", value: true},
			{path: user, field: "spec.groups", value: list("others")},
			{path: team, field: "spec.groups", value: list("others")},
			{path: team, field: "spec.clusterRoles", value: []object{}},
			{path: role, field: "spec.management", value: false},
			{path: role, field: rulesPath, value: list(rule("*", "*"))},
		}
		for _, removal := range removals {
			before := w.admin.Get(w, removal.path).Object(w)
			for _, send := range editors {
				send(w, w.admin, before, removal.field, removal.value).Want(w, http.StatusForbidden, noneLeft)
			}
			w.admin.Delete(w, removal.path).Want(w, http.StatusForbidden, noneLeft)
			w.admin.Delete(w, before.Collection()+"?fieldSelector=metadata.name="+before.Name()).Want(w, http.StatusForbidden, noneLeft)
			w.wantUnchanged(before)
		}

		w.admin = w.user(w.role(rule("*", "*").With("apiGroups", list("*")))).Client
		for _, removal := range removals {
			w.change(removal.path, removal.field, removal.value)
		}
		for _, path := range list(user, team, role) {
			w.admin.Delete(w, path).Want(w, http.StatusOK)
		}
	})
}

// race sends requests at once, and returns their codes in the same order.
func race(t *testing.T, requests ...func() (*garrettest.Response, error)) []int {
	t.Helper()
	codes := make([]int, len(requests))
	var running sync.WaitGroup
	for i, send := range requests {
		running.Go(func() {
			if answer, err := send(); err != nil {
				t.Error(err)
			} else {
				codes[i] = answer.Code
			}
		})
	}
	running.Wait()
	return codes
}

func TestInvariantsHoldAcrossReplicas(t *testing.T) {
	t.Parallel()
	const rounds = 20
	first := garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	second := garrettest.Start(t, garrettest.ReplicaOf(first))
	w := newWorld(t, first, garrettest.REST)
	sending := func(c *garrettest.Client, method, path string, body object) func() (*garrettest.Response, error) {
		if method == http.MethodPatch {
			c = c.WithHeader("Content-Type", string(types.MergePatchType))
		}
		return func() (*garrettest.Response, error) { return c.Try(t.Context(), method, path, body) }
	}
	wantCodes := func(got []int, want ...int) {
		t.Helper()
		if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("got the codes %v, want %v in any order", got, want)
		}
	}

	other := second.Admin().Through(t, garrettest.GRPC)
	for range rounds {
		subject := fresh("subject")
		wantCodes(race(t,
			sending(w.admin, http.MethodPost, "users", garrettest.User(fresh("user")).With("spec.subject", subject)),
			sending(other, http.MethodPost, "users", garrettest.User(fresh("user")).With("spec.subject", subject)),
		), http.StatusCreated, http.StatusUnprocessableEntity)
	}

	// One steps down by her User, and the other by his team.
	direct, member := w.user(adminRole), w.user()
	team := w.create(newTeam(adminRole).With("spec.users", list(member.name)))
	memberThere := second.As(member.Token()).Through(t, garrettest.GRPC)
	direct.Delete(t, "users/admin").Want(t, http.StatusOK)
	for range rounds {
		codes := race(t,
			sending(direct.Client, http.MethodPatch, direct.path, object{}.With("spec.clusterRoles", nil)),
			sending(memberThere, http.MethodPatch, team.Path(), object{}.With("spec.users", nil)),
		)
		wantCodes(codes, http.StatusOK, http.StatusForbidden)
		w.admin = list(direct, member)[slices.Index(codes, http.StatusForbidden)].Client
		w.change(direct.path, "spec.clusterRoles", garrettest.RoleRefs(adminRole))
		w.change(team.Path(), "spec.users", list(member.name))
	}
}
