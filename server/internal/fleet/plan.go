package fleet

import (
	_ "embed"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/validate"
)

// defaultRole is held by everybody who has access to a cluster.
const defaultRole = "loft-cluster-default"

var (
	admissionPolicies = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	admissionBindings = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")
)

// plannedResources are in the order of removal: what grants goes before what restrains.
func plannedResources(session *cluster.Session) []kubeschema.GroupVersionResource {
	granting := []kubeschema.GroupVersionResource{cluster.ClusterRoleBindings.GroupVersionResource, cluster.ClusterRoles.GroupVersionResource}
	if !session.Policies {
		return granting
	}
	return append(granting, admissionBindings, admissionPolicies)
}

// plan is all that should be in a cluster outside its namespaces.
type plan struct {
	roles, bindings []cluster.Managed
	subjects        map[string][]string // of each binding
}

func (p *plan) objects(withPolicies bool) []cluster.Managed {
	return slices.Concat(policiesIf(withPolicies), p.roles, p.bindings)
}

func policiesIf(served bool) []cluster.Managed {
	if !served {
		return nil
	}
	return policies()
}

func (f *Feature) plan(name string) *plan {
	p := &plan{subjects: map[string][]string{}}
	for object := range f.Directory.Roles.All() {
		if template := resource.As[*v1.ClusterRoleTemplate](object); isRoleIn(template, name) {
			p.roles = append(p.roles, cluster.ClusterRoles.Manage(clusterRole(template)))
		}
	}
	for access := range f.accessesIn(name) {
		groups := authz.Tenants(access)
		for _, role := range rolesOf(access) {
			binding := "garret:" + access.GetMetadata().GetName() + ":" + role
			if p.subjects[binding] == nil {
				p.subjects[binding] = groups
				p.bindings = append(p.bindings, cluster.ClusterRoleBindings.Manage(&rbacv1.RoleBinding{
					ObjectMeta: metav1.ObjectMeta{Name: binding}, RoleRef: cluster.RoleRef(role), Subjects: cluster.Groups(groups...),
				}))
			}
		}
	}
	return p
}

// accessesIn yields the accesses that let somebody into a cluster.
func (f *Feature) accessesIn(name string) iter.Seq[*v1.ClusterAccess] {
	return func(yield func(*v1.ClusterAccess) bool) {
		for object := range f.accesses.All() {
			if access := resource.As[*v1.ClusterAccess](object); authz.AppliesTo(access, name) && len(authz.Tenants(access)) > 0 && !yield(access) {
				return
			}
		}
	}
}

func rolesOf(access *v1.ClusterAccess) []string {
	roles := []string{defaultRole}
	for _, role := range authz.TermsOf(access).GetClusterRoles() {
		roles = append(roles, role.GetName())
	}
	return roles
}

func isRoleIn(template *v1.ClusterRoleTemplate, name string) bool {
	return !template.GetSpec().GetManagement() && authz.AppliesTo(template, name)
}

func clusterRole(template *v1.ClusterRoleTemplate) *rbacv1.ClusterRole {
	defined := definitionOf(template)
	role := &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{}, ObjectMeta: metav1.ObjectMeta{
		Name: template.GetMetadata().GetName(), Labels: labels.Merge(nil, defined.GetMetadata().GetLabels()), Annotations: defined.GetMetadata().GetAnnotations(),
	}}
	for _, rule := range defined.GetRules() {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{
			Verbs: rule.GetVerbs(), APIGroups: rule.GetApiGroups(), Resources: rule.GetResources(),
			ResourceNames: rule.GetResourceNames(), NonResourceURLs: rule.GetNonResourceUrls(),
		})
	}
	if aggregation := defined.GetAggregationRule(); aggregation != nil {
		role.Rules, role.AggregationRule = nil, &rbacv1.AggregationRule{} // the cluster fills in the rules
		for _, selector := range aggregation.GetClusterRoleSelectors() {
			role.AggregationRule.ClusterRoleSelectors = append(role.AggregationRule.ClusterRoleSelectors, *validate.KubeSelector(selector))
		}
	}
	return role
}

//go:embed policies.yaml
var policyManifests []byte

var policies = sync.OnceValue(func() (all []cluster.Managed) {
	documents, err := kubejson.YAMLDocuments(policyManifests)
	for _, document := range documents {
		content := &unstructured.Unstructured{}
		if err = content.UnmarshalJSON(document); err != nil {
			break
		}
		resource := admissionPolicies
		if strings.HasSuffix(content.GetKind(), "Binding") {
			resource = admissionBindings
		}
		all = append(all, cluster.Manage(resource, content))
	}
	if err != nil {
		panic(fmt.Sprint("policies.yaml is malformed: ", err))
	}
	return all
})
