package sleep_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube/kubelet"
)

func TestWhatDoesNotCountLetsASpaceFallAsleep(t *testing.T) {
	s := newSpace(t, "quiet", "sleep-after", "3600", "ignore-groups", "loft:user:robot", "ignore-verbs", "delete", "ignore-resources", "deployments.apps",
		"ignore-resource-verbs", "secrets=get list", "ignore-resource-names", "configmaps=a b")
	deaf := spaceOf(t, s.Cluster, s.owner, "deaf", "sleep-after", "3600", "ignore-all", "true")
	robot, stranger := s.Tenant(t, "robot", ""), s.Tenant(t, "stranger", "")
	fleettest.Share(t, s.Direct, s.name, "loft:user:robot", "view")
	pass(t, time.Hour-time.Second)

	fleettest.AwaitCode(t, robot, s.path("pods"), http.StatusOK)
	stranger.Get(t, s.path("pods")).Want(t, http.StatusForbidden)
	s.owner.Post(t, s.path("pods"), fleettest.Pod("In valid")).Want(t, http.StatusUnprocessableEntity)
	s.owner.WithHeader("X-Sleep-Mode-Ignore", "true").Get(t, s.path("pods")).Want(t, http.StatusOK)
	s.owner.Delete(t, s.path("pods/none")).Want(t, http.StatusNotFound)
	s.owner.Get(t, s.path("configmaps/b")).Want(t, http.StatusNotFound)
	for _, path := range []string{"/api/v1/pods", s.namespace(), fleettest.Spaces + "/quiet", s.path("deployments"), s.path("secrets"), deaf.path("pods")} {
		s.owner.Get(t, path).Want(t, http.StatusOK)
	}
	s.stays("sleepType", "")

	pass(t, time.Second)
	s.await("sleepType", "inactivitySleep")
	s.await("sleepingSince", unix(now(t)))
	deaf.await("sleepType", "inactivitySleep")

	s.owner.Get(t, s.path("configmaps/c")).Want(t, http.StatusNotFound)
	s.await("sleepType", "")
	s.await("lastActivity", unix(now(t)))
	s.await("lastActivityInfo", "map[name:c resource:configmaps subject:quiet verb:get]")
}

func TestActivityIsWrittenInBatches(t *testing.T) {
	s := newSpace(t, "busy", "sleep-after", "3600")
	s.use()
	s.await("lastActivity", unix(now(t)))
	writes := s.recordWrites()
	for range 59 {
		pass(t, time.Second)
		s.use()
	}
	last := now(t)
	pass(t, time.Second)
	s.await("lastActivity", unix(last))
	if got := writes(); len(got) != 1 {
		t.Errorf("a minute of requests took these writes: %v", got)
	}
	pass(t, time.Hour-2*time.Second)
	s.stays("sleepType", "")
	pass(t, time.Second)
	s.await("sleepType", "inactivitySleep")
}

func TestAForcedDurationSurvivesPolling(t *testing.T) {
	s := newSpace(t, "locked", "force-duration", "600")
	s.await("sleepType", "forcedDurationSleep")
	pass(t, 599*time.Second)
	for range 10 {
		s.owner.Get(t, s.path("pods")).Want(t, http.StatusForbidden, "fixed time")
		s.owner.Get(t, "/api/v1/pods").Want(t, http.StatusOK)
	}
	fleettest.Share(t, s.owner, s.name, "loft:user:locked", "view")
	s.await("lastActivity", unix(now(t)))
	pass(t, time.Second)
	s.stays("sleepType", "forcedDurationSleep")
	s.wake()
	if spec := s.config().Text("spec"); spec != "" && spec != "map[]" {
		t.Errorf("the wake has left %s", spec)
	}

	s.set("force-duration", "0")
	s.await("sleepType", "forcedDurationSleep")
	pass(t, 24*time.Hour)
	s.owner.Get(t, s.path("pods")).Want(t, http.StatusForbidden, "fixed time")
}

func TestStreamsCountUntilTheyCarryNoData(t *testing.T) {
	s := newSpace(t, "streams", "sleep-after", "600")
	timeout := func(seconds any) *garrettest.Response {
		return s.Admin.Patch(t, "clusters/dev", types.MergePatchType, object{}.With("metadata.annotations", object{"loft.sh/streaming-connection-idle-timeout": seconds}))
	}
	timeout("1h").Want(t, http.StatusUnprocessableEntity, "streaming-connection-idle-timeout")
	timeout("3600").Want(t, http.StatusOK)
	defer timeout(nil)

	kubectl := kubelet.Kubectl{Kubeconfig: s.owner.Kubeconfig(t), Namespace: s.name}
	pod := kubelet.Start(t, s.Cluster.Cluster).RunPod(t, kubectl, "exec cat")
	var sessions []*kubelet.Session
	var echoes []func(word string)
	for _, kubectl.Protocol = range []kubelet.Protocol{kubelet.WebSocket, kubelet.SPDY} {
		exec := kubectl.Start(t, "exec", "--stdin", pod, "--", "cat")
		forward := kubectl.Start(t, "port-forward", "--address=127.0.0.1", pod, fmt.Sprint(":", kubelet.EchoPort))
		conn, err := net.Dial("tcp", forward.Await(t, `Forwarding from (\S+) ->`)[1])
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		sessions, echoes = append(sessions, exec, forward), append(echoes, func(word string) {
			exec.Say(t, word)
			exec.Await(t, word)
			_, _ = io.WriteString(conn, word) // the read fails too
			if _, err := io.ReadFull(conn, make([]byte, len(word))); err != nil {
				t.Fatalf("%v: %s", err, forward)
			}
		})
	}
	for _, word := range []string{"one", "two", "three"} {
		for _, echo := range echoes {
			echo(word)
		}
		pass(t, time.Hour-time.Second)
		s.await("lastActivity", unix(now(t)))
		s.stays("sleepType", "")
	}

	pass(t, time.Minute)
	for _, session := range sessions {
		garrettest.Eventually(t, "the idle stream is closed", session.Exited)
	}
	s.await("lastActivity", unix(now(t)))
	pass(t, 600*time.Second)
	s.await("sleepType", "inactivitySleep")

	s.set("ignore-active-conntections", "true")
	exec := kubectl.Start(t, "exec", "--stdin", pod, "--", "cat")
	exec.Say(t, "ignored")
	exec.Await(t, "ignored")
	s.await("sleepType", "")
	pass(t, 600*time.Second)
	s.await("sleepType", "inactivitySleep")
}
