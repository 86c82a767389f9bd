package sieve

import (
	"crypto/sha256"

	"k8s.io/apimachinery/pkg/util/sets"
)

// fingerprint tells one sight from another.
type fingerprint [sha256.Size]byte

func fingerprintOf(sight sets.Set[string]) fingerprint {
	var names []byte
	for _, name := range sets.List(sight) {
		names = append(append(names, name...), '/')
	}
	return sha256.Sum256(names)
}

// gaze follows a caller's sight, and asks for it only when it may have changed.
type gaze struct {
	ask     func() (sets.Set[string], <-chan struct{})
	sight   sets.Set[string]
	digest  fingerprint
	changed <-chan struct{}
}

func newGaze(ask func() (sets.Set[string], <-chan struct{})) *gaze {
	sight, changed := ask()
	return &gaze{ask: ask, sight: sight, digest: fingerprintOf(sight), changed: changed}
}

func (g *gaze) refresh() {
	select {
	case <-g.changed:
	default:
		return
	}
	before := g.sight
	if g.sight, g.changed = g.ask(); !g.sight.Equal(before) {
		g.digest = fingerprintOf(g.sight)
	}
}

// sees says whether the caller may read a namespace at this moment.
func (g *gaze) sees(namespace string) bool {
	g.refresh()
	return g.sight.Has(namespace)
}
