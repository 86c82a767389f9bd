package sleep_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// whileDown stops Garret, and returns when it serves the space again.
func (s *space) whileDown(meanwhile func()) {
	s.t.Helper()
	garret.Get(s.t).Stop(s.t)
	func() {
		defer garret.Get(s.t).Restart(s.t) // also after a failure, for the other tests
		meanwhile()
	}()
	fleettest.AwaitCode(s.t, s.owner, s.namespace(), http.StatusOK)
}

func (s *space) deleted() bool {
	s.t.Helper()
	answer := s.Direct.Get(s.t, s.namespace())
	return answer.Code == http.StatusNotFound || answer.Object(s.t).At("metadata.deletionTimestamp") != nil
}

func TestSchedulesFireInTheirZonesAndOnceAfterAnOutage(t *testing.T) {
	midnight := now(t).UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
	at := func(hours int) time.Time { return midnight.Add(time.Duration(hours) * time.Hour) }
	until := func(hours int) { garret.Get(t).Clock.SetTime(at(hours)) }
	until(0)
	named := newSpace(t, "tokyo")
	fixed := spaceOf(t, named.Cluster, named.owner, "fixed")
	named.set("sleep-schedule", "0 19 * * *", "wakeup-schedule", "0 7 * * *", "timezone", "Asia/Tokyo")
	fixed.set("sleep-schedule", "CRON_TZ=America/Lima 0 19 * * *", "wakeup-schedule", "0 7 * * *", "timezone", "JST#32400")
	both := func(sleepType string, nextSleep, nextWakeup int) {
		t.Helper()
		for _, s := range []*space{named, fixed} {
			s.await("scheduledSleep", unix(at(nextSleep)))
			s.await("scheduledWakeup", unix(at(nextWakeup)))
			s.await("sleepType", sleepType)
		}
	}
	both("", 10, 22)
	until(10)
	both("scheduledSleep", 34, 22)
	until(22)
	both("", 34, 46)
	named.await("sleptLastSevenDays", "7.14")
	named.await("sleptLastThirtyDays", "1.67")

	named.whileDown(func() { until(60) }) // a sleep, a wakeup and a sleep
	both("scheduledSleep", 82, 70)
	named.wake()
	named.stays("sleepType", "")
}

func TestAnIdleSpaceIsDeletedOnlyAfterItsNotice(t *testing.T) {
	s := newSpace(t, "doomed")
	broken, kept := spaceOf(t, s.Cluster, s.owner, "broken", "delete-after", "14400"), spaceOf(t, s.Cluster, s.owner, "kept", "delete-after", "14400")
	s.Direct.Patch(t, broken.namespace(), types.MergePatchType, annotating("sleep-after", "soon")).Want(t, http.StatusOK)
	s.Direct.Patch(t, kept.namespace(), types.MergePatchType, object{}.With("metadata.annotations", object{"loft.sh/non-deletable": "true"})).Want(t, http.StatusOK)
	broken.awaitProblem("sleep-after")
	kept.awaitProblem("non-deletable")
	s.use()
	s.await("lastActivity", unix(now(t)))

	pass(t, 100*time.Hour)
	s.set("delete-after", "14400") // the time before a rule does not count
	s.stays("scheduledDeletion", "")
	pass(t, time.Hour)
	s.whileDown(func() { pass(t, 100*time.Hour) }) // nor does an outage
	s.stays("scheduledDeletion", "")
	pass(t, 2*time.Hour)
	s.await("scheduledDeletion", unix(now(t).Add(time.Hour)))

	notice := "will be deleted at " + now(t).Add(time.Hour).UTC().Format(time.RFC3339)
	garrettest.Eventually(t, "an Event announces it", func() bool { return strings.Contains(s.get("events").Text("items"), notice) })
	for _, kind := range []string{"space", "namespace"} {
		if output, err := s.owner.TryKubectl(t, "get", kind, s.name); err != nil || !strings.Contains(output, "Warning: ") || !strings.Contains(output, notice) {
			t.Errorf("kubectl get %s gives no warning (%v): %s", kind, err, output)
		}
	}
	s.use()
	s.await("scheduledDeletion", "")

	pass(t, 100*time.Hour) // however late the notice comes, it is given in full
	s.await("scheduledDeletion", unix(now(t).Add(time.Hour)))
	pass(t, time.Hour-time.Second)
	if s.settle(); s.deleted() {
		t.Fatal("it is deleted early")
	}
	backup := s.Direct.Get(t, s.namespace()).Object(t)
	pass(t, time.Second)
	garrettest.Eventually(t, "it is deleted", s.deleted)

	restored := &space{s.Cluster, t, "restored", s.owner}
	s.Direct.Post(t, fleettest.Namespaces, object{}.With("metadata", object{
		"name": restored.name, "labels": backup.At("metadata.labels"), "annotations": backup.At("metadata.annotations"),
	})).Want(t, http.StatusCreated)
	fleettest.AwaitCode(t, s.owner, fleettest.Spaces+"/restored", http.StatusOK)
	for _, other := range []*space{broken, kept, restored} {
		if other.stays("scheduledDeletion", ""); other.deleted() {
			t.Errorf("%s is deleted", other.name)
		}
	}
}

func TestIdleTimeStartsAtTheAdoption(t *testing.T) {
	cluster := dev.Get(t)
	s := &space{cluster, t, "legacy", cluster.Admin}
	s.Direct.Post(t, fleettest.Namespaces, annotating("sleep-after", "600", "delete-after", "7200", "last-activity", "1").With("metadata.name", s.name)).Want(t, http.StatusCreated)
	pass(t, 100*time.Hour)
	cluster.Tenant(t, "heir", "")
	adoption := fleettest.Space(s.name).With("spec.user", "heir").With("metadata.annotations", object{"garret.io/adopt": "true"})
	s.owner.Post(t, fleettest.Spaces, adoption).Want(t, http.StatusCreated)
	s.stays("sleepType", "")
	pass(t, 600*time.Second)
	s.await("sleepType", "inactivitySleep")
	s.stays("scheduledDeletion", "")
}

func TestUsageAddsUpWhatIsRequestedAndSaved(t *testing.T) {
	s := newSpace(t, "metered")
	other := s.Tenant(t, "unmetered", "")
	today := now(t).UTC()
	month := time.Date(today.Year(), today.Month()+2, 1, 0, 0, 0, 0, time.UTC)
	garret.Get(t).Clock.SetTime(month.Add(-time.Hour))
	requesting := []object{object{"name": "main", "image": "main"}.With("resources.requests", object{"cpu": "500m", "memory": "2Gi"})}
	s.create(workload("Deployment", "web", 3).With("spec.template.spec.containers", requesting), fleettest.Pod("bare").With("spec.containers", requesting))
	s.awaitPods("bare web web web")
	s.settle()
	pass(t, 2*time.Hour)
	s.sleep()
	s.await("runningPods", "[bare]")
	s.settle()
	pass(t, 4*time.Hour)

	const reviews = "/apis/garret.io/v1/usagereviews"
	report := func(client *garrettest.Client, spec object) string {
		for _, each := range client.Post(t, reviews, object{"spec": spec}).Object(t).Objects("status.owners") {
			if each.Text("user") == s.name {
				return strings.Join([]string{each.Text("used.cpuHours"), each.Text("used.memoryGibHours"), each.Text("saved.cpuHours"), each.Text("saved.memoryGibHours")}, " ")
			}
		}
		return ""
	}
	server := garret.Get(t)
	owner, admin := server.As(s.owner.Token()), server.Admin()
	await(t, "the usage", "6 24 6 24", func() string { return report(owner, nil) })
	s.whileDown(func() {})
	for name, tc := range map[string]struct {
		client *garrettest.Client
		spec   object
		want   string
	}{
		"an administrator": {admin, object{"cluster": "dev"}, "6 24 6 24"},
		"this month":       {owner, object{"month": month.Format("2006-01")}, "4 16 6 24"},
		"the month before": {owner, object{"month": month.Add(-time.Hour).Format("2006-01")}, "2 8 0 0"},
		"another cluster":  {admin, object{"cluster": "prod"}, ""},
		"another tenant":   {server.As(other.Token()), nil, ""},
	} {
		if got := report(tc.client, tc.spec); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
	owner.Post(t, reviews, object{}.With("spec.month", "May")).Want(t, http.StatusBadRequest, "spec.month")
}
