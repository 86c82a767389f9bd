package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// This file reports the use of pools, as ClusterQuotas and in the status of Budgets.

// publishing is the least time between two reports on one owner, so that a burst of pods is not one of writes.
const publishing = 250 * time.Millisecond

// standing is how a pool stood in the last report.
type standing struct {
	terms  string // a digest of its ceilings and its spaces
	reason string // empty if it was not exceeded
}

func (r *round) publish(ctx context.Context) (err error) {
	if patience := publishing - time.Since(r.published); patience > 0 && r.rights != nil {
		r.owners.AddAfter(r.owner, patience)
		return nil
	}
	before := r.standings
	r.standings = map[string]standing{}
	for _, p := range r.pools {
		r.published = time.Now()
		if p.budget != nil {
			status := r.budgetStatus(p, before)
			err = errors.Join(err, r.budgets.Amend(ctx, p.budget, func(object schema.Object) {
				next, _ := object.(*corev1.Budget)
				next.Status = status
			}))
		} else if quota := r.clusterQuota(p, before); r.fleet.Connected(p.clusters[0]) {
			err = errors.Join(err, r.quotas.Publish(ctx, r.quotaAddress(p.clusters[0]), quota))
		}
	}
	r.exceeded.Add(countExceeded(r.standings) - countExceeded(before))
	for _, address := range r.unwantedQuotas() {
		err = errors.Join(err, r.quotas.Publish(ctx, address, nil))
	}
	return err
}

func countExceeded(all map[string]standing) (count float64) {
	for _, s := range all {
		if s.reason != "" {
			count++
		}
	}
	return count
}

func (r *round) quotaAddress(cluster string) resource.Address {
	return resource.Address{Cluster: cluster, Name: strings.Replace(strings.TrimPrefix(r.owner, "loft:"), ":", "-", 1)}
}

// unwantedQuotas spares those of clusters that do not answer, which stay as they were last seen.
func (r *round) unwantedQuotas() (unwanted []resource.Address) {
	for object := range r.quotas.Find(resource.NameTerm(r.quotaAddress("").Name)) {
		name := object.Meta().GetClusterName()
		reported := slices.ContainsFunc(r.pools, func(p *pool) bool { return p.budget == nil && p.covers(name) })
		if !reported && (r.rights == nil || r.sites[name] != nil || r.quotaOf(r.rights, name) == nil) {
			unwanted = append(unwanted, resource.AddressOf(object.Meta()))
		}
	}
	return unwanted
}

// use returns a pool's ceilings and its use, of which some may be known from elsewhere.
func (r *round) use(p *pool, elsewhere amounts) (hard, used amounts) {
	spaces := r.spacesOf(r.owner)
	maps.DeleteFunc(spaces, func(at place, _ bool) bool { return r.sites[at.cluster] != nil }) // the leader's own caches are ahead
	for cluster, names := range r.spaces {
		for _, name := range names {
			spaces[place{cluster, name}] = true
		}
	}
	used = r.count(p, spaces)
	for key := range p.hard {
		used[key] = elsewhere[key] + sumOver(p, r.slices, func(s *slice) int64 { return s.used[key] })
	}
	return largest(p.hard, p.counted), used
}

func useOf(hard, used amounts) *commonv1.QuotaUse {
	return &commonv1.QuotaUse{Hard: hard.spelt(), Used: used.only(hard.keys()).spelt()}
}

func (r *round) clusterQuota(p *pool, before map[string]standing) *clusterv1.ClusterQuota {
	const maxListed = 2000
	hard, used := r.use(p, nil)
	quota := &clusterv1.ClusterQuota{
		Spec:   &commonv1.ClusterQuotaSpec{Quota: &commonv1.QuotaCeilings{Hard: hard.spelt()}},
		Status: &clusterv1.ClusterQuotaStatus{Total: useOf(hard, used), Owner: r.rights.OwnerInfo(), Excess: r.excess(p, hard, used, before)},
	}
	quota.Spec.User, quota.Spec.Team = authz.Named(r.owner)
	listed := map[string]*commonv1.QuotaUse{}
	for _, name := range r.spaces[p.clusters[0]] {
		listed[name] = nil
	}
	for _, s := range r.slices {
		if p.covers(s.cluster) && len(p.hard) > 0 {
			listed[s.namespace] = useOf(s.hard.only(p.hard.keys()), s.used)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed))[:min(len(listed), maxListed)] {
		quota.Status.Namespaces = append(quota.Status.Namespaces, &commonv1.QuotaSlice{Namespace: name, Status: listed[name]})
	}
	return quota
}

func (r *round) budgetStatus(p *pool, before map[string]standing) *corev1.BudgetStatus {
	status, keys := &corev1.BudgetStatus{}, p.hard.keys()
	parts, elsewhere := map[string]*corev1.BudgetShare{}, amounts{}
	for name, total := range r.totals(nil) {
		here := &pool{clusters: []string{name}, hard: p.hard}
		_, used := r.use(here, nil)
		parts[name] = &corev1.BudgetShare{Cluster: name, Status: useOf(total.only(keys), used)}
	}
	for name, share := range r.frozenShares() {
		var used amounts
		for _, last := range resource.As[*corev1.Budget](p.budget).GetStatus().GetClusters() {
			if last.GetCluster() == name && p.covers(name) {
				used = parseAmounts(last.GetStatus().GetUsed())
			}
		}
		elsewhere.add(used)
		parts[name] = &corev1.BudgetShare{Cluster: name, Status: useOf(share.only(keys), used), Frozen: true}
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if p.covers(name) {
			status.Clusters = append(status.Clusters, parts[name])
		}
	}
	hard, used := r.use(p, elsewhere)
	status.Total, status.Excess = useOf(hard, used), r.excess(p, hard, used, before)
	return status
}

// excess also notes how the pool stands.
func (r *round) excess(p *pool, hard, used amounts, before map[string]standing) *commonv1.QuotaExcess {
	over := slices.DeleteFunc(hard.keys(), func(key string) bool { return used[key] <= hard[key] })
	unsound := slices.ContainsFunc(r.slices, func(s *slice) bool { return !s.sound && !s.leaving })
	now, last := standing{terms: cluster.Digest([]any{hard, r.spaces, p.frozen, unsound})}, before[p.title]
	if len(over) > 0 {
		if now.reason = cmp.Or(last.reason, "AlreadyInUse"); last.reason == "" && last.terms == now.terms && !unsound {
			now.reason = "Overrun"
			r.overruns.Inc()
		}
	}
	if r.standings[p.title] = now; len(over) == 0 {
		return nil
	}
	return &commonv1.QuotaExcess{Resources: over, Reason: now.reason, Message: fmt.Sprintf(
		"%s is in use, and the budget is %s; nothing is evicted, and nothing more is admitted until the use has fallen", used.only(over), hard.only(over))}
}
