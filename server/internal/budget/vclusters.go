package budget

import (
	"cmp"
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
)

// CountVirtualClusters holds them to the quotas of their spaces' owners. Call it before the store starts.
func (f *Feature) CountVirtualClusters(kind *resource.Kind) {
	f.virtualClusters = kind
	resource.AlsoAdmit(kind, f.admitVirtualCluster)
	kind.Observe(func(old, next *resource.Object) {
		owner := authz.GroupOf(resource.As[*clusterv1.VirtualCluster](cmp.Or(next, old)).GetStatus().GetOwner())
		if owner != "" && (old == nil || next == nil || next.Deleting()) {
			f.owners.Add(owner)
		}
	})
}

// admitVirtualCluster needs no seat: the objects lie in the store, so a fence keeps their number exact.
func (f *Feature) admitVirtualCluster(_ context.Context, old, next *clusterv1.VirtualCluster, write *resource.Write) error {
	if old != nil {
		return nil
	}
	owner := authz.GroupOf(next.GetStatus().GetOwner())
	write.Fence(keyVirtualClusters + "/" + owner)
	return f.RoomForVirtualCluster(owner, next.GetMetadata().GetClusterName())
}

// RoomForVirtualCluster refuses one more for the group of an owner whose quota is used up. It reserves nothing.
func (f *Feature) RoomForVirtualCluster(owner, cluster string) error {
	for _, p := range f.poolsIn(owner, cluster) {
		for key, used := range f.count(p, f.spacesOf(owner)) {
			if countedKeys[key] == keyVirtualClusters && used >= p.counted[key] {
				return apierror.New(http.StatusForbidden, metav1.StatusReasonForbidden, "%s", p.refusal(owner, p.counted, amounts{key: used}, amounts{key: 1}))
			}
		}
	}
	return nil
}

// virtualClustersIn leaves out those that are being deleted.
func (f *Feature) virtualClustersIn(space place) (count int64) {
	for object := range f.virtualClusters.Within(space.cluster, space.namespace) {
		if !object.Deleting() {
			count++
		}
	}
	return count
}
