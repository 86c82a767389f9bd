// Package sleep_test puts spaces to sleep under real controllers, by a clock that the tests move.
//
// The tests share one Garret. Those that move its clock or stop it are not
// parallel, so they run one at a time, and before all the others.
package sleep_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func TestMain(m *testing.M) { fleettest.Main(m) }

type object = garrettest.Object

const (
	prefix  = "sleepmode.loft.sh/"
	exclude = prefix + "exclude"
	parked  = "garret.io/parked"
)

var (
	garret = &fleettest.Shared[*garrettest.Server]{Make: func(t testing.TB) *garrettest.Server {
		server := garrettest.Start(t, garrettest.WithFakeClock())
		server.Clock.Step(time.Hour) // past the creation of any space, which the cluster dates
		return server
	}}
	dev = &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster {
		cluster := fleettest.Start(t, garret.Get(t).Admin(), "dev", kube.WithAudit())
		node := object{}.With("metadata.name", "daemons").With("metadata.labels.daemons", "yes")
		cluster.Direct.Post(t, "/api/v1/nodes", node).Want(t, http.StatusCreated)
		return cluster
	}}
)

func now(t *testing.T) time.Time { return garret.Get(t).Clock.Now() }

func pass(t *testing.T, duration time.Duration) { garret.Get(t).Clock.Step(duration) }

// space is one with an owner of the same name. Its methods go straight to the cluster, or do not count as activity.
type space struct {
	*fleettest.Cluster

	t     *testing.T
	name  string
	owner *garrettest.Client
}

// newSpace takes settings as [space.set] does.
func newSpace(t *testing.T, name string, settings ...string) *space {
	t.Helper()
	return spaceOf(t, dev.Get(t), dev.Get(t).Tenant(t, name, ""), name, settings...)
}

func spaceOf(t *testing.T, cluster *fleettest.Cluster, owner *garrettest.Client, name string, settings ...string) *space {
	t.Helper()
	s := &space{cluster, t, name, owner}
	fleettest.CreateSpace(t, owner, name)
	fleettest.AwaitCode(t, s.Direct, s.path("serviceaccounts/default"), http.StatusOK)
	if len(settings) > 0 {
		s.set(settings...)
		s.settle()
	}
	return s
}

// path takes a resource, perhaps followed by a name.
func (s *space) path(rest string) string {
	resource, _, _ := strings.Cut(rest, "/")
	api := "/api/v1"
	switch resource {
	case "deployments", "statefulsets", "replicasets", "daemonsets":
		api = "/apis/apps/v1"
	case "jobs", "cronjobs":
		api = "/apis/batch/v1"
	case "horizontalpodautoscalers":
		api = "/apis/autoscaling/v1"
	case "scaledobjects":
		api = "/apis/keda.sh/v1alpha1"
	case "sleepmodeconfigs":
		api = "/apis/cluster.loft.sh/v1"
	}
	return api + "/namespaces/" + s.name + "/" + rest
}

func (s *space) namespace() string { return fleettest.Namespaces + "/" + s.name }

func (s *space) get(rest string) object {
	s.t.Helper()
	return s.Direct.Get(s.t, s.path(rest)).Object(s.t)
}

func (s *space) create(objects ...object) {
	s.t.Helper()
	for _, o := range objects {
		s.Direct.Post(s.t, s.path(strings.ToLower(o.Text("kind"))+"s"), o).Want(s.t, http.StatusCreated)
	}
}

func (s *space) patch(rest, field string, value any) {
	s.t.Helper()
	s.Direct.Patch(s.t, s.path(rest), types.MergePatchType, object{}.With(field, value)).Want(s.t, http.StatusOK)
}

// want takes pairs of a field and its value.
func (s *space) want(rest string, pairs ...string) {
	s.t.Helper()
	found := s.get(rest)
	for pair := range slices.Chunk(pairs, 2) {
		if got := found.Text(pair[0]); got != pair[1] {
			s.t.Errorf("%s has %s = %q, want %q", rest, pair[0], got, pair[1])
		}
	}
}

func annotationOf(o object, key string) string {
	annotations, _ := o.At("metadata.annotations").(map[string]any)
	value, _ := annotations[key].(string)
	return value
}

// annotating is a patch for pairs of a setting and its value. An empty value removes it.
func annotating(settings ...string) object {
	annotations := map[string]any{}
	for pair := range slices.Chunk(settings, 2) {
		if annotations[prefix+pair[0]] = pair[1]; pair[1] == "" {
			annotations[prefix+pair[0]] = nil
		}
	}
	return object{}.With("metadata.annotations", annotations)
}

func (s *space) set(settings ...string) {
	s.t.Helper()
	s.owner.Patch(s.t, fleettest.Spaces+"/"+s.name, types.MergePatchType, annotating(settings...)).Want(s.t, http.StatusOK)
}

func (s *space) config() object {
	s.t.Helper()
	return s.owner.Get(s.t, s.path("sleepmodeconfigs")).Object(s.t).Objects("items")[0]
}

// status prints whole numbers in full.
func (s *space) status(field string) string {
	s.t.Helper()
	config := s.config()
	if number, ok := config.At("status." + field).(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return config.Text("status." + field)
}

func unix(at time.Time) string { return strconv.FormatInt(at.Unix(), 10) }

// await ends the test unless what a function returns comes to be as wanted.
func await(t *testing.T, what, want string, read func() string) {
	t.Helper()
	var got string
	defer func() {
		if got != want {
			t.Logf("%s was last %q", what, got)
		}
	}()
	garrettest.Eventually(t, fmt.Sprintf("%s is %q", what, want), func() bool { got = read(); return got == want })
}

func (s *space) await(field, want string) {
	s.t.Helper()
	await(s.t, field+" of "+s.name, want, func() string { return s.status(field) })
}

func (s *space) awaitProblem(text string) {
	s.t.Helper()
	garrettest.Eventually(s.t, "the status says "+text, func() bool { return strings.Contains(s.status("problems"), text) })
}

// settle returns once Garret has judged the space at the present time, and has done what that called for.
func (s *space) settle() {
	s.t.Helper()
	s.set("wakeup-schedule", "0 0 29 2 *")
	garrettest.Eventually(s.t, "the wakeup is scheduled", func() bool { return s.status("scheduledWakeup") != "" })
	s.set("wakeup-schedule", "")
	s.await("scheduledWakeup", "")
}

// stays fails unless a field has some value after [space.settle].
func (s *space) stays(field, want string) {
	s.t.Helper()
	if s.settle(); s.status(field) != want {
		s.t.Fatalf("%s of %s is not %q: %v", field, s.name, want, s.config().At("status"))
	}
}

func (s *space) sleep() {
	s.t.Helper()
	s.set("force", "true")
	s.await("sleepType", "forcedSleep")
}

// use makes a request that counts.
func (s *space) use() {
	s.t.Helper()
	s.owner.Get(s.t, s.path("configmaps")).Want(s.t, http.StatusOK)
}

func (s *space) wake() {
	s.t.Helper()
	s.use()
	s.await("sleepType", "")
}

// awaitPods takes the first words of the pods' names, in order.
func (s *space) awaitPods(want string) {
	s.t.Helper()
	await(s.t, "the list of pods in "+s.name, want, func() string {
		names := s.get("pods").Names()
		for i, name := range names {
			names[i], _, _ = strings.Cut(name, "-")
		}
		return strings.Join(names, " ")
	})
}

// recordWrites returns a function that lists Garret's writes to a space since this call.
func (s *space) recordWrites() func() []kube.AuditEvent {
	requests := kubetest.Record(s.t, s.Cluster.Cluster)
	return func() []kube.AuditEvent {
		return slices.DeleteFunc(requests(), func(e kube.AuditEvent) bool {
			return !e.IsWrite() || !strings.HasPrefix(e.UserAgent, "garret") || e.ObjectRef.Namespace != s.name
		})
	}
}

// workload returns a manifest whose pods are named after it. The count is only for kinds that have one.
func workload(kind, name string, replicas int) object {
	o := object{"apiVersion": "apps/v1", "kind": kind}.With("metadata.name", name).
		With("spec.template.metadata.labels.app", name).With("spec.template.spec", fleettest.Pod(name).At("spec"))
	selected := o.With("spec.selector.matchLabels.app", name)
	job := o.With("apiVersion", "batch/v1").With("spec.template.spec.restartPolicy", "Never").With("spec.backoffLimit", 0)
	switch kind {
	case "Job":
		return job
	case "CronJob":
		return job.With("spec", map[string]any{"schedule": "0 0 29 2 *"}).With("spec.jobTemplate.spec", job.At("spec"))
	case "DaemonSet":
		return selected.With("spec.template.spec.nodeSelector.daemons", "yes").With("spec.template.spec.tolerations", []object{{"operator": "Exists"}})
	case "ReplicationController":
		return o.With("apiVersion", "v1").With("spec.replicas", replicas)
	case "StatefulSet":
		selected = selected.With("spec.podManagementPolicy", "Parallel") // no pod gets ready
	}
	return selected.With("spec.replicas", replicas)
}

// everyKind has the pods [everyPod].
func everyKind() []object {
	return []object{
		workload("Deployment", "web", 2), workload("StatefulSet", "db", 2), workload("ReplicaSet", "rs", 1),
		workload("ReplicationController", "rc", 1), workload("DaemonSet", "agent", 0), workload("Job", "job", 0), workload("CronJob", "cron", 0),
	}
}

const everyPod = "agent db db job rc rs web web"

func excluded(o object, at string) object {
	return o.With(at+".annotations", map[string]any{exclude: "true"})
}
