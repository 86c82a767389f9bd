package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// The sizes are far too small for figures. This keeps the workload and its checks of the answers working.
func TestWorkloadRunsOnGarret(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	args := strings.Fields("-servers rest,grpc -teams 100 -watchers 3 -tenants 12 -changes 40 -rounds 1 -round 20ms")
	err := run(t.Context(), append(args, "-garret", garrettest.Binary(t), "-dir", t.TempDir()), &out)
	if err != nil && !errors.Is(err, errMissed) {
		t.Fatal(err)
	}
	comparison, scale, _ := strings.Cut(out.String(), "times the teams")
	scale, tenants, _ := strings.Cut(scale, "Tenants:")
	if !strings.Contains(tenants, "a tenant, all in sight") || !strings.Contains(tenants, "12 watches") {
		t.Errorf("the tenants' rows are missing:\n%s", tenants)
	}
	if got := strings.Count(comparison, "Garret, gRPC"); got != len(rows) {
		t.Errorf("got %d rows over gRPC, want %d:\n%s", got, len(rows), comparison)
	}
	if got := strings.Count(scale, "1.5× "); got != len(scaleRows) {
		t.Errorf("got %d verdicts on scale, want %d:\n%s", got, len(scaleRows), scale)
	}
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name, row    string
		kube, garret figure
		want         string
	}{
		{"at the ratio", "get", figure{value: 600}, figure{value: 100}, "6× met"},
		{"below the ratio", "get", figure{value: 599}, figure{value: 100}, "6× MISSED"},
		{"no tick counted", "get", figure{value: 600}, figure{rough: true}, "6× UNKNOWN"},
		{"quick start", "ready", figure{value: 1}, figure{value: float64(time.Second)}, "1000 ms met"},
		{"slow start", "ready", figure{value: float64(time.Hour)}, figure{value: float64(2 * time.Second)}, "1000 ms MISSED"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			r := report{out: &out}
			r.comparison(options{rows: []string{tc.row}}, map[string]column{"kube": {tc.row: tc.kube}, "rest": {tc.row: tc.garret}})
			if !strings.Contains(out.String(), tc.want) || (r.err() == nil) != strings.HasSuffix(tc.want, "met") {
				t.Errorf("got error %v and%swant %q", r.err(), &out, tc.want)
			}
		})
	}
}
