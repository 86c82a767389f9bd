package sleep

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	podresource "k8s.io/component-helpers/resource"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/sleepmode"
	"github.com/garret-io/garret/server/internal/workload"
)

// pod is as much of one as sleep needs.
type pod struct {
	metav1.ObjectMeta

	requests   sleepmode.Requests
	excluded   bool
	controller metav1.OwnerReference // zero for a bare pod
}

func reducePod(content *unstructured.Unstructured) (*pod, error) {
	whole, err := cluster.Whole[corev1.Pod](content)
	if err != nil {
		return nil, err
	}
	// No node is this large, and sums of such numbers stay in range.
	const maxCores, maxBytes = 1 << 12, 1 << 46
	requests := podresource.PodRequests(whole, podresource.PodResourcesOptions{})
	reduced := &pod{excluded: whole.Annotations[sleepmode.Exclude] == "true", ObjectMeta: metav1.ObjectMeta{
		Namespace: whole.Namespace, Name: whole.Name, UID: whole.UID, ResourceVersion: whole.ResourceVersion, DeletionTimestamp: whole.DeletionTimestamp,
	}}
	if requests.Cpu().CmpInt64(maxCores) <= 0 && requests.Memory().CmpInt64(maxBytes) <= 0 {
		reduced.requests = sleepmode.Requests{CPU: requests.Cpu().MilliValue(), Memory: requests.Memory().Value()}
	}
	if controller := metav1.GetControllerOf(whole); controller != nil {
		reduced.controller = *controller
	}
	return reduced, nil
}

// isAmong reports whether a pod is of one of some workloads. A Deployment's ReplicaSets and a CronJob's Jobs have its name and one more word.
func (p *pod) isAmong(workloads []string) bool {
	kind, name := p.controller.Kind, p.controller.Name
	above := map[string]string{workload.ReplicaSets.Name: workload.Deployments.Name, workload.Jobs.Name: workload.CronJobs.Name}[kind]
	return slices.Contains(workloads, kind+"/"+name) || slices.Contains(workloads, above+"/"+name[:max(strings.LastIndex(name, "-"), 0)])
}

func requestsOf(pods []*pod) (sum sleepmode.Requests) {
	for _, each := range pods {
		sum.CPU, sum.Memory = sum.CPU+each.requests.CPU, sum.Memory+each.requests.Memory
	}
	return sum
}

func stillRunning(pods []*pod) (names []string) {
	const maxNames = 50
	for _, each := range pods {
		if each.DeletionTimestamp == nil {
			names = append(names, each.Name)
		}
	}
	slices.Sort(names)
	return slices.Clip(names[:min(len(names), maxNames)])
}

// sweep deletes the pods of a sleeping space that their controllers will not, as
// when something has put the replicas back before those had been scaled down.
func (s *site) sweep(ctx context.Context, namespace *corev1.Namespace, spared []string) error {
	settings := sleepmode.Parse(namespace.Annotations)
	var unwanted []*pod
	for _, each := range s.pods.In(namespace.Name) {
		if each.DeletionTimestamp != nil || each.isAmong(spared) || each.excluded && !settings.Strict {
			continue
		}
		goes, err := s.mustGo(ctx, each, settings.DeleteAllPods)
		if apierror.IgnoreNotFound(err) != nil {
			return err
		}
		if goes {
			unwanted = append(unwanted, each)
		}
	}
	if len(unwanted) == 0 {
		return nil
	}
	// The cache of pods may be ahead of that of namespaces, and show the pods of a space that has woken.
	fresh, err := cluster.Namespaces.Get(ctx, s.session.Link, "", namespace.Name)
	if err != nil || !sleepmode.StateOf(fresh).Down() {
		return apierror.IgnoreNotFound(err)
	}
	client := s.session.Client(workload.Pods.GroupVersionResource, namespace.Name)
	for _, each := range unwanted {
		failure := client.Delete(ctx, each.Name, *metav1.NewPreconditionDeleteOptions(string(each.UID)))
		if !apierrors.IsConflict(failure) { // or it has gone, and another has its name
			err = errors.Join(err, apierror.IgnoreNotFound(failure))
		}
	}
	return err
}

// mustGo leaves a parked StatefulSet to stop in order, unless all pods are to go.
// It always leaves a suspended Job to stop its pods, since any other deletion would count as a failure.
func (s *site) mustGo(ctx context.Context, each *pod, all bool) (bool, error) {
	kind := workload.Jobs
	switch name := each.controller.Kind; {
	case name == workload.ReplicaSets.Name, name == workload.ReplicationControllers.Name, name == workload.DaemonSets.Name:
		return true, nil
	case name == workload.StatefulSets.Name && !all:
		kind = workload.StatefulSets
	case name != workload.Jobs.Name || !all:
		return all, nil
	}
	owner, err := kind.Get(ctx, s.session.Link, each.Namespace, each.controller.Name)
	if err != nil {
		return all, err
	}
	if owner.Suspended() || kind == workload.StatefulSets && owner.Number("spec", "replicas") == 0 {
		s.queue.AddAfter(each.Namespace, 5*time.Second) // in case it does not stay so
		return false, nil
	}
	return true, nil
}
