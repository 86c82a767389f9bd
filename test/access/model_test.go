package access_test

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// The model knows a few names of each kind. A thing may be named before it exists.
var (
	modelUsers  = list("ana", "ben", "cai", "dev")
	modelTeams  = list("red", "green", "blue")
	modelRoles  = list("first", "second", "third")
	modelApps   = list("web", "db", "cache", "queue")
	modelGroups = list("staff", "guests")
	modelVerbs  = list("get", "delete")
)

// thing is a user, a team, a role or an app, with only what permissions depend on.
type thing struct {
	kind, name string

	owner  string // a user or a team
	access []share
	roles  []string // of a user or a team
	groups []string // that a user holds, or that make members of a team
	users  []string // of a team

	rules              []policy
	labelled, collects bool // a role that collects takes in those that are labelled
}

type share struct{ verbs, users, teams []string }

type policy struct {
	group                   string
	verbs, resources, names []string
}

// model is a second, naive statement of the permission model. It holds things by name.
type model map[string]*thing

func (m model) teamsOf(actor string) (teams []string) {
	if m[actor].kind == "Team" {
		teams = list(actor)
	}
	for range modelTeams { // no chain of teams is longer
		for _, name := range modelTeams {
			team := m[name]
			if team == nil || slices.Contains(teams, name) {
				continue
			}
			if slices.Contains(team.users, actor) || slices.ContainsFunc(team.groups, func(group string) bool {
				inner, nested := strings.CutPrefix(group, "loft:team:")
				return nested && slices.Contains(teams, inner) || m[actor].kind == "User" && slices.Contains(m[actor].groups, group)
			}) {
				teams = append(teams, name)
			}
		}
	}
	return teams
}

func (m model) rulesOf(holder string) (rules []policy) {
	for _, name := range m[holder].roles {
		for _, part := range modelRoles {
			if m[name] != nil && m[part] != nil && (part == name || m[name].collects && m[part].labelled) {
				rules = append(rules, m[part].rules...)
			}
		}
	}
	return rules
}

func matches(patterns []string, value string) bool {
	return slices.Contains(patterns, value) || slices.Contains(patterns, "*")
}

func (m model) allows(actor, verb string, target *thing) bool {
	teams := m.teamsOf(actor)
	for _, self := range append(teams, actor) {
		if target.owner == self || verb == "get" && target.name == self {
			return true
		}
		for _, rule := range m.rulesOf(self) {
			if rule.group != "garret.io" && matches(rule.verbs, verb) && matches(rule.resources, target.manifest().Collection()) &&
				(len(rule.names) == 0 || slices.Contains(rule.names, target.name)) {
				return true
			}
		}
		for _, rule := range target.access {
			named := rule.teams
			if m[self].kind == "User" {
				named = rule.users
			}
			if matches(rule.verbs, verb) && matches(named, self) {
				return true
			}
		}
	}
	return false
}

// remove deletes a thing. What named a team then no longer does.
func (m model) remove(name string) {
	delete(m, name)
	for _, other := range m {
		if other.owner == name {
			other.owner = ""
		}
		other.groups = slices.DeleteFunc(other.groups, func(group string) bool { return group == "loft:team:"+name })
		for i, rule := range other.access {
			other.access[i].teams = slices.DeleteFunc(rule.teams, func(team string) bool { return team == name })
		}
	}
}

func (t *thing) manifest() object {
	spec := object{"owner": object{"user": t.owner}}
	if slices.Contains(modelTeams, t.owner) {
		spec["owner"] = object{"team": t.owner}
	}
	var access, rules []object
	for _, rule := range t.access {
		access = append(access, object{"verbs": rule.verbs, "users": rule.users, "teams": rule.teams})
	}
	spec["access"] = access
	manifest := garrettest.Manifest(t.kind, t.name).With("spec", map[string]any(spec))
	switch t.kind {
	case "Team":
		manifest = manifest.With("spec.users", t.users)
		fallthrough
	case "User":
		return manifest.With("spec.groups", t.groups).With("spec.clusterRoles", garrettest.RoleRefs(t.roles...))
	case "App":
		return manifest
	}
	for _, rule := range t.rules {
		rules = append(rules, object{"apiGroups": list(rule.group), "verbs": rule.verbs, "resources": rule.resources, "resourceNames": rule.names})
	}
	if t.labelled {
		manifest = manifest.With("metadata.labels.part", "true")
	}
	if t.collects {
		manifest = manifest.With(garrettest.RoleTemplate+".aggregationRule", aggregating("part"))
	}
	return manifest.With("spec.management", true).With(rulesPath, rules)
}

type dice struct{ *rand.Rand }

func (d dice) one(from ...string) string { return from[d.IntN(len(from))] }

// some keeps about one item in n.
func (d dice) some(n int, from ...string) []string {
	return slices.DeleteFunc(slices.Clone(from), func(string) bool { return d.IntN(n) > 0 })
}

func (d dice) verbs() []string { return list(d.one("get", "get", "delete", "list", "*")) }

func (d dice) thing(name string) *thing {
	made := &thing{kind: "App", name: name, owner: d.one("admin", d.one(slices.Concat(modelUsers, modelTeams)...))}
	for range d.IntN(3) {
		made.access = append(made.access, share{d.verbs(), append(d.some(5, modelUsers...), d.some(12, "*")...), append(d.some(5, modelTeams...), d.some(12, "*")...)})
	}
	switch {
	case slices.Contains(modelUsers, name):
		made.kind, made.roles, made.groups = "User", d.some(5, modelRoles...), d.some(3, modelGroups...)
	case slices.Contains(modelTeams, name):
		made.kind, made.roles, made.users = "Team", d.some(4, modelRoles...), d.some(4, modelUsers...)
		made.groups = append(d.some(4, modelGroups...), d.some(3, "loft:team:"+d.one(modelTeams...))...)
	case slices.Contains(modelRoles, name):
		made.kind, made.labelled, made.collects = "ClusterRoleTemplate", d.IntN(2) == 0, d.IntN(3) == 0
		for range 1 + d.IntN(2) {
			made.rules = append(made.rules, policy{
				group: d.one("management.loft.sh", "management.loft.sh", "*", "garret.io"), verbs: d.verbs(),
				resources: list(d.one("apps", "apps", "teams", "users", "*")), names: d.some(8, slices.Concat(modelApps, modelTeams, modelUsers)...),
			})
		}
	}
	return made
}
