package audit_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestFileIsWrittenUnaskedAndAtShutdown(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithFakeClock())
	path := filepath.Join(srv.Config.DataDir, "audit.log")
	createTeam(t, srv.Admin(), "first")
	garrettest.Eventually(t, "the file has the event", func() bool { return len(eventsIn(t, path)) == 1 })
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v and %v, want a file of mode 0600", info, err)
	}
	createTeam(t, srv.Admin(), "last")
	srv.Restart(t)
	wantEvents(t, eventsIn(t, path), "apiVersion kind objectRef.name", "audit.k8s.io/v1 Event first", "audit.k8s.io/v1 Event last")
	wantEvents(t, events(t, srv.Admin(), ""), "objectRef.name", "first", "last")
}

func TestDashIsStandardOutput(t *testing.T) {
	t.Parallel()
	process := garrettest.Serve(t)
	configure(t, process.Admin(), `audit: {path: "-"}`)
	createTeam(t, process.Admin(), "ops")
	garrettest.Eventually(t, "the process prints the event", func() bool {
		return strings.Contains(process.Logs.String(), `"objectRef":{"resource":"teams","name":"ops"`)
	})
}

func TestRotation(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	configure(t, srv.Admin(), "audit: {level: 4, path: trail/events.log, maxSize: 1, maxBackups: 2, compress: true}")
	createBulky(t, srv.Admin(), 40)
	srv.Stop(t)

	folder := filepath.Join(srv.Config.DataDir, "trail")
	garrettest.Eventually(t, "only the file and two compressed backups are left", func() bool {
		all, _ := filepath.Glob(filepath.Join(folder, "*"))
		compressed, _ := filepath.Glob(filepath.Join(folder, "events-*.log.gz"))
		return len(all) == 3 && len(compressed) == 2
	})
	current := eventsIn(t, folder, "events.log")
	if len(current) == 0 || len(current) > 8 {
		t.Fatalf("the file has %d events of 120 KB, want up to a megabyte of them", len(current))
	}
	wantEvents(t, current[len(current)-1:], "objectRef.name", "bulky-39")
}

func TestBrokenFileIsReportedAndSparesTheJournal(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin, path := srv.Admin(), filepath.Join(srv.Config.DataDir, "audit.log")
	if err := os.Mkdir(path, 0o700); err != nil {
		t.Fatal(err)
	}
	createTeam(t, admin, "unfiled")
	wantEvents(t, events(t, admin, ""), "objectRef.name", "unfiled")
	admin.Get(t, "/metrics").Want(t, http.StatusOK, `garret_audit_events_lost_total{to="file"} 1`, `garret_audit_events_lost_total{to="journal"} 0`)
	if !strings.Contains(srv.Logs.String(), "audit.log is not a regular file") {
		t.Error("the log does not say why events are lost")
	}

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	createTeam(t, admin, "filed")
	srv.Stop(t)
	wantEvents(t, eventsIn(t, path), "objectRef.name", "filed")
}

func TestReplicasShareTheConfigAndTheJournal(t *testing.T) {
	t.Parallel()
	first := garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	second := garrettest.Start(t, garrettest.ReplicaOf(first))
	configure(t, first.Admin(), "audit: {level: 3, path: moved.log}")
	createTeam(t, second.Admin(), "ops")
	garrettest.Eventually(t, "the other replica lists the event", func() bool { return len(events(t, first.Admin(), "resource=teams")) > 0 })
	wantEvents(t, events(t, first.Admin(), "resource=teams"), "requestObject.metadata.name", "ops")
	wantEvents(t, about("teams", eventsIn(t, second.Config.DataDir, "moved.log")), "level", "Request")
	wantEvents(t, about("teams", eventsIn(t, first.Config.DataDir, "moved.log")), "level")
}
