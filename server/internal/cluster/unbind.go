package cluster

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Unbind takes subjects out of every binding, and deletes the bindings that
// then name nobody. It asks the cluster and not a cache, so it misses none.
func (l *Link) Unbind(ctx context.Context, unwanted func(*rbacv1.RoleBinding, rbacv1.Subject) bool) error {
	for _, resource := range []Resource[rbacv1.RoleBinding]{ClusterRoleBindings, RoleBindings} {
		bindings, err := resource.List(ctx, l, "", "")
		if err != nil {
			return err
		}
		for _, binding := range bindings {
			before := len(binding.Subjects)
			binding.Subjects = slices.DeleteFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return unwanted(binding, subject) })
			switch len(binding.Subjects) {
			case before:
			case 0:
				err = resource.Delete(ctx, l, binding, false)
			default:
				_, err = resource.Update(ctx, l, binding, false)
			}
			if IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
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
