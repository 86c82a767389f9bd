package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/garret-io/garret/cmd/garret/internal/terms"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// scopeFlags make up one rule of a key's scope.
type scopeFlags struct{ verbs, resources, names, namespaces []string }

func (f *scopeFlags) addFlags(in *invocation) {
	flags := in.Flags()
	flags.StringSliceVar(&f.verbs, "verb", nil, "allow only these `verbs`")
	flags.StringSliceVar(&f.resources, "resource", nil, "allow only these `resources`, such as teams or users/profile")
	flags.StringSliceVar(&f.names, "resource-name", nil, "allow only the objects with these `names`")
	flags.StringSliceVarP(&f.namespaces, "namespace", "n", nil, "allow only objects in these `namespaces`")
	in.completeFlag("verb", words(terms.Verbs()...))
	in.completeFlag("resource", resourceWords)
}

// parse returns nil if nothing is to be narrowed.
func (f *scopeFlags) parse() (*managementv1.AccessKeyScope, error) {
	if len(f.names) > 0 && len(f.resources) == 0 {
		return nil, errors.New("--resource-name needs --resource")
	}
	if len(f.verbs)+len(f.resources)+len(f.namespaces) == 0 {
		return nil, nil
	}
	rule := &managementv1.AccessKeyScopeRule{Verbs: f.verbs, Namespaces: f.namespaces}
	for _, text := range f.resources {
		resource, err := terms.ParseResource(text)
		if err != nil {
			return nil, err
		}
		rule.Resources = append(rule.Resources, &commonv1.GroupResources{Group: resource.Group, Resources: []string{resource.String()}, ResourceNames: f.names})
	}
	return &managementv1.AccessKeyScope{Rules: []*managementv1.AccessKeyScopeRule{rule}}, terms.CheckVerbs(f.verbs...)
}

func describeScope(scope *managementv1.AccessKeyScope) string {
	var rules []string
	for _, rule := range scope.GetRules() {
		rules = append(rules, describeRule(rule))
	}
	return cmp.Or(strings.Join(rules, "; "), "no limit")
}

// describeRule reads like "get,list on teams named ops".
func describeRule(rule *managementv1.AccessKeyScopeRule) string {
	var objects, virtualClusters []string
	for _, picked := range rule.GetResources() {
		resources := cmp.Or(strings.Join(picked.GetResources(), ","), "all of "+cmp.Or(picked.GetGroup(), "core"))
		objects = append(objects, resources+clause("named", picked.GetResourceNames()...))
	}
	for _, picked := range rule.GetVirtualClusters() {
		virtualClusters = append(virtualClusters, cmp.Or(picked.GetNamespace(), "*")+"/"+cmp.Or(picked.GetName(), "*"))
	}
	return cmp.Or(strings.Join(rule.GetVerbs(), ","), "any verb") +
		clause("on", append(objects, rule.GetNonResourceUrls()...)...) +
		clause("in namespace", rule.GetNamespaces()...) +
		clause("in cluster", rule.GetCluster()) +
		clause("in virtual cluster", virtualClusters...) +
		clause("at", rule.GetRequestTargets()...)
}

func clause(lead string, values ...string) string {
	if list := strings.Join(values, ","); list != "" {
		return " " + lead + " " + list
	}
	return ""
}
