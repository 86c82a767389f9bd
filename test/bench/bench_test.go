package main

import (
	"errors"
	"io"
	"regexp"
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
	args = append(args, "-rows", "create,get,list,label,watch,memory,ready,scale")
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

func TestFleetWorkloadRuns(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	args := strings.Fields("-rows fleet -requests 20 -new-spaces 2 -megabytes 2 -spaces 12")
	err := run(t.Context(), append(args, "-garret", garrettest.Binary(t), "-dir", t.TempDir()), &out)
	if err != nil && !errors.Is(err, errMissed) {
		t.Fatal(err)
	}
	for _, want := range []string{"adds 1000 µs", "adds 5000 µs", "Garret's CPU", "first pod", "Answer of 2 MB", "5 spaces among 12", "0.0 requests met"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:%s", want, &out)
		}
	}
}

// The benchmark itself fails on a round that does not fill the budget, on a refusal
// that does not name it, and on slices that add up to more. An overrun only misses
// a target, since Kubernetes has rare ones of its own.
func TestBudgetsHoldUnderContention(t *testing.T) {
	t.Parallel()
	wantRows(t, "-rows contention -contests 3", `Native quotas alone +\d +1\d +0 `, `One cluster +\d +1\d +[1-9]`, `Two clusters +\d +1\d +[1-9]`)
}

func TestBudgetAndSleepWorkloadsRun(t *testing.T) {
	t.Parallel()
	wantRows(t, "-rows waits,idle -samples 2 -back-off 1s -spaces 24 -idle 2s",
		`must grow first, median +[1-9]`, `has its pods, slowest +[1-9]`, `first pod, slowest +[1-9]`, `first pod, after 1s of refusals +[1-9]`,
		`24 spaces .* cluster +0.0 writes`, `etcd +0.0 writes`, `of a core +\d`)
}

func wantRows(t *testing.T, args string, patterns ...string) {
	t.Helper()
	var out strings.Builder
	err := run(t.Context(), append(strings.Fields(args), "-garret", garrettest.Binary(t), "-dir", t.TempDir()), &out)
	if err != nil && !errors.Is(err, errMissed) {
		t.Fatal(err)
	}
	t.Log(&out)
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("the report lacks %q", pattern)
		}
	}
}

func TestContentionVerdicts(t *testing.T) {
	t.Parallel()
	for overruns, met := range []bool{true, true, false} {
		r := report{out: io.Discard}
		r.contention(options{contests: 10}, []outcome{{overruns: 1}, {overruns: overruns}})
		if (r.err() == nil) != met {
			t.Errorf("%d overruns beside the control's one got %v", overruns, r.err())
		}
	}
}

func TestFleetVerdicts(t *testing.T) {
	t.Parallel()
	for want, line := range map[string]fleetLine{
		"adds 2.0 x met":    {straight: figure{value: 5}, through: figure{value: 7}, addsAtMost: 2},
		"adds 2.0 x MISSED": {straight: figure{value: 5}, through: figure{value: 8}, addsAtMost: 2},
		"6.0 x MISSED":      {straight: figure{value: 5}, through: figure{value: 7}, atMost: 6},
		"0.0 x MISSED":      {through: figure{value: 1}},
	} {
		var out strings.Builder
		r := report{out: &out}
		line.unit = unit{"x", 1}
		r.fleet([]fleetLine{line})
		if !strings.Contains(out.String(), want) || (r.err() == nil) != strings.HasSuffix(want, "met") {
			t.Errorf("got error %v and%swant %q", r.err(), &out, want)
		}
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
