package budget

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
)

// This file keeps the number of an owner's spaces exact, on any number of replicas.

// seatLife outlasts the making of a space by far. A crash holds its seat for this long.
const seatLife = 2 * time.Minute

// seating is the spaces that are being made for an owner. It is stored even when
// empty, so that its version changes with each one that has come and gone.
type seating map[string]seat

type seat struct {
	Cluster string    `json:"cluster"`
	Name    string    `json:"name"`
	Until   time.Time `json:"until"`
}

// Seat implements [spaces.Budgets].
func (f *Feature) Seat(ctx context.Context, owner, cluster, name string, dryRun bool) (leave func(), err error) {
	var pools []*pool
	for _, p := range f.poolsIn(owner, cluster) {
		if len(p.counted) > 0 {
			pools = append(pools, p)
		}
	}
	if len(pools) == 0 {
		return func() {}, nil
	}
	id, refusal := uuid.NewString(), ""
	if err := f.seats.Change(ctx, owner, func(current *seating) *seating {
		next := unexpired(current)
		if refusal = f.refuseSpace(owner, pools, next, place{cluster, name}); refusal != "" || dryRun {
			return current
		}
		next[id] = seat{cluster, name, time.Now().Add(seatLife)}
		return &next
	}); err != nil {
		return nil, err
	}
	if refusal != "" {
		return nil, apierror.New(http.StatusForbidden, metav1.StatusReasonForbidden, "%s", refusal)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = f.seats.Change(ctx, owner, func(current *seating) *seating { // or else it expires
			next := unexpired(current)
			if _, seated := next[id]; !seated {
				return current
			}
			delete(next, id)
			return &next
		})
	}, nil
}

func unexpired(all *seating) seating {
	kept := seating{}
	if all != nil {
		maps.Copy(kept, *all)
	}
	maps.DeleteFunc(kept, func(_ string, s seat) bool { return time.Now().After(s.Until) })
	return kept
}

// spacesOf returns an owner's stored spaces, apart from those that are being deleted.
func (f *Feature) spacesOf(owner string) map[place]bool {
	found := map[place]bool{}
	for space := range f.spaces.Find(owner) {
		if authz.GroupOf(resource.As[*clusterv1.Space](space).GetSpec()) == owner && !space.Deleting() {
			found[place{space.Meta().GetClusterName(), space.Meta().GetName()}] = true
		}
	}
	return found
}

// count returns the use of the keys that Garret counts, given an owner's spaces.
func (f *Feature) count(p *pool, spaces map[place]bool) amounts {
	used := amounts{}.only(p.counted.keys())
	for key := range used {
		for space := range spaces {
			switch {
			case !p.covers(space.cluster):
			case countedKeys[key] == keySpaces:
				used[key]++
			default:
				used[key] += f.virtualClustersIn(space)
			}
		}
	}
	return used
}

// refuseSpace must be given seats that were read before the call, since a seat is left only once its space is stored.
func (f *Feature) refuseSpace(owner string, pools []*pool, seats seating, wanted place) string {
	others := f.spacesOf(owner)
	for _, s := range seats {
		others[place{s.Cluster, s.Name}] = true
	}
	delete(others, wanted)
	for _, p := range pools {
		brought := f.count(p, map[place]bool{wanted: true}) // a space that changes hands may hold virtual clusters
		for key, used := range f.count(p, others) {
			if brought[key] > 0 && used+brought[key] > p.counted[key] {
				return p.refusal(owner, p.counted, amounts{key: used}, amounts{key: brought[key]})
			}
		}
	}
	return ""
}
