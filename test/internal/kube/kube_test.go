package kube_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubelet"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

// Other tests assert that things do not happen in a cluster, which proves
// something only if its instruments work.
func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := kubetest.Start(t, kube.WithControllers(), kube.WithAudit(), kube.WithMaxTokenExpiration(time.Hour))
	t.Run("controllers", func(t *testing.T) { testControllers(t, cluster) })
	t.Run("token expiration", func(t *testing.T) { testTokenExpiration(t, cluster) })
	t.Run("audit", func(t *testing.T) { testAudit(t, cluster) })
	t.Run("relay", func(t *testing.T) { testRelay(t, cluster) })
	t.Run("kubelet", func(t *testing.T) { testKubelet(t, cluster) })
}

func testControllers(t *testing.T, cluster *kube.Cluster) {
	const namespace = "/api/v1/namespaces/default/"
	admin := kubetest.Endpoint(cluster).Admin()
	admin.Post(t, namespace+"resourcequotas", `{"metadata":{"name":"pods"},"spec":{"hard":{"pods":"5"}}}`).Want(t, http.StatusCreated)
	used := func(pods string) func() bool {
		return func() bool {
			return admin.Get(t, namespace+"resourcequotas/pods").Object(t).Text("status.used.pods") == pods
		}
	}
	garrettest.Eventually(t, "the quota has a status", used("0"))

	const deployments = "/apis/apps/v1/namespaces/default/deployments"
	admin.Post(t, deployments, `{"metadata":{"name":"web"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},
		"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web"}]}}}}`).Want(t, http.StatusCreated)
	garrettest.Eventually(t, "the pods are counted", used("2"))
	admin.Delete(t, deployments+"/web").Want(t, http.StatusOK)
	garrettest.Eventually(t, "the pods are collected", used("0"))
}

func testTokenExpiration(t *testing.T, cluster *kube.Cluster) {
	var token authenticationv1.TokenRequest
	kubetest.Endpoint(cluster).Admin().
		Post(t, "/api/v1/namespaces/default/serviceaccounts/default/token", `{"spec":{"expirationSeconds":86400}}`).
		Want(t, http.StatusCreated).Decode(t, &token)
	if left := time.Until(token.Status.ExpirationTimestamp.Time); left > time.Hour {
		t.Errorf("the token lasts %v, want an hour", left)
	}
}

func testAudit(t *testing.T, cluster *kube.Cluster) {
	const namespaces = "/api/v1/namespaces"
	endpoint := kubetest.Endpoint(cluster)
	earlier := endpoint.Admin().Watch(t, namespaces)
	requests := kubetest.Record(t, cluster)
	earlier.Close()
	endpoint.Admin().Post(t, namespaces, `{"metadata":{"name":"audited"}}`).Want(t, http.StatusCreated)
	endpoint.Admin().WithHeader("Impersonate-User", "ada").Get(t, namespaces).Want(t, http.StatusForbidden)
	endpoint.As("wrong").Get(t, namespaces).Want(t, http.StatusUnauthorized)
	endpoint.Admin().Watch(t, namespaces)

	var got []string
	for _, event := range requests() {
		got = append(got, event.String())
	}
	want := []string{
		`create /api/v1/namespaces by "admin" as "": 201`,
		`list /api/v1/namespaces by "admin" as "ada": 403`,
		`list /api/v1/namespaces by "" as "": 401`,
		`watch /api/v1/namespaces?watch=true by "admin" as "": 200`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func testRelay(t *testing.T, cluster *kube.Cluster) {
	relay, err := cluster.Relay()
	if err != nil {
		t.Fatal(err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(relay.Kubeconfig()))
	if err != nil {
		t.Fatal(err)
	}
	connect := func() *garrettest.Client {
		return (&garrettest.Endpoint{URL: config.Host, CA: config.CAData}).As(config.BearerToken)
	}
	restore := func() {
		if err := relay.Restore(); err != nil {
			t.Fatal(err)
		}
	}
	const maps = "/api/v1/namespaces/default/configmaps"
	connected := connect()
	watch := connected.Watch(t, maps+"?fieldSelector=metadata.name=late")

	relay.Hang()
	kubetest.Endpoint(cluster).Admin().Post(t, maps, `{"metadata":{"name":"late"}}`).Want(t, http.StatusCreated)
	for _, client := range []*garrettest.Client{connected, connect()} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := client.Try(ctx, http.MethodGet, maps, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("during a hang: got %v, want no answer", err)
		}
		cancel()
	}
	restore()
	watch.Want(t, "ADDED", "late")

	relay.Cut()
	if event, err := watch.Recv(); err == nil {
		t.Errorf("after a cut the watch went on with %v", event)
	}
	if _, err := connect().Try(t.Context(), http.MethodGet, maps, nil); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("after a cut: got %v, want a refusal", err)
	}
	restore()
	connect().Get(t, maps).Want(t, http.StatusOK)
}

func testKubelet(t *testing.T, cluster *kube.Cluster) {
	node, kubeconfig := kubelet.Start(t, cluster), garrettest.WriteFile(t, "kubeconfig", cluster.Kubeconfig())
	admin := kubetest.Endpoint(cluster).Admin()
	admin.Post(t, "/api/v1/namespaces", `{"metadata":{"name":"strict","labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`).
		Want(t, http.StatusCreated)
	node.Check(t, kubeconfig, "strict")

	// Without its kubelet's word, a pod would stay Terminating.
	pod := "/api/v1/namespaces/strict/pods/" + node.RunPod(t, kubelet.Kubectl{Kubeconfig: kubeconfig, Namespace: "strict"}, "exec cat")
	admin.Delete(t, pod).Want(t, http.StatusOK)
	garrettest.Eventually(t, "the pod is gone", func() bool { return admin.Get(t, pod).Code == http.StatusNotFound })

	var registered corev1.Node
	admin.Get(t, "/api/v1/nodes/"+node.Node).Want(t, http.StatusOK).Decode(t, &registered)
	stranger := &garrettest.Endpoint{
		URL: fmt.Sprint("https://127.0.0.1:", registered.Status.DaemonEndpoints.KubeletEndpoint.Port),
		CA:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cluster.KubeletTLS.Certificates[0].Certificate[0]}),
	}
	if answer, err := stranger.As("").Try(t.Context(), http.MethodGet, "/", nil); err == nil {
		t.Errorf("the kubelet answered %d to a client with no certificate", answer.Code)
	}
}
