package helm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const shownRefusals = 10

var errRefused = errors.New("refused, and nothing was applied")

// premature matches what admission says of an object that needs another of its
// job to exist, or the room or the wake that a real write brings about.
var premature = regexp.MustCompile(`error looking up service account|no PriorityClass with name|RuntimeClass ".*" not found|` +
	`(exceeded|failed|insufficient|status unknown for) quota|this space is asleep`)

// preflight fails unless the caller may write every object. A dry run meets the
// same guards as the write would, RBAC's check for escalation among them.
func (c *cluster) preflight(ctx context.Context, objects bundle, manager string) error {
	refusals := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(16)
	for i, o := range objects {
		group.Go(func() error {
			if err := c.judge(ctx, object{o.DeepCopy(), o.hook}, objects, manager); err != nil {
				refusals[i] = fmt.Errorf("%s: %w", o, err)
			}
			return nil
		})
	}
	_ = group.Wait() // the refusals are collected above
	if refusals = slices.DeleteFunc(refusals, func(err error) bool { return err == nil }); len(refusals) == 0 {
		return nil
	}
	if more := len(refusals) - shownRefusals; more > 0 {
		refusals = append(refusals[:shownRefusals], fmt.Errorf("and %d more", more))
	}
	return fmt.Errorf("%w: %w", errRefused, errors.Join(refusals...))
}

func (c *cluster) judge(ctx context.Context, o object, all bundle, manager string) error {
	_, err := c.write(ctx, o.Unstructured, writeOptions{manager: manager, validation: "Ignore", force: true, dryRun: true})
	isRBAC := o.kind().Group == rbacv1.GroupName
	switch {
	case err == nil:
		return nil
	case meta.IsNoMatchError(err):
		if definition, ok := all.definitionOf(o.kind()); ok {
			return c.mayCreate(ctx, o, definition)
		}
		return unless(o.hook, err)
	case apierrors.IsNotFound(err):
		// The request was authorised. A role of the same job is judged by its own dry run.
		role := schema.GroupKind{Group: rbacv1.GroupName, Kind: o.text("roleRef", "kind")}
		return unless(all.has(namespaceKind, o.GetNamespace()) || isRBAC && all.has(role, o.text("roleRef", "name")), err)
	case apierrors.IsForbidden(err):
		return unless(!isRBAC && premature.MatchString(err.Error()), err)
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsInternalError(err), apierrors.IsConflict(err):
		// A hook, or an object written earlier, may yet put these right. A policy's verdict stands.
		return unless(!strings.Contains(err.Error(), "ValidatingAdmissionPolicy"), err)
	}
	return err
}

func unless(excused bool, err error) error {
	if excused {
		return nil
	}
	return err
}

// mayCreate asks about an object whose kind does not exist yet.
func (c *cluster) mayCreate(ctx context.Context, o, definition object) error {
	for _, verb := range []string{"create", "patch"} {
		wanted := &authorizationv1.ResourceAttributes{
			Verb: verb, Group: o.kind().Group, Resource: definition.text("spec", "names", "plural"), Name: o.GetName(),
			Namespace: c.place(o.Unstructured, definition.text("spec", "scope") == "Namespaced"),
		}
		review, err := c.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
			&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: wanted}}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		if !review.Status.Allowed {
			return fmt.Errorf("it is forbidden to %s %s there", verb, wanted.Resource)
		}
	}
	return nil
}
