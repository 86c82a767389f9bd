package access_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

var watchedKinds = list("App", "Team", "User")

// beacon names an object of each watched kind that everybody sees. A watch that
// has shown its latest change has shown everything before it.
const beacon = "beacon"

// mirror is what a client makes of a watch's events.
type mirror struct {
	watch *garrettest.Watch
	seen  map[string]bool
}

// catchUp fails on any event that does not follow from those before it.
func (m *mirror) catchUp(w *world, version string) {
	w.Helper()
	for {
		event := m.watch.Next(w)
		name := event.Object.Name()
		if event.Type == "BOOKMARK" {
			continue
		}
		if event.Type == "ERROR" || m.seen[name] == (event.Type == "ADDED") {
			w.Fatalf("got %s %.300v after seeing %v", event.Type, event.Object, m.seen)
		}
		if m.seen[name] = true; event.Type == "DELETED" {
			delete(m.seen, name)
		}
		if name == beacon && event.Object.Version() == version {
			return
		}
	}
}

// trial makes the same random changes to a server and to a model.
type trial struct {
	*world

	dice    dice
	model   model
	actors  map[string]*garrettest.Client
	mirrors map[[2]string]*mirror // by actor and kind
	answers map[bool]int
}

func TestEveryAnswerAgreesWithAModel(t *testing.T) {
	t.Parallel()
	const rounds = 25
	for seed, door := range list(garrettest.REST, garrettest.GRPC) {
		t.Run(fmt.Sprintf("seed %d over %s", seed, door), func(t *testing.T) {
			t.Parallel()
			trial := &trial{
				world: newWorld(t, garrettest.Start(t), door), dice: dice{rand.New(rand.NewPCG(uint64(seed), 0))},
				model: model{}, actors: map[string]*garrettest.Client{}, mirrors: map[[2]string]*mirror{}, answers: map[bool]int{},
			}
			for _, kind := range watchedKinds {
				trial.create(garrettest.Manifest(kind, beacon).With("spec.access", list(grant("get", "*").With("teams", list("*")))))
			}
			names := slices.Concat(modelUsers, modelTeams, modelRoles, modelApps)
			for _, name := range names {
				trial.disturb(name)
			}
			for range rounds {
				for range 1 + trial.dice.IntN(5) {
					trial.disturb(trial.dice.one(names...))
				}
				trial.compareCollections()
				trial.compareDecisions()
			}
			if yes, no := trial.answers[true], trial.answers[false]; min(yes, no)*10 < yes+no {
				t.Errorf("%d questions were answered yes and %d no, which is too one-sided to prove much", yes, no)
			}
		})
	}
}

// disturb creates, replaces or deletes the thing of a name.
func (t *trial) disturb(name string) {
	next, exists := t.dice.thing(name), t.model[name] != nil
	manifest := next.manifest()
	if exists && next.kind != "User" && t.dice.IntN(5) == 0 {
		t.Logf("delete %s", name)
		t.admin.Delete(t, manifest.Path()).Want(t, http.StatusOK)
		t.model.remove(name)
		delete(t.actors, name)
		return
	}
	t.Logf("put %+v", *next)
	t.model[name] = next
	switch {
	case exists:
		t.admin.Put(t, manifest.Path(), manifest).Want(t, http.StatusOK)
	case next.kind == "User" || next.kind == "Team":
		t.actors[name] = t.admin.Enrol(t, manifest)
		for _, kind := range watchedKinds {
			t.mirrors[[2]string{name, kind}] = &mirror{t.actors[name].Watch(t, garrettest.Manifest(kind, "").Collection()), map[string]bool{}}
		}
	default:
		t.create(manifest)
	}
}

func (t *trial) modelled(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == beacon || name == "admin" || name == "loft-admins" })
}

func (t *trial) compareCollections() {
	for _, kind := range watchedKinds {
		lit := t.change(garrettest.Manifest(kind, beacon).Path(), "spec.description", fresh("round"))
		for actor, client := range t.actors {
			var want []string
			for name, target := range t.model {
				if target.kind == kind && t.model.allows(actor, "get", target) {
					want = append(want, name)
				}
			}
			what := actor + "'s " + lit.Collection()
			wantNames(t, "the list of "+what, t.modelled(client.Get(t, lit.Collection()).Object(t).Names()), want)
			mirror := t.mirrors[[2]string{actor, kind}]
			mirror.catchUp(t.world, lit.Version())
			wantNames(t, "the watch of "+what, t.modelled(slices.Collect(maps.Keys(mirror.seen))), want)
		}
	}
}

// compareDecisions asks everybody about a few things, in every way.
func (t *trial) compareDecisions() {
	for _, name := range t.dice.some(4, slices.Sorted(maps.Keys(t.model))...) {
		target, verb := t.model[name].manifest(), t.dice.one(modelVerbs...)
		about := attributes(verb, target)
		everybody := t.whoCan(about)
		for actor, client := range t.actors {
			request := client.Get(t, target.Path())
			if verb == "delete" {
				request = client.Do(t, http.MethodDelete, target.Path(), object{"dryRun": list("All")})
			}
			subject := t.canThey(actor, about)
			if t.model[actor].kind == "Team" {
				subject = t.canThey("", about, "loft:team:"+actor)
			}
			want := t.model.allows(actor, verb, t.model[name])
			t.answers[want]++
			for way, got := range map[string]bool{
				"the request": request.Code == http.StatusOK, "who-can": everybody[actor] != "",
				"a review of oneself": t.canI(client, about).allowed, "a review of a subject": subject.allowed,
			} {
				if got != want {
					t.Fatalf("may %s %s %s? %s says %t, and the model %t", actor, verb, name, way, got, want)
				}
			}
		}
	}
}
