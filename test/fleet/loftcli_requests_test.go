package fleet_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// loftCLI sends what the commands of loft v2.0.3 send, in their order. It ends
// the test where that program would fail, panic or be unable to decode.
type loftCLI struct {
	t      *testing.T
	client *garrettest.Client
}

const loftManagement = "/kubernetes/management/apis/management.loft.sh/v1/"

func newLoftCLI(t *testing.T, who *garrettest.Client) loftCLI {
	client := garret.Get(t).As(who.Token()).WithHeader("Accept", "application/json, */*").WithHeader("User-Agent", "loftctl/2.0.3")
	return loftCLI{t, client}
}

func loftSpaces(cluster string) string { return "/kubernetes/cluster/" + cluster + fleettest.Spaces }

// loftBody has the empty parts that Go's encoder leaves in.
func loftBody(group, kind string, metadata, spec map[string]any) garrettest.Object {
	return garrettest.Object{"apiVersion": group + "/v1", "kind": kind, "metadata": metadata, "spec": spec, "status": map[string]any{}}.
		With("metadata.creationTimestamp", nil)
}

func (l loftCLI) send(method, path string, body any) *garrettest.Response {
	l.t.Helper()
	answer := l.client.Do(l.t, method, path, body)
	if answer.Code >= http.StatusMultipleChoices {
		if status := answer.Status(l.t); status.APIVersion != "v1" || status.Status != metav1.StatusFailure || status.Reason == "" || status.Message == "" {
			l.t.Fatalf("%s %s: the CLI cannot show this refusal: %s", method, path, answer.Body)
		}
		return answer
	}
	// These types refuse a quoted integer or a malformed time, as the CLI's do.
	var typed struct {
		Metadata metav1.ObjectMeta
		Items    []metav1.PartialObjectMetadata
	}
	answer.Decode(l.t, &typed)
	if strings.Contains(answer.Body, `"continue":`) {
		l.t.Fatalf("%s %s: the CLI asks for no second page", method, path)
	}
	return answer
}

func (l loftCLI) get(path string) garrettest.Object {
	l.t.Helper()
	return l.send(http.MethodGet, path, nil).Object(l.t)
}

func (l loftCLI) checkVersion() {
	l.t.Helper()
	var version struct{ Version, Major, Minor string }
	l.send(http.MethodGet, "/version", nil).Want(l.t, http.StatusOK).Decode(l.t, &version)
	if major, err := strconv.Atoi(version.Major); err != nil || major == 1 || version.Version == "" {
		l.t.Fatalf("the CLI refuses the version %+v", version)
	}
}

func (l loftCLI) self() garrettest.Object {
	l.t.Helper()
	self := l.send(http.MethodPost, loftManagement+"selves", loftBody("management.loft.sh", "Self", nil, map[string]any{})).Object(l.t)
	if (self.At("status.user") == nil) == (self.At("status.team") == nil) {
		l.t.Fatalf("the caller must be a user or a team: %v", self)
	}
	return self
}

func (l loftCLI) delete(path, group string, options garrettest.Object) *garrettest.Response {
	l.t.Helper()
	return l.send(http.MethodDelete, path, options.With("kind", "DeleteOptions").With("apiVersion", group+"/v1"))
}

// leave is what login does with the key that was stored before.
func (l loftCLI) leave() {
	l.t.Helper()
	if self := l.self(); self.Text("status.accessKeyType") == "Login" {
		if strings.Contains(self.Text("status.accessKey"), l.client.Token()) {
			l.t.Fatal("the CLI would put the key's secret in a URL")
		}
		l.delete(loftManagement+"ownedaccesskeys/"+self.Text("status.accessKey"), "management.loft.sh", nil).Want(l.t, http.StatusOK)
	}
}

// login returns the user and the teams that it reads for their registry logins.
func (l loftCLI) login() (read []string) {
	l.t.Helper()
	l.checkVersion()
	l.self()
	self := l.self()
	if team := self.Text("status.team.name"); team != "" {
		return []string{l.get(loftManagement + "teams/" + team).Name()}
	}
	user := l.get(loftManagement + "users/" + self.Text("status.user.name"))
	read = append(read, user.Name())
	teams, _ := user.At("status.teams").([]any)
	for _, team := range teams {
		read = append(read, l.get(fmt.Sprint(loftManagement, "teams/", team)).Name())
	}
	return read
}

func (l loftCLI) listClusters() []string {
	l.t.Helper()
	return l.get(loftManagement + "clusters").Names()
}

// members reads a cluster's members or memberaccess, as "user:NAME" and "team:NAME".
func (l loftCLI) members(cluster, subresource string) (found []string) {
	l.t.Helper()
	answer := l.get(loftManagement + "clusters/" + cluster + "/" + subresource)
	for _, kind := range []string{"user", "team"} {
		for _, member := range answer.Objects(kind + "s") {
			found = append(found, kind+":"+member.Text("info.name"))
		}
	}
	return found
}

// createSpace gives the space to the last owner on offer, and returns the answer to its POST.
func (l loftCLI) createSpace(name string) *garrettest.Response {
	l.t.Helper()
	l.checkVersion()
	clusters := l.listClusters()
	if len(clusters) != 1 {
		l.t.Fatalf("the CLI cannot pick one of the clusters %q", clusters)
	}
	owners := l.members(clusters[0], "memberaccess")
	if len(owners) == 0 {
		l.t.Fatal("the CLI finds no owner for the space")
	}
	kind, owner, _ := strings.Cut(owners[len(owners)-1], ":")
	l.self()
	l.get(loftManagement + "clusters/" + clusters[0])
	annotations := map[string]string{"sleepmode.loft.sh/timezone": "CET#3600", "sleepmode.loft.sh/sleep-after": "3600"}
	return l.send(http.MethodPost, loftSpaces(clusters[0]),
		loftBody("cluster.loft.sh", "Space", map[string]any{"name": name, "annotations": annotations}, map[string]any{kind: owner}))
}

// listSpaces returns the cluster of each space.
func (l loftCLI) listSpaces() map[string]string {
	l.t.Helper()
	found := map[string]string{}
	for _, cluster := range l.listClusters() {
		for _, space := range l.get(loftSpaces(cluster)).Objects("items") {
			if space.At("status.sleepModeConfig") == nil || space.Text("status.phase") == "" || space.Text("metadata.creationTimestamp") == "" {
				l.t.Fatalf("the CLI cannot print the space %v", space)
			}
			found[space.Name()] = cluster
		}
	}
	return found
}

func (l loftCLI) findSpace(name string) (cluster string) {
	l.t.Helper()
	if cluster = l.listSpaces()[name]; cluster == "" {
		l.t.Fatalf("the CLI finds no space %q", name)
	}
	return cluster
}

// useSpace returns a client for the address that the CLI writes to the kubeconfig.
func (l loftCLI) useSpace(name string) *garrettest.Client {
	l.t.Helper()
	l.checkVersion()
	return l.client.In(l.get(loftManagement + "clusters/" + l.findSpace(name)).Name())
}

func (l loftCLI) shareSpace(name, grantee string) {
	l.t.Helper()
	cluster := l.findSpace(name)
	if members := l.members(cluster, "members"); !slices.Contains(members, grantee) {
		l.t.Fatalf("the CLI does not find %s among %q", grantee, members)
	}
	bindings := "/kubernetes/cluster/" + cluster + fleettest.RBAC + "/namespaces/" + name + "/rolebindings"
	l.get(bindings)
	prefix := "loft-" + strings.ReplaceAll(grantee, ":", "-")
	l.send(http.MethodPost, bindings, rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
		ObjectMeta: metav1.ObjectMeta{GenerateName: prefix[:min(len(prefix), 52)] + "-"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: "loft:" + grantee}},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "loft-cluster-space-admin"},
	}).Want(l.t, http.StatusCreated)
}

// deleteSpace has --wait, which any error ends. It returns that error.
func (l loftCLI) deleteSpace(name string) (last *garrettest.Response) {
	l.t.Helper()
	path := loftSpaces(l.findSpace(name)) + "/" + name
	l.delete(path, "cluster.loft.sh", garrettest.Object{"gracePeriodSeconds": 0}).Want(l.t, http.StatusOK)
	garrettest.Eventually(l.t, "the space is gone", func() bool {
		last = l.send(http.MethodGet, path, nil)
		return last.Code != http.StatusOK
	})
	return last
}

const loftSecrets = loftManagement + "namespaces/loft/sharedsecrets"

func (l loftCLI) getSecret(name, key string) string {
	l.t.Helper()
	value, err := base64.StdEncoding.DecodeString(l.get(loftSecrets + "/" + name).Text("spec.data." + key))
	if err != nil {
		l.t.Fatal(err)
	}
	return string(value)
}

// setSecret returns the last answer that it gets.
func (l loftCLI) setSecret(name, key, value string) *garrettest.Response {
	l.t.Helper()
	switch found := l.send(http.MethodGet, loftSecrets+"/"+name, nil); found.Code {
	case http.StatusNotFound:
		return l.send(http.MethodPost, loftSecrets,
			loftBody("management.loft.sh", "SharedSecret", map[string]any{"name": name}, map[string]any{"data": map[string][]byte{key: []byte(value)}}))
	case http.StatusOK:
		return l.send(http.MethodPut, loftSecrets+"/"+name, found.Object(l.t).With("spec.data."+key, []byte(value)))
	default:
		return found
	}
}
