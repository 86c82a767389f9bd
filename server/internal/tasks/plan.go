package tasks

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authn"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/errand"
	"github.com/garret-io/garret/storage"
)

// step is a part of a task that is safe to repeat.
type step struct {
	// name is unique in its task, and is also its line in the log.
	name string
	// try, if set, is a dry run. Only that of a task's first step is used.
	try func(context.Context) error
	// take is told whether an earlier attempt may have done all or part of the step.
	take func(ctx context.Context, again bool) error
}

// work is a task with what its steps need.
type work struct {
	*Feature

	task    *v1.Task
	uid     string
	mandate authn.Mandate
	client  *errand.Client
	caller  *authz.Caller // as of the planning
	log     *logWriter    // nil until it runs
}

const purposePrefix = "task/"

func (f *Feature) workOf(task *v1.Task) *work {
	scope, _ := proto.Marshal(task.GetSpec().GetScope()) // it has been validated
	mandate := authn.Mandate{
		Author: storage.Author{UID: task.GetStatus().GetCreatorUid(), Scope: scope},
		KeyUID: task.GetStatus().GetAccessKeyUid(), Purpose: purposePrefix + task.GetMetadata().GetName(),
	}
	return &work{Feature: f, task: task, uid: task.GetMetadata().GetUid(), mandate: mandate, client: f.Errands.For(mandate)}
}

func (w *work) say(format string, args ...any) { fmt.Fprintf(w.log, format+"\n", args...) }

// plan returns at least one step. It reads apps and templates, and asks no cluster.
func (w *work) plan() (steps []step, err error) {
	if w.caller, err = w.Authenticator.Honour(w.mandate); err != nil {
		return nil, err
	}
	spec := w.task.GetSpec()
	wanted, place := spec.GetTask(), placeOf(spec)
	namespace := cmp.Or(spec.GetTarget().GetCluster().GetNamespace(), metav1.NamespaceDefault)
	switch {
	case wanted.GetSpaceCreation() != nil:
		return w.planSpace(wanted.GetSpaceCreation(), "", workPath.Child("spaceCreation"))
	case wanted.GetVirtualClusterCreation() != nil:
		return w.planVirtualCluster(wanted.GetVirtualClusterCreation(), VirtualClusterOf(spec))
	case wanted.GetVirtualClusterUpgrade() != nil:
		return w.planUpgrade(wanted.GetVirtualClusterUpgrade(), place), nil
	case wanted.GetVirtualClusterDeletion() != nil:
		return w.planDeletion(wanted.GetVirtualClusterDeletion(), place), nil
	case wanted.GetHelm() != nil:
		steps, err = w.planHelm(wanted.GetHelm(), place, namespace)
	case wanted.GetApply() != nil:
		steps = w.planApply(wanted.GetApply(), place, namespace)
	default:
		steps, err = w.planApps(wanted.GetAppInstallation(), place, namespace, workPath.Child("appInstallation"))
	}
	if place.VirtualCluster != "" {
		steps = append([]step{w.readiness(place)}, steps...)
	}
	return steps, err
}

// newSpaceOf returns the name of the space that a task makes, if it makes one.
func newSpaceOf(spec *v1.TaskSpec) string {
	return cmp.Or(spec.GetTask().GetSpaceCreation(), spec.GetTask().GetVirtualClusterCreation().GetSpaceCreation()).GetMetadata().GetName()
}

// spaceOf returns the namespace of the connected cluster that a task works in, if it names one.
func spaceOf(spec *v1.TaskSpec) string {
	return cmp.Or(newSpaceOf(spec), placeOf(spec).Namespace, VirtualClusterOf(spec).Namespace,
		spec.GetTask().GetHelm().GetRelease().GetNamespace(), spec.GetTarget().GetCluster().GetNamespace())
}

// awaitCluster lets a server that has just started reach the task's cluster.
func (w *work) awaitCluster(ctx context.Context) error {
	if !w.task.GetStatus().GetStarted() {
		return nil
	}
	version := errand.Place{Cluster: placeOf(w.task.GetSpec()).Cluster}.Path() + "/version"
	return persist(ctx, apierrors.IsServiceUnavailable, func() error { return w.client.Do(ctx, http.MethodGet, version, nil, nil) })
}

// persist repeats a request for up to a minute, while its failure is one that passes.
func persist(ctx context.Context, passes func(error) bool, request func() error) (err error) {
	patience, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_ = cluster.Poll(patience, func(context.Context) (bool, error) { // the last failure says more
		err = request()
		return !passes(err), nil
	})
	return err
}
