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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/cluster"
)

// This file makes a cluster hold its plan.

// prune removes what the plan no longer has, and what must be written afresh.
func prune(ctx context.Context, session *cluster.Session, keeper *cluster.Keeper, wanted *plan) (err error) {
	planned := map[string]cluster.Managed{}
	for _, object := range wanted.objects(session.Policies) {
		planned[object.String()] = object
	}
	for _, resource := range plannedResources(session) {
		kept, failure := keeper.Kept(ctx, resource)
		for _, content := range kept {
			if object, ok := planned[cluster.Managed{Content: content}.String()]; !ok || isAltered(content, object) {
				failure = errors.Join(failure, session.Remove(ctx, resource, "", content.GetName()))
			}
		}
		err = errors.Join(err, failure)
	}
	return err
}

// isAltered reports whether somebody else has written what a role or a policy says. An apply would leave what they added.
func isAltered(found *unstructured.Unstructured, wanted cluster.Managed) bool {
	fields := []string{"spec", "aggregationRule"}
	if wanted.Content.Object["aggregationRule"] == nil { // or else the rules are the cluster's to write
		fields = append(fields, "rules")
	}
	return cluster.WrittenByOthers(found, fields...)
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
	if role := session.ClusterRole(object.Content.GetName()); role != nil && object.Resource == cluster.ClusterRoles.GroupVersionResource && isForeign(role) {
		return errForeignRole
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

func (f *Feature) reset(ctx context.Context, request *v1.ResetClusterRequest) (*v1.ClusterReset, error) {
	session, err := f.Session(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	asked, wanted := request.GetClusterReset(), f.plan(request.GetName())
	done := &v1.ClusterReset{Metadata: named(request.GetName()), Agent: asked.GetAgent() || !asked.GetRbac(), Rbac: asked.GetRbac() || !asked.GetAgent()}
	var objects []cluster.Managed
	if done.GetAgent() {
		objects = policiesIf(session.Policies)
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
