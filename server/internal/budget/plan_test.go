package budget

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// world is slices and pools as a test moves them, with no cluster.
type world struct {
	pools  []*pool
	slices []*slice
}

func newWorld(spacesIn map[string]int, pools ...*pool) *world {
	w := &world{pools: pools}
	for _, cluster := range []string{"east", "west"} {
		for i := range spacesIn[cluster] {
			if keys := keysIn(pools, cluster); len(keys) > 0 {
				w.slices = append(w.slices, &slice{place: place{cluster, fmt.Sprint("space-", i)}, keys: keys, used: amounts{}})
			}
		}
	}
	return w
}

// settle moves until no move is planned, and returns how many slices that closed.
func (w *world) settle(t *testing.T, demands ...demand) (granted []int64, closed int) {
	t.Helper()
	for range 4 {
		planned := planMove(w.pools, w.slices, demands)
		if len(planned.moving) == 0 {
			return planned.granted, closed
		}
		outcome := allot(w.pools, w.slices, planned.moving, demands)
		for _, s := range planned.moving {
			s.hard, s.sound = outcome.hard[s.place], true
			closed++
		}
		w.wantWithinPools(t)
	}
	t.Fatalf("the moves do not end: %v", w)
	return nil, 0
}

func (w *world) String() (text string) {
	for _, p := range w.pools {
		text += fmt.Sprintf("\npool %v: %v, frozen %v", p.clusters, p.hard, p.frozen)
	}
	for _, s := range w.slices {
		text += fmt.Sprintf("\n%v: %v of %v", s.place, s.used, s.hard)
	}
	return text
}

// wantWithinPools holds that no slice can add anything that would take a pool past its ceiling.
func (w *world) wantWithinPools(t *testing.T) {
	t.Helper()
	for _, p := range w.pools {
		for key, hard := range p.hard {
			used := sumOver(p, w.slices, func(s *slice) int64 { return s.used[key] })
			if reach := sumOver(p, w.slices, func(s *slice) int64 { return s.share(key) }); reach > max(hard-p.frozen[key], used) {
				t.Fatalf("the slices allow %d of %s: %v", reach, key, w)
			}
		}
	}
}

func (w *world) hasRoomFor(wish demand) bool {
	for _, p := range w.pools {
		for key, amount := range wish.each {
			if p.limits(wish.cluster, key) && sumOver(p, w.slices, func(s *slice) int64 { return s.used[key] })+p.frozen[key]+amount > p.hard[key] {
				return false
			}
		}
	}
	return true
}

func (w *world) wantNoReserve(t *testing.T) {
	t.Helper()
	unallotted := planner{pools: w.pools, all: w.slices}.unallotted()
	for _, s := range w.slices {
		for _, key := range s.keys {
			if left := unallotted.available(s.cluster, key); left > 0 {
				t.Fatalf("%d of %s lies in no slice: %v", left, key, w)
			}
		}
	}
}

func TestMovesKeepWithinEveryPoolAndMeetWhatFits(t *testing.T) {
	t.Parallel()
	random, met := rand.New(rand.NewPCG(5, 8)), 0
	ceilings := func() amounts {
		hard := amounts{keyPods: random.Int64N(30), "limits.cpu": random.Int64N(20_000)}
		delete(hard, []string{keyPods, "limits.cpu", "", ""}[random.IntN(4)])
		return hard
	}
	for range 300 {
		w := newWorld(map[string]int{"east": 1 + random.IntN(8), "west": random.IntN(8)},
			&pool{clusters: []string{"east"}, hard: ceilings()}, &pool{clusters: []string{"west"}, hard: ceilings()},
			&pool{clusters: []string{"*"}, hard: ceilings(), frozen: amounts{keyPods: random.Int64N(3)}})
		w.settle(t)
		for range 40 {
			s := w.slices[random.IntN(len(w.slices))]
			wish := demand{s.place, amounts{keyPods: 1, "limits.cpu": 1 + random.Int64N(1500)}, 1}
			switch random.IntN(10) {
			case 0:
				s.used = amounts{}
			case 1:
				p := w.pools[random.IntN(len(w.pools))]
				p.hard = ceilings().only(p.hard.keys())
			default:
				granted, _ := w.settle(t, wish)
				if fits := w.hasRoomFor(wish); (granted[0] == 1) != fits || fits && !s.fits(wish.each) {
					t.Fatalf("%v fits: %t, and was granted %d: %v", wish, fits, granted[0], w)
				} else if fits {
					s.used.add(wish.each)
					met++
				}
			}
			w.settle(t)
			w.wantNoReserve(t)
		}
	}
	if met < 1000 {
		t.Errorf("only %d demands were met, which shows too little", met)
	}
}

func TestABusySpaceAmongIdleOnesGetsAllOfABudget(t *testing.T) {
	t.Parallel()
	w := newWorld(map[string]int{"east": 200}, &pool{clusters: []string{"east"}, hard: amounts{keyPods: 400}})
	w.settle(t)
	busy := w.slices[77]
	if _, closed := w.settle(t, demand{busy.place, amounts{keyPods: 1}, 3}); closed > 4 { // itself, one donor, and then two more
		t.Errorf("one more pod closed %d slices", closed)
	}
	if granted, _ := w.settle(t, demand{busy.place, amounts{keyPods: 1}, 1000}); granted[0] != 400 || busy.hard[keyPods] != 400 {
		t.Errorf("it was granted %d, and its slice holds %v", granted[0], busy.hard)
	}
}
