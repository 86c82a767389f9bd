package fleet_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

// plane is a control plane for tests that bring their own Garret. Two Garrets
// would undo each other's work, so the tests take turns.
type plane struct {
	fleettest.Shared[*kube.Cluster]

	turn sync.Mutex
}

var eastPlane, westPlane = newPlane(), newPlane()

func newPlane() *plane {
	p := &plane{}
	p.Make = func(t testing.TB) *kube.Cluster {
		return kubetest.Start(t, kube.WithControllers(), kube.WithAudit(), kube.WithMaxTokenExpiration(time.Hour))
	}
	return p
}

// borrow must come before the test starts its Garret, which then stops before the next turn. East comes before west.
func (p *plane) borrow(t *testing.T) *kube.Cluster {
	t.Helper()
	cluster := p.Get(t)
	p.turn.Lock()
	t.Cleanup(p.turn.Unlock)
	return cluster
}

// remote is a cluster that its own Garret reaches through a relay.
type remote struct {
	*fleettest.Cluster

	server *garrettest.Server
	relay  *kube.Relay
}

func (p *plane) remote(t *testing.T, name string, options ...garrettest.Option) *remote {
	t.Helper()
	cluster := p.borrow(t)
	relay, err := cluster.Relay()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(relay.Cut)
	server := garrettest.Start(t, options...)
	return &remote{fleettest.Connect(t, server.Admin(), name, cluster, relay.Kubeconfig()), server, relay}
}

func (r *remote) goOffline(t *testing.T) {
	t.Helper()
	r.relay.Cut()
	awaitClusterStatus(t, r.Admin, r.Name, "reason", "Unreachable")
}

func (r *remote) comeBack(t *testing.T) {
	t.Helper()
	if err := r.relay.Restore(); err != nil {
		t.Fatal(err)
	}
}

func awaitClusterStatus(t *testing.T, admin *garrettest.Client, name, field, want string) (cluster garrettest.Object) {
	t.Helper()
	garrettest.Eventually(t, "the status of cluster "+name+" has "+field+": "+want, func() bool {
		cluster = admin.Get(t, "clusters/"+name).Object(t)
		return cluster.Text("status."+field) == want
	})
	return cluster
}

// garretsWrites returns what Garret has asked a cluster to store, by the time of its third heartbeat.
func garretsWrites(t *testing.T, requests func() []kube.AuditEvent) []kube.AuditEvent {
	t.Helper()
	garrettest.Eventually(t, "Garret has sent three heartbeats", func() bool {
		return len(slices.DeleteFunc(requests(), func(event kube.AuditEvent) bool {
			return event.UserAgent != "garret" || event.RequestURI != "/version"
		})) >= 3
	})
	return slices.DeleteFunc(requests(), func(event kube.AuditEvent) bool {
		return event.UserAgent != "garret" || !event.IsWrite() ||
			event.ObjectRef.Resource == "selfsubjectaccessreviews" || strings.Contains(event.RequestURI, "dryRun=All")
	})
}

// connectorKubeconfig makes a ServiceAccount that is a cluster-admin.
func connectorKubeconfig(t *testing.T, cluster *kube.Cluster, account string) (kubeconfig, token string) {
	t.Helper()
	kubeconfig, token = accountKubeconfig(t, cluster, account)
	bindClusterRole(t, kubetest.Endpoint(cluster).Admin(), account, "cluster-admin",
		garrettest.Object{"kind": "ServiceAccount", "name": account, "namespace": "kube-system"})
	fleettest.AwaitCode(t, kubetest.Endpoint(cluster).As(token), fleettest.Namespaces, http.StatusOK)
	return kubeconfig, token
}

const systemAccounts = fleettest.Namespaces + "/kube-system/serviceaccounts"

func accountKubeconfig(t *testing.T, cluster *kube.Cluster, account string) (kubeconfig, token string) {
	t.Helper()
	direct := kubetest.Endpoint(cluster).Admin()
	direct.Post(t, systemAccounts, garrettest.Object{}.With("metadata.name", account)).Want(t, http.StatusCreated)
	token = direct.Post(t, systemAccounts+"/"+account+"/token", garrettest.Object{}.With("spec.expirationSeconds", 7*24*3600)).Object(t).Text("status.token")
	return strings.Replace(cluster.Kubeconfig(), cluster.Admin.BearerToken, token, 1), token
}

const (
	clusterBindingsPath = fleettest.RBAC + "/clusterrolebindings"
	clusterRolesPath    = fleettest.RBAC + "/clusterroles"
	policiesPath        = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"
	policyBindingsPath  = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings"
	onlyGarrets         = "?labelSelector=garret.io/managed%3Dtrue"
)

func bindClusterRole(t *testing.T, direct *garrettest.Client, name, role string, subject garrettest.Object) {
	t.Helper()
	direct.Post(t, clusterBindingsPath, garrettest.Object{
		"metadata": map[string]any{"name": name}, "roleRef": map[string]any{"kind": "ClusterRole", "name": role}, "subjects": []any{subject},
	}).Want(t, http.StatusCreated)
}

// roleIn returns a ClusterRoleTemplate that allows reading some resources of the core group.
func roleIn(cluster, name string, resources ...string) garrettest.Object {
	return garrettest.Manifest("ClusterRoleTemplate", name).With("spec.clusters", []string{cluster}).With(garrettest.RoleTemplate+".rules",
		[]garrettest.Object{{"apiGroups": []string{""}, "resources": resources, "verbs": []string{"get", "list"}}})
}

func withClusterRoles(access garrettest.Object, roles ...string) garrettest.Object {
	return access.With(fleettest.Terms+".clusterRoles", garrettest.RoleRefs(roles...))
}

func setField(t *testing.T, client *garrettest.Client, path, field string, value any) *garrettest.Response {
	t.Helper()
	return client.Patch(t, path, types.MergePatchType, garrettest.Object{}.With(field, value))
}

func wantSameNames(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func textsAt(object garrettest.Object, list, field string) (texts []string) {
	for _, item := range object.Objects(list) {
		texts = append(texts, item.Text(field))
	}
	return texts
}
