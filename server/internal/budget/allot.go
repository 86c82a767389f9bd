package budget

import (
	"cmp"
	"math"
	"slices"
)

// This file and plan.go are arithmetic alone.

type place struct{ cluster, namespace string }

// slice is one space's part of its owner's pools.
type slice struct {
	place

	keys       []string // that the pools limit there
	hard, used amounts
	// sound is false for a slice that is missing or closed, or has other keys.
	sound bool
	// fixed is true for one that cannot be changed now, and leaving if that is because its space is being deleted.
	fixed, leaving bool
}

// share is the most that a slice may come to use as it is.
func (s *slice) share(key string) int64 { return max(s.hard[key], s.used[key]) }

// demand is the wish for room in a space, for one thing or for several alike.
type demand struct {
	place

	each  amounts
	count int64
}

// allotment is new ceilings for some slices, and how much of each demand they meet.
type allotment struct {
	hard    map[place]amounts
	granted []int64
}

// divider hands out what the pools have left.
type divider struct {
	pools []*pool
	room  map[*pool]amounts
	hard  map[place]amounts
}

// allot divides among the moving slices all that the others leave. Each keeps
// its use. Demands come next, in their order. Of the rest, half goes evenly and
// half by use, since a rolling update needs room in proportion.
func allot(pools []*pool, all, moving []*slice, demands []demand) allotment {
	d := divider{pools: pools, room: map[*pool]amounts{}, hard: map[place]amounts{}}
	for _, s := range moving {
		d.hard[s.place] = s.used.only(s.keys)
	}
	for _, p := range pools {
		d.room[p] = amounts{}
		for key, hard := range p.hard {
			d.room[p][key] = hard - p.frozen[key] - sumOver(p, all, func(s *slice) int64 {
				if d.hard[s.place] != nil {
					return s.used[key]
				}
				return s.share(key)
			})
		}
	}
	granted := make([]int64, len(demands))
	for _, limit := range []int64{1, math.MaxInt64} { // one for each, before all for any
		for i, wish := range demands {
			granted[i] += d.grant(wish, min(limit, wish.count-granted[i]))
		}
	}
	for _, key := range keysOf(moving) {
		d.spread(key, slices.DeleteFunc(slices.Clone(moving), func(s *slice) bool { return !slices.Contains(s.keys, key) }))
	}
	return allotment{d.hard, granted}
}

func sumOver(p *pool, all []*slice, amount func(*slice) int64) (sum int64) {
	for _, s := range all {
		if p.covers(s.cluster) {
			sum = min(sum+amount(s), math.MaxInt64/4)
		}
	}
	return sum
}

func keysOf(all []*slice) (keys []string) {
	for _, s := range all {
		for _, key := range s.keys {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// available returns the least room for a key among a cluster's pools. It is negative if one of them is exceeded.
func (d divider) available(cluster, key string) int64 {
	least := int64(math.MaxInt64)
	for _, p := range d.pools {
		if p.limits(cluster, key) {
			least = min(least, d.room[p][key])
		}
	}
	return least
}

func (d divider) give(to place, key string, amount int64) {
	if _, limited := d.hard[to][key]; limited {
		d.hard[to][key] += amount
	}
	for _, p := range d.pools {
		if p.limits(to.cluster, key) {
			d.room[p][key] -= amount
		}
	}
}

func (d divider) grant(wish demand, count int64) int64 {
	if d.hard[wish.place] == nil {
		return 0
	}
	for key, amount := range wish.each {
		if amount > 0 {
			count = min(count, max(d.available(wish.cluster, key), 0)/amount)
		}
	}
	for key, amount := range wish.each {
		d.give(wish.place, key, count*amount)
	}
	return count
}

func (d divider) spread(key string, among []*slice) {
	// Of equals, whoever has headroom keeps it.
	slices.SortStableFunc(among, func(a, b *slice) int {
		return cmp.Or(cmp.Compare(b.used[key], a.used[key]), cmp.Compare(b.share(key), a.share(key)))
	})
	mean := 0.0
	for _, s := range among {
		mean += float64(s.used[key]) / float64(len(among))
	}
	weightOf := func(s *slice) float64 { return float64(s.used[key]) + cmp.Or(mean, 1) }
	weights := map[*pool]float64{} // of those yet to be served
	for _, s := range among {
		for _, p := range d.pools {
			if p.limits(s.cluster, key) {
				weights[p] += weightOf(s)
			}
		}
	}
	grain := float64(grainOf(key))
	for _, s := range among {
		portion := d.available(s.cluster, key)
		for _, p := range d.pools {
			if p.limits(s.cluster, key) {
				fraction := weightOf(s) / max(weights[p], weightOf(s))
				portion = min(portion, int64(math.Ceil(float64(d.room[p][key])*fraction/grain)*grain))
				weights[p] -= weightOf(s)
			}
		}
		d.give(s.place, key, max(portion, 0))
	}
	for _, s := range among {
		if left := d.available(s.cluster, key); left < 0 {
			d.hard[s.place][key] = 0 // nothing may be replaced until the use has fallen
		} else {
			d.give(s.place, key, left)
		}
	}
}
