package budget

import (
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/workload"
)

// This file finds the controllers that a slice has stopped. It goes by their
// objects, since a cluster drops repeated Events.

// stall is what is known of a workload that lacks pods.
type stall struct {
	generation int64
	need       amounts // of one pod
	refused    bool
	// The versions of the workload and its slice at the last rehearsal, and of the slice at the last nudge.
	workload, slice, nudged string
}

func watchMakers(ctx context.Context, link *cluster.Link, changed func(namespace string)) (caches []cluster.Cache[workload.Workload]) {
	for _, kind := range workload.Makers {
		caches = append(caches, cluster.Watch(ctx, link, kind.GroupVersionResource, metav1.ListOptions{}, func(content *unstructured.Unstructured) (*workload.Workload, error) {
			maker := &workload.Workload{Unstructured: content, Kind: kind}
			if !mayBeStopped(*maker) {
				maker.Unstructured = &unstructured.Unstructured{}
				maker.SetNamespace(content.GetNamespace())
				maker.SetName(content.GetName())
				maker.SetResourceVersion(content.GetResourceVersion())
			}
			return maker, nil
		}, changed))
	}
	return caches
}

const failedToCreate = "ReplicaFailure"

// mayBeStopped trusts the kinds that say when they have failed.
func mayBeStopped(maker workload.Workload) bool {
	_, failed := maker.Condition(failedToCreate)
	return maker.Lacking() > 0 && (failed || maker.Kind != workload.ReplicaSets && maker.Kind != workload.ReplicationControllers)
}

// findStalls returns the demands of stopped workloads, and wakes those that have room by now.
func (r *round) findStalls(ctx context.Context) (demands []demand, err error) {
	present := map[string]*stall{}
	for _, s := range r.slices {
		for _, makers := range r.sites[s.cluster].makers() {
			for _, maker := range makers.In(s.namespace) {
				if s.fixed || !mayBeStopped(*maker) {
					continue
				}
				known := r.stalls[string(maker.GetUID())]
				if known == nil || known.generation != maker.GetGeneration() {
					known = &stall{generation: maker.GetGeneration(), refused: known != nil && known.refused}
				}
				present[string(maker.GetUID())] = known
				if s.sound {
					err = errors.Join(err, r.examine(ctx, s, *maker, known))
				}
				if known.refused && len(known.need) > 0 {
					demands = append(demands, demand{s.place, known.need, maker.Lacking()})
				}
			}
		}
	}
	r.stalls = present
	return demands, err
}

// examine asks the cluster only if something has changed that could change its answer.
func (r *round) examine(ctx context.Context, s *slice, maker workload.Workload, known *stall) error {
	at := r.sites[s.cluster]
	quota := at.slices.Get(s.namespace, sliceName)
	if quota == nil || known.workload == maker.GetResourceVersion() && (known.slice == quota.ResourceVersion || known.refused && !s.fits(known.need)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, landing)
	defer cancel()
	verdict := maker.Rehearse(ctx, at.Link)
	more, refused := needIn(verdict)
	switch failure, _ := maker.Condition(failedToCreate); {
	case refused:
		if known.need, known.refused = largest(known.need, more), true; s.fits(known.need) { // one of the two caches lags
			r.owners.AddAfter(r.owner, 50*time.Millisecond)
			return nil
		}
	case cluster.IsRefusal(verdict): // room would not help
		known.refused = false
	case verdict != nil:
		return verdict
	case (known.refused || strings.Contains(failure, sliceName)) && known.nudged != quota.ResourceVersion:
		if err := maker.Nudge(ctx, at.Link); err != nil {
			return err
		}
		known.refused, known.nudged, r.nudged = false, quota.ResourceVersion, time.Now()
	}
	known.workload, known.slice = maker.GetResourceVersion(), quota.ResourceVersion
	return nil
}

func (s *slice) fits(need amounts) bool {
	for _, key := range s.keys {
		if need[key] > 0 && s.used[key]+need[key] > s.hard[key] {
			return false
		}
	}
	return true
}
