package sleep

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/schema"
)

const (
	monthLayout = "2006-01"
	maxMonths   = 24
)

// ledger is the usage of one owner in one cluster, under the key CLUSTER/GROUP/UID.
// It holds a rate, so it is written only when that has changed.
type ledger struct {
	// Months has the hours up to At.
	Months map[string]figures `json:"months,omitempty"`
	At     int64              `json:"at"`
	Rate   figures            `json:"rate,omitzero"`
}

// figures are cores and GiB, or those times hours.
type figures struct {
	CPU         float64 `json:"cpu,omitempty"`
	Memory      float64 `json:"memory,omitempty"`
	SavedCPU    float64 `json:"savedCPU,omitempty"`
	SavedMemory float64 `json:"savedMemory,omitempty"`
}

func (f figures) plus(other figures, times float64) figures {
	return figures{f.CPU + other.CPU*times, f.Memory + other.Memory*times, f.SavedCPU + other.SavedCPU*times, f.SavedMemory + other.SavedMemory*times}
}

// until returns the ledger at a later time.
func (l ledger) until(now int64) ledger {
	months := map[string]figures{}
	maps.Copy(months, l.Months)
	for l.At < now && l.Rate != (figures{}) {
		at := time.Unix(l.At, 0).UTC()
		month, end := at.Format(monthLayout), min(time.Date(at.Year(), at.Month()+1, 1, 0, 0, 0, 0, time.UTC).Unix(), now)
		months[month], l.At = months[month].plus(l.Rate, float64(end-l.At)/3600), end
	}
	today := time.Unix(now, 0).UTC()
	oldest := time.Date(today.Year(), today.Month()+1-maxMonths, 1, 0, 0, 0, 0, time.UTC).Format(monthLayout)
	maps.DeleteFunc(months, func(month string, _ figures) bool { return month < oldest })
	return ledger{months, max(l.At, now), l.Rate}
}

func (f *Feature) reviewUsage(ctx context.Context, request *corev1.CreateUsageReviewRequest) (*corev1.UsageReview, error) {
	spec, caller := request.GetUsageReview().GetSpec(), authz.CallerOf(ctx)
	if _, err := time.Parse(monthLayout, spec.GetMonth()); err != nil && spec.GetMonth() != "" {
		return nil, apierror.BadRequest("spec.month must be a month such as 2027-01")
	}
	sums := map[string]figures{}
	for key, stored := range f.usage.All() {
		cluster, rest, _ := strings.Cut(key, "/")
		owner, uid, _ := strings.Cut(rest, "/")
		if spec.GetCluster() != "" && spec.GetCluster() != cluster || !f.maySee(caller, cluster, owner, uid) {
			continue
		}
		for month, hours := range stored.until(f.now()).Months {
			if spec.GetMonth() == "" || spec.GetMonth() == month {
				sums[owner] = sums[owner].plus(hours, 1)
			}
		}
	}
	status := &corev1.UsageReviewStatus{}
	for _, owner := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[owner]
		usage := &corev1.OwnerUsage{Used: hoursOf(sum.CPU, sum.Memory), Saved: hoursOf(sum.SavedCPU, sum.SavedMemory)}
		usage.User, usage.Team = authz.Named(owner)
		status.Owners = append(status.Owners, usage)
	}
	return &corev1.UsageReview{Metadata: &commonv1.ObjectMeta{}, Spec: cmp.Or(spec, &corev1.UsageReviewSpec{}), Status: status}, nil
}

func (f *Feature) maySee(caller *authz.Caller, cluster, owner, uid string) bool {
	if slices.Contains(caller.Groups, owner) {
		if holder := caller.Directory.Holder(owner); holder != nil && holder.Meta().GetUid() == uid {
			return true
		}
	}
	return caller.Directory.Decide(caller.Rights, authz.ActionOn(schema.VerbGet, f.spaces, &commonv1.ObjectMeta{ClusterName: cluster}), nil).Allowed()
}

func hoursOf(cpu, memory float64) *corev1.ResourceHours {
	round := func(hours float64) float64 { return math.Round(hours*1000) / 1000 }
	return &corev1.ResourceHours{CpuHours: round(cpu), MemoryGibHours: round(memory)}
}
