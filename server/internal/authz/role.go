package authz

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/labels"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/validate"
)

// role is a management role with all that it aggregates. It never changes.
type role struct {
	name       string
	rules      []*commonv1.PolicyRule
	aggregates bool
}

func (r *role) allows(action schema.Action) bool {
	return slices.ContainsFunc(r.rules, func(rule *commonv1.PolicyRule) bool {
		return concerns(rule, action) && (len(rule.GetResourceNames()) == 0 || action.Name != "" && slices.Contains(rule.GetResourceNames(), action.Name))
	})
}

// concerns matches everything of a rule but its names.
func concerns(rule *commonv1.PolicyRule, action schema.Action) bool {
	switch {
	case !schema.Includes(rule.GetVerbs(), action.Verb):
		return false
	case action.Resource == "":
		return action.MatchesPath(rule.GetNonResourceUrls())
	}
	return schema.Includes(rule.GetApiGroups(), action.Group) && action.MatchesResource(rule.GetResources())
}

// everything is what makes an administrator.
var everything = schema.Action{Verb: schema.All, Group: schema.All, Resource: schema.All, Subresource: schema.All}

// isManagementRole reports whether a template, which may be nil, grants anything here.
func isManagementRole(template *v1.ClusterRoleTemplate) bool {
	return template.GetSpec().GetManagement() && template.GetMetadata().GetDeletionTimestamp() == nil
}

func definitionOf(template *v1.ClusterRoleTemplate) *commonv1.ClusterRoleDefinition {
	return template.GetSpec().GetLocalClusterRoleTemplate().GetSpec().GetClusterRoleTemplate()
}

// labelsOf returns what aggregation selects a role by: the labels of the template and of the role within it.
func labelsOf(template *v1.ClusterRoleTemplate) labels.Set {
	return labels.Merge(template.GetMetadata().GetLabels(), definitionOf(template).GetMetadata().GetLabels())
}

// resolveRoles keeps each known role whose rules are the same, so that roles compare by pointer.
func resolveRoles(templates map[string]*v1.ClusterRoleTemplate, known map[string]*role) map[string]*role {
	names := slices.Sorted(maps.Keys(templates))
	parts := map[string][]string{}
	for _, name := range names {
		for _, spelt := range definitionOf(templates[name]).GetAggregationRule().GetClusterRoleSelectors() {
			selector := validate.Selector(spelt)
			for _, candidate := range names {
				if selector.Matches(labelsOf(templates[candidate])) {
					parts[name] = append(parts[name], candidate)
				}
			}
		}
	}
	roles := make(map[string]*role, len(names))
	for _, name := range names {
		resolved := &role{name: name, aggregates: definitionOf(templates[name]).GetAggregationRule() != nil}
		included := []string{name}
		for i := 0; i < len(included); i++ {
			resolved.rules = append(resolved.rules, definitionOf(templates[included[i]]).GetRules()...)
			for _, part := range parts[included[i]] {
				if !slices.Contains(included, part) {
					included = append(included, part)
				}
			}
		}
		if before := known[name]; before != nil && slices.EqualFunc(before.rules, resolved.rules, equal) {
			resolved = before
		}
		roles[name] = resolved
	}
	return roles
}

func equal[M proto.Message](a, b M) bool { return proto.Equal(a, b) }
