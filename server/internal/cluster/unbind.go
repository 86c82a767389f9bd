package cluster

import (
	"cmp"
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/garret-io/garret/server/internal/apierror"
)

// Unwanted picks the subjects to take out of a binding.
type Unwanted func(*rbacv1.RoleBinding, rbacv1.Subject) bool

// Unbind takes subjects out of every binding, and deletes the bindings that
// then name nobody. It asks the cluster and not a cache, so it misses none.
func (l *Link) Unbind(ctx context.Context, unwanted Unwanted) error {
	return cmp.Or(l.unbindAll(ctx, ClusterRoleBindings, "", unwanted), l.unbindAll(ctx, RoleBindings, "", unwanted))
}

// UnbindIn is [Link.Unbind] for one namespace.
func (l *Link) UnbindIn(ctx context.Context, namespace string, unwanted Unwanted) error {
	return l.unbindAll(ctx, RoleBindings, namespace, unwanted)
}

// unbindAll goes on after a failure, so that one binding shields no other.
func (l *Link) unbindAll(ctx context.Context, resource Resource[rbacv1.RoleBinding], namespace string, unwanted Unwanted) error {
	bindings, err := resource.List(ctx, l, namespace, "")
	for _, binding := range bindings {
		before := len(binding.Subjects)
		binding.Subjects = slices.DeleteFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return unwanted(binding, subject) })
		if len(binding.Subjects) < before {
			err = cmp.Or(err, l.narrow(ctx, resource, binding))
		}
	}
	return err
}

// narrow writes a binding that has lost subjects.
func (l *Link) narrow(ctx context.Context, resource Resource[rbacv1.RoleBinding], binding *rbacv1.RoleBinding) (err error) {
	if len(binding.Subjects)+len(binding.Finalizers) > 0 { // a deleted binding grants for as long as a finalizer holds it
		if binding, err = resource.Update(ctx, l, binding, false); err != nil || len(binding.Subjects) > 0 {
			return apierror.IgnoreNotFound(err)
		}
	}
	return resource.Delete(ctx, l, binding, false)
}

// Groups returns the subjects of a binding for some groups.
func Groups(names ...string) []rbacv1.Subject {
	subjects := make([]rbacv1.Subject, len(names))
	for i, name := range names {
		subjects[i] = rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}
	}
	return subjects
}

// RoleRef refers to a ClusterRole.
func RoleRef(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: ClusterRoles.Kind, Name: name}
}
