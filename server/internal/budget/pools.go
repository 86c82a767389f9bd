package budget

import (
	"fmt"
	"slices"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// Garret counts these itself, since no cluster can.
const (
	keySpaces          = "spaces"
	keyVirtualClusters = "virtualclusters"
)

var countedKeys = map[string]string{
	keySpaces: keySpaces, "count/spaces.cluster.loft.sh": keySpaces,
	keyVirtualClusters: keyVirtualClusters, "count/virtualclusters.storage.loft.sh": keyVirtualClusters, "count/virtualclusters.cluster.loft.sh": keyVirtualClusters,
}

// pool is ceilings on the sum over one owner's spaces in some clusters.
type pool struct {
	title    string // as messages call it
	clusters []string
	budget   *resource.Object // nil for the quota of a ClusterAccess

	hard    amounts // what slices enforce
	counted amounts // the rest
	// frozen is what lies in the clusters that cannot be worked in.
	frozen amounts
}

func newPool(title string, clusters []string, quota *commonv1.AccessQuota) *pool {
	p := &pool{title: title, clusters: clusters, hard: amounts{}, counted: amounts{}, frozen: amounts{}}
	for key, amount := range parseAmounts(quota.GetHard()) {
		if countedKeys[key] != "" {
			p.counted[key] = amount
		} else {
			p.hard[key] = amount
		}
	}
	return p
}

func (p *pool) covers(cluster string) bool { return schema.Includes(p.clusters, cluster) }

func (p *pool) limits(cluster, key string) bool {
	_, limited := p.hard[key]
	return limited && p.covers(cluster)
}

// refusal words why a request does not fit.
func (p *pool) refusal(owner string, hard, used, requested amounts) string {
	keys := requested.keys()
	return fmt.Sprintf("exceeded %s for %s: budget: %s, used: %s, requested: %s", p.title, authz.Describe(owner), hard.only(keys), used.only(keys), requested)
}

// quotaOf returns the pool of an owner's ClusterAccess, which has no ceilings if that has no quota. It is nil if they have no access.
func (f *Feature) quotaOf(owner *authz.Rights, cluster string) *pool {
	access := f.directory.AccessAsOwner(owner, cluster)
	if access == nil {
		return nil
	}
	return newPool(fmt.Sprintf("the quota of ClusterAccess %q in cluster %q", access.GetMetadata().GetName(), cluster), []string{cluster}, authz.TermsOf(access).GetQuota())
}

func (f *Feature) budgetsOf(owner string) (pools []*pool) {
	for object := range f.budgets.Find(owner) {
		if spec := resource.As[*corev1.Budget](object).GetSpec(); authz.GroupOf(spec) == owner && !object.Deleting() {
			p := newPool(fmt.Sprintf("the Budget %q", object.Meta().GetName()), spec.GetClusters(), spec.GetQuota())
			p.budget = object
			pools = append(pools, p)
		}
	}
	return pools
}

// poolsIn returns all that hold for an owner in a cluster.
func (f *Feature) poolsIn(owner, cluster string) []*pool {
	rights := f.directory.Holder(owner)
	if rights == nil {
		return nil
	}
	return slices.DeleteFunc(append(f.budgetsOf(owner), f.quotaOf(rights, cluster)), func(p *pool) bool { return p == nil || !p.covers(cluster) })
}

// keysIn returns what the pools limit in a cluster, in order.
func keysIn(pools []*pool, cluster string) []string {
	all := amounts{}
	for _, p := range pools {
		if p.covers(cluster) {
			all.add(p.hard)
		}
	}
	return all.keys()
}

// Limits reports whether an owner's spaces in a cluster have slices.
func (f *Feature) Limits(owner, cluster string) bool {
	return len(keysIn(f.poolsIn(owner, cluster), cluster)) > 0
}
