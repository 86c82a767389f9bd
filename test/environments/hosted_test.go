package environments_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	hostedClusters = "/apis/cluster.loft.sh/v1/namespaces/lab/virtualclusters"
	hostedWidgets  = "/apis/example.com/v1/namespaces/default/widgets"
	hostedDefault  = fleettest.Namespaces + "/default"
	hostedCopy     = hostedDefault + "/secrets/pager"
)

// hostedStory is one hosted virtual cluster, under a server that can be killed.
type hostedStory struct {
	server        *garrettest.Process
	binDir        string
	owner, inside *garrettest.Client
	token         string // of a ServiceAccount in it
}

// Each start of a control plane is dear, so these steps share as few as they can.
func TestHostedVirtualCluster(t *testing.T) {
	t.Parallel()
	s := &hostedStory{binDir: garrettest.HostedBinDir(t, "next")}
	old, err := filepath.Abs("testdata/old-kubernetes")
	if err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"kube-apiserver", "kube-controller-manager"} {
		path := filepath.Join(s.binDir, "old", program)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(old, path)); err != nil {
			t.Fatal(err)
		}
	}
	s.server = garrettest.Serve(t, "--hosted-bin-dir", s.binDir, "--hosted-max", "1")
	cluster := fleettest.Start(t, s.server.Admin(), "home")
	chooseDriver(t, cluster, "hosted").Want(t, http.StatusOK)
	s.owner = cluster.Tenant(t, "ana", "")
	fleettest.CreateSpace(t, s.owner, "lab")
	s.create(t, "ci")
	s.inside = s.owner.InVirtual("home", "lab", "ci")
	awaitField(t, s.owner, hostedClusters+"/ci", "status.controlPlaneReady", "true")

	// These are no subtests, since a server that one of those started would end with it.
	s.hasAWholeAPI(t)
	s.getsSharedSecrets(t)
	s.reachesNothingOutside(t)
	s.leavesNoRoomForAnother(t)
	s.outlivesItsPrograms(t)
	s.sleepsThroughARestart(t)
	s.followsAKilledServer(t)
	s.goesUpButNotDown(t)
	s.endsWithTheServer(t)
}

func (s *hostedStory) create(t *testing.T, name string) {
	t.Helper()
	s.owner.Post(t, hostedClusters, vclusterManifest(clusterGroup, name)).Want(t, http.StatusCreated)
}

// programs finds, by the paths that they were started with, what this server's hosted clusters run.
func (s *hostedStory) programs(t *testing.T) map[string]*process.Process {
	t.Helper()
	all, err := process.Processes()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]*process.Process{}
	for _, p := range all {
		if words, _ := p.CmdlineSlice(); len(words) > 0 {
			if name, ours := strings.CutPrefix(words[0], s.binDir+"/"); ours {
				found[name] = p
			}
		}
	}
	return found
}

// awaitPrograms waits until just the two programs of a folder run.
func (s *hostedStory) awaitPrograms(t *testing.T, folder string) (apiServer, controllers *process.Process) {
	t.Helper()
	garrettest.Eventually(t, "both programs run", func() bool {
		found := s.programs(t)
		apiServer, controllers = found[folder+"kube-apiserver"], found[folder+"kube-controller-manager"]
		return apiServer != nil && controllers != nil && len(found) == 2
	})
	return apiServer, controllers
}

func (s *hostedStory) awaitNoPrograms(t *testing.T) {
	t.Helper()
	garrettest.Eventually(t, "no program is left", func() bool { return len(s.programs(t)) == 0 })
}

// wantData also shows that its signing key has lasted.
func (s *hostedStory) wantData(t *testing.T) {
	t.Helper()
	fleettest.AwaitCode(t, s.inside, hostedWidgets+"/kept", http.StatusOK)
	s.inside.Post(t, "/apis/authentication.k8s.io/v1/tokenreviews", object{}.With("spec.token", s.token)).
		Want(t, http.StatusCreated, `"authenticated":true`)
}

func (s *hostedStory) hasAWholeAPI(t *testing.T) {
	s.inside.Post(t, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{"metadata":{"name":"widgets.example.com"},
		"spec":{"group":"example.com","scope":"Namespaced","names":{"plural":"widgets","kind":"Widget"},
		"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`).Want(t, http.StatusCreated)
	fleettest.AwaitCode(t, s.inside, hostedDefault+"/serviceaccounts/default", http.StatusOK)
	s.token = s.inside.Post(t, hostedDefault+"/serviceaccounts/default/token", `{}`).Object(t).Text("status.token")

	mayList := func() bool {
		return s.inside.Post(t, "/apis/authorization.k8s.io/v1/subjectaccessreviews",
			`{"spec":{"user":"bot","groups":["bots"],"resourceAttributes":{"verb":"list","resource":"pods","namespace":"default"}}}`).Object(t).At("status.allowed") == true
	}
	if mayList() {
		t.Error("a user without a role may list pods")
	}
	fleettest.Share(t, s.inside, "default", "bots", "view")
	garrettest.Eventually(t, "the role has its effect", mayList)

	s.inside.Post(t, "/apis/apps/v1/namespaces/default/deployments", `{"metadata":{"name":"web"},"spec":{"selector":{"matchLabels":{"app":"web"}},
		"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web"}]}}}}`).Want(t, http.StatusCreated)
	garrettest.Eventually(t, "the Deployment has a pod", func() bool { return len(s.inside.Get(t, hostedDefault+"/pods").Object(t).Names()) == 1 })
	fleettest.AwaitCode(t, s.inside, hostedWidgets, http.StatusOK)
	s.inside.Post(t, hostedWidgets, `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"kept"}}`).Want(t, http.StatusCreated)
}

func (s *hostedStory) getsSharedSecrets(t *testing.T) {
	data := fleettest.SecretData{"token": "first"}
	source := s.server.Admin().Create(t, fleettest.SharedSecret("pager", data).With("spec.access", []object{{"verbs": []string{"sync"}, "users": []string{"ana"}}}))
	s.inside.Post(t, hostedDefault+"/secrets", fleettest.CopyOf(source, "pager")).Want(t, http.StatusCreated)
	fleettest.AwaitSecret(t, s.inside, hostedCopy, data)
}

func (s *hostedStory) changeSharedSecret(t *testing.T, patch object) {
	t.Helper()
	s.server.Admin().Patch(t, "namespaces/loft/sharedsecrets/pager", types.MergePatchType, patch).Want(t, http.StatusOK)
}

func (s *hostedStory) reachesNothingOutside(t *testing.T) {
	const blocked = "makes-no-outbound-calls"
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var calls atomic.Int64
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			calls.Add(1)
			connection.Close()
		}
	}()
	port := listener.Addr().(*net.TCPAddr).Port
	const (
		hooks    = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
		services = "/apis/apiregistration.k8s.io/v1/apiservices"
	)
	create := func(path, format string, args ...any) {
		t.Helper()
		s.inside.Post(t, path, fmt.Sprintf(format, args...)).Want(t, http.StatusCreated)
	}
	awaitBlocked := func(method, path string, body any) {
		t.Helper()
		garrettest.Eventually(t, path+" tells of a blocked call", func() bool { return strings.Contains(s.inside.Do(t, method, path, body).Body, blocked) })
	}

	create(hooks, `{"metadata":{"name":"out"},"webhooks":[{"name":"out.example.com","sideEffects":"None","admissionReviewVersions":["v1"],
		"clientConfig":{"url":"https://%s"},"rules":[{"operations":["CREATE"],"apiGroups":[""],"apiVersions":["v1"],"resources":["secrets"]}]}]}`, listener.Addr())
	awaitBlocked(http.MethodPost, hostedDefault+"/secrets?dryRun=All", `{"metadata":{"name":"any"}}`)

	create(hostedDefault+"/services", `{"metadata":{"name":"out"},"spec":{"type":"ExternalName","externalName":"localhost"}}`)
	create(services, `{"metadata":{"name":"v1.out.example.com"},"spec":{"group":"out.example.com","version":"v1","groupPriorityMinimum":1,
		"versionPriority":1,"insecureSkipTLSVerify":true,"service":{"namespace":"default","name":"out","port":%d}}}`, port)
	awaitBlocked(http.MethodGet, services+"/v1.out.example.com", nil)
	s.inside.Delete(t, services+"/v1.out.example.com").Want(t, http.StatusOK)

	create("/api/v1/nodes", `{"metadata":{"name":"out"},
		"status":{"addresses":[{"type":"InternalIP","address":"127.0.0.1"}],"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`, port)
	create(hostedDefault+"/pods", `{"metadata":{"name":"out"},"spec":{"nodeName":"out","containers":[{"name":"main","image":"none"}]}}`)
	awaitBlocked(http.MethodGet, hostedDefault+"/pods/out/log", nil)
	if said, err := s.inside.TryKubectl(t, "exec", "out", "--", "true"); err == nil || !strings.Contains(said, blocked) {
		t.Errorf("kubectl exec got %v: %s", err, said)
	}
	if calls.Load() > 0 {
		t.Errorf("the listener got %d connections", calls.Load())
	}

	// The controller that would delete this folder would first change the phase. The last step looks again.
	create("/api/v1/persistentvolumes", `{"metadata":{"name":"out"},"spec":{"hostPath":{"path":%q},"persistentVolumeReclaimPolicy":"Delete",
		"capacity":{"storage":"1"},"accessModes":["ReadWriteOnce"],"claimRef":{"namespace":"default","name":"gone","uid":"gone"}}}`, t.TempDir())
	for _, path := range []string{"/logs/", "/debug/pprof/", "/debug/flags/v"} {
		s.inside.Get(t, path).Want(t, http.StatusNotFound)
	}
	_, controllers := s.awaitPrograms(t, "")
	connections, err := controllers.Connections()
	if err != nil || len(connections) == 0 {
		t.Fatalf("the controller manager has the connections %v: %v", connections, err)
	}
	for _, connection := range connections {
		if connection.Status == "LISTEN" {
			t.Errorf("the controller manager listens at %v", connection.Laddr)
		}
	}
}

func (s *hostedStory) leavesNoRoomForAnother(t *testing.T) {
	s.create(t, "extra")
	awaitField(t, s.owner, hostedClusters+"/extra", "status.message", "its limit of 1")
	s.owner.InVirtual("home", "lab", "extra").Get(t, hostedDefault).Want(t, http.StatusServiceUnavailable, "its limit of 1")
	s.owner.Delete(t, hostedClusters+"/extra").Want(t, http.StatusOK)
	fleettest.AwaitCode(t, s.owner, hostedClusters+"/extra", http.StatusNotFound)
}

func (s *hostedStory) outlivesItsPrograms(t *testing.T) {
	for i := range 2 {
		apiServer, controllers := s.awaitPrograms(t, "")
		killed := []*process.Process{controllers, apiServer}[i]
		if err := killed.Kill(); err != nil {
			t.Fatal(err)
		}
		garrettest.Eventually(t, "another has taken its place", func() bool {
			apiServer, controllers := s.awaitPrograms(t, "")
			return apiServer.Pid != killed.Pid && controllers.Pid != killed.Pid
		})
	}
	s.wantData(t)
}

func (s *hostedStory) sleepsThroughARestart(t *testing.T) {
	s.changeSharedSecret(t, object{}.With("spec.data.token", []byte("second")))
	fleettest.AwaitSecret(t, s.inside, hostedCopy, fleettest.SecretData{"token": "second"})
	s.owner.Post(t, "/apis/cluster.loft.sh/v1/namespaces/lab/sleepmodeconfigs", `{"spec":{"forceSleep":true}}`).Want(t, http.StatusCreated)
	s.awaitNoPrograms(t)
	s.changeSharedSecret(t, object{}.With("spec.access", nil))
	s.server.Stop(t, syscall.SIGTERM)
	s.server.Start(t)
	fleettest.AwaitCode(t, s.owner, fleettest.Spaces+"/lab", http.StatusOK)
	s.wantData(t)
	fleettest.AwaitSecret(t, s.inside, hostedCopy, nil)
}

func (s *hostedStory) followsAKilledServer(t *testing.T) {
	s.awaitPrograms(t, "")
	s.server.Stop(t, syscall.SIGKILL)
	s.awaitNoPrograms(t)
	s.server.Start(t)
	s.awaitPrograms(t, "") // unasked
	s.wantData(t)
}

func (s *hostedStory) goesUpButNotDown(t *testing.T) {
	change := func(version string) *garrettest.Response {
		return s.owner.Patch(t, hostedClusters+"/ci", types.MergePatchType, object{}.With("spec.helmRelease.chart.version", version))
	}
	change("old").Want(t, http.StatusBadRequest, "earlier minor version")
	change("next").Want(t, http.StatusOK)
	s.awaitPrograms(t, "next/")
	s.wantData(t)
}

func (s *hostedStory) endsWithTheServer(t *testing.T) {
	s.inside.Get(t, "/api/v1/persistentvolumes/out").Want(t, http.StatusOK, `"phase":"Pending"`)
	if code := s.server.Stop(t, syscall.SIGTERM); code != 0 || len(s.programs(t)) > 0 {
		t.Errorf("the server ended with code %d, and left %v", code, s.programs(t))
	}
}
