package spaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
)

// This file writes a constraint's objects into a namespace.

// unfit is the reason of an error that says that a cluster will not take a constraint as it is.
const unfit metav1.StatusReason = "ConstraintNotApplicable"

func errUnfit(constraint string, format string, args ...any) error {
	return apierror.New(http.StatusUnprocessableEntity, unfit, "the SpaceConstraint %q cannot be applied: "+format, append([]any{constraint}, args...)...)
}

func isUnfit(err error) bool { return apierrors.ReasonForError(err) == unfit }

// gist drops the cluster's own words from such an error. They can differ at each
// try, and to record them would cause the next try at once.
func gist(refusal string) string {
	parts := strings.SplitN(refusal, ": ", 3)
	return strings.Join(parts[:min(len(parts), 2)], ": ")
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

// vet is [site.resolve] for terms that are about to be applied. A role that goes missing later is no fault of a space.
func (s site) vet(ctx context.Context, of *terms, namespace string) ([]cluster.Managed, error) {
	if s.session.ClusterRole(of.Role) == nil {
		_, err := cluster.ClusterRoles.Get(ctx, s.session.Link, "", of.Role) // the cache may lag
		if apierrors.IsNotFound(err) {
			err = errUnfit(of.Constraint, "the cluster has no ClusterRole %q", of.Role)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.resolve(ctx, of, namespace)
}

// try finds out whether an existing namespace would take some terms.
func (s site) try(ctx context.Context, of *terms, namespace string) error {
	objects, err := s.vet(ctx, of, namespace)
	for _, object := range objects {
		err = cmp.Or(err, blame(s.session.Apply(ctx, object, true), object, of.Constraint))
	}
	return err
}

func (s site) ensure(ctx context.Context, object cluster.Managed, of record) error {
	if s.keeper != nil {
		if intact, err := s.keeper.Intact(ctx, object); intact || err != nil {
			return err
		}
	}
	if err := s.displace(ctx, object); err != nil {
		return err
	}
	apply := func() error { return s.session.Apply(ctx, object, false) }
	return blame(s.Budgets.Fit(ctx, of.Owner, s.session.Name, object.Namespace, apply), object, of.Constraint)
}

// restraints are the resources in which a field that somebody else has set can undo those of a constraint.
var restraints = []string{"limitranges", "resourcequotas", "networkpolicies.networking.k8s.io"}

// displace deletes somebody else's restraint of the same name, with which an apply would merge.
func (s site) displace(ctx context.Context, object cluster.Managed) error {
	if !slices.Contains(restraints, object.Resource.GroupResource().String()) {
		return nil
	}
	client, name := s.session.Client(object.Resource, object.Namespace), object.Content.GetName()
	found, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil || cluster.IsManaged(found) {
		return apierror.IgnoreNotFound(err)
	}
	if len(found.GetFinalizers()) > 0 {
		found.SetFinalizers(nil)
		if found, err = client.Update(ctx, found, metav1.UpdateOptions{FieldManager: cluster.FieldManager}); err != nil {
			return apierror.IgnoreNotFound(err)
		}
	}
	unchanged := &metav1.Preconditions{ResourceVersion: new(found.GetResourceVersion())}
	return apierror.IgnoreNotFound(client.Delete(ctx, name, metav1.DeleteOptions{Preconditions: unchanged}))
}

// breaksSchema matches an apply with an unknown field or a wrong type, which an API server takes for a fault of its own.
func breaksSchema(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed to create typed patch object")
}

// blame tells a cluster's refusal of an object from a failure that may pass.
func blame(err error, object cluster.Managed, constraint string) error {
	switch {
	case !cluster.IsRefusal(err) && !breaksSchema(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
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

// awaitQuotas waits until each quota has its limits in its status, from which they act. The counts come in the same write.
func (s site) awaitQuotas(ctx context.Context, objects []cluster.Managed) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, object := range objects {
		if object.Resource != cluster.ResourceQuotas.GroupVersionResource {
			continue
		}
		err := cluster.Poll(ctx, func(ctx context.Context) (bool, error) {
			quota, err := cluster.ResourceQuotas.Get(ctx, s.session.Link, object.Namespace, object.Content.GetName())
			return err == nil && equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard), err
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
