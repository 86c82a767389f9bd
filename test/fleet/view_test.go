package fleet_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// viewScene has a tenant with the spaces a and b, and a neighbour with the spaces hidden and spare.
type viewScene struct {
	t       *testing.T
	cluster *fleettest.Cluster

	tenant, neighbour         *garrettest.Client
	name, a, b, hidden, spare string
	share                     string // the path of the tenant's binding in spare, if there is one
}

func newViewScene(t *testing.T, name string) *viewScene {
	t.Helper()
	cluster := dev.Get(t)
	s := &viewScene{
		t: t, cluster: cluster, tenant: cluster.Tenant(t, name, ""), neighbour: cluster.Tenant(t, name+"-neighbour", ""),
		name: name, a: name + "-a", b: name + "-b", hidden: name + "-a-hidden", spare: name + "-spare",
	}
	for space, owner := range map[string]*garrettest.Client{s.a: s.tenant, s.b: s.tenant, s.hidden: s.neighbour, s.spare: s.neighbour} {
		fleettest.CreateSpace(t, owner, space)
	}
	return s
}

func (s *viewScene) toggleShare() {
	s.t.Helper()
	if s.share == "" {
		s.share = fleettest.Share(s.t, s.neighbour, s.spare, "loft:user:"+s.name, "loft-cluster-space-viewer")
		return
	}
	s.neighbour.Delete(s.t, s.share).Want(s.t, http.StatusOK)
	s.share = ""
}

// put makes or changes a ConfigMap that [viewScene.configMaps] selects.
func (s *viewScene) put(namespace, name string, data any) {
	s.t.Helper()
	s.cluster.Direct.Patch(s.t, fleettest.Namespaces+"/"+namespace+"/configmaps/"+name+"?fieldManager=test", types.ApplyYAMLPatchType,
		garrettest.Object{"apiVersion": "v1", "kind": "ConfigMap"}.With("metadata.name", name).With("metadata.labels.scene", s.name).With("data.value", fmt.Sprint(data))).Object(s.t)
}

func (s *viewScene) configMaps() string { return "/api/v1/configmaps?labelSelector=scene%3D" + s.name }

func viewKeys(list garrettest.Object) (keys []string) {
	for _, item := range list.Objects("items") {
		keys = append(keys, item.Text("metadata.namespace")+"/"+item.Name())
	}
	return keys
}

func TestViewHasTheClustersOwnForms(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-forms")
	for _, namespace := range []string{s.hidden, s.a} {
		s.put(namespace, "x", "<é>")
		s.put(namespace, "y", "")
	}
	const table, metadata = "application/json;g=meta.k8s.io;v=v1;as=Table", "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
	same := func(what string, got, want garrettest.Object) {
		t.Helper()
		for _, row := range slices.Concat(got.Objects("rows"), want.Objects("rows")) {
			row["cells"] = row.At("cells.0") // another is an age
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-cluster +tenant):\n%s", what, diff)
		}
	}
	for _, form := range []struct{ list, watch, query string }{
		{"application/json", "application/json", ""},
		{metadata + "List", metadata, ""},
		{table, table, ""},
		{table, table, "&includeObject=None"},
		{table, table, "&includeObject=Object&fieldSelector=metadata.name%3Dy"},
		{table, table, "&fieldSelector=metadata.name%3Dnone"},
	} {
		across := s.configMaps() + form.query
		within := strings.Replace(across, "/v1/", "/v1/namespaces/"+s.a+"/", 1)
		got := s.tenant.WithHeader("Accept", form.list).Get(t, across).Object(t)
		want := s.cluster.Direct.WithHeader("Accept", form.list).Get(t, within+"&resourceVersionMatch=Exact&resourceVersion="+got.Version()).Object(t)
		if meta, _ := want["metadata"].(map[string]any); meta["continue"] == "" {
			delete(meta, "continue")
		}
		same(fmt.Sprint("list as ", form), got, want)

		own, clusters := s.tenant.WithHeader("Accept", form.watch).Watch(t, across), s.cluster.Direct.WithHeader("Accept", form.watch).Watch(t, within)
		for range len(want.Objects("items")) + len(want.Objects("rows")) {
			same(fmt.Sprint("event as ", form), own.Next(t).Object, clusters.Next(t).Object)
		}
	}
}

func TestViewPagesAndSelects(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-pages")
	want := []string{s.a + "/x", s.a + "/y", s.a + "/z", s.b + "/x"}
	for _, key := range slices.Concat(want, []string{s.hidden + "/x", s.hidden + "/y", s.spare + "/x"}) {
		namespace, name, _ := strings.Cut(key, "/")
		s.put(namespace, name, "")
	}
	for _, limit := range []int{1, 2, 4, 500} {
		token := ""
		for page := range slices.Chunk(want, limit) {
			list := s.tenant.Get(t, fmt.Sprintf("%s&limit=%d&continue=%s", s.configMaps(), limit, token)).Object(t)
			if token = list.Text("metadata.continue"); !slices.Equal(viewKeys(list), page) {
				t.Fatalf("limit %d: got %q, want %q", limit, viewKeys(list), page)
			}
		}
		if token != "" {
			t.Errorf("limit %d: the last page says that more follows", limit)
		}
	}
	if count := s.tenant.Get(t, "/api/v1/configmaps?limit=1").Object(t).At("metadata.remainingItemCount"); count != nil {
		t.Errorf("the tenant learns that the cluster has %v more", count)
	}
	for _, path := range []string{
		"/api/v1/configmaps?limit=1&fieldSelector=metadata.namespace%3D" + s.hidden,
		fleettest.Namespaces + "?limit=1&fieldSelector=metadata.name%3D" + s.hidden,
		fleettest.Namespaces + "?labelSelector=kubernetes.io/metadata.name%3D" + s.hidden,
	} {
		if list := s.tenant.Get(t, path).Object(t); len(list.Names()) > 0 || list.Text("metadata.continue") != "" {
			t.Errorf("%s: %v", path, list)
		}
	}
	s.tenant.Get(t, "/api/v1/pods?fieldSelector=colour%3Dred").Want(t, http.StatusBadRequest, "colour")
	s.tenant.Get(t, "/api/v1/pods?limit=many").Want(t, http.StatusBadRequest, "many")
	s.tenant.Get(t, "/api/v1/nodes").Want(t, http.StatusForbidden)

	next := func(who *garrettest.Client) string {
		return "&continue=" + who.Get(t, s.configMaps()+"&limit=1").Object(t).Text("metadata.continue")
	}
	rest := next(s.tenant)
	s.put(s.b, "late", "")
	if got := viewKeys(s.tenant.Get(t, s.configMaps()+rest).Object(t)); !slices.Equal(got, want[1:]) {
		t.Errorf("after a write got %q, want the snapshot's %q", got, want[1:])
	}
	s.tenant.Get(t, s.configMaps()+next(s.cluster.Direct)).Want(t, http.StatusBadRequest)
	s.tenant.Get(t, "/api/v1/secrets?"+rest).Want(t, http.StatusBadRequest)
	s.neighbour.Get(t, s.configMaps()+rest).Want(t, http.StatusBadRequest)
	s.cluster.Direct.Get(t, s.configMaps()+next(s.cluster.Admin)).Want(t, http.StatusOK, s.hidden) // an administrator passes straight through
	s.toggleShare()
	fleettest.AwaitCode(t, s.tenant, s.configMaps()+rest, http.StatusGone)
}

func TestViewsWatchFollowsShares(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-watch")
	from := func(version string) *garrettest.Watch {
		return s.tenant.Watch(t, s.configMaps()+"&resourceVersion="+version)
	}
	s.put(s.spare, "old", "")
	s.cluster.Direct.Post(t, fleettest.Namespaces+"/"+s.spare+"/secrets", `{"metadata":{"name":"not-for-viewers"}}`).Want(t, http.StatusCreated)
	before := s.tenant.Get(t, s.configMaps()).Object(t).Version()
	s.put(s.hidden, "theirs", "")
	s.put(s.a, "first", "")
	watch := from(before)
	seen := watch.Want(t, "ADDED", "first").Version()
	s.put(s.b, "second", "")
	watch.Want(t, "ADDED", "second")
	from(seen).Want(t, "ADDED", "second")

	s.toggleShare()
	amid := watch.Want(t, "ADDED", "old").Version()
	if secrets := s.tenant.Get(t, "/api/v1/secrets").Object(t).Names(); len(secrets) > 0 {
		t.Errorf("a viewer sees the Secrets %q", secrets)
	}
	s.put(s.spare, "old", "changed")
	after := watch.Want(t, "MODIFIED", "old").Version()
	for _, version := range []string{before, amid, "999999999999"} {
		if event := from(version).Next(t); event.Object.Text("code") != "410" {
			t.Errorf("from version %s got %v", version, event)
		}
	}
	s.put(s.b, "third", "")
	watch.Want(t, "ADDED", "third")
	from(after).Want(t, "ADDED", "third")

	s.toggleShare()
	watch.Want(t, "DELETED", "old")
	s.put(s.spare, "theirs", "")
	s.put(s.a, "last", "")
	watch.Want(t, "ADDED", "last")
}

func TestViewCoversCustomResources(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-custom")
	const root = "/apis/view.example.com/v1"
	s.cluster.Admin.Kubectl(t, "apply", "-f", garrettest.WriteFile(t, "widgets.yaml", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.view.example.com}
spec:
  group: view.example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: view-widgets}
rules: [{apiGroups: [view.example.com], resources: [widgets], verbs: [list]}]`))
	fleettest.AwaitCode(t, s.cluster.Direct, root, http.StatusOK)
	fleettest.AwaitCode(t, s.cluster.Direct, root+"/widgets", http.StatusOK)
	for _, namespace := range []string{s.a, s.b, s.hidden} {
		s.cluster.Direct.Post(t, root+"/namespaces/"+namespace+"/widgets", `{"apiVersion":"view.example.com/v1","kind":"Widget","metadata":{"name":"x"}}`).Want(t, http.StatusCreated)
	}
	fleettest.Share(t, s.cluster.Direct, s.b, "loft:user:"+s.name, "view-widgets")
	garrettest.Eventually(t, "the tenant lists the widgets of the one space where a role allows it", func() bool {
		return slices.Equal(viewKeys(s.tenant.Get(t, root+"/widgets").Object(t)), []string{s.b + "/x"})
	})
	watch := s.tenant.Watch(t, root+"/widgets?timeoutSeconds=1")
	watch.WantEnd(t) // that role does not allow watching
}
