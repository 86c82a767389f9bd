package budget

import (
	"cmp"
	"slices"
)

// plan is the slices that a move should take in, if any.
type plan struct {
	moving []*slice
	// urgent is false if the move would only spread headroom more evenly.
	urgent bool
	// granted is how much of each demand the pools have room for.
	granted []int64
}

// planner compares slices with what they would be if all of them moved.
type planner struct {
	pools        []*pool
	all, movable []*slice
	demands      []demand
	ideal        allotment
}

// planMove closes as few slices as it can. It takes in those that need a change,
// and then those with the most to spare, until none of them would be left wanting.
func planMove(pools []*pool, all []*slice, demands []demand) plan {
	p := planner{pools: pools, all: all, demands: demands, movable: slices.DeleteFunc(slices.Clone(all), func(s *slice) bool { return s.fixed })}
	p.ideal = allot(pools, all, p.movable, demands)
	unallotted := p.unallotted()
	planned := plan{granted: p.ideal.granted}
	var others []*slice
	for _, s := range p.movable {
		switch {
		case !s.sound || p.holdsTooMuch(s, unallotted) || !p.meetsDemands(s, s.hard):
			planned.moving, planned.urgent = append(planned.moving, s), true
		case p.starves(s, s.hard):
			planned.moving = append(planned.moving, s)
		default:
			others = append(others, s)
		}
	}
	slices.SortStableFunc(others, func(a, b *slice) int { return cmp.Compare(p.surplus(b), p.surplus(a)) })
	if len(planned.moving) == 0 {
		// Nothing stays in reserve, where it would be of no use while Garret is down.
		taker := len(others) - 1
		for taker >= 0 && !slices.ContainsFunc(others[taker].keys, func(key string) bool { return unallotted.available(others[taker].cluster, key) > 0 }) {
			taker--
		}
		if taker < 0 {
			return planned
		}
		planned.moving = []*slice{others[taker]}
		others = slices.Delete(others, taker, taker+1)
	}
	for more := 1; len(others) > 0 && !p.satisfies(planned.moving); more *= 2 {
		more = min(more, len(others))
		planned.moving, others = append(planned.moving, others[:more]...), others[more:]
	}
	return planned
}

// unallotted has as its room what lies in no slice.
func (p planner) unallotted() divider {
	d := divider{pools: p.pools, room: map[*pool]amounts{}}
	for _, each := range p.pools {
		d.room[each] = amounts{}
		for key, hard := range each.hard {
			d.room[each][key] = hard - each.frozen[key] - sumOver(each, p.all, func(s *slice) int64 { return s.share(key) })
		}
	}
	return d
}

func (p planner) holdsTooMuch(s *slice, unallotted divider) bool {
	return slices.ContainsFunc(s.keys, func(key string) bool {
		return unallotted.available(s.cluster, key) < 0 && s.hard[key] > p.ideal.hard[s.place][key]
	})
}

// meetsDemands reports whether a slice would have room, under some ceilings, for all of its demands that can be met.
func (p planner) meetsDemands(s *slice, hard amounts) bool {
	needed := amounts{}
	for i, wish := range p.demands {
		for key, amount := range wish.each {
			if wish.place == s.place && p.ideal.granted[i] > 0 && amount > 0 && slices.Contains(s.keys, key) {
				needed[key] = cmp.Or(needed[key], s.used[key]) + amount*p.ideal.granted[i]
			}
		}
	}
	return hard.covers(needed)
}

// starves reports whether some ceilings leave a slice under a quarter of the headroom that is its due.
func (p planner) starves(s *slice, hard amounts) bool {
	return slices.ContainsFunc(s.keys, func(key string) bool {
		ideal := p.ideal.hard[s.place][key]
		return hard[key] < ideal && 4*(hard[key]-s.used[key]) < ideal-s.used[key]
	})
}

// surplus is how much more a slice has than is its due, as a fraction, summed over its keys.
func (p planner) surplus(s *slice) (sum float64) {
	for _, key := range s.keys {
		for _, each := range p.pools {
			if each.limits(s.cluster, key) {
				sum += float64(s.hard[key]-p.ideal.hard[s.place][key]) / float64(max(each.hard[key], 1))
			}
		}
	}
	return sum
}

func (p planner) satisfies(moving []*slice) bool {
	outcome := allot(p.pools, p.all, moving, p.demands)
	return !slices.ContainsFunc(moving, func(s *slice) bool {
		return !p.meetsDemands(s, outcome.hard[s.place]) || p.starves(s, outcome.hard[s.place])
	})
}
