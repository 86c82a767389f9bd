package sleep_test

import (
	"net/http"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestLoftSleepAndLoftWakeup(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "loft", "sleep-after", "3600", "timezone", "CET#3600")
	s.create(workload("Deployment", "web", 2))
	post := func(config object) { s.owner.Post(t, s.path("sleepmodeconfigs"), config).Want(t, http.StatusCreated) }
	for sleepType, preventWakeup := range map[string]any{"forcedSleep": nil, "forcedDurationSleep": 0} {
		post(s.config().With("spec.forceSleep", true).With("spec.forceSleepDuration", preventWakeup))
		s.await("sleepingSince", unix(now(t)))
		s.awaitPods("")
		if got := s.owner.Get(t, fleettest.Spaces).Object(t).Text("items.0.status.sleepModeConfig.status.sleepType"); got != sleepType {
			t.Errorf("the list of spaces has %q, want %q", got, sleepType)
		}
		post(s.config().With("spec.forceSleep", nil).With("spec.forceSleepDuration", nil).With("status.lastActivity", now(t).Unix()))
		s.await("sleepingSince", "")
		s.awaitPods("web web")
	}
	if got := s.config().Text("spec"); got != "map[sleepAfter:3600 timezone:CET#3600]" {
		t.Errorf("the settings have become %s", got)
	}
}

func TestLoftWakeupEndsAnIdleSleep(t *testing.T) {
	s := newSpace(t, "dozing", "sleep-after", "60")
	pass(t, time.Minute)
	s.await("sleepType", "inactivitySleep")
	s.owner.Post(t, s.path("sleepmodeconfigs"), s.config().With("status.lastActivity", now(t).Unix()+3600)).Want(t, http.StatusCreated) // its clock is ahead
	s.await("sleepingSince", "")
	s.await("lastActivity", unix(now(t)))
}

func TestSleepOverGRPC(t *testing.T) {
	t.Parallel()
	s, ctx := newSpace(t, "grpc"), garrettest.Context(t)
	client := clusterv1.NewSleepModeConfigServiceClient(s.owner.Conn(t))
	watch, err := client.WatchSleepModeConfigs(ctx, &commonv1.WatchRequest{Cluster: "dev", Namespace: s.name})
	if err != nil {
		t.Fatal(err)
	}
	request := &clusterv1.CreateSleepModeConfigRequest{Cluster: "dev", Namespace: s.name, SleepModeConfig: &clusterv1.SleepModeConfig{Spec: &clusterv1.SleepModeConfigSpec{ForceSleep: true}}}
	stranger := clusterv1.NewSleepModeConfigServiceClient(s.Tenant(t, "outsider", "").Conn(t))
	if _, err := stranger.CreateSleepModeConfig(ctx, request); status.Code(err) != codes.NotFound && status.Code(err) != codes.PermissionDenied {
		t.Errorf("a stranger gets %v", err)
	}
	if _, err := client.CreateSleepModeConfig(ctx, request); err != nil {
		t.Fatal(err)
	}
	for asleep := false; !asleep; {
		event, err := watch.Recv()
		if err != nil {
			t.Fatal(err)
		}
		asleep = event.GetObject().GetStatus().GetSleepType() == "forcedSleep"
	}
	list, err := client.ListSleepModeConfigs(ctx, &commonv1.ListRequest{Cluster: "dev"})
	if err != nil || len(list.GetItems()) != 1 || list.GetItems()[0].GetStatus().GetSleepingSince() != now(t).Unix() {
		t.Errorf("got %v, %v", list, err)
	}
}

func TestInvalidSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := newSpace(t, "invalid")
	for field, value := range map[string]any{"sleepSchedule": "61 * * * *", "wakeupSchedule": "@every 1h", "timezone": "Mars/Base", "deleteAfter": -1, "forceSleepDuration": -1} {
		s.owner.Post(t, s.path("sleepmodeconfigs"), s.config().With("spec."+field, value)).Want(t, http.StatusUnprocessableEntity, "spec."+field)
	}
	for key, value := range map[string]string{"sleep-after": "1h", "force": "maybe", "ignore-resource-verbs": "pods"} {
		s.owner.Patch(t, fleettest.Spaces+"/invalid", types.MergePatchType, annotating(key, value)).Want(t, http.StatusUnprocessableEntity, prefix+key)
	}
	constraint := s.Constraint("invalid", "").With(fleettest.Constrained+".spaceTemplate.metadata", annotating("delete-after", "1d").At("metadata"))
	s.Admin.Post(t, constraint.Collection(), constraint).Want(t, http.StatusUnprocessableEntity, prefix+"delete-after")
}

func TestATenantCannotUndoEnforcedSleep(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	cluster.Admin.Create(t, cluster.Constraint("enforced", "").With(fleettest.Constrained+".spaceTemplate.metadata", annotating("sleep-after", "600").At("metadata")))
	s := spaceOf(t, cluster, cluster.Tenant(t, "enforced", "enforced"), "enforced")
	s.owner.Post(t, s.path("sleepmodeconfigs"), s.config().With("spec.sleepAfter", 6000))
	s.owner.Patch(t, fleettest.Spaces+"/enforced", types.MergePatchType, annotating("sleep-after", ""))
	if got := s.config().Text("spec.sleepAfter"); got != "600" {
		t.Errorf("sleepAfter has become %q", got)
	}
	s.sleep()
	s.owner.Patch(t, s.namespace(), types.MergePatchType, object{}.With("metadata.labels", object{"garret.io/asleep": nil}))
	s.stays("sleepType", "forcedSleep")
}
