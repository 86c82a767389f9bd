package process_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestKillLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	p := garrettest.Serve(t)
	admin := p.Admin()
	var acknowledged sync.Map // the answer, by name
	for round := range 3 {
		var writers sync.WaitGroup
		var count atomic.Int64
		for writer := range 8 {
			writers.Go(func() {
				for i := 0; ; i++ {
					name := fmt.Sprintf("team-%d-%d-%d", round, writer, i)
					answer, err := admin.Try(t.Context(), http.MethodPost, "teams", team(name))
					if err != nil {
						return
					}
					acknowledged.Store(name, answer.Body)
					count.Add(1)
				}
			})
		}
		garrettest.Eventually(t, "writes are under way", func() bool { return count.Load() >= 50 })
		p.Stop(t, syscall.SIGKILL)
		writers.Wait()
		p.Start(t)
	}
	for name, body := range acknowledged.Range {
		if got := admin.Get(t, fmt.Sprint("teams/", name)); got.Body != body {
			t.Fatalf("got %s, want %s", got.Body, body)
		}
	}
}

func TestTermDrainsRequestsAndEndsWatches(t *testing.T) {
	t.Parallel()
	p := garrettest.Serve(t)
	admin, ctx := p.Admin(), garrettest.Context(t)
	watch := admin.Watch(t, "teams?labelSelector=absent")
	stream, err := managementv1.NewTeamServiceClient(admin.Conn(t)).WatchTeams(ctx, &commonv1.WatchRequest{LabelSelector: "absent"})
	must(t, err)
	_, err = stream.Header()
	must(t, err)

	// With Expect, the client takes the first bytes only once a handler is reading.
	body, sender := io.Pipe()
	patient := admin.WithHeader("Expect", "100-continue").WithTransport(t, func(transport *http.Transport) {
		transport.ExpectContinueTimeout = garrettest.Patience
	})
	var answer *garrettest.Response
	answered := make(chan error, 1)
	go func() {
		var err error
		answer, err = patient.Try(ctx, http.MethodPost, "teams", body)
		answered <- err
	}()
	_, err = io.WriteString(sender, `{"apiVersion":"management.loft.sh/v1","kind":"Team",`)
	must(t, err)

	p.Signal(t, syscall.SIGTERM)
	if _, err := stream.Recv(); status.Code(err) != codes.Unavailable {
		t.Errorf("the gRPC watch ended with %v, want Unavailable", err)
	}
	if event, err := watch.Recv(); !errors.Is(err, io.EOF) && event.Type != "ERROR" {
		t.Errorf("got event %v and error %v, want an orderly end", event, err)
	}
	_, err = io.WriteString(sender, `"metadata":{"name":"last"}}`)
	must(t, errors.Join(err, sender.Close(), <-answered))
	answer.Want(t, http.StatusCreated)
	if code := p.Wait(t); code != 0 {
		t.Errorf("got exit code %d, want 0", code)
	}
}

// cramp leaves etcd only that much room, and returns the system's words for
// running out of it. Where a user may not mount a small disk in a namespace of
// their own, a limit on the size of each file stands in.
func cramp(p *garrettest.Process, diskMiB, fileMiB int) (cause string) {
	const mount = `mkdir -p "$0" && mount -t tmpfs -o mode=700,size=%dm tmpfs "$0" && exec "$@"`
	p.Wrapper = []string{"unshare", "-Urm", "sh", "-c", fmt.Sprintf(mount, diskMiB), filepath.Join(p.DataDir, "etcd")}
	if exec.Command(p.Wrapper[0], append(p.Wrapper[1:], "true")...).Run() == nil {
		return syscall.ENOSPC.Error()
	}
	p.Wrapper = []string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, fileMiB<<20/512), "sh"}
	return syscall.EFBIG.Error()
}

func TestFullDiskIsNamed(t *testing.T) {
	t.Parallel()
	t.Run("at the start", func(t *testing.T) {
		t.Parallel()
		p := garrettest.NewProcess(t)
		cause := cramp(p, 1, 1)
		p.Launch(t)
		wantFailure(t, p, cause, p.DataDir)
	})
	t.Run("while serving", func(t *testing.T) {
		t.Parallel()
		p := garrettest.NewProcess(t)
		cause := cramp(p, 126, 62) // etcd sets aside two log files of 61 MiB
		p.Start(t)
		large := team("").With("metadata.generateName", "large-").With("spec.description", strings.Repeat("x", 1<<20))
		garrettest.Eventually(t, "a write fails", func() bool {
			answer, err := p.Admin().Try(t.Context(), http.MethodPost, "teams", large)
			return err != nil || answer.Code != http.StatusCreated
		})
		wantFailure(t, p, cause)
	})
}
