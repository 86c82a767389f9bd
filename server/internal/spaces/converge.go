package spaces

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
)

// aim is what a space should be.
type aim struct {
	record

	owned bool
	terms *terms // nil if the constraint is no longer as it was applied, and is not to be applied again
}

func (s site) aimOf(r record) aim {
	owner := s.ownerOf(r)
	if owner != nil {
		// An owner who has lost their access keeps the terms that they had.
		switch next, err := s.termsFor(owner, s.session.Name); {
		case err != nil:
		case next.Digest == r.Digest:
			r.outline = next.outline
			return aim{r, true, next}
		case !r.Done, next.Sync, next.Constraint == "" && r.Sync:
			return aim{r.under(next), true, next}
		}
	}
	if applied, err := s.termsNamed(r.Constraint, s.session.Name); err == nil && applied.Digest == r.Digest {
		return aim{r, owner != nil, applied}
	}
	return aim{r, owner != nil, nil}
}

// converge brings a space to its aim. Any number of replicas may do so at once.
func (s site) converge(ctx context.Context, namespace *corev1.Namespace) error {
	return s.onFresh(ctx, namespace, func(namespace *corev1.Namespace) error {
		goal := s.aimOf(recordOf(namespace))
		stamped, err := s.write(ctx, namespace, goal.record)
		switch {
		case err == nil:
			namespace, err = stamped, s.furnish(ctx, namespace.Name, goal)
		case cluster.IsRefusal(err):
			err = errUnfit(goal.Constraint, "the cluster refuses its labels or annotations: %v", err)
		}
		outcome := recordOf(namespace)
		switch {
		case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			return nil
		case isUnfit(err):
			if refusal := apierror.Clip(err.Error(), 1<<10); gist(refusal) != gist(outcome.Refusal) {
				outcome.Refusal = refusal
			}
		case err != nil:
			return err
		default:
			outcome.Done, outcome.Former, outcome.Retired, outcome.Refusal = true, nil, nil, ""
		}
		_, failure := s.write(ctx, namespace, outcome)
		return cmp.Or(failure, err)
	})
}

// onFresh runs a function on a space's namespace, and on a fresh one for as long as other writes get in its way.
func (s site) onFresh(ctx context.Context, namespace *corev1.Namespace, work func(*corev1.Namespace) error) (err error) {
	for namespace != nil && namespace.DeletionTimestamp == nil {
		if err = work(namespace); !apierrors.IsConflict(err) {
			break
		}
		namespace, err = s.namespace(ctx, namespace.Name)
	}
	return err
}

func (s site) write(ctx context.Context, namespace *corev1.Namespace, r record) (*corev1.Namespace, error) {
	stamped := r.stamp(namespace)
	if cluster.SameMetadata(stamped, namespace) {
		return namespace, nil
	}
	return cluster.Namespaces.Update(ctx, s.session.Link, stamped, false)
}

// furnish puts a former owner out, then the objects in, and then the owner.
func (s site) furnish(ctx context.Context, namespace string, goal aim) error {
	if err := s.evict(ctx, namespace, goal); err != nil {
		return err
	}
	if err := s.unshare(ctx, namespace, goal.Former); err != nil {
		return err
	}
	if goal.terms == nil && !goal.Done {
		return errUnfit(goal.Constraint, "it has changed or gone, and the owner has no other")
	}
	resolve := s.vet
	if goal.Done {
		resolve = s.resolve
	}
	objects, err := resolve(ctx, goal.terms, namespace)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := s.ensure(ctx, object, goal.record); err != nil {
			return err
		}
	}
	for _, name := range goal.Retired {
		if err := s.retire(ctx, namespace, name); err != nil {
			return err
		}
	}
	if !goal.owned {
		return nil
	}
	if !goal.Done {
		if err := s.awaitQuotas(ctx, objects); err != nil {
			return err
		}
		if err := s.Budgets.Fund(ctx, goal.Owner, s.session.Name, namespace); err != nil {
			return err
		}
	}
	return s.ensure(ctx, goal.binding(namespace), goal.record)
}

func (s site) evict(ctx context.Context, namespace string, goal aim) error {
	if goal.Done && goal.owned {
		return nil
	}
	binding, err := cluster.RoleBindings.Get(ctx, s.session.Link, namespace, ownerBinding)
	if err != nil || goal.owned && slices.Equal(binding.Subjects, cluster.Groups(goal.Owner)) {
		return apierror.IgnoreNotFound(err)
	}
	return cluster.RoleBindings.Delete(ctx, s.session.Link, binding, false)
}

// unshare takes former owners out of the bindings by which they would outlast a transfer.
func (s site) unshare(ctx context.Context, namespace string, former []string) error {
	if len(former) == 0 {
		return nil
	}
	return s.session.UnbindIn(ctx, namespace, func(binding *rbacv1.RoleBinding, subject rbacv1.Subject) bool {
		return !cluster.IsManaged(binding) && slices.ContainsFunc(s.groupsAmong(subject), func(group string) bool { return slices.Contains(former, group) })
	})
}
