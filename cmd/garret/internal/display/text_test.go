package display_test

import (
	"testing"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

func TestBar(t *testing.T) {
	t.Parallel()
	for want, amounts := range map[string][2]float64{
		"[--------------------] 0%":   {0, 4},
		"[#-------------------] 0%":   {1, 1000},
		"[###################-] 99%":  {999, 1000},
		"[####################] 100%": {4, 4},
		"[####################] 150%": {6, 4},
		"[####################]":      {0, 0},
	} {
		if got := display.Bar(amounts[0], amounts[1]); got != want {
			t.Errorf("%v: got %s, want %s", amounts, got, want)
		}
	}
}
