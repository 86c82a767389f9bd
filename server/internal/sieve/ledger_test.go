package sieve

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	narrow = fingerprintOf(sets.New("a"))
	wide   = fingerprintOf(sets.New("a", "b"))
)

func newAccount(steadySince uint64) account {
	return account{ledger: newLedger(), steadySince: steadySince}
}

func TestLedger(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name              string
		steadySince       uint64
		history           func(account)
		admitted, refused []string // under the wide sight
	}{
		{"unknown viewer", 20, func(account) {}, []string{"20", "21"}, []string{"19", "soon"}},
		{"listed and watched", never, func(a account) {
			a.listed(wide, "10")
			a.served(wide, "15")
		}, []string{"10", "12", "15"}, []string{"9", "16"}},
		{"served under another sight", 0, func(a account) { a.served(narrow, "15") }, []string{"16"}, []string{"10", "15"}},
		{"listed again in a still cluster", never, func(a account) {
			a.listed(narrow, "10")
			a.listed(wide, "10")
		}, []string{"10"}, []string{"9", "11"}},
		{"overtaken by a list under the old sight", 0, func(a account) {
			a.listed(narrow, "15")
			a.listed(wide, "13")
		}, []string{"13", "16"}, []string{"14", "15"}},
		{"amid a turn", 0, func(a account) {
			a.listed(wide, "15")
			a.turned(wide, "15")
			a.served(wide, "16")
		}, []string{"16"}, []string{"3", "15"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			a := newAccount(tc.steadySince)
			tc.history(a)
			for _, version := range tc.admitted {
				if !a.admits(wide, version) {
					t.Errorf("version %s is refused", version)
				}
			}
			for _, version := range tc.refused {
				if a.admits(wide, version) {
					t.Errorf("version %s is admitted", version)
				}
			}
		})
	}
}

// Requests overlap, so versions and sights reach the ledger in any order.
func TestLedgerRefusesWhatWentOutUnderAnotherSight(t *testing.T) {
	t.Parallel()
	sights := []fingerprint{narrow, wide, fingerprintOf(nil)}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		a := newAccount([]uint64{0, 15, never}[seed%3])
		heldUnder := map[string]fingerprint{}
		for _, v := range random.Perm(30) {
			version, sight := strconv.Itoa(v+1), sights[random.IntN(len(sights))]
			heldUnder[version] = sight
			if random.IntN(2) == 0 {
				a.served(sight, version)
			} else if a.listed(sight, version); !a.admits(sight, version) {
				t.Fatalf("seed %d: no watch can follow the list at %s", seed, version)
			}
			for held, under := range heldUnder {
				if under != sight && a.admits(sight, held) {
					t.Fatalf("seed %d: version %s is admitted under another sight", seed, held)
				}
			}
		}
	}
}
