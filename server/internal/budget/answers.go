package budget

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/spaces"
)

// This file is how the leader answers claims.

// grantPatience is how long granted room is kept for a claimant who has not said that they are done.
const grantPatience = 3 * time.Second

// wait is a claim as the leader has seen it.
type wait struct {
	claim

	key             string
	since, answered time.Time
	// recounted has the slices that have been counted since it came.
	recounted map[place]bool
}

// pendingClaims returns the owner's claims that have no answer, the oldest first. It deletes those that were abandoned.
func (r *round) pendingClaims(ctx context.Context) (pending []*wait) {
	present := map[string]*wait{}
	for key, stored := range r.claims.Under(r.owner + "/") {
		w := r.claimed[key]
		if w == nil {
			w = &wait{key: key, since: time.Now(), recounted: map[place]bool{}}
			r.owners.AddAfter(r.owner, 2*claimPatience)
		}
		w.claim, present[key] = *stored, w
		if time.Since(w.since) >= 2*claimPatience {
			_ = r.claims.Change(ctx, key, func(*claim) *claim { return nil }) // the next round tries again
		} else if !w.Answered {
			pending = append(pending, w)
		}
	}
	r.claimed = present
	slices.SortFunc(pending, func(a, b *wait) int { return a.since.Compare(b.since) })
	return pending
}

func (r *round) grantsHoldFor() (longest time.Duration) {
	for _, w := range r.claimed {
		if w.Answered && w.Refusal == "" && !w.answered.IsZero() {
			longest = max(longest, grantPatience-time.Since(w.answered))
		}
	}
	return longest
}

func (r *round) answer(ctx context.Context, w *wait, refusal string) error {
	w.answered = time.Now()
	return r.claims.Change(ctx, w.key, func(current *claim) *claim {
		if current == nil {
			return nil
		}
		next := *current
		next.Answered, next.Refusal = true, refusal
		return &next
	})
}

// answerAll lets the answers share etcd's fsyncs.
func (r *round) answerAll(ctx context.Context, refusals map[*wait]string) error {
	var answering errgroup.Group
	answering.SetLimit(32)
	for w, refusal := range refusals {
		answering.Go(func() error { return r.answer(ctx, w, refusal) })
	}
	return answering.Wait()
}

// grant answers the claims for which there is room now, and returns those for which the pools have none.
func (r *round) grant(ctx context.Context, claims []*wait, room []int64) (granted bool, unmet []*wait, err error) {
	answers := map[*wait]string{}
	for i, w := range claims {
		switch s := r.sliceAt(w.place()); {
		case s != nil && s.leaving:
			answers[w] = "the space is being deleted"
		case s != nil && s.fixed: // it will be tried again
		case s != nil && room[i] > 0, s == nil && slices.Contains(r.spaces[w.Cluster], w.Namespace):
			answers[w], granted = "", true
		case s != nil:
			unmet = append(unmet, w)
		case r.quotaOf(r.rights, w.Cluster) == nil:
			answers[w] = "the space's owner has no access to the cluster, so its share of a budget cannot grow"
		case r.hasLost(ctx, w):
			answers[w] = "the space has been deleted or transferred meanwhile"
		} // otherwise the cluster's session has yet to learn of the space
	}
	return granted, unmet, r.answerAll(ctx, answers)
}

// answerEarlier answers the claims that have waited through a move, if they need no other. Or a stream of new ones would keep them waiting.
func (r *round) answerEarlier(ctx context.Context, claims []*wait, demands []demand) (granted bool, doubtful []*slice, err error) {
	earlier := 0
	for earlier < len(claims) && claims[earlier].since.Before(r.moved) {
		earlier++
	}
	if earlier == 0 {
		return false, nil, nil
	}
	planned := planMove(r.pools, r.slices, demands[:earlier])
	if planned.urgent {
		return false, nil, nil
	}
	granted, unmet, err := r.grant(ctx, claims[:earlier], planned.granted)
	doubtful, failure := r.refuse(ctx, unmet, false)
	return granted, doubtful, errors.Join(err, failure)
}

// hasLost asks the cluster about a space that the cache has not shown as the owner's for a while.
func (r *round) hasLost(ctx context.Context, w *wait) bool {
	at := r.sites[w.Cluster]
	if r.owners.AddAfter(r.owner, calm); at == nil || time.Since(w.since) < calm {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, landing)
	defer cancel()
	namespace, err := cluster.Namespaces.Get(ctx, at.Link, "", w.Namespace)
	_, holder := spaces.OwnerOf(namespace)
	return apierror.IgnoreNotFound(err) == nil && (holder != r.rights.Meta().GetUid() || namespace.DeletionTimestamp != nil)
}

// refuse answers the claims that cannot be met, unless some slice may be charged
// for a creation that failed. It returns those slices, which have to be counted first.
func (r *round) refuse(ctx context.Context, unmet []*wait, stalled bool) (doubtful []*slice, err error) {
	if len(unmet) == 0 && !stalled {
		return nil, nil
	}
	for _, s := range r.slices {
		exact, failure := r.isExact(ctx, s)
		if err = errors.Join(err, failure); !exact && (stalled || slices.ContainsFunc(unmet, func(w *wait) bool { return !w.recounted[s.place] })) {
			doubtful = append(doubtful, s)
		}
	}
	answers := map[*wait]string{}
	for _, w := range unmet {
		if !slices.ContainsFunc(doubtful, func(s *slice) bool { return !w.recounted[s.place] }) {
			answers[w] = r.refusalOf(w.claim)
		}
	}
	maps.DeleteFunc(answers, func(_ *wait, refusal string) bool { return refusal == "" })
	return doubtful, errors.Join(err, r.answerAll(ctx, answers))
}

// isExact closes nothing. For what pods use, their number tells.
func (r *round) isExact(ctx context.Context, s *slice) (bool, error) {
	at := r.sites[s.cluster]
	quota := at.slices.Get(s.namespace, sliceName)
	if s.fixed || quota == nil || r.counted[s.place] == quota.ResourceVersion || (amounts{}).covers(s.used.only(s.keys)) {
		return true, nil
	}
	if slices.ContainsFunc(s.keys, func(key string) bool { return !isOfPods(key) && s.used[key] > 0 }) {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, landing)
	defer cancel()
	pods, err := at.countPods(ctx, s.namespace)
	if err != nil || pods < s.used[keyPods] {
		return err != nil, err
	}
	r.counted[s.place] = quota.ResourceVersion
	return true, nil
}

func isOfPods(key string) bool {
	if strings.HasPrefix(key, "requests.") || strings.HasPrefix(key, "limits.") {
		return key != "requests.storage"
	}
	return slices.Contains([]string{keyPods, "cpu", "memory", "ephemeral-storage"}, key)
}

// refusalOf returns "" if the claim fails only because of others that are ahead of it.
func (r *round) refusalOf(asked claim) string {
	for _, p := range r.pools {
		used, short := amounts{}, amounts{}
		for key, amount := range asked.Need {
			used[key] = sumOver(p, r.slices, func(s *slice) int64 { return s.used[key] })
			if p.limits(asked.Cluster, key) && used[key]+p.frozen[key]+amount > p.hard[key] {
				short[key] = amount
			}
		}
		if len(short) == 0 {
			continue
		}
		refusal := p.refusal(r.owner, p.hard, used, short)
		if frozen := p.frozen.only(short.keys()); !(amounts{}).covers(frozen) {
			refusal += ", held in clusters that Garret cannot work in: " + frozen.String()
		}
		return refusal
	}
	return ""
}
