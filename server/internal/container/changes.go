package container

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

func (d *door) createCluster(ctx context.Context, request *containerv1.CreateClusterRequest) (*containerv1.Operation, error) {
	p, err := d.enterToChange(ctx, request)
	if err != nil {
		return nil, err
	}
	if p.foreign {
		return nil, p.denied("clusters.create")
	}
	name, settings := request.GetCluster().GetName(), settingsOf(request.GetCluster())
	if err := validateNew(name, settings); err != nil {
		return nil, err
	}
	version, err := p.chooseVersion(settings.GetInitialClusterVersion())
	if err != nil {
		return nil, err
	}
	settings.InitialClusterVersion = shown(version)
	taken := errExists(p.path(p.zone, "clusters", name))
	for _, f := range p.survey() {
		if f.Name == name {
			return nil, taken
		}
	}
	creation := &v1.VirtualClusterCreationTask{
		Metadata: &commonv1.ObjectMeta{
			Name: name, Namespace: p.spaceFor(name), Annotations: map[string]string{annotationSettings: string(kubejson.Marshal(settings))},
		},
		HelmRelease: &commonv1.VirtualClusterHelmRelease{Chart: &commonv1.VirtualClusterHelmChart{Version: version}},
		Wait:        true,
	}
	if creation.SpaceCreation, err = p.spaceCreation(p.spaceFor(name)); err != nil {
		return nil, err
	}
	operation, err := p.begin(ctx, containerv1.Operation_CREATE_CLUSTER, name, &v1.TaskSpec{
		DisplayName: "Create virtual cluster " + name,
		Target:      &v1.TaskTarget{Cluster: &v1.TargetCluster{Cluster: p.zone}},
		Task:        &v1.TaskDefinition{VirtualClusterCreation: creation},
	})
	if apierrors.IsAlreadyExists(err) {
		return nil, taken
	}
	return operation, err
}

// spaceCreation is nil if an earlier cluster of the name has left its space behind.
func (p *place) spaceCreation(name string) (*v1.SpaceCreationTask, error) {
	switch left := resource.As[*clusterv1.Space](p.Spaces.LookupIn(p.zone, "", name)); {
	case left == nil:
	case left.GetStatus().GetPhase() == "Terminating":
		return nil, apierror.FailedPrecondition("space %q of an earlier cluster of this name is still being deleted; try again when it is gone", name)
	case authz.GroupOf(left.GetSpec()) == p.owner.Group():
		return nil, nil
	}
	user, team := authz.Named(p.owner.Group())
	return &v1.SpaceCreationTask{Metadata: &commonv1.ObjectMeta{Name: name}, Owner: &commonv1.UserOrTeam{User: user, Team: team}}, nil
}

func (d *door) updateCluster(ctx context.Context, request *containerv1.UpdateClusterRequest) (*containerv1.Operation, error) {
	p, err := d.enterToChange(ctx, request)
	if err != nil {
		return nil, err
	}
	kind, asked, err := changeOf(ctx, request.GetUpdate())
	if err != nil {
		return nil, err
	}
	f, err := p.findMade(ctx, "update", request.GetClusterId())
	if err != nil {
		return nil, err
	}
	version, err := p.chooseUpgrade(f, asked)
	if err != nil {
		return nil, err
	}
	return p.begin(ctx, kind, f.id, &v1.TaskSpec{
		DisplayName: fmt.Sprintf("Upgrade virtual cluster %s to %s", f.Name, shown(version)), Target: f.target(),
		Task: &v1.TaskDefinition{VirtualClusterUpgrade: &v1.VirtualClusterUpgradeTask{Version: version}},
	})
}

// changeOf refuses whatever would otherwise be dropped in silence.
func changeOf(ctx context.Context, update *containerv1.ClusterUpdate) (kind containerv1.Operation_Type, version string, err error) {
	const rule = "an update must set exactly one of desiredMasterVersion and desiredNodeVersion, and nothing else"
	master, nodes := update.GetDesiredMasterVersion(), update.GetDesiredNodeVersion()
	switch strays := rpc.CallOf(ctx).Strays; {
	case len(strays) > 0:
		return kind, "", apierror.BadRequest("%s: %s", rule, strings.Join(strays, ", "))
	case (master == "") == (nodes == ""):
		return kind, "", apierror.BadRequest(rule)
	case master != "":
		return containerv1.Operation_UPGRADE_MASTER, master, nil
	case nodes == defaultVersion:
		nodes = latestVersion
	}
	return containerv1.Operation_UPGRADE_NODES, nodes, nil
}

func (d *door) deleteCluster(ctx context.Context, request *containerv1.DeleteClusterRequest) (*containerv1.Operation, error) {
	p, err := d.enterToChange(ctx, request)
	if err != nil {
		return nil, err
	}
	f, err := p.findMade(ctx, "delete", request.GetClusterId())
	if err != nil {
		return nil, err
	}
	return p.begin(ctx, containerv1.Operation_DELETE_CLUSTER, f.id, &v1.TaskSpec{
		DisplayName: "Delete virtual cluster " + f.Name, Target: f.target(),
		Task: &v1.TaskDefinition{VirtualClusterDeletion: &v1.VirtualClusterDeletionTask{DeleteSpace: p.made(f) && p.isAlone(f)}},
	})
}

// findMade returns a cluster that has an object. The admission of tasks refuses one that is busy.
func (p *place) findMade(ctx context.Context, verb, id string) (*found, error) {
	f, err := p.find(ctx, verb, id)
	if err == nil && f.object == nil {
		return nil, apierror.FailedPrecondition("operation %s is still making cluster %q; wait until it is done", f.task.Meta().GetName(), f.id)
	}
	return f, err
}

// isAlone reports whether no other virtual cluster would go with a cluster's space.
func (p *place) isAlone(f *found) bool {
	for _, other := range p.survey() {
		if other.Namespace == f.Namespace && other.Name != f.Name {
			return false
		}
	}
	return true
}

func (f *found) target() *v1.TaskTarget {
	return &v1.TaskTarget{VirtualCluster: &v1.TargetVirtualCluster{Cluster: f.Cluster, Namespace: f.Namespace, Name: f.Name}}
}
