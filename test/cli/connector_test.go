package cli_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

const (
	connectorBinding = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/garret-connector"
	systemAccounts   = "/api/v1/namespaces/kube-system/serviceaccounts"
	connectorAccount = systemAccounts + "/garret"
)

// pluginKubeconfig gets its token from a program, as those of EKS and GKE do.
func pluginKubeconfig(t *testing.T, cluster *kube.Cluster) string {
	t.Helper()
	const version = "client.authentication.k8s.io/v1"
	config, err := clientcmd.Load([]byte(cluster.Kubeconfig()))
	must(t, err)
	config.AuthInfos["kube"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: version, InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "echo",
		Args: []string{fmt.Sprintf(`{"apiVersion":%q,"kind":"ExecCredential","status":{"token":%q}}`, version, cluster.Admin.BearerToken)},
	}}
	path := filepath.Join(t.TempDir(), "config")
	must(t, clientcmd.WriteToFile(*config, path))
	return path
}

// TestConnectorObjects gives the server an address that is down, to see what
// the command does to the cluster by itself.
func TestConnectorObjects(t *testing.T) {
	t.Parallel()
	s, cluster := newSite(t), kubetest.Start(t, kube.WithControllers(), kube.WithAudit())
	direct, environment := kubetest.Endpoint(cluster).Admin(), "KUBECONFIG="+pluginKubeconfig(t, cluster)
	admin := s.admin.with(environment)
	relay, err := cluster.Relay()
	must(t, err)
	relay.Cut()
	down, err := clientcmd.RESTConfigFromKubeConfig([]byte(relay.Kubeconfig()))
	must(t, err)
	connect := []string{"cluster", "connect", "prod", "--context", "kube", "--server", down.Host}
	wantWrites := func(requests func() []kube.AuditEvent, want ...string) {
		t.Helper()
		var got []string
		for _, event := range requests() {
			if event.IsWrite() {
				got = append(got, fmt.Sprint(event.Verb, " ", event.ObjectRef.Name, " ", event.ResponseStatus.Code))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got the writes %q, want %q", got, want)
		}
	}

	direct.Post(t, systemAccounts, `{"metadata":{"name":"garret"}}`).Want(t, http.StatusCreated)
	requests := kubetest.Record(t, cluster)
	manifest := newShell(t).with(environment).garret(t, append(connect, "--dry-run")...).succeeds(t, down.Host).stdout
	admin.garret(t, connect...).fails(t, "ServiceAccount garret exists, and is not Garret's")
	admin.garret(t, "cluster", "connect", "prod", "--context", "typo").fails(t, `no context "typo"`)
	admin.garret(t, "cluster", "connect", "Prod!", "--context", "kube").fails(t, "lower-case")
	admin.garret(t, append(connect, "--kubeconfig", pluginKubeconfig(t, cluster))...).fails(t, "--cluster-kubeconfig")
	s.newInes(t).with(environment).garret(t, connect...).fails(t, "you may not connect clusters")
	wantWrites(requests)
	direct.Delete(t, connectorAccount).Want(t, http.StatusOK)

	requests = kubetest.Record(t, cluster)
	admin.garret(t, connect...).fails(t)
	wantWrites(requests, "patch garret-connector 201", "patch garret 201", "create garret 201", "delete garret 200", "delete garret-connector 200")

	// Objects that were there before stay, since a connection may rest on them.
	admin.piping(manifest).kubectl(t, "create", "--validate=false", "-f", "-").succeeds(t)
	admin.garret(t, connect...).fails(t)
	admin.kubectl(t, "auth", "can-i", "*", "*", "--as", "system:serviceaccount:kube-system:garret").succeeds(t, "yes")
	direct.Get(t, connectorAccount).Want(t, http.StatusOK, `"garret.io/connector":"true"`)
	direct.Delete(t, connectorBinding).Want(t, http.StatusOK)
	garrettest.Eventually(t, "the account has gone with its binding", func() bool { return direct.Get(t, connectorAccount).Code == http.StatusNotFound })
}
