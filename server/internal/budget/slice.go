package budget

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/workload"
)

// This file closes, drains and reopens one slice.

const (
	sliceName = "garret-budget"
	// annotationClosed on a closed slice is the merge patch that reopens it as it was.
	annotationClosed = "garret.io/reopen"
	// anyPods stands in where no pool limits pods, since every slice has to count them.
	anyPods = 1_000_000_000
	// landing is how long something that has been admitted may take to be counted.
	landing = 2 * time.Second
)

var ownSlices = metav1.ListOptions{FieldSelector: "metadata.name=" + sliceName}

// read returns a space's slice as the cache has it.
func (s *site) read(namespace *corev1.Namespace, keys []string) *slice {
	found := &slice{place: place{s.Name, namespace.Name}, keys: keys, leaving: namespace.DeletionTimestamp != nil}
	found.fixed = found.leaving
	quota := s.slices.Get(namespace.Name, sliceName)
	if quota == nil {
		return found
	}
	spec, status := amountsIn(quota.Spec.Hard), amountsIn(quota.Status.Hard)
	found.used = amountsIn(quota.Status.Used)
	if !found.leaving { // nothing is created in a namespace that is going
		found.hard = largest(spec, status)
	}
	found.sound = quota.Annotations[annotationClosed] == "" && cluster.IsManaged(quota) && !isScoped(quota) &&
		maps.Equal(spec, status) && maps.Equal(spec, withPods(spec.only(keys)))
	return found
}

func isScoped(quota *corev1.ResourceQuota) bool {
	return len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil
}

func withPods(hard amounts) amounts {
	all := amounts{keyPods: anyPods}
	maps.Copy(all, hard)
	return all
}

func markOf(list corev1.ResourceList) int64 {
	mark := list[keyMark]
	return mark.Value()
}

// closing is a slice that a move has in hand.
type closing struct {
	*site

	namespace string
	quota     *corev1.ResourceQuota // as last seen
}

// close stops all admission, and returns the use at that instant, which includes what has not been stored yet.
func (c *closing) close(ctx context.Context, keys []string) (used amounts, err error) {
	nothing := withPods(amounts{}.only(keys))
	nothing[keyPods] = 0
	for {
		// The status comes first, since a new spec has the use counted anew.
		if err = c.patchStatus(ctx, nothing); apierrors.IsNotFound(err) {
			err = c.create(ctx, nothing)
			if err == nil || apierrors.IsAlreadyExists(err) {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		if isScoped(c.quota) { // it is somebody else's, and scopes cannot be changed
			if err := lift(ctx, c.Link, c.namespace); err != nil {
				return nil, err
			}
			continue
		}
		used = largest(used, amountsIn(c.quota.Status.Used).only(nothing.keys()))
		next := c.quota.DeepCopy()
		if next.Annotations[annotationClosed] == "" {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationClosed, reopening(next.Spec.Hard))
		}
		// A deletion in between may have reopened it. That would show as a conflict.
		if err = c.write(ctx, next, nothing); !apierrors.IsConflict(err) {
			return used, err
		}
	}
}

type reopeningPatch struct {
	Spec corev1.ResourceQuotaSpec `json:"spec"`
}

func reopening(hard corev1.ResourceList) string {
	encoded, _ := json.Marshal(reopeningPatch{corev1.ResourceQuotaSpec{Hard: amountsIn(hard).list()}}) //nolint:errchkjson // names and quantities
	return string(encoded)
}

func (c *closing) create(ctx context.Context, hard amounts) error {
	_, err := cluster.ResourceQuotas.Create(ctx, c.Link, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: sliceName, Labels: labels.Set{cluster.LabelManaged: "true"}},
		Spec:       corev1.ResourceQuotaSpec{Hard: hard.list()},
	}, false)
	return err
}

func (c *closing) patchStatus(ctx context.Context, hard amounts) error {
	patch, err := json.Marshal(map[string]any{"status": corev1.ResourceQuotaStatus{Hard: hard.list()}})
	if err != nil {
		return err
	}
	client := c.Client(cluster.ResourceQuotas.GroupVersionResource, c.namespace)
	patched, err := client.Patch(ctx, sliceName, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: cluster.FieldManager}, "status")
	if err == nil {
		c.quota, err = cluster.Whole[corev1.ResourceQuota](patched)
	}
	return err
}

// write gives a slice new ceilings, and the next mark.
func (c *closing) write(ctx context.Context, next *corev1.ResourceQuota, hard amounts) error {
	mark := max(markOf(next.Spec.Hard), markOf(next.Status.Hard)) + 1
	next.Spec.Hard, next.Labels = hard.list(), labels.Merge(next.Labels, labels.Set{cluster.LabelManaged: "true"})
	next.Spec.Hard[keyMark] = *resource.NewQuantity(mark, resource.DecimalSI)
	written, err := cluster.ResourceQuotas.Update(ctx, c.Link, next, false)
	if err == nil {
		c.quota = written
	}
	return err
}

var errTakenOver = errors.New("somebody else has changed the slice")

// rewrite is write for a slice whose status may have changed since it was seen, but not its spec.
func (c *closing) rewrite(ctx context.Context, hard amounts, open bool) error {
	for next := c.quota.DeepCopy(); ; {
		if open {
			delete(next.Annotations, annotationClosed)
		}
		err := c.write(ctx, next, hard)
		if !apierrors.IsConflict(err) {
			return err
		}
		if next, err = cluster.ResourceQuotas.Get(ctx, c.Link, c.namespace, sliceName); err != nil {
			return err
		}
		if markOf(next.Spec.Hard) != markOf(c.quota.Spec.Hard) {
			return errTakenOver
		}
	}
}

// awaitCount returns when the cluster has counted the use under the last mark, and the cache shows it.
func (c *closing) awaitCount(ctx context.Context) error {
	uid, mark := c.quota.UID, markOf(c.quota.Spec.Hard)
	var seen *corev1.ResourceQuota
	var leaving bool
	if err := c.slicesChanged.Await(ctx, func() bool {
		seen = c.slices.Get(c.namespace, sliceName)
		namespace := c.Namespace(c.namespace)
		leaving = namespace == nil || namespace.DeletionTimestamp != nil
		return leaving || seen != nil && seen.UID == uid && markOf(seen.Status.Hard) >= mark
	}); err != nil {
		return errors.Join(errors.New("the cluster's quota controller has not counted it"), err)
	}
	if leaving || markOf(seen.Spec.Hard) != mark {
		return errTakenOver
	}
	c.quota = seen
	return nil
}

// drain has a closed slice counted until that covers all that was admitted, and
// returns what to charge it. A creation that failed, or a deletion, keeps the
// count short for good, so after a while the larger figure stands.
func (c *closing) drain(ctx context.Context, admitted amounts) (amounts, error) {
	for deadline := time.Now().Add(landing); ; {
		if err := c.awaitCount(ctx); err != nil {
			return nil, err
		}
		pods, err := c.countPods(ctx, c.namespace)
		if err != nil {
			return nil, err
		}
		counted, known := amountsIn(c.quota.Status.Used), largest(admitted, amounts{keyPods: pods})
		if counted.covers(known) || time.Now().After(deadline) {
			return largest(counted, known), nil
		}
		time.Sleep(min(landing/20, landing+10*time.Millisecond-time.Until(deadline)))
		if err := c.rewrite(ctx, amountsIn(c.quota.Spec.Hard), false); err != nil {
			return nil, err
		}
	}
}

// countPods asks the cluster, whose quota controller has a cache that may lag.
func (s *site) countPods(ctx context.Context, namespace string) (int64, error) {
	var list metav1.PartialObjectMetadataList
	err := cluster.Decode(s.Raw("GET", "/api/v1/namespaces/"+namespace+"/pods").Param("fieldSelector", workload.Unfinished).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1").Do(ctx), &list)
	// A quota lets go of a pod whose time to terminate has passed.
	return int64(len(slices.DeleteFunc(list.Items, func(pod metav1.PartialObjectMetadata) bool {
		return pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(time.Now())
	}))), err
}

func (c *closing) reopen(ctx context.Context, hard amounts) error {
	if err := c.rewrite(ctx, withPods(hard), true); err != nil {
		return err
	}
	return c.awaitCount(ctx)
}

// restore reopens a slice that could not be drained, as this move found it. It needs no controller.
func (c *closing) restore(ctx context.Context, before *slice) error {
	if c.quota == nil || !before.sound {
		return nil
	}
	if err := c.rewrite(ctx, before.hard, true); err != nil {
		return err
	}
	return c.patchStatus(ctx, before.hard)
}
