package audit

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/storage"
)

// test/audit goes through the whole server. Here is what no client can bring about.

func newTrail(tb testing.TB) *Trail {
	dir, logger := tb.TempDir(), slog.New(slog.DiscardHandler)
	store, err := storage.Open(tb.Context(), storage.Config{DataDir: dir, Logger: logger, Clock: clock.RealClock{}})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(store.Close)
	return New(store, dir, clock.RealClock{}, logger, prometheus.NewRegistry())
}

func teamRequest(verb string) Request {
	return Request{
		Call:   &rpc.Call{Request: httptest.NewRequest(http.MethodPost, "/apis/management.loft.sh/v1/teams", nil)},
		Action: schema.Action{Verb: verb, Group: "management.loft.sh", Version: "v1", Resource: "teams", Name: "ops"},
		Method: schema.Methods(v1.File_garret_management_v1_team_proto.Services().Get(0))[0],
		User: &commonv1.KubeUser{
			Username: "ines@example.org", Groups: []string{"system:authenticated", "loft:user:ines"},
			Extra: map[string]*commonv1.Strings{"garret.io/user": {Items: []string{"ines"}}},
		},
	}
}

func TestPolicyTellsTargetsAndClustersApartAndRecordsPanics(t *testing.T) {
	t.Parallel()
	trail := newTrail(t)
	trail.Configure(&v1.Audit{Policy: &v1.AuditPolicy{OmitStages: []string{stageReceived}, Rules: []*v1.AuditPolicyRule{
		{Level: levelRequest, RequestTargets: []string{"Management"}},
		{Level: levelMetadata, Clusters: []string{"east"}, Users: []string{"ines"}},
	}}})
	request := teamRequest(schema.VerbGet)
	for _, request.Action.Cluster = range []string{"east", "west", ""} {
		request.Action.InCluster = request.Action.Cluster != ""
		trail.Begin(request).End(nil, fmt.Errorf("%w: with private words", ErrPanic))
	}
	list, err := trail.list(t.Context(), &commonv1.ListRequest{})
	var got []string
	for _, event := range slices.Backward(list.GetItems()) {
		status := event.GetStatus()
		got = append(got, fmt.Sprintf("%s %s %s %d", clusterOf(status), status.GetLevel(), status.GetStage(), status.GetResponseStatus().GetCode()))
	}
	want := []string{"east Metadata Panic 500", " Request Panic 500"}
	if err != nil || !slices.Equal(got, want) || strings.Contains(list.String(), "private") {
		t.Errorf("got %v and %v, want %q without the panic's text", list, err, want)
	}
}

func TestFailedFlushIsMadeGoodByTheNext(t *testing.T) {
	t.Parallel()
	trail := newTrail(t)
	trail.Begin(teamRequest(schema.VerbCreate)).End(nil, nil)
	ended, end := context.WithCancel(t.Context())
	end()
	if trail.flush(ended) == nil {
		t.Fatal("a flush with an ended context succeeded")
	}
	if list, err := trail.list(t.Context(), &commonv1.ListRequest{}); err != nil || len(list.GetItems()) != 1 {
		t.Errorf("got %v and %v, want the event once", list, err)
	}
}

func TestFullBacklogHoldsRequestsAndThenLosesEvents(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var logs strings.Builder
		queue := newBacklog(newOutlets(slog.New(slog.NewTextHandler(&logs, nil)), prometheus.NewRegistry()).backlog)
		filling := &entry{requestBody: strings.Repeat("x", maxBacklogBytes)}
		queue.add(filling)
		go queue.add(filling)
		synctest.Wait()
		if got := len(queue.take()); got != 1 {
			t.Fatalf("a full backlog has %d entries, want 1", got)
		}
		synctest.Wait()
		queue.add(&entry{}) // full again, and nobody makes room
		if got := queue.take(); !slices.Equal(got, []*entry{filling}) || !strings.Contains(logs.String(), errBacklogFull.Error()) {
			t.Errorf("got %d entries and the log %q, want only the one that found room, and a complaint", len(got), logs.String())
		}
	})
}

func BenchmarkRequest(b *testing.B) {
	trail, reply := newTrail(b), &v1.Team{}
	for name, verb := range map[string]string{"unrecorded": schema.VerbGet, "recorded": schema.VerbCreate} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			request := teamRequest(verb)
			for i := 0; b.Loop(); i++ {
				if trail.Begin(request).End(reply, nil); i%500 == 0 {
					trail.backlog.take()
				}
			}
		})
	}
}

// BenchmarkRequestAndWriting adds the work that is done away from the request.
func BenchmarkRequestAndWriting(b *testing.B) {
	trail, request, reply := newTrail(b), teamRequest(schema.VerbCreate), &v1.Team{}
	b.ReportAllocs()
	for i := 1; b.Loop(); i++ {
		if trail.Begin(request).End(reply, nil); i%500 == 0 {
			if err := trail.flush(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	}
}
