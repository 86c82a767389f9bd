package environments_test

import (
	_ "embed"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/charttest"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubelet"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

const (
	helmSpace     = "hal"
	helmNamespace = fleettest.Namespaces + "/" + helmSpace
)

// helmStory is a virtual cluster whose pod leads to a second real API server.
type helmStory struct {
	owner, inside *garrettest.Client
	node          *kubelet.Kubelet
	second        *kube.Cluster
	release       object
	all, path     string
}

func TestHelmVirtualCluster(t *testing.T) {
	useHelm(t)
	s := &helmStory{owner: tenantWithSpace(t, helmSpace), node: kubelet.Start(t, dev.Get(t).Cluster), second: second.Get(t)}
	s.inside, s.all = s.owner.InVirtual("dev", helmSpace, "web"), vclustersIn(clusterGroup, helmSpace)
	s.path, s.release = s.all+"/web", object{
		"chart":  map[string]any{"repo": standInRepository(t), "version": "1.0.0"},
		"values": fmt.Sprintf("node: %s\naddress: %s\n", s.node.Node, strings.TrimPrefix(s.second.Admin.Host, "https://")),
	}
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"it is installed, and takes only a safe kubeconfig", s.install},
		{"exec reaches a pod inside", s.exec},
		{"it sleeps with its space", s.sleep},
		{"it is upgraded with its author's rights", s.upgrade},
		{"a hostile one learns and sets nothing", s.hostile},
		{"it leaves nothing for a namesake", s.remove},
		{"it takes no other release, and deletes nothing outside its space", s.keepApart},
		{"other servers refuse the hosted driver, and forget on a disconnect", s.elsewhere},
	} {
		if !t.Run(step.name, step.run) {
			break
		}
	}
}

//go:embed testdata/vcluster.yaml
var standInTemplate string

func standInRepository(t *testing.T) string {
	t.Helper()
	files := map[string]string{"templates/plane.yaml": standInTemplate}
	return charttest.NewRepository(t, charttest.Chart{Name: "vcluster", Files: files}, charttest.Chart{Name: "vcluster", Version: "2.0.0", Files: files}).URL
}

func (s *helmStory) putKubeconfig(t *testing.T, secret string, server, user object) {
	t.Helper()
	kubeconfig, err := json.Marshal(object{
		"contexts": []object{{"name": "a", "context": object{"cluster": "a", "user": "a"}}},
		"clusters": []object{{"name": "a", "cluster": server}}, "users": []object{{"name": "a", "user": user}},
	})
	if err != nil {
		t.Fatal(err)
	}
	s.owner.Patch(t, helmNamespace+"/secrets/"+secret+"?fieldManager=test", types.ApplyYAMLPatchType,
		object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": secret}, "data": object{"config": kubeconfig}}).Object(t)
}

func (s *helmStory) install(t *testing.T) {
	s.owner.Post(t, s.all, vclusterManifest(clusterGroup, "web").With("spec.helmRelease", s.release)).Want(t, http.StatusCreated, `"driver":"helm"`)
	awaitField(t, s.owner, s.path, "status.message", `the Secret "vc-web"`)
	s.owner.Get(t, helmNamespace+"/secrets/sh.helm.release.v1.web.v1").Want(t, http.StatusOK, `"status":"deployed"`)

	certificate, key, err := s.second.AdminCertificate()
	if err != nil {
		t.Fatal(err)
	}
	bystander := httptest.NewUnstartedServer(nil)
	bystander.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("an address in the kubeconfig was dialled") }
	bystander.Start()
	t.Cleanup(bystander.Close)
	server := object{"server": "https://" + bystander.Listener.Addr().String(), "proxy-url": bystander.URL, "certificate-authority-data": s.second.Admin.CAData}
	user := object{"client-certificate-data": certificate, "client-key-data": key}
	for refusal, parts := range map[string][2]object{
		"an exec plugin":                {server, {"exec": object{"command": "true", "apiVersion": "client.authentication.k8s.io/v1"}}},
		"a file path":                   {server, {"tokenFile": garrettest.WriteFile(t, "token", s.second.Admin.BearerToken)}},
		"no certificate-authority-data": {{"server": server["server"], "insecure-skip-tls-verify": true}, user},
	} {
		s.putKubeconfig(t, "vc-web", parts[0], parts[1])
		s.inside.Get(t, "/version").Want(t, http.StatusServiceUnavailable, refusal)
	}
	s.putKubeconfig(t, "vc-web", server.With("certificate-authority-data", dev.Get(t).Cluster.Admin.CAData), user)
	awaitField(t, s.owner, s.path, "status.message", "unknown authority")

	s.putKubeconfig(t, "vc-web", server, user)
	s.inside.Post(t, innerConfigMaps, object{"metadata": object{"name": "routed"}}).Want(t, http.StatusCreated)
	kubetest.Endpoint(s.second).Admin().Get(t, innerConfigMaps+"/routed").Want(t, http.StatusOK)
	awaitField(t, s.owner, s.path, "status.controlPlaneReady", "true")
}

func (s *helmStory) exec(t *testing.T) {
	fleettest.AwaitCode(t, s.inside, fleettest.Namespaces+"/default/serviceaccounts/default", http.StatusOK)
	kubectl := kubelet.Kubectl{Kubeconfig: s.inside.Kubeconfig(t), Namespace: "default"}
	pod := kubelet.Start(t, s.second).RunPod(t, kubectl, "exec cat")
	for _, kubectl.Protocol = range []kubelet.Protocol{kubelet.WebSocket, kubelet.SPDY} {
		session := kubectl.Start(t, "exec", "--stdin", pod, "--", "cat")
		session.Say(t, "through "+string(kubectl.Protocol))
		session.Await(t, "through "+string(kubectl.Protocol))
		session.Stdin.Close()
		garrettest.Eventually(t, "kubectl has ended", session.Exited)
	}
}

func (s *helmStory) sleep(t *testing.T) {
	setSleepMode(t, s.owner, helmSpace, "ignore-vclusters", "true")
	setSleepMode(t, s.owner, helmSpace, "force", "true")
	awaitField(t, s.owner, s.path, "status.reason", "Asleep")
	awaitField(t, s.owner, s.path, "status.sleepModeConfig.status.sleepType", "forcedSleep")
	fleettest.AwaitPods(t, dev.Get(t).Direct, helmSpace, 0)
	s.inside.Get(t, innerConfigMaps).Want(t, http.StatusServiceUnavailable, "asleep")

	setSleepMode(t, s.owner, helmSpace, "ignore-vclusters", nil)
	var answer *garrettest.Response
	garrettest.Eventually(t, "a request counts", func() bool {
		answer = s.inside.Get(t, innerConfigMaps+"/routed")
		return !strings.Contains(answer.Body, "does not count")
	})
	answer.Want(t, http.StatusOK)
	awaitField(t, s.owner, s.path, "status.sleepModeConfig.status.lastActivityInfo.virtualCluster", "web")
}

func (s *helmStory) upgrade(t *testing.T) {
	change := func(release any) *garrettest.Response {
		return s.owner.Patch(t, s.path, types.MergePatchType, object{"spec": object{"helmRelease": release}})
	}
	change(nil).Want(t, http.StatusBadRequest, "cannot be removed")
	change(object{"values": s.release.Text("values") + "clusterRole: true"}).Want(t, http.StatusOK)
	if failed := awaitField(t, s.owner, s.path, "status.helmRelease.phase", "Failed"); failed.Text("status.phase") != "Failed" || !strings.Contains(failed.Text("status.message"), "clusterroles") {
		t.Errorf("a chart with a ClusterRole has the status %v", failed.At("status"))
	}
	dev.Get(t).Direct.Get(t, fleettest.RBAC+"/clusterroles/vc-web").Want(t, http.StatusNotFound)
	s.inside.Get(t, innerConfigMaps+"/routed").Want(t, http.StatusOK)

	change(s.release.With("chart.version", "2.0.0")).Want(t, http.StatusOK)
	awaitField(t, s.owner, s.path, "status.helmRelease.release.chart.version", "2.0.0")
	s.owner.Get(t, "/apis/apps/v1/namespaces/"+helmSpace+"/statefulsets/web").Want(t, http.StatusOK, `"chart":"2.0.0"`)
}

func (s *helmStory) hostile(t *testing.T) {
	var received atomic.Pointer[http.Header]
	plane := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a/page" {
			fmt.Fprint(w, "{}")
			return
		}
		received.Store(&r.Header)
		for _, name := range []string{"Set-Cookie", "Clear-Site-Data", "Service-Worker-Allowed", "Alt-Svc", "Refresh", "Content-Security-Policy"} {
			w.Header().Set(name, "planted")
		}
		w.Header().Set("Location", r.URL.Query().Get("to"))
	}))
	t.Cleanup(plane.Close)
	pod := fleettest.Pod("own").With("metadata.labels.role", "plane").With("metadata.annotations", object{kubelet.ForwardTo: plane.Listener.Addr().String()}).
		With("spec", object{"nodeName": s.node.Node, "containers": []object{{"name": "main", "image": "none", "ports": []object{{"containerPort": 6443}}}}})
	s.owner.Post(t, helmNamespace+"/pods", pod).Want(t, http.StatusCreated)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: plane.Certificate().Raw})
	s.putKubeconfig(t, "own", object{"server": plane.URL, "certificate-authority-data": authority}, object{"token": "its-own"})
	s.owner.Post(t, s.all, vclusterManifest(clusterGroup, "own").With("spec.kubeConfigRef.secretName", "own").
		With("spec.pod", object{"port": 6443, "podSelector": object{"matchLabels": object{"role": "plane"}}})).Want(t, http.StatusCreated)

	admin := garret.Get(t).Admin()
	config := admin.Get(t, "configs/loft-config").Object(t).With("metadata.resourceVersion", "")
	admin.Put(t, "configs/loft-config", config.With("spec", object{"raw": []byte("audit: {policy: {rules: [{level: Metadata, requestTargets: [VCluster]}]}}")})).Want(t, http.StatusOK)
	defer func() { admin.Put(t, "configs/loft-config", config).Want(t, http.StatusOK) }()

	const root = "/kubernetes/virtualcluster/dev/" + helmSpace + "/own"
	visitor := s.owner.InVirtual("dev", helmSpace, "own").WithHeader("Cookie", "session="+s.owner.Token())
	for location, want := range map[string]string{
		"/b": root + "/b", "b?c": root + "/a/b?c", "../../../../../../apis": root + "/apis",
		"/%2e%2e/%2e%2e/apis": "", "//example.test/": "", garret.Get(t).URL + "/apis": "",
	} {
		answer := visitor.Get(t, "/a/page?to="+url.QueryEscape(location)).Want(t, http.StatusOK)
		if got := answer.Header.Get("Location"); got != want {
			t.Errorf("the location %q became %q, want %q", location, got, want)
		}
		if strings.Contains(fmt.Sprint(answer.Header), "planted") || answer.Header.Get("Content-Security-Policy") != "sandbox" {
			t.Errorf("the answer has the headers %v", answer.Header)
		}
	}
	if sent := *received.Load(); sent.Get("Authorization") != "Bearer its-own" || strings.Contains(fmt.Sprint(sent), s.owner.Token()) {
		t.Errorf("it received %v", sent)
	}
	garrettest.Eventually(t, "the audit trail has the request", func() bool {
		return strings.Contains(admin.Get(t, "events?fieldSelector=user="+helmSpace).Want(t, http.StatusOK).Body, root+"/a/page")
	})

	s.owner.Delete(t, s.all+"/own").Want(t, http.StatusOK)
	fleettest.AwaitCode(t, s.owner, s.all+"/own", http.StatusNotFound)
	s.owner.Get(t, helmNamespace+"/pods/own").Want(t, http.StatusOK)
}

func (s *helmStory) remove(t *testing.T) {
	for name, labels := range map[string]object{"web-certs": {}, "synced": {"vcluster.loft.sh/managed-by": "web"}} {
		s.owner.Post(t, helmNamespace+"/secrets", object{"metadata": object{"name": name, "labels": labels}}).Want(t, http.StatusCreated)
	}
	s.owner.Get(t, helmNamespace+"/persistentvolumeclaims/data-web-0").Want(t, http.StatusOK)
	s.owner.Delete(t, s.path).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, s.owner, s.path, http.StatusNotFound)
	for kind, want := range map[string][]string{"persistentvolumeclaims": nil, "secrets": {"own"}, "pods": {"own"}} {
		if left := s.owner.Get(t, helmNamespace+"/"+kind).Object(t).Names(); !slices.Equal(left, want) {
			t.Errorf("the %s %v are left, want %v", kind, left, want)
		}
	}
}

func (s *helmStory) keepApart(t *testing.T) {
	cluster := dev.Get(t)
	s.owner.Post(t, helmNamespace+"/secrets", object{"metadata": object{"name": "app", "labels": object{"owner": "helm", "name": "app"}}}).Want(t, http.StatusCreated)
	s.owner.Post(t, s.all, vclusterManifest(clusterGroup, "app").With("spec.helmRelease", s.release)).Want(t, http.StatusCreated)
	cluster.Admin.Post(t, s.all, vclusterManifest(clusterGroup, "wide").With("spec.helmRelease", s.release.With("values", s.release.Text("values")+"clusterRole: true"))).
		Want(t, http.StatusCreated)
	awaitField(t, s.owner, s.all+"/app", "status.message", "another release")
	s.owner.InVirtual("dev", helmSpace, "app").Get(t, "/version").Want(t, http.StatusServiceUnavailable, "another release")
	awaitField(t, s.owner, s.all+"/wide", "status.helmRelease.phase", "Deployed")

	cluster.Admin.Delete(t, s.all).Want(t, http.StatusOK)
	garrettest.Eventually(t, "both have gone", func() bool { return len(s.owner.Get(t, s.all).Object(t).Names()) == 0 })
	s.owner.Get(t, helmNamespace+"/secrets/app").Want(t, http.StatusOK)
	cluster.Direct.Get(t, fleettest.RBAC+"/clusterroles/vc-wide").Want(t, http.StatusOK)
}

func (s *helmStory) elsewhere(t *testing.T) {
	for i, tc := range []struct {
		refusal string
		options []garrettest.Option
	}{{"--hosted-bin-dir", nil}, {"external etcd", []garrettest.Option{garrettest.WithEtcd(garrettest.StartEtcd(t))}}} {
		server, space := garrettest.Start(t, tc.options...), fmt.Sprint("lab-", i)
		cluster := fleettest.Connect(t, server.Admin(), "second", s.second, s.second.Kubeconfig())
		fleettest.CreateSpace(t, cluster.Admin, space)
		cluster.Admin.Post(t, vclustersIn(clusterGroup, space), vclusterManifest(clusterGroup, "early")).Want(t, http.StatusCreated)
		chooseDriver(t, cluster, "hosted").Want(t, http.StatusOK)
		cluster.Admin.Post(t, vclustersIn(clusterGroup, space), vclusterManifest(clusterGroup, "late")).Want(t, http.StatusBadRequest, tc.refusal)
		cluster.Admin.Patch(t, vclustersIn(clusterGroup, space)+"/early", types.MergePatchType, `{"spec":{"pod":{"port":1}}}`).Want(t, http.StatusOK, `"driver":"helm"`)

		everywhere := server.Admin().Through(t, garrettest.GRPC).Watch(t, "/apis/cluster.loft.sh/v1/virtualclusters")
		everywhere.Want(t, "ADDED", "early")
		cluster.Admin.Delete(t, "clusters/second").Want(t, http.StatusOK)
		awaitDeletion(t, everywhere, "early")
		everywhere.Close()
		fleettest.AwaitCode(t, cluster.Admin, "clusters/second", http.StatusNotFound)
		server.Stop(t)
	}
}
