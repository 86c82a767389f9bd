package fleet_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func awaitPrinted(t *testing.T, shell *garrettest.Shell, script, text string) {
	t.Helper()
	garrettest.Eventually(t, script+" prints "+text, func() bool {
		return strings.Contains(strings.Join(strings.Fields(shell.Run(t, script)), " "), text)
	})
}

func printedObject(t *testing.T, shell *garrettest.Shell, script string) (object garrettest.Object) {
	t.Helper()
	if err := json.Unmarshal([]byte(shell.Run(t, script)), &object); err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return object
}

func TestCommandsShowQuotasAndBudgets(t *testing.T) {
	t.Parallel()
	first, second := dev.Get(t), prod.Get(t)
	client := first.Admin.Enrol(t, garrettest.User("cmd-quinn"))
	access := first.Admin.Create(t, first.Access("cmd-quinn", "cmd-quinn").With("spec.clusters", []string{first.Name, second.Name}).
		With(fleettest.Terms+".quota.hard", map[string]string{"pods": "4", "requests.storage": "2Gi"}))
	quinn := garrettest.SignedInShell(t, client)
	quinn.Run(t, "garret quota", "Found no quota or budget")

	garret.Get(t).Admin().Post(t, "/apis/garret.io/v1/budgets", `{"metadata":{"name":"cmd-both"},
		"spec":{"user":"cmd-quinn","clusters":["dev","prod"],"quota":{"hard":{"pods":"6"}}}}`).Want(t, http.StatusCreated)
	quinn.Run(t, "garret space create cmd-far --cluster prod && kubectl run one --image main")
	quinn.Run(t, "garret space create cmd-near --cluster dev && kubectl run one --image main && kubectl run two --image main")
	quinn.Run(t, `kubectl create -f - <<< '{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"data"},
		"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"512Mi"}}}}'`)
	for _, row := range []string{
		"user cmd-quinn quota in dev pods 2 4 [##########----------] 50%",
		"user cmd-quinn quota in dev requests.storage 512Mi 2Gi [#####---------------] 25%",
		"user cmd-quinn quota in prod pods 1 4 [#####---------------] 25%",
		"user cmd-quinn budget cmd-both pods 3 6 [##########----------] 50%",
	} {
		awaitPrinted(t, quinn, "garret quota", row)
	}
	quinn.Run(t, "garret quota --spaces", "space cmd-near pods 2", "space cmd-far pods 1", "cluster dev pods 2", "cluster prod pods 1")
	if got := quinn.Run(t, "garret quota --cluster prod", "quota in prod", "budget cmd-both"); strings.Contains(got, "dev") || strings.Contains(got, "cmd-far") {
		t.Errorf("one cluster's totals come with more:\n%s", got)
	}
	list := printedObject(t, garrettest.SignedInShell(t, first.Admin), "garret quota --user cmd-quinn -o json")
	if len(list.Objects("items")) != 3 || list.Text("items.0.kind") != "ClusterQuota" || list.Text("items.2.status.total.used.pods") != "3" {
		t.Errorf("got %v, want two ClusterQuotas and the Budget", list)
	}
	quinn.Run(t, "garret quota -o yaml", "kind: List", "kind: Budget")
	garrettest.SignedInShell(t, first.Tenant(t, "cmd-rita", "")).Run(t, "garret quota --user cmd-quinn", "Found no quota or budget")

	first.Admin.Patch(t, access.Path(), types.MergePatchType,
		`{"spec":{"localClusterAccessTemplate":{"spec":{"quota":{"hard":{"pods":"1"}}}}}}`).Want(t, http.StatusOK)
	awaitPrinted(t, quinn, "garret quota", "quota in dev pods 2 1 [####################] 200%")
	quinn.Run(t, "garret quota", "Warning: user cmd-quinn is over the quota in dev")
}

func TestCommandsSleepWakeAndAddUpUsage(t *testing.T) {
	t.Parallel()
	cluster := eastPlane.remote(t, "east", garrettest.WithFakeClock())
	sam, tess := garrettest.SignedInShell(t, cluster.Tenant(t, "sam", "")), garrettest.SignedInShell(t, cluster.Tenant(t, "tess", ""))
	admin := garrettest.SignedInShell(t, cluster.Admin)
	const space = "cmd-nap"
	// The cluster's next Garret must not find the space.
	defer cluster.Direct.Delete(t, fleettest.Namespaces+"/"+space)
	sam.Run(t, `garret space create cmd-nap && kubectl annotate space cmd-nap sleepmode.loft.sh/sleep-after=86400
		kubectl create deployment web --image web --replicas 0
		kubectl set resources deployment web --requests cpu=500m,memory=2Gi
		kubectl scale deployment web --replicas 2 && kubectl run bare --image main`)
	fleettest.AwaitPods(t, cluster.Direct, space, 3)

	tess.Fails(t, "garret space sleep cmd-nap", "you have no space")
	sam.Fails(t, "garret space sleep cmd-nap --for 0s", "--until-woken")
	sam.Fails(t, "garret space sleep cmd-nap --for soon", "whole seconds")
	sam.Run(t, "garret space wake cmd-nap", "Found the space cmd-nap in the cluster east awake")

	sam.Run(t, "garret space sleep cmd-nap", "to sleep until it is used", "these pods are still there", "bare")
	sam.Run(t, "garret space list", "cmd-nap east user sam Asleep (forced)")
	fleettest.AwaitPods(t, cluster.Direct, space, 1)
	if config := printedObject(t, sam, "garret space wake cmd-nap -o json"); config.At("status.sleepingSince") != nil || config.At("spec.sleepAfter") != 86400.0 {
		t.Errorf("got %v, want a space that is awake and has kept its rule", config)
	}
	fleettest.AwaitPods(t, cluster.Direct, space, 3)

	for flag, said := range map[string]string{"--for 8h": "for 8h0m0s", "--until-woken": "until it is woken"} {
		sam.Run(t, "garret space sleep cmd-nap "+flag, said)
		sam.Fails(t, "kubectl run intruder --image main", "sleep")
		sam.Run(t, "garret space wake cmd-nap", "Woke the space cmd-nap")
		fleettest.AwaitPods(t, cluster.Direct, space, 3)
	}

	// A day awake ends in a sleep for want of activity. Only a rise of lastActivity wakes from that.
	garrettest.Eventually(t, "the idle space sleeps", func() bool {
		cluster.server.Clock.Step(25 * time.Hour)
		return strings.Contains(admin.Run(t, "garret space list"), "Asleep (idle)")
	})
	fleettest.AwaitPods(t, cluster.Direct, space, 1)
	var usage garrettest.Object
	garrettest.Eventually(t, "the sleep has saved something", func() bool {
		cluster.server.Clock.Step(time.Hour)
		usage = printedObject(t, admin, "garret usage -o json")
		saved, _ := usage.At("status.owners.0.saved.cpuHours").(float64)
		return saved > 0
	})
	var want []string
	for _, field := range []string{"used.cpuHours", "used.memoryGibHours", "saved.cpuHours", "saved.memoryGibHours"} {
		hours, _ := usage.At("status.owners.0." + field).(float64)
		want = append(want, fmt.Sprintf("%.2f", hours))
	}
	sam.Run(t, "garret usage --cluster east", "OWNER CPU HOURS", "user sam "+strings.Join(want, " "))
	wantPrintedWords(t, tess, "garret usage | tail -n +2")
	wantPrintedWords(t, sam, "garret usage --month 2001-01 | tail -n +2")
	sam.Fails(t, "garret usage --month January", "--month must be")

	cluster.Direct.Patch(t, fleettest.Namespaces+"/"+space, types.MergePatchType,
		`{"metadata":{"annotations":{"sleepmode.loft.sh/timezone":"Mars/Olympus"}}}`).Want(t, http.StatusOK)
	awaitPrinted(t, sam, "garret space list -o json", "problems")
	sam.Run(t, "garret space wake cmd-nap", "Woke the space", "Warning: sleepmode.loft.sh/timezone")
	fleettest.AwaitPods(t, cluster.Direct, space, 3)
}
