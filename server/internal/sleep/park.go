package sleep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/sleepmode"
	"github.com/garret-io/garret/server/internal/workload"
)

const (
	// annotationParked on a workload has the replicas to restore, or else "true".
	annotationParked = "garret.io/parked"
	kedaPaused       = "autoscaling.keda.sh/paused"
	// Refused is in the message of the admission policy for sleeping spaces.
	Refused = "this space is asleep"
)

var scaledObjects = workload.Kind{GroupVersionResource: schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}, Name: "ScaledObject"}

type fields = workload.Fields

// stages are in the order of parking, and the reverse of restoring. What scales or makes others is parked first.
// ReplicaSets are restored after Deployments, which would copy the annotation to them again.
var stages = [][]workload.Kind{
	{scaledObjects, workload.CronJobs},
	{workload.ReplicaSets},
	{workload.Deployments, workload.StatefulSets, workload.ReplicationControllers, workload.DaemonSets, workload.Jobs},
}

// parking is what has come of parking a space's workloads.
type parking struct {
	strict bool

	mu               sync.Mutex
	spared, troubles []string
}

// park can be run again, after a crash, and loses no count.
func park(ctx context.Context, session *cluster.Session, namespace *corev1.Namespace) (*parking, error) {
	const maxTroubles = 10
	p := &parking{strict: sleepmode.Parse(namespace.Annotations).Strict}
	for _, kinds := range stages {
		sparedBefore := slices.Clone(p.spared)
		if err := eachWorkload(ctx, session, namespace.Name, kinds, func(w workload.Workload) error {
			if owner := metav1.GetControllerOf(w); isPart(w) || owner != nil && slices.Contains(sparedBefore, owner.Kind+"/"+owner.Name) {
				return nil
			}
			if cluster.IsManaged(w) || !p.strict && isExcluded(w) {
				p.note(&p.spared, w.Kind.Name+"/"+w.GetName())
				return nil
			}
			err := change(ctx, session, w, parked)
			if isObjection(err) { // the others must sleep all the same
				p.note(&p.troubles, trouble(err))
				return nil
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	slices.Sort(p.spared)
	slices.Sort(p.troubles)
	p.troubles = p.troubles[:min(len(p.troubles), maxTroubles)]
	return p, nil
}

func (p *parking) note(list *[]string, item string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, item)
}

// isObjection matches a refusal, and the answer for a webhook that is down, as one that runs in the sleeping space is.
func isObjection(err error) bool { return cluster.IsRefusal(err) || apierrors.IsInternalError(err) }

func trouble(err error) string { return apierror.Clip(err.Error(), 300) }

func isExcluded(w workload.Workload) bool {
	template := []string{"spec", "template", "metadata", "annotations", sleepmode.Exclude}
	if w.Kind == workload.CronJobs {
		template = append([]string{"spec", "jobTemplate"}, template...)
	}
	inTemplate, _, _ := unstructured.NestedString(w.Object, template...)
	return inTemplate == "true" || w.GetAnnotations()[sleepmode.Exclude] == "true"
}

func noting(value any, more fields) fields {
	patch := fields{"metadata": fields{"annotations": fields{annotationParked: value}}}
	if more != nil {
		patch["spec"] = more
	}
	return patch
}

func pausing(parked, paused any) fields {
	return fields{"metadata": fields{"annotations": fields{annotationParked: parked, kedaPaused: paused}}}
}

func selecting(value any) fields {
	return fields{"template": fields{"spec": fields{"nodeSelector": fields{sleepmode.LabelAsleep: value}}}}
}

// isPart reports whether a workload is a Deployment's, or the like, which sees to it.
func isPart(w workload.Workload) bool {
	return w.Kind == workload.ReplicaSets && metav1.GetControllerOf(w) != nil && metav1.GetControllerOf(w).Kind == workload.Deployments.Name
}

// losesClaims matches a StatefulSet whose volumes are deleted when it is scaled down. It keeps its count, and its pods are swept.
func losesClaims(w workload.Workload) bool {
	policy, _, _ := unstructured.NestedString(w.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
	return policy == "Delete"
}

// parked returns the patch that stops a workload, or nil if it needs none.
func parked(w workload.Workload) fields {
	switch w.Kind {
	case scaledObjects:
		if w.GetAnnotations()[kedaPaused]+w.GetAnnotations()[kedaPaused+"-replicas"] == "" {
			return pausing("true", "true")
		}
	case workload.CronJobs, workload.Jobs:
		if !w.Suspended() && !w.Finished() {
			return noting("true", fields{"suspend": true})
		}
	case workload.DaemonSets:
		return noting("true", selecting("true")) // no node has that label
	default:
		if replicas := w.Number("spec", "replicas"); replicas > 0 && !losesClaims(w) {
			return noting(strconv.FormatInt(replicas, 10), fields{"replicas": 0})
		}
	}
	return nil
}

// restored undoes parked, and keeps what has been changed since.
func restored(w workload.Workload) fields {
	saved, isParked := w.GetAnnotations()[annotationParked]
	replicas, err := strconv.ParseUint(saved, 10, 31)
	switch {
	case !isParked:
		return nil
	case w.Kind == scaledObjects:
		return pausing(nil, nil)
	case w.Kind == workload.CronJobs, w.Kind == workload.Jobs:
		return noting(nil, fields{"suspend": false})
	case w.Kind == workload.DaemonSets:
		return noting(nil, selecting(nil))
	case err != nil, isPart(w), w.Number("spec", "replicas") > 0: // a Deployment copies its annotations to its parts
		return noting(nil, nil)
	}
	return noting(nil, fields{"replicas": replicas})
}

// restore can be run again too.
func restore(ctx context.Context, session *cluster.Session, namespace string) error {
	if _, err := awaitPolicy(ctx, session, namespace, false); err != nil {
		return err
	}
	return unparkAll(ctx, session, namespace, func(w workload.Workload) error {
		switch {
		case w.Kind == workload.CronJobs && !w.Suspended() && !isExcluded(w): // it has been resumed or made during the sleep
			_, err := skipMissedRuns(ctx, session, w)
			return err
		case slices.Contains(workload.Makers, w.Kind) && w.Lacking() > 0: // it has been refused, and may have backed off
			return w.Nudge(ctx, session.Link)
		}
		return nil
	})
}

// unparkAll restores the workloads that are parked, and passes the others to a function, if there is one.
func unparkAll(ctx context.Context, session *cluster.Session, namespace string, other func(workload.Workload) error) (err error) {
	for _, kinds := range slices.Backward(stages) {
		err = errors.Join(err, eachWorkload(ctx, session, namespace, kinds, func(w workload.Workload) (err error) {
			switch isParked := restored(w) != nil; {
			case isParked && w.Kind == workload.CronJobs:
				w, err = skipMissedRuns(ctx, session, w)
			case !isParked && other != nil:
				err = other(w)
			}
			if err != nil {
				return apierror.IgnoreNotFound(err)
			}
			return change(ctx, session, w, restored)
		}))
	}
	return err
}

// skipMissedRuns goes by the real time, as the cluster's controller does.
func skipMissedRuns(ctx context.Context, session *cluster.Session, cronJob workload.Workload) (workload.Workload, error) {
	return cronJob.Patch(ctx, session.Link, fields{"status": fields{"lastScheduleTime": metav1.Now()}}, "status")
}

// eachWorkload tries all the workloads of those kinds that the cluster has.
func eachWorkload(ctx context.Context, session *cluster.Session, namespace string, kinds []workload.Kind, visit func(workload.Workload) error) error {
	var listing, visiting errgroup.Group
	visiting.SetLimit(8)
	for _, kind := range kinds {
		listing.Go(func() error {
			found, err := kind.List(ctx, session.Link, namespace)
			for _, w := range found {
				visiting.Go(func() error { return visit(w) })
			}
			return apierror.IgnoreNotFound(err)
		})
	}
	return errors.Join(listing.Wait(), visiting.Wait())
}

// change patches the very version of a workload that the patch was made for.
func change(ctx context.Context, session *cluster.Session, w workload.Workload, patchFor func(workload.Workload) fields) (err error) {
	name := strings.ToLower(w.Kind.Name) + "/" + w.GetName()
	for err == nil {
		patch := patchFor(w)
		if patch == nil {
			err = w.Disown(ctx, session.Link)
		} else {
			metadata, _ := patch["metadata"].(fields)
			metadata["resourceVersion"] = w.GetResourceVersion()
			var patched workload.Workload
			if patched, err = w.Patch(ctx, session.Link, patch); err == nil {
				err = patched.Disown(ctx, session.Link)
			}
		}
		if !apierrors.IsConflict(err) {
			break
		}
		w, err = w.Kind.Get(ctx, session.Link, w.GetNamespace(), w.GetName())
	}
	if apierror.IgnoreNotFound(err) != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// awaitPolicy waits until the cluster refuses a space's pods, or no longer does, and reports whether it came to that.
func awaitPolicy(ctx context.Context, session *cluster.Session, namespace string, refusing bool) (bool, error) {
	if !session.Policies {
		return false, nil
	}
	patient, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// A Job, since what else judges pods could refuse one first.
	return cluster.Poll(patient, func(ctx context.Context) (bool, error) {
		err := workload.Jobs.Rehearse(ctx, session.Link, namespace, fields{
			"metadata": fields{"annotations": fields{"garret.io/probe": "true"}},
			"spec": fields{"suspend": true, "template": fields{"spec": fields{
				"restartPolicy": "Never", "containers": []any{fields{"name": "probe", "image": "probe"}},
			}}},
		})
		return refusing == (err != nil && strings.Contains(err.Error(), Refused)), nil
	}) == nil, ctx.Err()
}
