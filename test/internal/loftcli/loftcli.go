// Package loftcli replays the requests of the loft command line.
package loftcli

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

// CLI sends what the commands of loft v2.0.3 send, in their order. It ends
// the test where that program would fail, panic or be unable to decode.
type CLI struct {
	t      *testing.T
	client *garrettest.Client
}

// Management is the prefix of the management kinds.
const Management = "/kubernetes/management/apis/management.loft.sh/v1/"

// New returns the program of someone who has logged in with a client's key.
func New(t *testing.T, server *garrettest.Server, who *garrettest.Client) CLI {
	client := server.As(who.Token()).WithHeader("Accept", "application/json, */*").WithHeader("User-Agent", "loftctl/2.0.3")
	return CLI{t, client}
}

// Spaces returns the path of a cluster's spaces.
func Spaces(cluster string) string { return "/kubernetes/cluster/" + cluster + fleettest.Spaces }

// manifest has the empty parts that Go's encoder leaves in.
func manifest(group, kind string, metadata, spec map[string]any) garrettest.Object {
	return garrettest.Object{"apiVersion": group + "/v1", "kind": kind, "metadata": metadata, "spec": spec, "status": map[string]any{}}.
		With("metadata.creationTimestamp", nil)
}

// Send makes one request.
func (l CLI) Send(method, path string, body any) *garrettest.Response {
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

func (l CLI) get(path string) garrettest.Object {
	l.t.Helper()
	return l.Send(http.MethodGet, path, nil).Object(l.t)
}

func (l CLI) checkVersion() {
	l.t.Helper()
	var version struct{ Version, Major, Minor string }
	l.Send(http.MethodGet, "/version", nil).Want(l.t, http.StatusOK).Decode(l.t, &version)
	if major, err := strconv.Atoi(version.Major); err != nil || major == 1 || version.Version == "" {
		l.t.Fatalf("the CLI refuses the version %+v", version)
	}
}

func (l CLI) self() garrettest.Object {
	l.t.Helper()
	self := l.Send(http.MethodPost, Management+"selves", manifest("management.loft.sh", "Self", nil, map[string]any{})).Object(l.t)
	if (self.At("status.user") == nil) == (self.At("status.team") == nil) {
		l.t.Fatalf("the caller must be a user or a team: %v", self)
	}
	return self
}

func (l CLI) delete(path, group string, options garrettest.Object) *garrettest.Response {
	l.t.Helper()
	return l.Send(http.MethodDelete, path, options.With("kind", "DeleteOptions").With("apiVersion", group+"/v1"))
}

// Leave is what login does with the key that was stored before.
func (l CLI) Leave() {
	l.t.Helper()
	if self := l.self(); self.Text("status.accessKeyType") == "Login" {
		if strings.Contains(self.Text("status.accessKey"), l.client.Token()) {
			l.t.Fatal("the CLI would put the key's secret in a URL")
		}
		l.delete(Management+"ownedaccesskeys/"+self.Text("status.accessKey"), "management.loft.sh", nil).Want(l.t, http.StatusOK)
	}
}

// Login returns the user and the teams that it reads for their registry logins.
func (l CLI) Login() (read []string) {
	l.t.Helper()
	l.checkVersion()
	l.self()
	self := l.self()
	if team := self.Text("status.team.name"); team != "" {
		return []string{l.get(Management + "teams/" + team).Name()}
	}
	user := l.get(Management + "users/" + self.Text("status.user.name"))
	read = append(read, user.Name())
	teams, _ := user.At("status.teams").([]any)
	for _, team := range teams {
		read = append(read, l.get(fmt.Sprint(Management, "teams/", team)).Name())
	}
	return read
}

// ListClusters returns their names.
func (l CLI) ListClusters() []string {
	l.t.Helper()
	return l.get(Management + "clusters").Names()
}

// Members reads a cluster's members or memberaccess, as "user:NAME" and "team:NAME".
func (l CLI) Members(cluster, subresource string) (found []string) {
	l.t.Helper()
	answer := l.get(Management + "clusters/" + cluster + "/" + subresource)
	for _, kind := range []string{"user", "team"} {
		for _, member := range answer.Objects(kind + "s") {
			found = append(found, kind+":"+member.Text("info.name"))
		}
	}
	return found
}

// ListSpaces returns the cluster of each space.
func (l CLI) ListSpaces() map[string]string {
	l.t.Helper()
	found := map[string]string{}
	for _, cluster := range l.ListClusters() {
		for _, space := range l.get(Spaces(cluster)).Objects("items") {
			if space.At("status.sleepModeConfig") == nil || space.Text("status.phase") == "" || space.Text("metadata.creationTimestamp") == "" {
				l.t.Fatalf("the CLI cannot print the space %v", space)
			}
			found[space.Name()] = cluster
		}
	}
	return found
}

func (l CLI) findSpace(name string) (cluster string) {
	l.t.Helper()
	if cluster = l.ListSpaces()[name]; cluster == "" {
		l.t.Fatalf("the CLI finds no space %q", name)
	}
	return cluster
}

// UseSpace returns a client for the address that the CLI writes to the kubeconfig.
func (l CLI) UseSpace(name string) *garrettest.Client {
	l.t.Helper()
	l.checkVersion()
	return l.client.In(l.get(Management + "clusters/" + l.findSpace(name)).Name())
}

// ShareSpace takes "user:NAME" or "team:NAME".
func (l CLI) ShareSpace(name, grantee string) {
	l.t.Helper()
	cluster := l.findSpace(name)
	if members := l.Members(cluster, "members"); !slices.Contains(members, grantee) {
		l.t.Fatalf("the CLI does not find %s among %q", grantee, members)
	}
	bindings := "/kubernetes/cluster/" + cluster + fleettest.RBAC + "/namespaces/" + name + "/rolebindings"
	l.get(bindings)
	prefix := "loft-" + strings.ReplaceAll(grantee, ":", "-")
	l.Send(http.MethodPost, bindings, rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
		ObjectMeta: metav1.ObjectMeta{GenerateName: prefix[:min(len(prefix), 52)] + "-"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: "loft:" + grantee}},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "loft-cluster-space-admin"},
	}).Want(l.t, http.StatusCreated)
}

// DeleteSpace has --wait, which any error ends. It returns that error.
func (l CLI) DeleteSpace(name string) *garrettest.Response {
	l.t.Helper()
	return l.removeSpace(l.findSpace(name), name, garrettest.Object{"gracePeriodSeconds": 0})
}

func (l CLI) removeSpace(cluster, name string, options garrettest.Object) (last *garrettest.Response) {
	l.t.Helper()
	path := Spaces(cluster) + "/" + name
	l.delete(path, "cluster.loft.sh", options).Want(l.t, http.StatusOK)
	garrettest.Eventually(l.t, "the space is gone", func() bool {
		last = l.Send(http.MethodGet, path, nil)
		return last.Code != http.StatusOK
	})
	return last
}

const secrets = Management + "namespaces/loft/sharedsecrets"

// ListSecrets returns NAMESPACE/NAME.KEY for each value, in one namespace or for "" in all.
func (l CLI) ListSecrets(namespace string) (values []string) {
	l.t.Helper()
	path := Management + "sharedsecrets"
	if namespace != "" {
		path = Management + "namespaces/" + namespace + "/sharedsecrets"
	}
	for _, secret := range l.get(path).Objects("items") {
		data, _ := secret.At("spec.data").(map[string]any)
		for key := range data {
			values = append(values, secret.Text("metadata.namespace")+"/"+secret.Name()+"."+key)
		}
	}
	slices.Sort(values)
	return values
}

// GetSecret returns the value of a shared secret's key.
func (l CLI) GetSecret(name, key string) string {
	l.t.Helper()
	value, err := base64.StdEncoding.DecodeString(l.get(secrets + "/" + name).Text("spec.data." + key))
	if err != nil {
		l.t.Fatal(err)
	}
	return string(value)
}

// SetSecret returns the last answer that it gets.
func (l CLI) SetSecret(name, key, value string) *garrettest.Response {
	l.t.Helper()
	switch found := l.Send(http.MethodGet, secrets+"/"+name, nil); found.Code {
	case http.StatusNotFound:
		return l.Send(http.MethodPost, secrets,
			manifest("management.loft.sh", "SharedSecret", map[string]any{"name": name}, map[string]any{"data": map[string][]byte{key: []byte(value)}}))
	case http.StatusOK:
		return l.Send(http.MethodPut, secrets+"/"+name, found.Object(l.t).With("spec.data."+key, []byte(value)))
	default:
		return found
	}
}
