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

func TestEveryKindSleepsAndWakesAsItWas(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "kinds")
	s.create(everyKind()...)
	s.create(workload("Deployment", "zero", 0), workload("Job", "held", 0).With("spec.suspend", true), workload("CronJob", "off", 0).With("spec.suspend", true))
	s.create(object{"kind": "HorizontalPodAutoscaler"}.With("metadata.name", "web").With("spec.maxReplicas", 9).
		With("spec.scaleTargetRef", object{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}))
	s.patch("deployments/web/scale", "spec.replicas", 3) // as the autoscaler would
	s.awaitPods(everyPod + " web")
	specs := func() (all string) {
		for each := range strings.FieldsSeq("deployments/web deployments/zero statefulsets/db replicasets/rs replicationcontrollers/rc " +
			"daemonsets/agent jobs/job jobs/held cronjobs/cron cronjobs/off") {
			all += each + " " + s.get(each).Text("spec") + annotationOf(s.get(each), parked) + "\n"
		}
		return all
	}
	before := specs()

	for range 2 {
		s.sleep()
		s.awaitPods("")
		s.want("cronjobs/cron", "spec.suspend", "true")
		s.Direct.Post(t, s.path("pods"), fleettest.Pod("direct")).Want(t, http.StatusForbidden, "asleep")
		s.set("force-duration", "0") // a second sleep on top of the first
		s.await("sleepType", "forcedDurationSleep")
		s.set("force", "", "force-duration", "")
		s.await("sleepType", "")
		s.awaitPods(everyPod + " web")
		if after := specs(); after != before {
			t.Fatalf("before the sleep:\n%safter it:\n%s", before, after)
		}
	}
	s.want("jobs/job", "status.failed", "")
	if sets := s.get("replicasets").Names(); len(sets) != 3 {
		t.Errorf("there has been a rollout: %v", sets)
	}
}

func TestScaledObjectsArePaused(t *testing.T) {
	t.Parallel()
	const paused = "autoscaling.keda.sh/paused"
	s := newSpace(t, "keda")
	s.Direct.Post(t, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", object{}.With("metadata.name", "scaledobjects.keda.sh").With("spec", object{
		"group": "keda.sh", "scope": "Namespaced", "names": object{"plural": "scaledobjects", "kind": "ScaledObject"},
		"versions": []object{object{"name": "v1alpha1", "served": true, "storage": true}.With("schema.openAPIV3Schema.type", "object")},
	})).Want(t, http.StatusCreated)
	fleettest.AwaitCode(t, s.Direct, s.path("scaledobjects"), http.StatusOK)
	scaler := object{"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject"}
	s.create(scaler.With("metadata.name", "active"), scaler.With("metadata.name", "still").With("metadata.annotations", object{paused: "true"}))

	s.sleep()
	if got := annotationOf(s.get("scaledobjects/active"), paused); got != "true" {
		t.Errorf("during the sleep, paused is %q", got)
	}
	s.wake()
	s.want("scaledobjects/active", "metadata.annotations", "")
	s.want("scaledobjects/still", "metadata.annotations", "map["+paused+":true]")
}

func (s *space) apply(rest, query string, o object) {
	s.t.Helper()
	if answer := s.Direct.Patch(s.t, s.path(rest)+"?fieldManager=gitops"+query, types.ApplyYAMLPatchType, o); answer.Code >= http.StatusMultipleChoices {
		s.t.Fatalf("apply %s: %s", rest, answer.Body)
	}
}

func (s *space) awaitRefusal(replicaSet string) {
	s.t.Helper()
	garrettest.Eventually(s.t, replicaSet+" is refused its pods", func() bool { return strings.Contains(s.get(replicaSet).Text("status.conditions"), "asleep") })
}

func TestClaimsThatScalingWouldDeleteAreKept(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "claims")
	claim := object{}.With("metadata.name", "data").With("spec.accessModes", []string{"ReadWriteOnce"}).With("spec.resources.requests.storage", "1Gi")
	s.create(workload("StatefulSet", "db", 2).With("spec.volumeClaimTemplates", []object{claim}).With("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete"))
	s.awaitPods("db db")
	uid := s.get("persistentvolumeclaims/data-db-1").Text("metadata.uid")
	s.sleep()
	s.awaitPods("")
	s.want("statefulsets/db", "spec.replicas", "2")
	s.wake()
	s.awaitPods("db db")
	s.want("persistentvolumeclaims/data-db-1", "metadata.uid", uid, "metadata.ownerReferences", "", "metadata.deletionTimestamp", "")
}

func TestGitOpsGetsNoPodAndNoFight(t *testing.T) {
	t.Parallel()
	s, web := newSpace(t, "gitops"), workload("Deployment", "web", 3)
	s.apply("deployments/web", "", web)
	s.awaitPods("web web web")
	s.sleep()
	s.awaitPods("")
	s.await("runningPods", "")

	writes := s.recordWrites()
	for range 20 {
		s.apply("deployments/web", "&force=true", web)
		s.awaitRefusal("deployments/web")
	}
	s.stays("sleepType", "forcedSleep")
	for _, write := range writes() {
		if write.ObjectRef.Resource != "namespaces" { // settling writes that
			t.Errorf("Garret answered with %s", write)
		}
	}
	s.want("deployments/web", "spec.replicas", "3", "status.replicas", "")
	s.wake()
	s.awaitPods("web web web")
}

func TestEditsDuringSleepAreKeptAndAnApplyMeetsNoConflict(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "edits")
	s.apply("deployments/web", "", workload("Deployment", "web", 2))
	s.apply("cronjobs/cron", "", workload("CronJob", "cron", 0).With("spec.suspend", false))
	s.create(workload("StatefulSet", "db", 1), workload("ReplicaSet", "gone", 1))
	s.awaitPods("db gone web web")
	s.sleep()
	s.awaitPods("")

	s.patch("statefulsets/db/scale", "spec.replicas", 3)
	s.patch("deployments/web", "spec.template.metadata.labels.version", "2")
	s.Direct.Delete(t, s.path("replicasets/gone")).Want(t, http.StatusOK)
	s.create(workload("ReplicaSet", "new", 1))
	s.awaitRefusal("replicasets/new")
	s.wake()
	s.awaitPods("db db db new web web")
	s.want("deployments/web", "spec.template.metadata.labels.version", "2")

	s.apply("deployments/web", "", workload("Deployment", "web", 1))
	s.apply("cronjobs/cron", "", workload("CronJob", "cron", 0).With("spec.suspend", true))
	s.awaitPods("db db db new web")
}

func TestACronJobDoesNotMakeUpForMissedRuns(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "cron")
	missed := time.Now().UTC().Add(-2 * time.Hour)
	cron := workload("CronJob", "cron", 0).With("spec.timeZone", "Etc/UTC").With("spec.schedule", missed.Format("4 15 * * *"))
	s.create(cron)
	s.sleep()
	dayBefore := missed.Add(-24 * time.Hour).Format(time.RFC3339)
	s.patch("cronjobs/cron/status", "status.lastScheduleTime", dayBefore) // as if it had slept since
	s.wake()

	// The same, resumed by hand and later, does make up for it.
	s.create(cron.With("metadata.name", "control").With("spec.suspend", true))
	s.patch("cronjobs/control/status", "status.lastScheduleTime", dayBefore)
	s.patch("cronjobs/control", "spec.suspend", false)
	s.awaitPods("control")
	s.want("cronjobs/cron", "spec.suspend", "false", "status.active", "")
}

func TestExclusionHoldsUntilAConstraintForbidsIt(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	constraint := cluster.Constraint("excluding", "").With(fleettest.Constrained+".sync", true)
	cluster.Admin.Create(t, constraint)
	s := spaceOf(t, cluster, cluster.Tenant(t, "excluding", "excluding"), "excluding", "delete-all-pods", "true")
	s.create(excluded(workload("Deployment", "own", 1), "metadata"), excluded(workload("StatefulSet", "template", 1), "spec.template.metadata"),
		excluded(workload("CronJob", "cron", 0), "metadata"), excluded(fleettest.Pod("kept"), "metadata"), fleettest.Pod("bare"), workload("Deployment", "own-api", 1))
	s.create(workload("Job", "cron-1", 0).With("metadata.ownerReferences", []object{
		{"apiVersion": "batch/v1", "kind": "CronJob", "name": "cron", "uid": s.get("cronjobs/cron").Text("metadata.uid"), "controller": true},
	}))
	s.awaitPods("bare cron kept own own template")
	s.sleep()
	s.want("jobs/cron-1", "spec.suspend", "false")
	s.awaitPods("cron kept own template")
	s.patch("deployments/own", "spec.replicas", 2)
	s.create(excluded(fleettest.Pod("late"), "metadata"))
	s.awaitPods("cron kept late own own template")
	s.await("runningPods", "["+strings.Join(s.get("pods").Names(), " ")+"]")

	forbidding := object{}.With(fleettest.Constrained+".spaceTemplate.metadata.annotations", object{"garret.io/forbid-sleep-exclude": "true"})
	cluster.Admin.Patch(t, constraint.Path(), types.MergePatchType, forbidding).Want(t, http.StatusOK)
	s.awaitPods("")
	s.Direct.Post(t, s.path("pods"), excluded(fleettest.Pod("later"), "metadata")).Want(t, http.StatusForbidden, "asleep")
	s.await("sleepType", "forcedSleep")
	s.wake()
	s.awaitPods("cron own own own template")
}

func TestDeleteAllPodsLeavesASuspendedJobToItsController(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "unhurried", "delete-all-pods", "true")
	s.create(workload("Job", "job", 0).With("spec.managedBy", "example.com/slow"), fleettest.Pod("bare"))
	s.create(fleettest.Pod("job-1").With("metadata.ownerReferences", []object{
		{"apiVersion": "batch/v1", "kind": "Job", "name": "job", "uid": s.get("jobs/job").Text("metadata.uid"), "controller": true},
	}))
	s.sleep()
	s.settle()
	s.awaitPods("job")
	s.patch("jobs/job", "spec.suspend", false)
	s.awaitPods("")
}

func TestABarePodRunsOnAndANewOneWakesTheSpace(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "bare")
	s.create(fleettest.Pod("bare"), workload("Deployment", "web", 1))
	s.awaitPods("bare web")
	s.sleep()
	s.await("runningPods", "[bare]")
	s.owner.Post(t, s.path("pods")+"?dryRun=All", fleettest.Pod("dry")).Want(t, http.StatusForbidden, "asleep")
	s.stays("sleepType", "forcedSleep")
	s.owner.Post(t, s.path("pods"), fleettest.Pod("proxied")).Want(t, http.StatusCreated)
	s.awaitPods("bare proxied web")
}

func TestASpaceWakesAfterItsSliceHasGoneToAnother(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	owner := cluster.Admin.Enrol(t, garrettest.User("thrifty")).In(cluster.Name)
	cluster.Admin.Create(t, cluster.Access("thrifty", "thrifty").With(fleettest.Terms+".quota.hard.pods", "4"))
	night, day := spaceOf(t, cluster, owner, "night"), spaceOf(t, cluster, owner, "day")
	night.create(workload("Deployment", "web", 3))
	night.awaitPods("web web web")
	night.sleep()
	day.create(workload("Deployment", "web", 4))
	day.awaitPods("web web web web")
	day.sleep()
	night.wake()
	night.awaitPods("web web web")
}

func TestThePolicyHasNoTypeWarning(t *testing.T) {
	t.Parallel()
	var policy object
	garrettest.Eventually(t, "the policy has been checked", func() bool {
		policy = dev.Get(t).Direct.Get(t, "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/garret-sleep").Object(t)
		return policy.At("status.typeChecking") != nil
	})
	if warnings := policy.At("status.typeChecking.expressionWarnings"); warnings != nil {
		t.Error(warnings)
	}
}
