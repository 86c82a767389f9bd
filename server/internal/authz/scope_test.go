package authz

import (
	"math/rand/v2"
	"testing"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

type dice struct{ *rand.Rand }

func (d dice) one(from ...string) string { return from[d.IntN(len(from))] }

// few is empty half of the time, which in a scope matches everything.
func (d dice) few(from ...string) (picked []string) {
	for range max(0, d.IntN(4)-1) {
		picked = append(picked, d.one(from...))
	}
	return picked
}

// scope returns one that a key may have: no rule has both paths and resources.
func (d dice) scope() *v1.AccessKeyScope {
	scope := &v1.AccessKeyScope{}
	for range d.IntN(3) {
		rule := &v1.AccessKeyScopeRule{Verbs: d.few("get", "list", "*")}
		scope.Rules = append(scope.Rules, rule)
		switch d.IntN(10) {
		case 0:
			rule.Cluster = "east"
		case 1:
			rule.VirtualClusters = []*v1.AccessKeyVirtualCluster{{Name: d.one("", "dev")}}
		case 2, 3:
			rule.RequestTargets = d.few("Management", "Cluster")
		}
		if d.IntN(4) == 0 {
			rule.NonResourceUrls = d.few("*", "/*", "/a", "/a*", "/a/*", "/a/b")
			continue
		}
		rule.Namespaces = d.few("", "x", "*")
		for _, group := range d.few("", "g", "*") {
			rule.Resources = append(rule.Resources, &commonv1.GroupResources{
				Group: group, ResourceNames: d.few("one", "two", "*"),
				Resources: d.few("pods", "pods/log", "pods/*", "*/log", "*/*", "*", "apps"),
			})
		}
	}
	return scope
}

func (d dice) action() schema.Action {
	verb := d.one("get", "list", "delete")
	if d.IntN(4) == 0 {
		return schema.Action{Verb: verb, Path: d.one("/a", "/ab", "/a/b", "/a/c", "/z")}
	}
	return schema.Action{
		Verb: verb, Group: d.one("", "g", "h"), Resource: d.one("pods", "apps", "teams"), Subresource: d.one("", "log", "exec"),
		Namespace: d.one("", "x", "y"), Name: d.one("", "one", "two"),
	}
}

func TestAScopeWithinAnotherAllowsNoMore(t *testing.T) {
	t.Parallel()
	d, checked := dice{rand.New(rand.NewPCG(1, 2))}, 0
	for range 50_000 {
		inner, outer := d.scope(), d.scope()
		if !WithinScope(inner, inner) {
			t.Fatalf("%v is not within itself", inner)
		}
		if !WithinScope(inner, outer) || len(outer.GetRules()) == 0 {
			continue
		}
		for range 100 {
			action := d.action()
			if !inScope(inner, action) {
				continue
			}
			if checked++; !inScope(outer, action) {
				t.Fatalf("%v counts as within %v, but only it allows %+v", inner, outer, action)
			}
		}
	}
	if checked < 10_000 {
		t.Errorf("only %d actions were checked", checked)
	}
}

func TestAScopeTouchesEachCollectionThatItCoversPartOf(t *testing.T) {
	t.Parallel()
	d := dice{rand.New(rand.NewPCG(3, 4))}
	for range 50_000 {
		scope, action := d.scope(), d.action()
		collection := action
		collection.Name, collection.Namespace = "", d.one("", action.Namespace)
		if inScope(scope, action) && !touchesScope(scope, collection, action.Namespace != "") {
			t.Fatalf("%v covers %+v, but refuses %+v", scope, action, collection)
		}
	}
}
