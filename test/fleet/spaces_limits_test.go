package fleet_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func tokenSecret(name, account string) garrettest.Object {
	return spaceMetadata("annotations", "kubernetes.io/service-account.name", account).With("metadata.name", name).With("type", "kubernetes.io/service-account-token")
}

func tokenLasting(seconds int) garrettest.Object {
	return garrettest.Object{}.With("spec.expirationSeconds", seconds)
}

// confinedSpace makes a space whose owner holds a role. It returns their client,
// and one that goes straight to the cluster as a ServiceAccount with that role.
func confinedSpace(t *testing.T, cluster *fleettest.Cluster, name, role string) (owner, account *garrettest.Client) {
	t.Helper()
	cluster.Admin.Create(t, cluster.Constraint(name, constraintQuota+constraintDenyAll).With(constrainedSpace+".clusterRole", role).
		With(constrainedSpace+".metadata.labels", map[string]any{podSecurityLabel: "restricted", "zone": "a"}))
	owner = cluster.Tenant(t, name, name).WithHeader("X-Sleep-Mode-Ignore", "true") // or Garret notes the activity on the namespace
	fleettest.CreateSpace(t, owner, name)
	owner.Post(t, pathInSpace(name, "serviceaccounts"), `{"metadata":{"name":"robot"}}`).Want(t, http.StatusCreated)
	fleettest.Share(t, owner, name, "system:serviceaccounts:"+name, role)
	token := owner.Post(t, pathInSpace(name, "serviceaccounts/robot/token"), tokenLasting(3600)).Object(t).Text("status.token")
	account = kubetest.Endpoint(cluster.Cluster).As(token)
	fleettest.AwaitCode(t, account, pathInSpace(name, "secrets"), http.StatusOK)
	return owner, account
}

// metadataChange sets some labels or annotations. A nil value removes one.
type metadataChange struct {
	part   string
	values map[string]any
}

// everyWay sends the change as an update and as each type of patch that can express it.
func (c metadataChange) everyWay(t *testing.T, who *garrettest.Client, path string, current garrettest.Object) []*garrettest.Response {
	t.Helper()
	var all map[string]any
	if encoded, err := json.Marshal(current.At("metadata." + c.part)); err != nil || json.Unmarshal(encoded, &all) != nil {
		t.Fatalf("cannot copy the %s of %v", c.part, current)
	}
	if all == nil {
		all = map[string]any{}
	}
	removes := false
	for key, value := range c.values {
		if all[key] = value; value == nil {
			delete(all, key)
			removes = true
		}
	}
	partial := garrettest.Object{}.With("metadata."+c.part, c.values)
	answers := []*garrettest.Response{who.Put(t, path, current.With("metadata."+c.part, all).With("metadata.resourceVersion", ""))}
	if strings.HasSuffix(path, "/finalize") {
		return answers
	}
	answers = append(answers, who.Patch(t, path, types.MergePatchType, partial), who.Patch(t, path, types.StrategicMergePatchType, partial),
		who.Patch(t, path, types.JSONPatchType, []garrettest.Object{{"op": "add", "path": "/metadata/" + c.part, "value": all}}))
	if removes {
		return answers
	}
	return append(answers, who.Patch(t, path+"?fieldManager=tenant&force=true", types.ApplyYAMLPatchType,
		partial.With("apiVersion", current.At("apiVersion")).With("kind", current.At("kind")).With("metadata.name", current.Name())))
}

func TestTenantsCannotLoosenTheirSpaces(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	for _, role := range []string{"loft-cluster-space-admin", "cluster-admin"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			name := "sp-" + role
			owner, account := confinedSpace(t, cluster, name, role)
			namespacePath := fleettest.Namespaces + "/" + name
			namespace := cluster.Direct.Get(t, namespacePath).Object(t)
			wantMetadataKept(t, owner, account, namespace)
			wantOwnerKept(t, owner, name)
			if after := cluster.Direct.Get(t, namespacePath).Object(t); after.Version() != namespace.Version() {
				t.Errorf("the namespace has changed: %v", after)
			}

			wantContentsKept(t, owner, name)
			wantContentsKept(t, account, name)
			cluster.Direct.Post(t, pathInSpace(name, "serviceaccounts/robot/token"), tokenLasting(7200)).Want(t, http.StatusCreated)

			// The policies spare the controllers that empty a namespace.
			owner.Delete(t, spacePath(name)).Want(t, http.StatusOK)
			fleettest.AwaitCode(t, cluster.Direct, namespacePath, http.StatusNotFound)
		})
	}
}

func wantMetadataKept(t *testing.T, owner, account *garrettest.Client, namespace garrettest.Object) {
	t.Helper()
	name := namespace.Name()
	namespacePath, space := fleettest.Namespaces+"/"+name, owner.Get(t, spacePath(name)).Object(t)
	for _, change := range []metadataChange{
		{"labels", map[string]any{podSecurityLabel: "privileged"}},
		{"labels", map[string]any{podSecurityLabel: nil}},
		{"labels", map[string]any{"pod-security.kubernetes.io/enforce-version": "v1.0"}},
		{"labels", map[string]any{"zone": "b"}},
		{"labels", map[string]any{"loft.sh/user": "admin"}},
		{"labels", map[string]any{"garret.io/space": nil, podSecurityLabel: nil}},
		{"annotations", map[string]any{"garret.io/record": "{}"}},
	} {
		for _, answer := range change.everyWay(t, owner, spacePath(name), space) {
			if status := answer.Status(t); status.Code != 403 && status.Code != 422 {
				t.Errorf("%v on the Space: got %v", change, status)
			}
		}
		for _, who := range []*garrettest.Client{owner, account} {
			for _, subresource := range []string{"", "/status", "/finalize"} {
				for _, answer := range change.everyWay(t, who, namespacePath+subresource, namespace) {
					answer.Want(t, http.StatusForbidden, `"reason":"Forbidden"`)
				}
			}
		}
	}
}

func wantOwnerKept(t *testing.T, owner *garrettest.Client, name string) {
	t.Helper()
	given := fleettest.Space(name).With("spec.user", "admin")
	for _, answer := range []*garrettest.Response{
		owner.Put(t, spacePath(name), owner.Get(t, spacePath(name)).Object(t).With("spec.user", "admin")),
		owner.Patch(t, spacePath(name), types.MergePatchType, given),
		owner.Patch(t, spacePath(name), types.StrategicMergePatchType, `{"spec":{"team":"loft-admins"}}`),
		owner.Patch(t, spacePath(name), types.JSONPatchType, `[{"op":"replace","path":"/spec/user","value":"admin"}]`),
		owner.Patch(t, spacePath(name)+"?fieldManager=tenant&force=true", types.ApplyYAMLPatchType, given),
	} {
		answer.Want(t, http.StatusForbidden, "can change its owner")
	}
}

func wantContentsKept(t *testing.T, who *garrettest.Client, name string) {
	t.Helper()
	quota := pathInSpace(name, "resourcequotas/budget")
	who.Patch(t, quota+"/status", types.MergePatchType, `{"status":{"hard":{"services":"9"}}}`).Want(t, http.StatusForbidden)
	who.Patch(t, quota, types.MergePatchType, `{"spec":{"hard":{"services":"9"}}}`).Want(t, http.StatusForbidden)
	who.Delete(t, networkPoliciesIn(name)).Want(t, http.StatusForbidden, "Garret keeps")
	who.Post(t, networkPoliciesIn(name), allowAllPolicy("open")).Want(t, http.StatusForbidden, "could only widen")
	for _, path := range []string{quota, networkPoliciesIn(name) + "/deny", ownerBindingPath(name)} {
		who.Patch(t, path, types.MergePatchType, spaceMetadata("labels", "garret.io/managed", nil)).Want(t, http.StatusForbidden)
		who.Delete(t, path).Want(t, http.StatusForbidden)
	}

	who.Post(t, pathInSpace(name, "secrets"), tokenSecret("forever", "robot")).Want(t, http.StatusForbidden, "never expires")
	who.Post(t, pathInSpace(name, "secrets"), `{"metadata":{"generateName":"plain-"}}`).Want(t, http.StatusCreated)
	who.Post(t, pathInSpace(name, "serviceaccounts/robot/token"), tokenLasting(3601)).Want(t, http.StatusForbidden, "one hour at most")
	who.Post(t, pathInSpace(name, "serviceaccounts/robot/token"), `{}`).Want(t, http.StatusCreated)
}

func TestCreatingNamespacesIsNotEnoughToMakeSpaces(t *testing.T) {
	t.Parallel()
	const name = "sp-maker"
	direct := dev.Get(t).Direct
	direct.Post(t, fleettest.RBAC+"/clusterroles", `{"metadata":{"name":"sp-maker"},"rules":[{"apiGroups":[""],"resources":["namespaces"],"verbs":["create"]}]}`).Want(t, http.StatusCreated)
	direct.Post(t, fleettest.RBAC+"/clusterrolebindings",
		`{"metadata":{"name":"sp-maker"},"roleRef":{"kind":"ClusterRole","name":"sp-maker"},"subjects":[{"kind":"User","name":"sp-maker"}]}`).Want(t, http.StatusCreated)
	awaitRefusal(t, direct.WithHeader("Impersonate-User", name), fleettest.Namespaces,
		spaceMetadata("labels", "garret.io/space", "true").With("metadata.name", name), "write its Space instead")
}

func TestPoliciesPassTypeChecking(t *testing.T) {
	t.Parallel()
	direct := dev.Get(t).Direct
	var policies []garrettest.Object
	garrettest.Eventually(t, "the cluster has checked every policy", func() bool {
		policies = direct.Get(t, "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?labelSelector=garret.io/managed").Object(t).Objects("items")
		for _, policy := range policies {
			if policy.Text("status.observedGeneration") != policy.Text("metadata.generation") {
				return false
			}
		}
		return len(policies) > 0
	})
	for _, policy := range policies {
		if warnings := policy.Text("status.typeChecking.expressionWarnings"); warnings != "" {
			t.Errorf("%s: %s", policy.Name(), warnings)
		}
	}
}
