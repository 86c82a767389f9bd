package fleet_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"sigs.k8s.io/yaml"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func TestConnectJudgesKubeconfigs(t *testing.T) {
	t.Parallel()
	cluster := eastPlane.Get(t) // nothing is connected, so it takes no turn
	admin, good := garrettest.Start(t).Admin(), cluster.Kubeconfig()
	asJSON, err := yaml.YAMLToJSON([]byte(good))
	var indented bytes.Buffer
	if err := errors.Join(err, json.Indent(&indented, asJSON, "", "\t")); err != nil {
		t.Fatal(err)
	}
	const bom = "\uFEFF"
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	user := func(fields string) string { return edit("user: {", "user: {"+fields+", ") }
	powerless, _ := accountKubeconfig(t, cluster, "connect-powerless")
	closed, err := cluster.Relay()
	if err != nil {
		t.Fatal(err)
	}
	closed.Cut()

	for name, kubeconfig := range map[string]string{
		"plain": good, "BOM": bom + good, "CRLF": strings.ReplaceAll(good, "\n", "\r\n"), "JSON": string(asJSON),
		"JSON from Windows":  bom + strings.ReplaceAll(indented.String(), "\n", "\r\n"),
		"a document marker":  "# from the wiki\n---\n" + good,
		"no current context": edit("current-context: kube\n", ""),
		"a final slash":      edit(cluster.Admin.Host, cluster.Admin.Host+"/"),
		"an unused plugin":   good + "- name: other\n  user: {exec: {command: absent}}\n",
	} {
		if answer := admin.Post(t, "clusterconnect?dryRun=All", fleettest.ConnectManifest("c", kubeconfig)); answer.Code != http.StatusCreated || strings.Contains(answer.Body, "failed") {
			t.Errorf("%s: got %d %s", name, answer.Code, answer.Body)
		}
	}
	for _, tc := range []struct {
		kubeconfig string
		code       int
		text       string
	}{
		{"", 422, "Required"},
		{"{" + cluster.Admin.BearerToken, 422, "not a kubeconfig"},
		{good + "#" + strings.Repeat("x", 256<<10), 422, "256 KiB"},
		{good + "long: &a " + strings.Repeat("x", 64<<10) + "\naliases: [*a" + strings.Repeat(",*a", 64) + "]\n", 422, "not a kubeconfig"},
		{edit("current-context: kube", "current-context: other"), 422, "current-context"},
		{edit("user: kube}", "user: other}"), 422, "does not define"},
		{user("exec: {command: absent}"), 422, "an exec plugin"},
		{user("auth-provider: {name: oidc}"), 422, "an auth provider"},
		{user("tokenFile: absent"), 422, "a file path"},
		{user("client-key: absent"), 422, "a file path"},
		{edit("{server:", "{certificate-authority: absent, server:"), 422, "a file path"},
		{user("as: somebody"), 422, "impersonation"},
		{edit("https://", "http://"), 422, "https://HOST"},
		{edit(cluster.Admin.BearerToken, ""), 422, "neither a token"},
		{user("client-certificate-data: eA==, client-key-data: eA=="), 422, "certificates cannot be used"},
		{edit(cluster.Admin.BearerToken, "wrong"), 201, `"reason":"Unauthorized"`},
		{edit("{server:", "{tls-server-name: other.invalid, server:"), 201, "failed to verify certificate"},
		{powerless, 201, `"reason":"Forbidden"`},
		{closed.Kubeconfig(), 201, `"reason":"Unreachable"`},
	} {
		answer := admin.Post(t, "clusterconnect", fleettest.ConnectManifest("c", tc.kubeconfig))
		if answer.Code != tc.code || !strings.Contains(answer.Body, tc.text) || strings.Contains(answer.Body, cluster.Admin.BearerToken) {
			t.Fatalf("got %d %.500s, want %d with %q and without the token", answer.Code, answer.Body, tc.code, tc.text)
		}
	}
	admin.Post(t, "clusterconnect", fleettest.ConnectManifest("Not a name", good)).Want(t, http.StatusUnprocessableEntity, "metadata.name")
	admin.Post(t, "clusterconnect", fleettest.ConnectManifest("c", good).With("spec.adminUser", "nobody")).Want(t, http.StatusUnprocessableEntity, "spec.adminUser")
	wantSameNames(t, "clusters after dry runs and failures", admin.Get(t, "clusters").Object(t).Names())
}

func kubeconfigSecret(name, kubeconfig string) garrettest.Object {
	return garrettest.Manifest("SharedSecret", name).With("metadata.namespace", "loft").With("spec.data.config", []byte(kubeconfig))
}

// awaitAccount waits until Garret's proxied requests come from a ServiceAccount.
func awaitAccount(t *testing.T, cluster *fleettest.Cluster, account string) {
	t.Helper()
	requests := kubetest.Record(t, cluster.Cluster)
	garrettest.Eventually(t, "Garret uses the account "+account, func() bool {
		return cluster.Admin.Get(t, fleettest.Namespaces+"/default").Code == http.StatusOK && slices.ContainsFunc(requests(), func(event kube.AuditEvent) bool {
			return event.User.Username == "system:serviceaccount:kube-system:"+account && event.ImpersonatedUser.Username == "admin"
		})
	})
}

func TestCredentialsAreKeptAndReplaced(t *testing.T) {
	t.Parallel()
	east, etcd := eastPlane.borrow(t), garrettest.StartEtcd(t)
	server := garrettest.Start(t, garrettest.WithEtcd(etcd))
	admin := server.Admin()
	first, firstToken := connectorKubeconfig(t, east, "keys-first")
	second, secondToken := connectorKubeconfig(t, east, "keys-second")
	third, thirdToken := connectorKubeconfig(t, east, "keys-third")
	cluster := fleettest.Connect(t, admin, "dev", east, first)
	connected := awaitClusterStatus(t, admin, "dev", "phase", "Initialized")
	if version := cluster.Direct.Get(t, "/version").Object(t).Text("gitVersion"); connected.Text("status.version") != version || connected.At("status.reachable") != true {
		t.Fatalf("the status is %v, and the cluster runs %s", connected.At("status"), version)
	}

	// A manifest names a secret that nobody has made.
	admin.Kubectl(t, "apply", "-f", garrettest.WriteFile(t, "cluster.yaml", `
apiVersion: management.loft.sh/v1
kind: Cluster
metadata: {name: dev, labels: {stage: development}}
spec:
  displayName: Development
  config: {secretName: dev-kubeconfig, secretNamespace: loft, key: config}`))
	awaitAccount(t, cluster, "keys-first")

	admin.Post(t, "clusterconnect", fleettest.ConnectManifest("twin", second)).Want(t, http.StatusCreated, "AlreadyConnected")
	admin.Post(t, "clusterconnect", fleettest.ConnectManifest("dev", westPlane.Get(t).Kubeconfig())).Want(t, http.StatusCreated, "WrongCluster")
	awaitAccount(t, cluster, "keys-first")

	cluster.Direct.Delete(t, clusterBindingsPath+"/keys-first").Want(t, http.StatusOK)
	awaitClusterStatus(t, admin, "dev", "reason", "Forbidden")
	cluster.Admin.Get(t, fleettest.Namespaces).Want(t, http.StatusServiceUnavailable, "Garret's credentials")
	fleettest.Connect(t, admin, "dev", east, second)
	awaitAccount(t, cluster, "keys-second")
	admin.Get(t, "clusters/dev").Want(t, http.StatusOK, `"phase":"Initialized"`, `"lastError":"Garret's credentials`, "Development")

	secret := kubeconfigSecret("dev-kubeconfig", third)
	admin.Enrol(t, garrettest.User("keeper", "loft-management-secret-admin")).Post(t, secret.Collection(), secret).Want(t, http.StatusForbidden, "kubeconfig")
	admin.Create(t, secret)
	awaitAccount(t, cluster, "keys-third")
	setField(t, admin, secret.Path(), "spec.data.config", []byte("mislaid")).Want(t, http.StatusOK)
	awaitClusterStatus(t, admin, "dev", "reason", "InvalidKubeconfig")
	admin.Delete(t, secret.Path()).Want(t, http.StatusOK)
	awaitAccount(t, cluster, "keys-second")

	stored, err := etcd.Client.Get(t.Context(), "/", clientv3.WithPrefix())
	if err != nil {
		t.Fatal(err)
	}
	var values strings.Builder
	for _, pair := range stored.Kvs {
		values.Write(pair.GetValue())
	}
	for place, text := range map[string]string{
		"etcd": values.String(), "the Clusters": admin.Get(t, "clusters").Body, "the user's clusters": admin.Get(t, "users/admin/clusters").Body,
		"the audit trail": admin.Get(t, "events").Body,
	} {
		if !strings.Contains(text, "dev") {
			t.Errorf("%s does not know of the cluster: %.300s", place, text)
		}
		for _, token := range []string{firstToken, secondToken, thirdToken} {
			if strings.Contains(text+server.Logs.String(), token) {
				t.Errorf("a token is in %s, or in the log", place)
			}
		}
	}
}

func TestGarretRenewsACappedToken(t *testing.T) {
	t.Parallel()
	west := westPlane.borrow(t)
	server := garrettest.Start(t, garrettest.WithFakeClock())
	kubeconfig, _ := connectorKubeconfig(t, west, "renewed")
	requests := kubetest.Record(t, west)
	cluster := fleettest.Connect(t, server.Admin(), "capped", west, kubeconfig)
	renewals := func() int {
		return len(slices.DeleteFunc(requests(), func(event kube.AuditEvent) bool {
			return event.UserAgent != "garret" || event.ObjectRef.Subresource != "token"
		}))
	}
	// credential returns the ID of the token with which the cluster sees Garret come.
	credential := func() string {
		recent := kubetest.Record(t, west)
		fleettest.AwaitCode(t, cluster.Admin, fleettest.Namespaces+"/default", http.StatusOK)
		for _, event := range recent() {
			if event.ImpersonatedUser.Username == "admin" {
				return event.User.Extra["authentication.kubernetes.io/credential-id"].String()
			}
		}
		t.Fatal("the cluster saw no proxied request")
		return ""
	}

	used := credential()
	for round := range 2 { // Garret asks for a week each time, and gets an hour
		if got := renewals(); got != round {
			t.Fatalf("got %d renewals, want %d", got, round)
		}
		server.Clock.Step(40 * time.Minute)
		garrettest.Eventually(t, "Garret uses a new token", func() bool { return credential() != used })
		used = credential()
	}
	server.Restart(t)
	if got := credential(); got != used || renewals() != 2 {
		t.Fatalf("after a restart Garret uses the token %s and not %s, with %d renewals", got, used, renewals())
	}
}

func TestATenantsKubeconfigMeetsTheOutboundGuard(t *testing.T) {
	t.Parallel()
	west := westPlane.borrow(t)
	server := garrettest.Start(t)
	admin := server.Admin()
	creator := admin.Enrol(t, garrettest.User("creator", "loft-management-cluster-creator", "loft-management-secret-admin"))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	bait := strings.Replace(west.Kubeconfig(), west.Admin.Host, "https://"+listener.Addr().String(), 1)

	admin.Enrol(t, garrettest.User("guest")).Post(t, "clusterconnect", fleettest.ConnectManifest("mine", bait)).Want(t, http.StatusForbidden)
	for _, kubeconfig := range []string{bait, strings.Replace(bait, "{server:", "{proxy-url: 'http://"+listener.Addr().String()+"', server:", 1)} {
		creator.Post(t, "clusterconnect", fleettest.ConnectManifest("mine", kubeconfig)).Want(t, http.StatusCreated, `"failed":true`, "--allow-outbound")
	}
	creator.Create(t, kubeconfigSecret("bait", bait))
	creator.Create(t, garrettest.Manifest("Cluster", "bait").With("spec.config.secretName", "bait"))
	setField(t, creator, "clusters/bait", "status.restricted", false).Want(t, http.StatusOK, `"restricted":true`)
	if message := awaitClusterStatus(t, admin, "bait", "reason", "Unreachable").Text("status.message"); !strings.Contains(message, "--allow-outbound") {
		t.Fatalf("the status says %q", message)
	}
	admin.Delete(t, "clusters/bait").Want(t, http.StatusOK)

	// Connections are accepted in order, so any of Garret's would come before this one.
	own, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()
	if accepted.RemoteAddr().String() != own.LocalAddr().String() {
		t.Fatal("Garret dialled an address that it refused")
	}

	server.Config.AllowOutbound = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	server.Restart(t)
	fleettest.Connect(t, creator, "mine", west, west.Kubeconfig()).Admin.Get(t, "/api/v1/nodes").Want(t, http.StatusOK)
	admin.Enrol(t, garrettest.User("rival", "loft-management-cluster-creator")).
		Post(t, "clusterconnect", fleettest.ConnectManifest("mine", west.Kubeconfig())).Want(t, http.StatusConflict)
}

func TestALocalClusterNeedsAPod(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "") // the tests may run in one
	admin, local := garrettest.Start(t).Admin(), garrettest.Manifest("Cluster", "here").With("spec.local", true)
	admin.Enrol(t, garrettest.User("creator", "loft-management-cluster-creator")).Post(t, "clusters", local).Want(t, http.StatusForbidden, "spec.local")
	admin.Post(t, "clusters", local.With("spec.config.secretName", "other")).Want(t, http.StatusUnprocessableEntity, "spec.config")
	admin.Post(t, "clusters", local).Want(t, http.StatusCreated, `"reason":"NoCredentials"`, "in a pod")
	admin.In("here").Get(t, fleettest.Namespaces).Want(t, http.StatusServiceUnavailable, "in a pod")
	admin.Delete(t, "clusters/here").Want(t, http.StatusOK)
	admin.Get(t, "clusters/here").Want(t, http.StatusNotFound)
}
