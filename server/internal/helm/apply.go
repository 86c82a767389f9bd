package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/garret-io/garret/server/internal/sandbox"
)

var applyJob = sandbox.Job[ApplyJob, struct{}]{Name: "apply", Work: func(ctx context.Context, parent sandbox.Parent, job ApplyJob) (struct{}, error) {
	return struct{}{}, apply(ctx, parent, job)
}}

func apply(ctx context.Context, parent sandbox.Parent, job ApplyJob) error {
	options, err := parseApplyArgs(job)
	if err != nil {
		return err
	}
	var objects bundle
	if err := objects.add(job.Manifests, false); err != nil {
		return err
	}
	if len(objects) == 0 {
		return errors.New("the manifests hold no objects")
	}
	if i := slices.IndexFunc(objects, func(o object) bool { return o.GetName() == "" }); i >= 0 {
		return fmt.Errorf("a %s in the manifests has no metadata.name", objects[i].GetKind())
	}
	slices.SortStableFunc(objects, func(a, b object) int { return applyOrder(a) - applyOrder(b) })
	target, err := newCluster(parent, options.namespace, parent.Log)
	if err != nil {
		return err
	}
	if err := target.preflight(ctx, objects, options.write.manager); err != nil {
		return err
	}
	for _, o := range objects {
		if _, defined := objects.definitionOf(o.kind()); defined && !options.write.dryRun {
			if err := target.awaitKind(ctx, o); err != nil {
				return fmt.Errorf("%s: the cluster does not serve its kind: %w", o, err)
			}
		}
		created, err := target.write(ctx, o.Unstructured, options.write)
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
		outcome := "configured"
		if created {
			outcome = "created"
		}
		if options.write.dryRun {
			outcome += " (server dry run)"
		}
		fmt.Fprintln(parent.Log, o, outcome)
	}
	return nil
}

// applyOrder puts first what other objects cannot be written without.
func applyOrder(o object) int {
	switch kind := o.kind(); {
	case kind == namespaceKind, kind == definitionKind:
		return 0
	case kind.Group == rbacv1.GroupName && (kind.Kind == "Role" || kind.Kind == "ClusterRole"), kind.Group == "" && kind.Kind == "ServiceAccount":
		return 1
	}
	return 2
}

func (c *cluster) awaitKind(ctx context.Context, o object) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := c.mapper.RESTMapping(o.kind(), o.GroupVersionKind().Version)
		if meta.IsNoMatchError(err) {
			c.mapper.Reset()
			return false, nil
		}
		return true, err
	})
}
