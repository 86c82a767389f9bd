package container

import (
	"cmp"
	"context"
	"slices"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// found is one of a project's clusters. It has an object, or a task that is about to make one, or both.
type found struct {
	resource.Address

	id     string
	object *resource.Object
	task   *resource.Object // unfinished
}

func (f *found) virtual() *clusterv1.VirtualCluster {
	return resource.As[*clusterv1.VirtualCluster](f.object)
}

func (f *found) work() *v1.TaskDefinition { return resource.As[*v1.Task](f.task).GetSpec().GetTask() }

func (f *found) meta() *commonv1.ObjectMeta {
	return cmp.Or(f.virtual().GetMetadata(), f.work().GetVirtualClusterCreation().GetMetadata())
}

// source is what a reader must be allowed to get.
func (f *found) source() *resource.Object { return cmp.Or(f.object, f.task) }

// qualified is the id that never collides. No virtual cluster's name has a dot.
func qualified(address resource.Address) string { return address.Name + "." + address.Namespace }

// survey returns all the project's clusters, by zone and id. It checks no
// permission, so that a cluster has the same id and state for everybody.
func (p *place) survey() (all []*found) {
	if p.owner == nil {
		return nil
	}
	ownerField := "status.owner.user"
	if p.owner.Team != nil {
		ownerField = "status.owner.team"
	}
	// Tasks come first, so that a cluster cannot fall between the two reads.
	unfinished := slices.Collect(p.Tasks.Unfinished())
	at := map[resource.Address]*found{}
	for object := range p.Virtual.VirtualClusters.Find(resource.FieldTerm(ownerField, p.owner.Meta().GetName())) {
		address := resource.AddressOf(object.Meta())
		at[address] = &found{Address: address, object: object}
	}
	for _, object := range unfinished {
		task := resource.As[*v1.Task](object)
		switch address, ok := targetOf(task); {
		case !ok:
		case at[address] != nil:
			at[address].task = object
		case task.GetSpec().GetTask().GetVirtualClusterCreation() != nil && p.owns(task, address):
			at[address] = &found{Address: address, task: object}
		}
	}
	namesakes := map[[2]string]int{}
	for _, f := range at {
		if p.spans(f.Cluster) {
			all = append(all, f)
			namesakes[[2]string{f.Cluster, f.Name}]++
		}
	}
	for _, f := range all {
		if f.id = f.Name; namesakes[[2]string{f.Cluster, f.Name}] > 1 && !p.made(f) {
			f.id = qualified(f.Address)
		}
	}
	slices.SortFunc(all, func(a, b *found) int { return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.id, b.id)) })
	return all
}

// made reports whether a cluster lies in the space that this API made for it.
func (p *place) made(f *found) bool { return f.Namespace == p.spaceFor(f.Name) }

// find returns the cluster with an id. The verb is Google's, for a refusal.
func (p *place) find(ctx context.Context, verb, id string) (*found, error) {
	var namesakes []string
	for _, f := range p.survey() {
		switch {
		case p.caller.Allow(schema.VerbGet, f.source()) != nil:
		case f.id == id, qualified(f.Address) == id:
			return f, nil
		case f.Name == id:
			namesakes = append(namesakes, f.id)
		}
	}
	if len(namesakes) > 0 {
		return nil, apierror.BadRequest("several of the project's clusters are named %q; write one of %q", id, namesakes)
	}
	if !p.foreign { // a key whose scope would not cover the cluster is told so
		if err := p.mayGet(ctx, p.Virtual.VirtualClusters, &commonv1.ObjectMeta{ClusterName: p.zone, Namespace: p.spaceFor(id), Name: id}); err != nil {
			return nil, err
		}
	}
	return nil, p.missing("clusters", verb, id)
}
