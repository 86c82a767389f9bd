package authz

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// shared is the spec of a kind whose objects have an owner and access rules.
type shared interface {
	proto.Message
	GetOwner() *commonv1.UserOrTeam
	GetAccess() []*commonv1.Access
}

// sharingOf returns nothing for an object that is nil, or that cannot be shared.
func sharingOf(object schema.Object) (owner *commonv1.UserOrTeam, rules []*commonv1.Access) {
	if object == nil {
		return nil, nil
	}
	if spec, ok := resource.SpecOf(object).(shared); ok {
		return spec.GetOwner(), spec.GetAccess()
	}
	return nil, nil
}

func groupOf(named *commonv1.UserOrTeam) string {
	switch {
	case named.GetUser() != "":
		return UserGroup(named.GetUser())
	case named.GetTeam() != "":
		return TeamGroup(named.GetTeam())
	}
	return ""
}

func tenantsOf(access *v1.ClusterAccess) *commonv1.LocalClusterAccessSpec {
	return access.GetSpec().GetLocalClusterAccessTemplate().GetSpec()
}

// admitted returns the groups that a ClusterAccess, which may be nil, lets into its clusters.
func admitted(access *v1.ClusterAccess) []string {
	groups := groupsOf(nil, tenantsOf(access).GetTeams())
	for _, named := range tenantsOf(access).GetUsers() {
		groups = append(groups, groupOf(named))
	}
	return groups
}

// grantees returns the groups to which an object grants something, apart from membership.
func grantees(object schema.Object) (groups []string) {
	owner, rules := sharingOf(object)
	if group := groupOf(owner); group != "" {
		groups = append(groups, group)
	}
	for _, rule := range rules {
		groups = append(groups, groupsOf(rule.GetUsers(), rule.GetTeams())...)
	}
	access, _ := object.(*v1.ClusterAccess)
	return append(groups, admitted(access)...)
}

// mentionTerms indexes an object by its grantees. A group is its own term.
func mentionTerms(object *resource.Object) []string { return grantees(object.Message) }

// mentions returns every group that an object names.
func mentions(object schema.Object) []string {
	team, _ := object.(*v1.Team)
	return append(grantees(object), memberGroups(team)...)
}

// Mentioning returns the objects that name the user or the team of a derived group.
func (d *Directory) Mentioning(group string) []*resource.Object {
	d.mu.RLock()
	teams := slices.Clone(d.graph.teamsWith[group])
	d.mu.RUnlock()
	found := d.engine.Find(group)
	for _, name := range teams {
		if team := d.Teams.Lookup("", name); team != nil && !slices.Contains(found, team) {
			found = append(found, team)
		}
	}
	return found
}

// Unmention removes from an object all that names the user or the team of a derived group.
func Unmention(object schema.Object, group string) {
	isUser := func(name string) bool { return UserGroup(name) == group }
	isTeam := func(name string) bool { return TeamGroup(name) == group }
	owner, rules := sharingOf(object)
	spec := resource.SpecOf(object).ProtoReflect()
	if groupOf(owner) == group {
		spec.Clear(spec.Descriptor().Fields().ByName("owner"))
	}
	if len(rules) > 0 {
		kept := spec.Mutable(spec.Descriptor().Fields().ByName("access")).List()
		rules = slices.Clone(rules)
		kept.Truncate(0)
		for _, rule := range rules {
			before := len(rule.GetUsers()) + len(rule.GetTeams())
			rule.Users, rule.Teams = slices.DeleteFunc(rule.GetUsers(), isUser), slices.DeleteFunc(rule.GetTeams(), isTeam)
			if before == 0 || len(rule.GetUsers())+len(rule.GetTeams()) > 0 {
				kept.Append(protoreflect.ValueOfMessage(rule.ProtoReflect()))
			}
		}
	}
	switch object := object.(type) {
	case *v1.Team:
		object.Spec.Users = slices.DeleteFunc(object.GetSpec().GetUsers(), isUser)
		object.Spec.Groups = slices.DeleteFunc(object.GetSpec().GetGroups(), func(named string) bool { return named == group })
	case *v1.ClusterAccess:
		if tenants := tenantsOf(object); tenants != nil {
			tenants.Teams = slices.DeleteFunc(tenants.GetTeams(), isTeam)
			tenants.Users = slices.DeleteFunc(tenants.GetUsers(), func(named *commonv1.UserOrTeam) bool { return groupOf(named) == group })
		}
	}
}

// Namesake returns the user or the team of a derived group, or nil.
func (d *Directory) Namesake(group string) *resource.Object {
	if name, ok := strings.CutPrefix(group, teamPrefix); ok {
		return d.Teams.Lookup("", name)
	}
	return d.Users.Lookup("", strings.TrimPrefix(group, userPrefix))
}
