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

// stages are in the order of parking: what scales or makes others comes before them.
var stages = [][]workload.Kind{
	{scaledObjects, workload.CronJobs},
	{workload.Deployments, workload.StatefulSets, workload.ReplicaSets, workload.ReplicationControllers, workload.DaemonSets, workload.Jobs},
}

// parking is what has come of parking a space's workloads.
type parking struct {
	mu               sync.Mutex
	spared, troubles []string
}

// park can be run again, after a crash, and loses no count.
func park(ctx context.Context, session *cluster.Session, namespace *corev1.Namespace) (*parking, error) {
	p, strict := &parking{}, sleepmode.Parse(namespace.Annotations).Strict
	enforced, err := awaitPolicy(ctx, session, namespace.Name, true)
	if err != nil {
		return nil, err
	}
	if !enforced {
		p.troubles = append(p.troubles, "the cluster does not refuse new pods, so whatever is scaled up or created during the sleep will run")
	}
	for _, kinds := range stages {
		if err := eachWorkload(ctx, session, namespace.Name, kinds, func(w workload.Workload) error {
			if isPart(w) {
				return nil
			}
			if cluster.IsManaged(w) || !strict && isExcluded(w) {
				p.note(&p.spared, w.Kind.Name+"/"+w.GetName())
				return nil
			}
			err := change(ctx, session, w, parked)
			if cluster.IsRefusal(err) { // the others must sleep all the same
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
	p.troubles = p.troubles[:min(len(p.troubles), 10)]
	return p, nil
}

func (p *parking) note(list *[]string, item string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, item)
}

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

// parked returns the patch that stops a workload, or nil if it is stopped already.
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
		if replicas := w.Number("spec", "replicas"); replicas > 0 {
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
	_, err := awaitPolicy(ctx, session, namespace, false)
	for _, kinds := range slices.Backward(stages) {
		err = errors.Join(err, eachWorkload(ctx, session, namespace, kinds, func(w workload.Workload) error {
			switch {
			case w.Kind == workload.CronJobs && (restored(w) != nil || !w.Suspended() && !isExcluded(w)): // or it would make up for a run that it missed
				var err error
				if w, err = w.Patch(ctx, session.Link, fields{"status": fields{"lastScheduleTime": metav1.Now()}}, "status"); err != nil {
					return cluster.IgnoreNotFound(err)
				}
			case restored(w) == nil && slices.Contains(workload.Makers, w.Kind) && w.Lacking() > 0: // it has been refused, and may have backed off
				return w.Nudge(ctx, session.Link)
			}
			return change(ctx, session, w, restored)
		}))
	}
	return err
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
			return cluster.IgnoreNotFound(err)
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
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// awaitPolicy waits until the cluster refuses a space's pods, or no longer does, and reports whether it came to that.
func awaitPolicy(ctx context.Context, session *cluster.Session, namespace string, refusing bool) (bool, error) {
	if !session.Policies {
		return false, nil
	}
	patient, cancel := context.WithTimeout(ctx, 2*time.Second)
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
