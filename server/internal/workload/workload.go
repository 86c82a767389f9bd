// Package workload knows Kubernetes' kinds that make pods.
package workload

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
)

// Kind is a kind of workload.
type Kind struct {
	schema.GroupVersionResource

	Name string
}

func kind(group, resource, name string) Kind {
	return Kind{schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}, name}
}

// The kinds.
var (
	Pods                   = kind("", "pods", "Pod")
	Claims                 = kind("", "persistentvolumeclaims", "PersistentVolumeClaim")
	ReplicationControllers = kind("", "replicationcontrollers", "ReplicationController")
	Deployments            = kind("apps", "deployments", "Deployment")
	ReplicaSets            = kind("apps", "replicasets", "ReplicaSet")
	StatefulSets           = kind("apps", "statefulsets", "StatefulSet")
	DaemonSets             = kind("apps", "daemonsets", "DaemonSet")
	Jobs                   = kind("batch", "jobs", "Job")
	CronJobs               = kind("batch", "cronjobs", "CronJob")

	// Makers create pods themselves.
	Makers = []Kind{ReplicaSets, ReplicationControllers, StatefulSets, DaemonSets, Jobs}
)

// Unfinished selects the pods that run, or will.
const Unfinished = "status.phase!=Succeeded,status.phase!=Failed"

// Workload is one object of a kind.
type Workload struct {
	*unstructured.Unstructured

	Kind Kind
}

// Number returns an integer field, or 0.
func (w Workload) Number(path ...string) int64 {
	number, _, _ := unstructured.NestedInt64(w.Object, path...)
	return number
}

// Suspended is for Jobs and CronJobs.
func (w Workload) Suspended() bool {
	suspended, _, _ := unstructured.NestedBool(w.Object, "spec", "suspend")
	return suspended
}

// Condition returns the message of a condition, and whether that holds.
func (w Workload) Condition(name string) (message string, holds bool) {
	found, _, _ := unstructured.NestedFieldNoCopy(w.Object, "status", "conditions")
	conditions, _ := found.([]any)
	for _, item := range conditions {
		if condition, _ := item.(map[string]any); condition["type"] == name && condition["status"] == "True" {
			message, _ = condition["message"].(string)
			return message, true
		}
	}
	return "", false
}

// Finished is for Jobs.
func (w Workload) Finished() bool {
	return slices.ContainsFunc([]string{"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"}, func(name string) bool {
		_, holds := w.Condition(name)
		return holds
	})
}

// Lacking returns how many pods a maker would create now, and has not.
func (w Workload) Lacking() int64 {
	wanted, present := w.Number("spec", "replicas"), w.Number("status", "replicas")
	switch w.Kind {
	case DaemonSets:
		wanted, present = w.Number("status", "desiredNumberScheduled"), w.Number("status", "currentNumberScheduled")
	case Jobs:
		wanted, present = w.wantedOfJob(), w.Number("status", "active")
	case StatefulSets:
		if policy, _, _ := unstructured.NestedString(w.Object, "spec", "podManagementPolicy"); policy != "Parallel" {
			wanted = min(wanted, w.Number("status", "readyReplicas")+1)
		}
	}
	if w.GetDeletionTimestamp() != nil {
		return 0
	}
	return max(wanted-present, 0)
}

func (w Workload) wantedOfJob() int64 {
	completions, counted, _ := unstructured.NestedInt64(w.Object, "spec", "completions")
	switch succeeded := w.Number("status", "succeeded"); {
	case w.Suspended(), w.Finished(), !counted && succeeded > 0:
		return 0
	case counted:
		return min(w.Number("spec", "parallelism"), completions-succeeded)
	}
	return w.Number("spec", "parallelism")
}

// Manager is the field manager of what Garret changes in its tenants' workloads.
const Manager = "garret-workloads"

// Fields is part of a merge patch, in which nil removes a field.
type Fields = map[string]any

// Patch changes a workload, or one of its subresources, and returns what it has become.
func (w Workload) Patch(ctx context.Context, link *cluster.Link, patch Fields, subresource ...string) (Workload, error) {
	encoded, err := json.Marshal(patch)
	if err != nil {
		return w, err
	}
	client := link.Client(w.Kind.GroupVersionResource, w.GetNamespace())
	patched, err := client.Patch(ctx, w.GetName(), types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: Manager}, subresource...)
	return Workload{patched, w.Kind}, err
}

// Nudge ends a controller's back-off, which can last a quarter of an hour. It causes no rollout.
func (w Workload) Nudge(ctx context.Context, link *cluster.Link) error {
	_, err := w.Patch(ctx, link, Fields{"metadata": Fields{"annotations": Fields{"garret.io/retry": time.Now().UTC().Format(time.RFC3339Nano)}}})
	return apierror.IgnoreNotFound(err)
}

// List asks a cluster for the workloads of a kind in a namespace.
func (k Kind) List(ctx context.Context, link *cluster.Link, namespace string) ([]Workload, error) {
	list, err := link.Client(k.GroupVersionResource, namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := make([]Workload, len(list.Items))
	for i := range list.Items {
		found[i] = Workload{&list.Items[i], k}
	}
	return found, nil
}

// Get asks a cluster for one workload.
func (k Kind) Get(ctx context.Context, link *cluster.Link, namespace, name string) (Workload, error) {
	found, err := link.Client(k.GroupVersionResource, namespace).Get(ctx, name, metav1.GetOptions{})
	return Workload{found, k}, err
}

// Disown gives up the fields that Garret has changed, or the next server-side apply of another value would conflict.
func (w Workload) Disown(ctx context.Context, link *cluster.Link) error {
	for {
		all := w.GetManagedFields()
		others := slices.DeleteFunc(slices.Clone(all), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Manager })
		if len(others) == len(all) {
			return nil
		}
		if len(others) == 0 { // an empty list would change nothing
			others = []metav1.ManagedFieldsEntry{{}}
		}
		_, err := w.Patch(ctx, link, Fields{"metadata": Fields{"resourceVersion": w.GetResourceVersion(), "managedFields": others}})
		if !apierrors.IsConflict(err) {
			return err
		}
		if w, err = w.Kind.Get(ctx, link, w.GetNamespace(), w.GetName()); err != nil {
			return err
		}
	}
}
