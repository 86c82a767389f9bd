package spaces

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
)

// Withdraw implements [fleet.Resident]. Each space becomes a plain namespace
// in which Garret's users hold nothing. What its constraint brought stays, since
// its workloads may rely on that.
func (f *Feature) Withdraw(ctx context.Context, session *cluster.Session) error {
	namespaces, err := cluster.Namespaces.List(ctx, session.Link, "", cluster.LabelSpace+"=true")
	if err != nil {
		return err
	}
	spaces := map[string]bool{}
	for _, namespace := range namespaces {
		spaces[namespace.Name] = true
	}
	if err := session.Unbind(ctx, func(binding *rbacv1.RoleBinding, subject rbacv1.Subject) bool {
		return spaces[binding.Namespace] && subject.Kind == rbacv1.GroupKind && authz.IsDerived(subject.Name)
	}); err != nil {
		return err
	}
	var releasing errgroup.Group
	releasing.SetLimit(16)
	for _, namespace := range namespaces {
		releasing.Go(func() error { return site{Feature: f, session: session}.release(ctx, namespace) })
	}
	return releasing.Wait()
}

var unmanage = fmt.Appendf(nil, `{"metadata":{"labels":{%q:null},"annotations":{%q:null}}}`, cluster.LabelManaged, cluster.AnnotationDigest)

func (s site) release(ctx context.Context, namespace *corev1.Namespace) error {
	return s.onFresh(ctx, namespace, func(namespace *corev1.Namespace) error {
		r := recordOf(namespace)
		for _, name := range append(r.Objects, r.Retired...) {
			served, err := s.session.DescribeKind(ctx, name.kind())
			if served != nil {
				client := s.session.Client(name.kind().GroupVersion().WithResource(served.Name), namespace.Name)
				_, err = client.Patch(ctx, name.Name, types.MergePatchType, unmanage, metav1.PatchOptions{FieldManager: cluster.FieldManager})
			}
			if apierror.IgnoreNotFound(err) != nil {
				return err
			}
		}
		_, err := cluster.Namespaces.Update(ctx, s.session.Link, unstamp(namespace), false)
		return apierror.IgnoreNotFound(err)
	})
}

// Traces implements [fleet.Resident].
func (f *Feature) Traces(name string) (objects, namespaces []string) {
	for space := range f.Spaces.In(name) {
		namespaces = append(namespaces, space.Meta().GetName())
		objects = append(objects, "rolebinding/"+ownerBinding+" -n "+space.Meta().GetName())
	}
	return objects, namespaces
}
