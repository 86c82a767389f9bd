package container

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"google.golang.org/grpc/codes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/audit"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/tasks"
)

// What a Task must remember, since it outlives its cluster.
const (
	annotationProject = "garret.io/container-project" // the UID of the user or the team
	annotationCluster = "garret.io/container-cluster"
	annotationType    = "garret.io/container-operation"
)

// failureCodes go by the reason for which a task has ended.
var failureCodes = map[string]codes.Code{
	"Revoked": codes.PermissionDenied, "DeadlineExceeded": codes.DeadlineExceeded, "Interrupted": codes.Aborted,
}

func (d *door) getOperation(ctx context.Context, request *containerv1.GetOperationRequest) (*containerv1.Operation, error) {
	p, err := d.enter(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := p.mayGet(ctx, p.Tasks.Tasks, &commonv1.ObjectMeta{Name: request.GetOperationId()}); err != nil {
		return nil, err
	}
	object := p.Tasks.Tasks.Lookup("", request.GetOperationId())
	if object == nil || !p.hasOperation(resource.As[*v1.Task](object)) || p.caller.Allow(schema.VerbGet, object) != nil {
		return nil, p.missing("operations", "get", request.GetOperationId())
	}
	return p.operation(object), nil
}

func (d *door) listOperations(ctx context.Context, request *containerv1.ListOperationsRequest) (*containerv1.ListOperationsResponse, error) {
	p, err := d.enterAny(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := p.mayList(ctx, p.Tasks.Tasks); err != nil {
		return nil, err
	}
	var listed []*resource.Object
	for object := range p.Tasks.Tasks.All() {
		if p.hasOperation(resource.As[*v1.Task](object)) && p.lists(object) {
			listed = append(listed, object)
		}
	}
	if len(listed) == 0 && p.foreign {
		return nil, p.denied("operations.list")
	}
	// Within a second, they stay in the order of their names.
	slices.SortStableFunc(listed, func(a, b *resource.Object) int {
		return cmp.Compare(a.Meta().GetCreationTimestamp().GetSeconds(), b.Meta().GetCreationTimestamp().GetSeconds())
	})
	list := &containerv1.ListOperationsResponse{}
	for _, object := range listed {
		list.Operations = append(list.Operations, p.operation(object))
	}
	return list, nil
}

// targetOf returns the virtual cluster that a task makes, upgrades or deletes. It reports false for any other task.
func targetOf(task *v1.Task) (resource.Address, bool) {
	target := tasks.VirtualClusterOf(task.GetSpec())
	return resource.Address{Cluster: target.Cluster, Namespace: target.Namespace, Name: target.VirtualCluster}, target.VirtualCluster != ""
}

// hasOperation reports whether a task is an operation of the project, in the zone.
func (p *place) hasOperation(task *v1.Task) bool {
	target, ok := targetOf(task)
	if !ok || p.owner == nil || !p.spans(target.Cluster) {
		return false
	}
	if uid, ok := task.GetMetadata().GetAnnotations()[annotationProject]; ok {
		return uid == p.owner.Meta().GetUid()
	}
	return p.owns(task, target) // it came through another door
}

// owns reports whether a task's virtual cluster is, or will be, the project's. Unlike an annotation, a stranger cannot feign that.
func (p *place) owns(task *v1.Task, target resource.Address) bool {
	if space := resource.As[*clusterv1.Space](p.Spaces.LookupIn(target.Cluster, "", target.Namespace)); space != nil {
		return authz.GroupOf(space.GetSpec()) == p.owner.Group()
	}
	if owner := task.GetSpec().GetTask().GetVirtualClusterCreation().GetSpaceCreation().GetOwner(); authz.GroupOf(owner) != "" {
		return authz.GroupOf(owner) == p.owner.Group()
	}
	return task.GetStatus().GetCreatorUid() == p.owner.Meta().GetUid()
}

func (p *place) operation(object *resource.Object) *containerv1.Operation {
	task := resource.As[*v1.Task](object)
	meta, work := task.GetMetadata(), task.GetSpec().GetTask()
	target, _ := targetOf(task)
	operation := &containerv1.Operation{
		Name: meta.GetName(), Zone: target.Cluster, Location: target.Cluster, Detail: task.GetSpec().GetDisplayName(),
		StartTime:  meta.GetCreationTimestamp(),
		SelfLink:   p.link(target.Cluster, "operations", meta.GetName()),
		TargetLink: p.link(target.Cluster, "clusters", cmp.Or(meta.GetAnnotations()[annotationCluster], qualified(target))),
	}
	switch {
	case work.GetVirtualClusterCreation() != nil:
		operation.OperationType = containerv1.Operation_CREATE_CLUSTER
	case work.GetVirtualClusterDeletion() != nil:
		operation.OperationType = containerv1.Operation_DELETE_CLUSTER
	case meta.GetAnnotations()[annotationType] == containerv1.Operation_UPGRADE_NODES.String():
		operation.OperationType = containerv1.Operation_UPGRADE_NODES
	default:
		operation.OperationType = containerv1.Operation_UPGRADE_MASTER
	}
	ended := task.GetStatus().GetContainerState().GetState().GetTerminated()
	switch task.GetStatus().GetPodPhase() {
	case tasks.PhasePending:
		operation.Status = containerv1.Operation_PENDING
	case tasks.PhaseRunning:
		operation.Status = containerv1.Operation_RUNNING
	case tasks.PhaseFailed:
		operation.StatusMessage = cmp.Or(ended.GetMessage(), "the task failed")
		operation.Error = &containerv1.OperationError{
			Code: int32(cmp.Or(failureCodes[ended.GetReason()], codes.Unknown)), Message: operation.GetStatusMessage(),
		}
		fallthrough
	default:
		operation.Status, operation.EndTime = containerv1.Operation_DONE, ended.GetFinishedAt()
	}
	return operation
}

// begin creates a Task as the caller, and lets the project follow it.
func (p *place) begin(ctx context.Context, kind containerv1.Operation_Type, id string, spec *v1.TaskSpec) (*containerv1.Operation, error) {
	follow := &commonv1.Access{Verbs: []string{schema.VerbGet}, Subresources: []string{"log"}}
	if name := []string{p.owner.Meta().GetName()}; p.owner.Team != nil {
		follow.Teams = name
	} else {
		follow.Users = name
	}
	spec.Access = []*commonv1.Access{follow}
	name := fmt.Sprintf("operation-%013d-%08x", p.Clock.Now().UnixMilli(), rand.Uint32()) //nolint:gosec // no secret
	created, err := p.Tasks.Tasks.Create(ctx, &v1.Task{Spec: spec, Metadata: &commonv1.ObjectMeta{Name: name, Annotations: map[string]string{
		annotationProject: p.owner.Meta().GetUid(), annotationCluster: id, annotationType: kind.String(),
	}}}, false)
	switch {
	case apierrors.IsConflict(err): // another task is at work on the cluster, and the message names it
		return nil, apierror.FailedPrecondition("%s", apierror.Status(err).GetMessage())
	case err != nil:
		return nil, err
	}
	audit.Annotate(ctx, "garret.io/task", name)
	audit.Annotate(ctx, annotationCluster, p.path(p.zone, "clusters", id))
	return p.operation(created), nil
}
