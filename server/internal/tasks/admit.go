package tasks

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

func (f *Feature) admit(ctx context.Context, old, next *v1.Task, write *resource.Write) error {
	caller, name := authz.CallerOf(ctx), next.GetMetadata().GetName()
	switch {
	case next == nil || caller == nil:
		return nil
	case old != nil && !proto.Equal(old.GetSpec(), next.GetSpec()):
		return f.Tasks.Invalid(name, field.Forbidden(field.NewPath("spec"), "a task cannot be changed; make another"))
	case old != nil:
		return nil
	}
	spec, scope := next.GetSpec(), caller.KeySpec().GetScope()
	if len(spec.GetScope().GetRules()) == 0 && len(scope.GetRules()) > 0 {
		spec.Scope = proto.CloneOf(scope)
	}
	if !authz.WithinScope(spec.GetScope(), scope) {
		return authz.Forbidden(schema.Action{}, "spec.scope is wider than the scope of the access key in use")
	}
	cluster := placeOf(spec).Cluster
	if !caller.Admitted(cluster) {
		return authz.Forbidden(schema.Action{}, "%s cannot run a task in cluster %q: no ClusterAccess lets them into the cluster", caller.Rights, cluster)
	}
	target := resource.As[*v1.Cluster](f.Directory.Clusters.Lookup("", cluster))
	if target == nil {
		return apierrors.NewNotFound(f.Directory.Clusters.GroupResource(), cluster)
	}
	next.Status = queued(caller, target)
	if owner := f.Directory.Holder(authz.GroupOf(spec.GetOwner())); owner != nil {
		next.Status.Owner = owner.OwnerInfo()
	}
	write.Fence(creatorTerm(caller.Meta().GetUid()))
	if err := f.checkQueue(caller); err != nil {
		return err
	}
	switch rival := f.rivalOf(next, write); {
	case rival == nil:
		return f.rehearse(ctx, next)
	case caller.Allow(schema.VerbGet, rival) == nil:
		return errBusy(fmt.Sprintf("task %q", rival.Meta().GetName()), next)
	}
	// A stranger to the virtual cluster learns nothing of it.
	return cmp.Or(f.rehearse(ctx, next), errBusy("another task", next))
}

// checkQueue refuses a task too many.
func (f *Feature) checkQueue(creator *authz.Caller) error {
	waiting := 0
	for object := range f.Tasks.Find(creatorTerm(creator.Meta().GetUid())) {
		if !Finished(resource.As[*v1.Task](object)) {
			waiting++
		}
	}
	if waiting < maxUnfinishedEach {
		return nil
	}
	const patience = 10 // seconds
	return apierrors.NewTooManyRequests(fmt.Sprintf("%s has %d unfinished tasks, which is the limit; wait, or delete some", creator.Rights, waiting), patience)
}

// rivalOf returns the unfinished task that makes, upgrades or deletes the same virtual cluster, if there is one.
func (f *Feature) rivalOf(task *v1.Task, write *resource.Write) *resource.Object {
	virtual := VirtualClusterOf(task.GetSpec())
	if virtual.VirtualCluster == "" {
		return nil
	}
	write.Fence(virtual.Path())
	for object := range f.Unfinished() {
		if VirtualClusterOf(resource.As[*v1.Task](object).GetSpec()) == virtual && !object.Deleting() {
			return object
		}
	}
	return nil
}

func errBusy(rival string, task *v1.Task) error {
	return apierror.New(http.StatusConflict, metav1.StatusReasonConflict,
		"%s is at work on virtual cluster %q; wait until it has ended", rival, VirtualClusterOf(task.GetSpec()).VirtualCluster)
}

// rehearse finds at once what would fail a task when it begins.
func (f *Feature) rehearse(ctx context.Context, task *v1.Task) error {
	steps, err := f.workOf(task).plan()
	if err != nil || steps[0].try == nil {
		return err
	}
	// No dry run can try a virtual cluster whose space is still to be made.
	owner := authz.GroupOf(task.GetSpec().GetTask().GetVirtualClusterCreation().GetSpaceCreation().GetOwner())
	if err := steps[0].try(ctx); err != nil || owner == "" {
		return err
	}
	return f.RoomForVirtualCluster(owner, placeOf(task.GetSpec()).Cluster)
}
