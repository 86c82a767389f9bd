package sieve

import (
	"math"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
)

// ledgerSize bounds the ledger to a few megabytes. To be forgotten costs a
// viewer at most one more list.
const ledgerSize = 1 << 14

// ledger remembers which versions went out under which sight. A client that
// resumes names only a version, and what it holds depends on both.
type ledger struct {
	mu      sync.Mutex
	records *lru.Cache // from subject to *record
}

func newLedger() *ledger { return &ledger{records: lru.New(ledgerSize)} }

type subject struct {
	viewer   string
	resource schema.GroupResource
}

type record struct {
	sight        fingerprint
	since, until uint64 // the range of versions that went out under this sight
	foreign      uint64 // the highest version that went out under another
	listed       uint64 // the version of the last fresh list
}

// never is above every version.
const never = math.MaxUint64

// account is one subject's part of the ledger.
type account struct {
	ledger      *ledger
	subject     subject
	steadySince uint64
}

func (a account) update(sight fingerprint, change func(*record)) {
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()
	found, _ := a.ledger.records.Get(a.subject)
	r, ok := found.(*record)
	if !ok {
		r = &record{sight: sight, since: never, listed: never}
		a.ledger.records.Add(a.subject, r)
	}
	if r.sight != sight {
		*r = record{sight: sight, since: never, until: r.until, foreign: r.until, listed: never}
	}
	change(r)
}

// admits says whether a client that holds a version got it under this sight.
func (a account) admits(sight fingerprint, version string) (ok bool) {
	v := ordinal(version)
	a.update(sight, func(r *record) {
		ok = v == r.listed || v > r.foreign && (v >= a.steadySince || r.since <= v && v <= r.until)
	})
	return ok
}

// served notes a version before a client gets it.
func (a account) served(sight fingerprint, version string) {
	v := ordinal(version)
	a.update(sight, func(r *record) { r.since, r.until = min(r.since, v), max(r.until, v) })
}

// listed notes the version of a fresh list. A watch from there is admitted even
// if another sight saw the same version, as happens when a team changes while
// the cluster is still: listing again would get its client no further.
func (a account) listed(sight fingerprint, version string) {
	v := ordinal(version)
	a.update(sight, func(r *record) { r.since, r.until, r.listed = min(r.since, v), max(r.until, v), v })
}

// turned notes that a watch changes to this sight at a version. A client that
// resumes from there may have missed some of the difference.
func (a account) turned(sight fingerprint, version string) {
	v := ordinal(version)
	a.update(sight, func(r *record) {
		r.until, r.foreign = max(r.until, v), max(r.foreign, v)
		if r.listed <= v {
			r.listed = never
		}
	})
}

// ordinal is 0 for the versions of those aggregated APIs that do not count.
func ordinal(version string) uint64 {
	v, err := strconv.ParseUint(version, 10, 63)
	if err != nil {
		return 0
	}
	return v
}
