package secrets

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/reconcile"
	"github.com/garret-io/garret/server/internal/resource"
)

const (
	verbSync      = "sync"
	writePatience = 10 * time.Second
)

// copier keeps the copies in one API server, a namespace at a time.
type copier struct {
	*syncing

	link *cluster.Link
	// spaceOf returns the space whose owner's rights count in a namespace, or nil.
	spaceOf    func(namespace string) *resource.Object
	copies     cluster.Cache[secretCopy]
	namespaces *reconcile.Queue[string]
	told       sync.Map // from a namespace to the refusals that have their Events, by the Secret's UID
}

func (s *syncing) newCopier(ctx context.Context, place string, link *cluster.Link, spaceOf func(string) *resource.Object) *copier {
	c := &copier{syncing: s, link: link, spaceOf: spaceOf}
	c.namespaces = reconcile.NewQueue("copying shared secrets into "+place, c.tend)
	labelled := metav1.ListOptions{LabelSelector: labelName + "," + labelNamespace}
	c.copies = cluster.Watch(ctx, link, secrets.GroupVersionResource, labelled, reduce, c.namespaces.Add)
	return c
}

func (c *copier) run(ctx context.Context, workers int) {
	c.namespaces.Workers = workers
	c.namespaces.Run(ctx, c.fleet.Logger, func() {
		c.entitlements.Pace(ctx, func() {
			for _, namespace := range c.copies.Namespaces() {
				c.namespaces.Add(namespace)
			}
		})
	})
}

func (c *copier) tend(ctx context.Context, namespace string) (failures error) {
	stored, _ := c.told.LoadAndDelete(namespace)
	before, _ := stored.(map[types.UID]string)
	told := map[types.UID]string{}
	for _, secret := range c.copies.In(namespace) {
		ctx, cancel := context.WithTimeout(ctx, writePatience)
		refusal, err := c.converge(ctx, secret)
		if refusal != "" && refusal != before[secret.UID] {
			if failure := secret.announce(ctx, c.link, refusal); failure != nil && !apierrors.IsAlreadyExists(failure) && !apierrors.IsForbidden(failure) {
				refusal, err = "", failure
			}
		}
		if cancel(); refusal != "" {
			told[secret.UID] = refusal
		}
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) { // or the watch brings what has changed
			// A webhook's words could quote the data.
			failures = errors.Join(failures, fmt.Errorf("writing Secret %q: %s", secret.Name, apierror.Code(err)))
		}
	}
	if len(told) > 0 {
		c.told.Store(namespace, told)
	}
	return failures
}

// converge returns why a Secret does not follow its source, if its tenant should be told.
func (c *copier) converge(ctx context.Context, secret *secretCopy) (refusal string, err error) {
	space := c.spaceOf(secret.Namespace)
	source, refusal := c.sourceFor(space, secret.source)
	switch {
	case source == nil && secret.filled:
		return refusal, secret.empty(ctx, c.link)
	case source == nil:
		return refusal, nil
	case secret.disabled, secret.digest == c.digest(source) && secret.filled:
		return "", nil
	case source.Meta().GetAnnotations()[disableKey] == "true":
		return fmt.Sprintf("the SharedSecret %s has the annotation %s", secret.source, disableKey), nil
	case secret.secretType == corev1.SecretTypeServiceAccountToken:
		return "the cluster itself fills a Secret of this type", nil
	case secret.immutable && secret.digest != c.digest(source):
		return "an immutable Secret cannot follow a SharedSecret", nil
	}
	switch err = secret.fill(ctx, c.link, dataOf(source)); {
	case apierrors.IsInvalid(err):
		return fmt.Sprintf("the cluster does not accept the data of the SharedSecret %s in a Secret of type %s; check its keys and size", secret.source, secret.secretType), nil
	case apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		return "a policy of the cluster does not let Garret fill this Secret", err
	}
	return "", err
}

// sourceFor words a missing SharedSecret and a hidden one alike. Outside spaces there is nobody to tell.
func (s *syncing) sourceFor(space *resource.Object, named types.NamespacedName) (source *resource.Object, refusal string) {
	if space == nil {
		return nil, ""
	}
	owner := s.fleet.Directory.Holder(ownerOf(space))
	if owner == nil {
		return nil, "the space has no owner, and so gets no shared secrets"
	}
	source = s.fleet.Secrets.Lookup(named.Namespace, named.Name)
	if source == nil || source.Deleting() || !s.fleet.Directory.Decide(owner, authz.ActionOn(verbSync, source.Kind, source.Meta()), source).Allowed() {
		return nil, fmt.Sprintf("there is no SharedSecret %s on which %s, who owns the space, holds the verb %q", named, owner, verbSync)
	}
	return source, ""
}

func dataOf(source *resource.Object) map[string][]byte {
	return resource.As[*v1.SharedSecret](source).GetSpec().GetData()
}

type versionDigest struct {
	version int64
	digest  string
}

// digest is computed once for all of a source's copies.
func (s *syncing) digest(source *resource.Object) string {
	stored, _ := s.digests.Load(source.Meta().GetUid())
	known, _ := stored.(*versionDigest)
	if known == nil || known.version != source.Version {
		known = &versionDigest{source.Version, digestOf(dataOf(source))}
		s.digests.Store(source.Meta().GetUid(), known)
	}
	return known.digest
}
