package budget

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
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
	place

	generation, lacking int64
	// need is that of one pod. The room stays the workload's for as long as it lacks pods.
	need    amounts
	refused bool
	// since is when it was first seen to lack that many, and hadTurn whether it has been nudged since.
	since   time.Time
	hadTurn bool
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

func (a *account) hasStallsIn(at place) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.stalls)), func(known *stall) bool { return known.place == at })
}

// stoppedIn has an order, so that of two rivals the same one wins in each round.
func (s *site) stoppedIn(namespace string) (found []workload.Workload) {
	for _, makers := range s.makers() {
		for _, maker := range makers.In(namespace) {
			if mayBeStopped(*maker) {
				found = append(found, *maker)
			}
		}
	}
	slices.SortFunc(found, func(a, b workload.Workload) int { return cmp.Compare(a.GetUID(), b.GetUID()) })
	return found
}

// findStalls returns the demands of stopped workloads, and wakes those that have room by now.
// One that has left its room unused comes last, so it neither keeps others waiting nor trades room with them for ever.
func (r *round) findStalls(ctx context.Context) (demands []demand, err error) {
	present := map[string]*stall{}
	var idle []demand
	for _, s := range slices.Concat(r.slices, r.lifted) {
		if s.fixed {
			continue
		}
		for _, maker := range r.sites[s.cluster].stoppedIn(s.namespace) {
			known := r.stalls[string(maker.GetUID())]
			if known == nil || known.generation != maker.GetGeneration() {
				known = &stall{place: s.place, generation: maker.GetGeneration(), refused: known != nil && known.refused}
			}
			if known.lacking != maker.Lacking() {
				known.lacking, known.since, known.hadTurn = maker.Lacking(), time.Now(), false
			}
			if present[string(maker.GetUID())] = known; s.sound {
				err = errors.Join(err, r.examine(ctx, s, maker, known))
			}
			switch wish := (demand{s.place, known.need, known.lacking}); {
			case len(known.need) == 0 || len(s.keys) == 0:
			case known.hadTurn:
				idle = append(idle, wish)
			default:
				demands = append(demands, wish)
			}
		}
	}
	r.stalls = present
	return append(demands, idle...), err
}

// examine asks the cluster only if something has changed that could change its answer.
func (r *round) examine(ctx context.Context, s *slice, maker workload.Workload, known *stall) error {
	at, version := r.sites[s.cluster], "none"
	if quota := at.slices.Get(s.namespace, sliceName); quota != nil {
		version = quota.ResourceVersion
	}
	if known.workload == maker.GetResourceVersion() && (known.slice == version || known.refused && !s.fits(known.need)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepPatience)
	defer cancel()
	verdict := maker.Rehearse(ctx, at.Link)
	more, refused := needIn(verdict)
	switch failure, _ := maker.Condition(failedToCreate); {
	case refused:
		if known.need, known.refused = largest(known.need, more), true; s.fits(known.need) { // one of the two caches lags
			r.owners.AddAfter(r.owner, min(max(time.Since(known.since)/20, 50*time.Millisecond), calm))
			return nil
		}
	case cluster.IsRefusal(verdict): // room would not help
		known.need, known.refused = nil, false
	case verdict != nil:
		return verdict
	case known.nudged == version || known.hadTurn && !known.refused && !strings.Contains(failure, sliceName):
	case !known.refused && !strings.Contains(failure, sliceName) && time.Since(known.since) < calm:
		// It is about to act, or it was refused while nobody was looking.
		r.owners.AddAfter(r.owner, calm-time.Since(known.since))
		return nil
	default:
		if err := maker.Nudge(ctx, at.Link); err != nil {
			return err
		}
		known.refused, known.hadTurn, known.nudged, r.nudged = false, true, version, time.Now()
	}
	known.workload, known.slice = maker.GetResourceVersion(), version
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
