package api_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

type teamStream = grpc.ServerStreamingClient[managementv1.TeamEvent]

// watchTeams returns once the server has accepted or refused the watch.
func watchTeams(t *testing.T, teams managementv1.TeamServiceClient, request *commonv1.WatchRequest) teamStream {
	t.Helper()
	stream, err := teams.WatchTeams(garrettest.Context(t), request, grpc.WaitForReady(true))
	must(t, err)
	_, err = stream.Header()
	must(t, err)
	return stream
}

func wantEvent(t *testing.T, stream teamStream, eventType, name string) *commonv1.ObjectMeta {
	t.Helper()
	event, err := stream.Recv()
	metadata := event.GetObject().GetMetadata()
	if err != nil || event.GetType() != eventType || metadata.GetName() != name {
		t.Fatalf("got %s %q and error %v, want %s %q", event.GetType(), metadata.GetName(), err, eventType, name)
	}
	return metadata
}

func TestBookmarks(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithFakeClock())
	admin := srv.Admin()
	teams := managementv1.NewTeamServiceClient(admin.Conn(t))
	marked := create(t, admin, member("marked", "a"))
	restOn, restOff := admin.Watch(t, "teams?labelSelector=set=marked&allowWatchBookmarks=true"), admin.Watch(t, "teams?labelSelector=set=marked")
	grpcOn := watchTeams(t, teams, &commonv1.WatchRequest{LabelSelector: "set=marked"})
	grpcOff := watchTeams(t, teams, &commonv1.WatchRequest{LabelSelector: "set=marked", AllowWatchBookmarks: new(false)})
	allGet := func(eventType string) {
		t.Helper()
		restOn.Want(t, eventType, "a")
		restOff.Want(t, eventType, "a")
		wantEvent(t, grpcOn, eventType, "a")
		wantEvent(t, grpcOff, eventType, "a")
	}
	allGet("ADDED")

	var resume string
	for round := range 2 {
		// A write to another kind moves the version too, or an idle watch would fall out of history.
		elsewhere := create(t, admin, garrettest.Manifest("App", fmt.Sprint("app-", round)))
		srv.Clock.Step(20 * time.Second)
		resume = restOn.Want(t, "BOOKMARK", "").Version()
		for _, version := range []string{resume, wantEvent(t, grpcOn, "BOOKMARK", "").GetResourceVersion()} {
			if order, err := resourceversion.CompareResourceVersion(version, elsewhere.Version()); err != nil || order < 0 {
				t.Errorf("a bookmark has version %q after a write at %s", version, elsewhere.Version())
			}
		}
	}
	srv.Clock.Step(19 * time.Second)
	describe(t, admin, marked, "changed")
	allGet("MODIFIED")
	admin.Watch(t, "teams?labelSelector=set=marked&resourceVersion="+resume).Want(t, "MODIFIED", "a")
}

func TestWatchOptionsOverGRPC(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	teams := managementv1.NewTeamServiceClient(admin.Conn(t))
	old := create(t, admin, member("watched", "old"))
	request := func(initial bool) *commonv1.WatchRequest {
		return &commonv1.WatchRequest{LabelSelector: "set=watched", SendInitialEvents: &initial, ResourceVersionMatch: "NotOlderThan"}
	}
	with, without := watchTeams(t, teams, request(true)), watchTeams(t, teams, request(false))
	wantEvent(t, with, "ADDED", "old")
	if end := wantEvent(t, with, "BOOKMARK", ""); end.GetAnnotations()["k8s.io/initial-events-end"] != "true" {
		t.Errorf("the bookmark does not end the initial events: %v", end)
	}

	left := admin.Put(t, urlOf(old), team("old")).Object(t)
	for _, stream := range []teamStream{with, without} {
		if last := wantEvent(t, stream, "DELETED", "old"); last.GetResourceVersion() != left.Version() || last.GetLabels()["set"] != "watched" {
			t.Errorf("got %v, want the state that last matched, at version %s", last, left.Version())
		}
	}
	_, err := watchTeams(t, teams, &commonv1.WatchRequest{LabelSelector: "set in"}).Recv()
	wantCode(t, err, codes.InvalidArgument)
}

func TestShutdownEndsWatches(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	teams := managementv1.NewTeamServiceClient(srv.Admin().Conn(t))
	before := create(t, srv.Admin(), member("ended", "before"))
	request := &commonv1.WatchRequest{LabelSelector: "set=ended", ResourceVersion: before.Version()}
	stream, watch := watchTeams(t, teams, request), srv.Admin().Watch(t, "teams?labelSelector=set=absent")

	srv.Stop(t)
	_, err := stream.Recv()
	wantCode(t, err, codes.Unavailable)
	if event, err := watch.Recv(); !errors.Is(err, io.EOF) && event.Type != "ERROR" {
		t.Errorf("got event %v and error %v, want an orderly end", event, err)
	}

	srv.Restart(t)
	create(t, srv.Admin(), member("ended", "after"))
	wantEvent(t, watchTeams(t, teams, request), "ADDED", "after")
}

func TestStalledWatchersAreCutOff(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithFakeClock())
	admin := srv.Admin()
	const set = "teams?labelSelector=set=flood"
	const window = 1 << 16 // so that a little data is enough to stall a stream
	healthy := admin.Watch(t, set)
	stalledREST := admin.WithTransport(t, func(transport *http.Transport) {
		transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: window}
	}).Watch(t, set)
	teams := managementv1.NewTeamServiceClient(admin.Conn(t, grpc.WithStaticStreamWindowSize(window)))
	stalledGRPC := watchTeams(t, teams, &commonv1.WatchRequest{LabelSelector: "set=flood"})
	for i := range 12 {
		flood := create(t, admin, member("flood", fmt.Sprint("flood-", i)).With("spec.description", strings.Repeat("x", window)))
		healthy.Want(t, "ADDED", flood.Name())
	}

	// Reading would end the stall, so the counter has to tell. It tells of the
	// REST watch only: a gRPC call lasts until its client has read the verdict.
	garrettest.Eventually(t, "a watch has ended", func() bool {
		srv.Clock.Step(5 * time.Second)
		return finishedCalls(t, admin, teamService+"WatchTeams") > 0
	})
	if err := drain(stalledREST.Recv); errors.Is(err, context.Canceled) {
		t.Error("the REST watch stayed open")
	}
	wantCode(t, drain(stalledGRPC.Recv), codes.Unavailable)
	healthy.Want(t, "ADDED", create(t, admin, member("flood", "afterwards")).Name())
}

// drain returns the error that ends a stream.
func drain[T any](recv func() (T, error)) error {
	for {
		if _, err := recv(); err != nil {
			return err
		}
	}
}
