package identity_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func scopeFields(t *testing.T, s site) {
	secret := garrettest.Manifest("SharedSecret", "db").With("metadata.namespace", unique("vault"))
	s.admin.Create(t, secret)
	probes := map[string]string{
		"user": "users/admin", "profile": "users/admin/profile", "team": "teams/loft-admins", "list": "teams", "secret": secret.Path(),
	}
	for _, tc := range []struct {
		rule object
		want string
	}{
		{object{}, "user profile team list secret metrics"},
		{object{"verbs": []string{"list"}}, "list"},
		{object{"namespaces": []string{secret.Text("metadata.namespace")}}, "secret"},
		{object{"namespaces": []string{""}}, "user profile team list"},
		{object{"resources": resources("users")}, "user"},
		{object{"resources": resources("users/profile")}, "profile"},
		{object{"resources": resources("*/profile", "sharedsecrets")}, "profile secret"},
		{object{"resources": resources("*")}, "user profile team list secret"},
		{object{"resources": []object{{"resources": []string{"*"}}}}, ""},
		{object{"resources": []object{{"group": "*", "resources": []string{"users"}, "resourceNames": []string{"admin"}}}}, "user"},
		{object{"resources": []object{{"group": "*", "resources": []string{"users"}, "resourceNames": []string{"other"}}}}, ""},
		{object{"nonResourceURLs": []string{"/met*"}}, "metrics"},
		{object{"requestTargets": []string{"Management"}}, "user profile team list secret metrics"},
		{object{"requestTargets": []string{"Cluster", "VirtualCluster"}}, ""},
		{object{"cluster": "dev"}, ""},
		{object{"virtualClusters": []object{{"name": "dev"}}}, ""},
	} {
		_, bearer := s.issue(t, s.admin, object{"scope": scopeOf(tc.rule)})
		answers := map[string]*response{"metrics": bearer.Through(t, garrettest.REST).Get(t, "/metrics")}
		for probe, path := range probes {
			answers[probe] = bearer.Get(t, path)
		}
		for probe, answer := range answers {
			withheld := answer.Code == http.StatusForbidden
			if want := slices.Contains(strings.Fields(tc.want), probe); want && answer.Code != http.StatusOK || want == withheld {
				t.Errorf("the rule %v should admit only %q, and %s gets %d %.200s", tc.rule, tc.want, probe, answer.Code, answer.Body)
			}
		}
		wantValid(t, bearer)
	}

	_, user := s.enrol(t)
	_, bearer := s.issue(t, user, object{"scope": scopeOf(object{"resources": resources("*")})})
	bearer.Get(t, "users/admin").Want(t, http.StatusForbidden, "no role")
}

func invalidScopes(t *testing.T, s site) {
	for field, rule := range map[string]object{
		"nonResourceURLs:":   {"nonResourceURLs": []string{"/metrics"}, "resources": resources("teams")},
		"nonResourceURLs[0]": {"nonResourceURLs": []string{"/*/metrics"}},
		"requestTargets":     {"requestTargets": []string{"VCluster"}},
		"spec.scope: Too":    {"verbs": []string{strings.Repeat("x", 16<<10)}},
	} {
		create(t, s.admin, newKey(object{"scope": scopeOf(rule)})).Want(t, http.StatusUnprocessableEntity, field)
	}
}

func scopedKeyCannotWiden(t *testing.T, s site) {
	name, user := s.enrol(t, adminRole)
	rule := object{"verbs": []string{"get", "create", "update", "patch"}, "resources": resources("ownedaccesskeys", "resetaccesskeys", "users/profile")}
	own := newKey(object{"ttl": 3600, "scope": scopeOf(rule)})
	scoped := s.as(t, user.Create(t, own).Text("spec.key"))
	child := newKey(object{"ttl": 60, "scope": scopeOf(rule.With("verbs", []string{"get"}))})
	scoped.Create(t, child)

	for _, wider := range []struct {
		field string
		value any
	}{
		{"spec.scope", object{"rules": []object{}}},
		{"spec.scope", scopeOf(rule, object{})},
		{"spec.scope", scopeOf(rule.With("verbs", []string{"*"}))},
		{"spec.scope", scopeOf(rule.With("resources", resources("users/*")))},
		{"spec.ttl", 0},
		{"spec.ttl", 3601},
		{"spec.ttlAfterLastActivity", true},
	} {
		named := strings.TrimSuffix(wider.field, "AfterLastActivity")
		fresh := own.With("metadata.name", unique("key")).With(wider.field, wider.value)
		create(t, scoped, fresh).Want(t, http.StatusForbidden, named)
		apply(t, scoped, fresh).Want(t, http.StatusForbidden, named)
		for _, edit := range edits {
			edit(t, scoped, own.With(wider.field, wider.value)).Want(t, http.StatusForbidden, named)
			edit(t, scoped, child.With(wider.field, wider.value)).Want(t, http.StatusForbidden, named)
		}
	}
	change(t, scoped, child.Path(), "spec.ttl", 3600)

	dormant, _ := s.issue(t, user, object{"disabled": true})
	scoped.Patch(t, dormant, types.MergePatchType, object{}.With("spec.disabled", false)).Want(t, http.StatusForbidden, "spec.scope")
	setPassword(t, scoped, name, password).Want(t, http.StatusForbidden, "scoped key")
	create(t, scoped, newLink(name)).Want(t, http.StatusForbidden, "scoped key")
}
