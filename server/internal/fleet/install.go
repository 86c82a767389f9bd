package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
)

// This file makes a cluster hold its plan.

// prune removes what the plan no longer has.
func prune(ctx context.Context, session *cluster.Session, keeper *cluster.Keeper, wanted *plan) (err error) {
	planned := sets.New[string]()
	for _, object := range wanted.objects() {
		planned.Insert(object.String())
	}
	for _, resource := range plannedResources {
		kept, failure := keeper.Kept(ctx, resource)
		for _, content := range kept {
			if !planned.Has(cluster.Managed{Content: content}.String()) {
				failure = errors.Join(failure, session.Remove(ctx, resource, "", content.GetName()))
			}
		}
		err = errors.Join(err, failure)
	}
	return err
}

// install tries every object. With a keeper, it leaves out those that are intact.
func install(ctx context.Context, session *cluster.Session, keeper *cluster.Keeper, objects []cluster.Managed) (err error) {
	for _, object := range objects {
		if failure := installOne(ctx, session, keeper, object); failure != nil {
			err = errors.Join(err, fmt.Errorf("writing %s: %w", object, failure))
		}
	}
	return err
}

var errForeignRole = errors.New("the cluster has a ClusterRole of that name that Garret did not write, and it stays as it is")

func installOne(ctx context.Context, session *cluster.Session, keeper *cluster.Keeper, object cluster.Managed) error {
	if role := session.ClusterRole(object.Content.GetName()); role != nil && object.Resource == cluster.ClusterRoles.GroupVersionResource {
		if isForeign(role) {
			return errForeignRole
		}
		// The cluster would overwrite the rules again and again.
		if role.AggregationRule != nil && object.Content.Object["aggregationRule"] == nil {
			if err := session.Remove(ctx, object.Resource, "", role.Name); err != nil {
				return err
			}
			keeper = nil
		}
	}
	if keeper != nil {
		if intact, err := keeper.Intact(ctx, object); intact || err != nil {
			return err
		}
	}
	return session.Apply(ctx, object, false)
}

func isForeign(role *rbacv1.ClusterRole) bool {
	return !cluster.IsManaged(role) && role.Annotations[cluster.AnnotationDigest] == ""
}

// confirmPolicies waits until the cluster refuses what policies.yaml has it refuse for this purpose. New policies take a moment to act.
func confirmPolicies(ctx context.Context, session *cluster.Session) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	probe := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "garret-probe-", Labels: map[string]string{cluster.LabelSpace: "probe"}}}
	var last error
	if cluster.Poll(ctx, func(ctx context.Context) (bool, error) {
		if _, err := cluster.Namespaces.Create(ctx, session.Link, probe, true); ctx.Err() == nil {
			last = err
		}
		return apierrors.IsForbidden(last) && strings.Contains(last.Error(), "Garret's policies are in force"), nil
	}) != nil {
		return errors.Join(errors.New("the cluster does not enforce Garret's ValidatingAdmissionPolicies"), last)
	}
	return nil
}

// overseers returns those of Garret's groups that may get every namespace.
func overseers(session *cluster.Session) []string {
	groups := sets.New[string]()
	for _, binding := range session.BindingsIn("") {
		named := authz.GroupsAmong(binding.Subjects)
		if len(named) > 0 && session.Grants(binding, cluster.GetNamespace("")) {
			groups.Insert(named...)
		}
	}
	return sets.List(groups)
}

func (f *Feature) reset(ctx context.Context, request *v1.ResetClusterRequest) (*v1.ClusterReset, error) {
	session, err := f.Session(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	asked, wanted := request.GetClusterReset(), f.plan(request.GetName())
	done := &v1.ClusterReset{Metadata: named(request.GetName()), Agent: asked.GetAgent() || !asked.GetRbac(), Rbac: asked.GetRbac() || !asked.GetAgent()}
	var objects []cluster.Managed
	if done.GetAgent() {
		objects = policies()
	}
	if done.GetRbac() {
		objects = slices.Concat(objects, wanted.roles, wanted.bindings)
	}
	if len(request.GetDryRun()) > 0 {
		return done, nil
	}
	ctx, cancel := session.Bound(ctx)
	defer cancel()
	if err := install(ctx, session, nil, objects); err != nil {
		return nil, cluster.Fail("", "%v", err).Of(session.Name)
	}
	return done, nil
}
