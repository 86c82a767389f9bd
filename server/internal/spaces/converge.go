package spaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	return s.onFresh(ctx, namespace, func(namespace *corev1.Namespace) (err error) {
		goal := s.aimOf(recordOf(namespace))
		if namespace, err = s.write(ctx, namespace, goal.record); err != nil {
			return err
		}
		switch err = s.furnish(ctx, namespace.Name, goal); {
		case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			return nil
		case isUnfit(err):
			goal.Refusal = apierror.Clip(err.Error(), 1<<10)
		case err != nil:
			return err
		default:
			goal.Done, goal.Retired, goal.Refusal = true, nil, ""
		}
		_, failure := s.write(ctx, namespace, goal.record)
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
	if sameMetadata(stamped, namespace) {
		return namespace, nil
	}
	return cluster.Namespaces.Update(ctx, s.session.Link, stamped, false)
}

// furnish puts a former owner out, then the objects in, and then the owner.
func (s site) furnish(ctx context.Context, namespace string, goal aim) error {
	if err := s.evict(ctx, namespace, goal); err != nil {
		return err
	}
	if goal.terms == nil && !goal.Done {
		return errUnfit(goal.Constraint, "it has changed or gone, and the owner has no other")
	}
	objects, err := s.resolve(ctx, goal.terms, namespace)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := s.ensure(ctx, object, goal.Constraint); err != nil {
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
	}
	return s.ensure(ctx, goal.binding(namespace), goal.Constraint)
}

func (s site) evict(ctx context.Context, namespace string, goal aim) error {
	if goal.Done && goal.owned {
		return nil
	}
	binding, err := cluster.RoleBindings.Get(ctx, s.session.Link, namespace, ownerBinding)
	if err != nil || goal.owned && slices.Equal(binding.Subjects, cluster.Groups(goal.Owner)) {
		return cluster.IgnoreNotFound(err)
	}
	return cluster.RoleBindings.Delete(ctx, s.session.Link, binding, false)
}

// resolve returns the objects of some terms, which may be nil, for one namespace.
func (s site) resolve(ctx context.Context, of *terms, namespace string) (objects []cluster.Managed, err error) {
	for _, object := range cmp.Or(of, &terms{}).objects {
		kind := object.Content.GroupVersionKind()
		served, err := s.session.DescribeKind(ctx, kind)
		switch {
		case err != nil:
			return nil, err
		case served == nil:
			return nil, errUnfit(of.Constraint, "the cluster has no kind %s in %s", kind.Kind, kind.GroupVersion())
		case !served.Namespaced:
			return nil, errUnfit(of.Constraint, "%s does not belong in a namespace", object)
		}
		object.Resource = kind.GroupVersion().WithResource(served.Name)
		objects = append(objects, object.In(namespace))
	}
	return objects, nil
}

// try finds out whether an existing namespace would take some terms.
func (s site) try(ctx context.Context, of *terms, namespace string) error {
	objects, err := s.resolve(ctx, of, namespace)
	for _, object := range objects {
		err = cmp.Or(err, blame(s.session.Apply(ctx, object, true), object, of.Constraint))
	}
	return err
}

func (s site) ensure(ctx context.Context, object cluster.Managed, constraint string) error {
	if s.keeper != nil {
		if intact, err := s.keeper.Intact(ctx, object); intact || err != nil {
			return err
		}
	}
	return blame(s.session.Apply(ctx, object, false), object, constraint)
}

// blame tells a cluster's refusal of an object from a failure that may pass.
func blame(err error, object cluster.Managed, constraint string) error {
	switch {
	case !cluster.IsRefusal(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return err
	case object.Resource.Resource == "secrets": // the cluster's words may quote it
		return errUnfit(constraint, "the cluster refuses %s", object)
	}
	return errUnfit(constraint, "the cluster refuses %s: %v", object, err)
}

func (s site) retire(ctx context.Context, namespace string, name objectName) error {
	served, err := s.session.DescribeKind(ctx, name.kind())
	if served == nil {
		return err
	}
	return s.session.Remove(ctx, name.kind().GroupVersion().WithResource(served.Name), namespace, name.Name)
}

// awaitQuotas waits for the status of each quota, without which it limits nothing.
func (s site) awaitQuotas(ctx context.Context, objects []cluster.Managed) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, object := range objects {
		if object.Resource != cluster.ResourceQuotas.GroupVersionResource {
			continue
		}
		err := cluster.Poll(ctx, func(ctx context.Context) (bool, error) {
			quota, err := cluster.ResourceQuotas.Get(ctx, s.session.Link, object.Namespace, object.Content.GetName())
			return err == nil && (len(quota.Spec.Hard) == 0 || len(quota.Status.Hard) > 0 && len(quota.Status.Used) > 0), err
		})
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("the cluster's controllers have not counted %s", object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
