// Package fleettest connects real clusters to Garret, and puts tenants in them.
package fleettest

import (
	"net/http"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

// Paths below a cluster's root. Spaces are served only through Garret.
const (
	Spaces     = "/apis/cluster.loft.sh/v1/spaces"
	Namespaces = "/api/v1/namespaces"
	RBAC       = "/apis/rbac.authorization.k8s.io/v1"
)

// Cluster is a real cluster that is connected to a Garret.
type Cluster struct {
	*kube.Cluster

	Name string
	// Admin is Garret's administrator. Its paths that begin with a slash lead through the proxy.
	Admin *garrettest.Client
	// Direct is the cluster's own administrator, and bypasses Garret.
	Direct *garrettest.Client
}

// Start runs a cluster with controllers, and connects it.
func Start(t testing.TB, admin *garrettest.Client, name string, options ...kube.Option) *Cluster {
	t.Helper()
	cluster := kubetest.Start(t, append(options, kube.WithControllers())...)
	return Connect(t, admin, name, cluster, cluster.Kubeconfig())
}

// Connect gives Garret a kubeconfig for a cluster, and returns when that is ready for spaces.
func Connect(t testing.TB, admin *garrettest.Client, name string, cluster *kube.Cluster, kubeconfig string) *Cluster {
	t.Helper()
	if answer := admin.Post(t, "clusterconnect", ConnectManifest(name, kubeconfig)).Want(t, http.StatusCreated).Object(t); answer.At("status.failed") != nil {
		t.Fatalf("connect %s: %v", name, answer.At("status"))
	}
	return &Cluster{Cluster: cluster, Name: name, Admin: admin.In(name), Direct: kubetest.Endpoint(cluster).Admin()}
}

// ConnectManifest returns a ClusterConnect.
func ConnectManifest(name, kubeconfig string) garrettest.Object {
	return garrettest.Manifest("ClusterConnect", name).With("spec.config", kubeconfig).With("spec.clusterTemplate.metadata.name", name)
}

// Terms is the path of a ClusterAccess's working fields, and Constrained that of a SpaceConstraint's.
const (
	Terms       = "spec.localClusterAccessTemplate.spec"
	Constrained = "spec.localSpaceConstraintTemplate.spec"
)

// Access returns a ClusterAccess to a cluster for users in their own names.
func (c *Cluster) Access(name string, users ...string) garrettest.Object {
	named := make([]garrettest.Object, len(users))
	for i, user := range users {
		named[i] = garrettest.Object{"user": user}
	}
	return garrettest.Manifest("ClusterAccess", name).With("spec.clusters", []string{c.Name}).With(Terms+".users", named)
}

// Constraint returns a SpaceConstraint for a cluster that holds some manifests.
func (c *Cluster) Constraint(name, objects string) garrettest.Object {
	return garrettest.Manifest("SpaceConstraint", name).With("spec.clusters", []string{c.Name}).With(Constrained+".spaceTemplate.objects", objects)
}

// Tenant makes a user with a ClusterAccess of the same name, under a constraint
// unless that is "". It returns their client for the cluster.
func (c *Cluster) Tenant(t testing.TB, name, constraint string) *garrettest.Client {
	t.Helper()
	tenant := c.Admin.Enrol(t, garrettest.User(name))
	c.Admin.Create(t, c.Access(name, name).With(Terms+".spaceConstraintsRef", constraint))
	return tenant.In(c.Name)
}

// Space returns the least manifest of a space.
func Space(name string) garrettest.Object {
	return garrettest.Object{"apiVersion": "cluster.loft.sh/v1", "kind": "Space", "metadata": map[string]any{"name": name}}
}

// CreateSpace makes a space with a client for its cluster.
func CreateSpace(t testing.TB, client *garrettest.Client, name string) garrettest.Object {
	t.Helper()
	return client.Post(t, Spaces, Space(name)).Want(t, http.StatusCreated).Object(t)
}

// Share binds a ClusterRole in a space to a group such as "loft:user:ana", and returns the binding's path.
func Share(t testing.TB, owner *garrettest.Client, space, group, role string) string {
	t.Helper()
	bindings := RBAC + "/namespaces/" + space + "/rolebindings"
	return bindings + "/" + owner.Post(t, bindings, garrettest.Object{
		"metadata": map[string]any{"generateName": "share-"},
		"roleRef":  map[string]any{"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
		"subjects": []any{map[string]any{"apiGroup": "rbac.authorization.k8s.io", "kind": "Group", "name": group}},
	}).Want(t, http.StatusCreated).Object(t).Name()
}

// AwaitCode waits until a GET of a path gets a status code.
func AwaitCode(t testing.TB, client *garrettest.Client, path string, code int) {
	t.Helper()
	garrettest.Eventually(t, "GET "+path+" gets "+http.StatusText(code), func() bool { return client.Get(t, path).Code == code })
}
