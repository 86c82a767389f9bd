package fleet_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	constrainedSpace = fleettest.Constrained + ".spaceTemplate"
	podSecurityLabel = "pod-security.kubernetes.io/enforce"

	// The cluster can never count the widgets.
	constraintQuota    = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget}, spec: {hard: {services: 0, count/widgets.example.com: 1}}}\n---\n"
	constraintDenyAll  = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, policyTypes: [Ingress]}}\n---\n"
	constraintSettings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: strict}}\n---\n"
)

func networkPoliciesIn(space string) string {
	return "/apis/networking.k8s.io/v1/namespaces/" + space + "/networkpolicies"
}

func allowAllPolicy(name string) garrettest.Object {
	return garrettest.Object{}.With("metadata.name", name).With("spec.ingress", []any{map[string]any{}})
}

func amendConstraint(t *testing.T, cluster *fleettest.Cluster, name, field string, value any) {
	t.Helper()
	setField(t, cluster.Admin, "spaceconstraints/"+name, field, value).Want(t, http.StatusOK)
}

// awaitRefusal repeats a dry run until the cluster's admission has seen a new label, and refuses it.
func awaitRefusal(t *testing.T, who *garrettest.Client, path string, body any, text string) {
	t.Helper()
	garrettest.Eventually(t, "POST "+path+" is refused with "+text, func() bool {
		answer := who.Post(t, path+"?dryRun=All", body)
		return answer.Code == http.StatusForbidden && strings.Contains(answer.Body, text)
	})
}

func TestConstraintsAreAppliedSyncedAndRepaired(t *testing.T) {
	t.Parallel()
	const name = "sp-sync"
	cluster := dev.Get(t)
	cluster.Admin.Create(t, cluster.Constraint(name, constraintQuota+constraintSettings).With(fleettest.Constrained+".sync", true).
		With(constrainedSpace+".metadata.labels", map[string]any{"zone": "a", "old": "1"}).With(constrainedSpace+".metadata.annotations.contact", "ops"))
	ana := cluster.Tenant(t, name, name)
	created := ana.Post(t, fleettest.Spaces, fleettest.Space(name).With("metadata.labels", map[string]any{"zone": "b", "own": "1"})).
		Want(t, http.StatusCreated, `"zone":"a"`, `"contact":"ops"`, `"phase":"Synced"`, `"name":"budget"`)
	if warning := created.Header.Get("Warning"); !strings.Contains(warning, "enforces") {
		t.Errorf("got the warning %q", warning)
	}
	cluster.Direct.Post(t, pathInSpace(name, "services"), `{"metadata":{"name":"web"},"spec":{"ports":[{"port":80}]}}`).Want(t, http.StatusForbidden, "exceeded quota")

	settings, namespace := pathInSpace(name, "configmaps/settings"), fleettest.Namespaces+"/"+name
	cluster.Direct.Patch(t, settings, types.MergePatchType, `{"data":{"mode":"lax"}}`).Want(t, http.StatusOK)
	awaitBody(t, cluster.Direct, settings, `"strict"`)
	for _, path := range []string{pathInSpace(name, "resourcequotas/budget"), ownerBindingPath(name)} {
		cluster.Direct.Delete(t, path).Want(t, http.StatusOK)
		fleettest.AwaitCode(t, cluster.Direct, path, http.StatusOK)
	}
	cluster.Direct.Patch(t, namespace, types.MergePatchType, spaceMetadata("labels", "zone", nil)).Want(t, http.StatusOK)
	awaitBody(t, cluster.Direct, namespace, `"zone":"a"`)

	// The tenant is there first with a policy of the same name, which would merge with the constraint's.
	ana.Post(t, networkPoliciesIn(name), allowAllPolicy("deny").With("metadata.finalizers", []string{"example.com/stay"})).Want(t, http.StatusCreated)
	amendConstraint(t, cluster, name, constrainedSpace, map[string]any{
		"objects": constraintQuota + constraintDenyAll, "metadata": map[string]any{"labels": map[string]any{"zone": "c", "old": nil}},
	})
	awaitBody(t, ana, spacePath(name), `"labels":{"own":"1","zone":"c"}`, `"observedGeneration":2`, `"phase":"Synced"`)
	cluster.Direct.Get(t, settings).Want(t, http.StatusNotFound)
	if policy := cluster.Direct.Get(t, networkPoliciesIn(name)+"/deny").Object(t); policy.At("spec.ingress") != nil {
		t.Errorf("the constraint's policy is %v", policy)
	}
	awaitRefusal(t, ana, networkPoliciesIn(name), allowAllPolicy("more"), "could only widen")

	amendConstraint(t, cluster, name, "metadata.annotations", map[string]any{"garret.io/allow-network-policies": "true"})
	garrettest.Eventually(t, "the tenant may add a policy", func() bool {
		return ana.Post(t, networkPoliciesIn(name), allowAllPolicy("more")).Code == http.StatusCreated
	})
	ana.Delete(t, networkPoliciesIn(name)+"/deny").Want(t, http.StatusForbidden, "Garret keeps")

	amendConstraint(t, cluster, name, constrainedSpace+".clusterRole", "loft-cluster-space-viewer")
	fleettest.AwaitCode(t, ana, pathInSpace(name, "secrets"), http.StatusForbidden)
	fleettest.AwaitCode(t, ana, pathInSpace(name, "configmaps"), http.StatusOK)

	cluster.Admin.Patch(t, "clusteraccesses/"+name, types.MergePatchType, garrettest.Object{}.With(fleettest.Terms+".spaceConstraintsRef", nil)).Want(t, http.StatusOK)
	awaitBody(t, ana, spacePath(name), `"labels":{"own":"1"}`, `"phase":"Synced"`, `"appliedClusterRole":"loft-cluster-space-admin"`)
	cluster.Direct.Get(t, networkPoliciesIn(name)+"/deny").Want(t, http.StatusNotFound)
	cluster.Direct.Get(t, networkPoliciesIn(name)+"/more").Want(t, http.StatusOK)
}

func TestWithoutSyncOnlyNewSpacesChange(t *testing.T) {
	t.Parallel()
	const name = "sp-once"
	cluster := dev.Get(t)
	cluster.Admin.Create(t, cluster.Constraint(name, constraintSettings).With(constrainedSpace+".metadata.labels.zone", "a"))
	ana := cluster.Tenant(t, name, name)
	fleettest.CreateSpace(t, ana, name)
	amendConstraint(t, cluster, name, constrainedSpace, garrettest.Object{"objects": nil}.With("metadata.labels.zone", "b"))
	ana.Post(t, fleettest.Spaces, fleettest.Space(name+"-new")).Want(t, http.StatusCreated, `"zone":"b"`)

	// A repair shows that the old space has been tended since the change.
	cluster.Direct.Delete(t, ownerBindingPath(name)).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, cluster.Direct, ownerBindingPath(name), http.StatusOK)
	cluster.Direct.Get(t, fleettest.Namespaces+"/"+name).Want(t, http.StatusOK, `"zone":"a"`)
	cluster.Direct.Get(t, pathInSpace(name, "configmaps/settings")).Want(t, http.StatusOK)

	amendConstraint(t, cluster, name, fleettest.Constrained+".sync", true)
	fleettest.AwaitCode(t, cluster.Direct, pathInSpace(name, "configmaps/settings"), http.StatusNotFound)
}

func TestUnfitConstraints(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	for name, tc := range map[string]struct {
		field string
		value any
		text  string
	}{
		"kind":   {"objects", "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}", "no kind Gadget"},
		"scope":  {"objects", "{apiVersion: v1, kind: Node, metadata: {name: a}}", "does not belong in a namespace"},
		"value":  {"objects", "{apiVersion: v1, kind: ConfigMap, metadata: {name: Capital}}", "refuses configmap/Capital"},
		"typo":   {"objects", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hrad: {}}}", "hrad"},
		"secret": {"objects", "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: [hunter2]}}", `refuses secret/a"`},
		"role":   {"clusterRole", "sp-missing", "no ClusterRole"},
		"label":  {"metadata.labels", map[string]any{podSecurityLabel: "lenient"}, "lenient"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			name := "sp-unfit-" + name
			fit := cluster.Constraint(name, constraintSettings).With(fleettest.Constrained+".sync", true)
			cluster.Admin.Create(t, fit)
			ana := cluster.Tenant(t, name, name)
			fleettest.CreateSpace(t, ana, name)
			amendConstraint(t, cluster, name, constrainedSpace+"."+tc.field, tc.value)

			ana.Post(t, fleettest.Spaces, fleettest.Space(name+"-new")).Want(t, http.StatusUnprocessableEntity, tc.text)
			cluster.Direct.Get(t, ownerBindingPath(name+"-new")).Want(t, http.StatusNotFound)
			fleettest.AwaitCode(t, ana, spacePath(name+"-new"), http.StatusNotFound)

			awaitBody(t, ana, spacePath(name), `"phase":"Error"`, tc.text)
			ana.Get(t, pathInSpace(name, "configmaps/settings")).Want(t, http.StatusOK)
			cluster.Admin.Put(t, fit.Path(), fit).Want(t, http.StatusOK)
			awaitBody(t, ana, spacePath(name), `"phase":"Synced"`)
		})
	}
}

func TestARefusalThatVariesIsRecordedOnce(t *testing.T) {
	t.Parallel()
	const name, message = "sp-varying", "status.spaceConstraintStatus.message"
	cluster := dev.Get(t)
	cluster.Admin.Create(t, cluster.Constraint(name, "").With(fleettest.Constrained+".sync", true))
	ana := cluster.Tenant(t, name, name)
	fleettest.CreateSpace(t, ana, name)
	var keys strings.Builder // a cluster names bad keys in random order
	for i := range 40 {
		fmt.Fprintf(&keys, "bad key %d: x, ", i)
	}
	amendConstraint(t, cluster, name, constrainedSpace+".objects", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {"+keys.String()+"}}")
	awaitBody(t, ana, spacePath(name), `"phase":"Error"`, "bad key")
	first := ana.Get(t, spacePath(name)).Object(t).Text(message)

	for _, guest := range []string{"one", "two", "three"} { // each causes another try
		fleettest.Share(t, ana, name, "loft:user:"+name+guest, "view")
		awaitBody(t, ana, spacePath(name), name+guest)
		if later := ana.Get(t, spacePath(name)).Object(t).Text(message); later != first {
			t.Fatalf("the refusal %.200q has become %.200q", first, later)
		}
	}
}

func TestAnOwnerCannotCrowdOutAConstraint(t *testing.T) {
	t.Parallel()
	const name = "sp-crowded"
	ana := dev.Get(t).Tenant(t, name, "")
	fleettest.CreateSpace(t, ana, name)
	filler := strings.Repeat("x", 40<<10)
	ana.Patch(t, spacePath(name), types.MergePatchType, spaceMetadata("annotations", "one", filler)).Want(t, http.StatusOK)
	for _, path := range []string{spacePath(name), fleettest.Namespaces + "/" + name} {
		ana.Patch(t, path, types.MergePatchType, spaceMetadata("annotations", "two", filler)).Want(t, http.StatusUnprocessableEntity, "64 KiB")
	}

	// What has come past Garret does not freeze the space.
	dev.Get(t).Direct.Patch(t, fleettest.Namespaces+"/"+name, types.MergePatchType, spaceMetadata("annotations", "two", filler)).Want(t, http.StatusOK)
	awaitBody(t, ana, spacePath(name), `"two":"x`)
	ana.Patch(t, spacePath(name), types.MergePatchType, spaceMetadata("annotations", "two", filler[1:])).Want(t, http.StatusOK)
}

func TestMalformedOrMissingConstraints(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	constraint := cluster.Constraint("sp-malformed", "")
	for text, malformed := range map[string]garrettest.Object{
		"be a Kubernetes object":  constraint.With(constrainedSpace+".objects", "a: b"),
		"of its own":              constraint.With(constrainedSpace+".objects", constraintSettings+constraintSettings),
		"Garret sets this itself": constraint.With(constrainedSpace+".metadata.labels", map[string]any{"garret.io/space": "no"}),
		"metadata.labels":         constraint.With(constrainedSpace+".metadata.labels.zone", "not a label"),
	} {
		cluster.Admin.Post(t, "spaceconstraints", malformed).Want(t, http.StatusUnprocessableEntity, text)
	}
	cluster.Tenant(t, "sp-malformed", "sp-malformed").Post(t, fleettest.Spaces, fleettest.Space("sp-malformed")).Want(t, http.StatusForbidden, "there is none of that name")
}
