package fleet_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func spacePath(name string) string { return fleettest.Spaces + "/" + name }

func pathInSpace(space, rest string) string { return fleettest.Namespaces + "/" + space + "/" + rest }

func ownerBindingPath(space string) string {
	return fleettest.RBAC + "/namespaces/" + space + "/rolebindings/garret-owner"
}

func spaceMetadata(part, key string, value any) garrettest.Object {
	return garrettest.Object{}.With("metadata."+part, map[string]any{key: value})
}

func wantSpaces(t *testing.T, who *garrettest.Client, query string, want ...string) garrettest.Object {
	t.Helper()
	list := who.Get(t, fleettest.Spaces+query).Object(t)
	if got := list.Names(); !slices.Equal(got, want) {
		t.Fatalf("spaces%s: got %v, want %v", query, got, want)
	}
	return list
}

// awaitBody waits until a GET succeeds with every text.
func awaitBody(t *testing.T, who *garrettest.Client, path string, texts ...string) {
	t.Helper()
	garrettest.Eventually(t, path+" has "+strings.Join(texts, ", "), func() bool {
		answer := who.Get(t, path)
		return answer.Code == http.StatusOK && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(answer.Body, text) })
	})
}

// nextArrivalOrDeparture passes over changes, of which a space has several as it is made and emptied.
func nextArrivalOrDeparture(t *testing.T, watch *garrettest.Watch) string {
	t.Helper()
	for {
		if event := watch.Next(t); event.Type != "MODIFIED" && event.Type != "BOOKMARK" {
			return event.Type + " " + event.Object.Text("metadata.clusterName") + "/" + event.Object.Name()
		}
	}
}

func TestSpacesTakeEveryWrite(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	ana := cluster.Tenant(t, "sp-write", "")
	path, manifest := spacePath("sp-write"), fleettest.Space("sp-write")

	ana.Post(t, fleettest.Spaces+"?dryRun=All", manifest).Want(t, http.StatusCreated, `"user":"sp-write"`)
	cluster.Direct.Get(t, fleettest.Namespaces+"/sp-write").Want(t, http.StatusNotFound)
	ana.Get(t, path).Want(t, http.StatusNotFound)

	apply := func(manager, labels, options string) *garrettest.Response {
		return ana.Patch(t, path+"?fieldManager="+manager+options, types.ApplyYAMLPatchType,
			"{apiVersion: cluster.loft.sh/v1, kind: Space, metadata: {name: sp-write, labels: "+labels+"}}")
	}
	created := apply("one", "{tier: web, spare: x}", "").Want(t, http.StatusCreated, `"phase":"Active"`, `"phase":"Synced"`, `"manager":"one"`).Object(t)
	if again := apply("one", "{tier: web, spare: x}", "").Want(t, http.StatusOK).Object(t); again.Version() != created.Version() {
		t.Errorf("the same apply moved the version from %s to %s", created.Version(), again.Version())
	}
	ana.Post(t, fleettest.Spaces, manifest).Want(t, http.StatusConflict, "AlreadyExists")
	apply("two", "{tier: db}", "").Want(t, http.StatusConflict, `conflict with \"one\"`)
	apply("two", "{tier: db}", "&force=true").Want(t, http.StatusOK)
	apply("one", "{}", "").Want(t, http.StatusOK)

	ana.Patch(t, path, types.MergePatchType, spaceMetadata("labels", "merge", "1")).Want(t, http.StatusOK)
	ana.Patch(t, path, types.StrategicMergePatchType, spaceMetadata("labels", "strategic", "1")).Want(t, http.StatusOK)
	ana.Patch(t, path, types.JSONPatchType, `[{"op":"add","path":"/metadata/labels/json","value":"1"}]`).Want(t, http.StatusOK)
	ana.Patch(t, path+"?dryRun=All", types.MergePatchType, spaceMetadata("labels", "dry", "1")).Want(t, http.StatusOK, `"dry":"1"`)
	ana.Put(t, path, created.With("metadata.labels.stale", "1")).Want(t, http.StatusConflict, "the object has been modified")
	current := ana.Get(t, path).Object(t)
	ana.Put(t, path, current.With("metadata.labels.put", "1").With("status.phase", "Terminating")).Want(t, http.StatusOK, `"phase":"Active"`)
	if got, want := cluster.Direct.Get(t, fleettest.Namespaces+"/sp-write").Object(t).Text("metadata.labels"),
		"map[garret.io/space:true json:1 kubernetes.io/metadata.name:sp-write loft.sh/user:sp-write merge:1 put:1 strategic:1 tier:db]"; got != want {
		t.Errorf("the namespace has the labels %s, want %s", got, want)
	}

	cluster.Direct.Patch(t, fleettest.Namespaces+"/sp-write", types.MergePatchType, spaceMetadata("labels", "outside", "1")).Want(t, http.StatusOK)
	ana.Patch(t, path, types.MergePatchType, spaceMetadata("annotations", "loft.sh/non-deletable", "true")).Want(t, http.StatusOK, `"outside":"1"`)
	for _, refused := range []*garrettest.Response{
		ana.Delete(t, path), ana.Delete(t, fleettest.Spaces), cluster.Admin.Delete(t, path), ana.Delete(t, fleettest.Namespaces+"/sp-write"),
	} {
		refused.Want(t, http.StatusForbidden, "loft.sh/non-deletable")
	}
	cluster.Direct.Delete(t, fleettest.Namespaces+"/sp-write?dryRun=All").Want(t, http.StatusForbidden, "loft.sh/non-deletable")
	ana.Patch(t, path, types.MergePatchType, spaceMetadata("annotations", "loft.sh/non-deletable", nil)).Want(t, http.StatusOK)

	ana.Do(t, http.MethodDelete, path, `{"preconditions":{"uid":"another"}}`).Want(t, http.StatusConflict)
	ana.Delete(t, path+"?dryRun=All").Want(t, http.StatusOK)
	cluster.Direct.Get(t, fleettest.Namespaces+"/sp-write").Want(t, http.StatusOK, `"Active"`)
	ana.Delete(t, path).Want(t, http.StatusOK, `"phase":"Terminating"`)
	fleettest.AwaitCode(t, ana, path, http.StatusNotFound)
	cluster.Direct.Get(t, fleettest.Namespaces+"/sp-write").Want(t, http.StatusNotFound)
}

func TestSpacesAreListedAndSelected(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	ana, ben := cluster.Tenant(t, "sp-list", "default"), cluster.Tenant(t, "sp-list-other", "")
	ana.Post(t, fleettest.Spaces, fleettest.Space("sp-list-a").With("metadata.labels.batch", "sp-list")).Want(t, http.StatusCreated)
	ben.Post(t, fleettest.Spaces, fleettest.Space("sp-list-b").With("metadata.labels.batch", "sp-list")).Want(t, http.StatusCreated)
	generated := ana.Post(t, fleettest.Spaces, fleettest.Space("").With("metadata.generateName", "sp-list-c")).Object(t).Name()
	cluster.Direct.Get(t, fleettest.Namespaces+"/"+generated).Want(t, http.StatusOK)

	wantSpaces(t, ana, "", "sp-list-a", generated)
	wantSpaces(t, ana, "?labelSelector=batch", "sp-list-a")
	wantSpaces(t, cluster.Admin, "?labelSelector=batch=sp-list", "sp-list-a", "sp-list-b")
	wantSpaces(t, cluster.Admin, "?fieldSelector=spec.user=sp-list-other,status.phase=Active", "sp-list-b")
	first := wantSpaces(t, ana, "?limit=1", "sp-list-a")
	wantSpaces(t, ana, "?limit=1&continue="+first.Text("metadata.continue"), generated)
	table := strings.Join(strings.Fields(ana.Kubectl(t, "get", "spaces", "-l", "batch")), " ")
	if !strings.HasPrefix(table, "NAME USER TEAM CONSTRAINT STATUS") || !strings.Contains(table, "sp-list-a sp-list ") || !strings.Contains(table, "default Active") {
		t.Errorf("kubectl printed %q", table)
	}

	ana.Delete(t, fleettest.Spaces+"?labelSelector=batch=sp-list").Want(t, http.StatusOK)
	wantSpaces(t, cluster.Admin, "?labelSelector=batch=sp-list&fieldSelector=status.phase=Active", "sp-list-b")
	ana.Get(t, spacePath(generated)).Want(t, http.StatusOK, `"phase":"Active"`)
}

func TestTheExampleSpaceApplies(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	member := cluster.Admin.Enrol(t, garrettest.User("sp-example"))
	cluster.Admin.Create(t, garrettest.Team("search").With("spec.users", []string{"sp-example"}))
	cluster.Admin.Create(t, cluster.Access("sp-example").With(fleettest.Terms+".teams", []string{"search"}))

	for _, outcome := range []string{" created", " unchanged"} {
		if printed := member.Kubectl(t, "apply", "--filename", "../../examples/spaces/space.yaml"); strings.Count(printed, outcome) != 2 {
			t.Fatalf("kubectl printed %q, want both objects%s", printed, outcome)
		}
	}
	awaitBody(t, member, spacePath("search-preview"), `"team":"search"`, `"stage":"preview"`, `"team":"loft-admins"`)
}

func TestAStrangersRefusedWriteWakesNoSpace(t *testing.T) {
	t.Parallel()
	const name, asleep = "sp-spell", `"garret.io/asleep"`
	cluster := dev.Get(t)
	owner, stranger := cluster.Tenant(t, name, ""), cluster.Tenant(t, name+"-stranger", "")
	fleettest.CreateSpace(t, owner, name)
	owner.Patch(t, spacePath(name), types.MergePatchType, spaceMetadata("annotations", "sleepmode.loft.sh/force", "true")).Want(t, http.StatusOK)
	awaitBody(t, cluster.Direct, fleettest.Namespaces+"/"+name, asleep)

	// The cluster's refusal quotes the name, and so reads like that of the policy.
	stranger.Patch(t, pathInSpace(name, "pods/this%20space%20is%20asleep"), types.MergePatchType, "{}").Want(t, http.StatusForbidden, "cannot patch")
	cluster.Direct.Get(t, fleettest.Namespaces+"/"+name).Want(t, http.StatusOK, asleep)
}

func TestBadSpacesAreRefused(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	ana := cluster.Tenant(t, "sp-bad", "")
	cluster.Admin.Create(t, garrettest.Team("sp-bad-others"))
	cluster.Admin.Create(t, garrettest.Team("sp-bad-barred").With("spec.users", []string{"sp-bad"}))
	cluster.Admin.Create(t, cluster.Access("sp-bad-others").With(fleettest.Terms+".teams", []string{"sp-bad-others"}))
	cluster.Direct.Post(t, fleettest.Namespaces, garrettest.Object{}.With("metadata.name", "sp-bad-taken")).Want(t, http.StatusCreated)
	space := fleettest.Space("sp-bad")
	for _, tc := range []struct {
		space garrettest.Object
		code  int
		text  string
	}{
		{space.With("spec.team", "sp-bad-others"), 403, "only an administrator of the cluster can make spaces for others"},
		{space.With("spec.user", "admin"), 403, "only an administrator of the cluster can make spaces for others"},
		{space.With("spec.team", "sp-bad-barred"), 403, "no ClusterAccess lets them own one"},
		{space.With("spec.team", "sp-bad-others").With("spec.user", "sp-bad"), 422, "not to both"},
		{space.With("metadata.labels", map[string]any{"pod-security.kubernetes.io/enforce": "privileged"}), 403, "pod-security"},
		{space.With("metadata.annotations", map[string]any{"garret.io/record": "{}"}), 422, "Garret sets this itself"},
		{space.With("metadata.finalizers", []string{"example.com/x"}), 422, "metadata.finalizers"},
		{fleettest.Space("sp.bad"), 422, "metadata.name"},
		{fleettest.Space("kube-sp-bad"), 403, "the cluster's own use"},
		{fleettest.Space("sp-bad-taken"), 409, "a namespace of that name"},
		{fleettest.Space("sp-bad-taken").With("metadata.annotations", map[string]any{"garret.io/adopt": "true"}), 403, "can adopt"},
	} {
		ana.Post(t, fleettest.Spaces, tc.space).Want(t, tc.code, tc.text)
	}
	wantSpaces(t, ana, "")
	cluster.Direct.Get(t, fleettest.Namespaces+"/sp-bad").Want(t, http.StatusNotFound)
}

func TestATeamsSpaceFollowsItsMembers(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	ana, ben := cluster.Admin.Enrol(t, garrettest.User("sp-team-ana")), cluster.Tenant(t, "sp-team-ben", "")
	team := cluster.Admin.Create(t, garrettest.Team("sp-team").With("spec.users", []string{"sp-team-ana"}))
	cluster.Admin.Create(t, cluster.Access("sp-team").With(fleettest.Terms+".teams", []string{"sp-team"}))
	ana.Post(t, fleettest.Spaces, fleettest.Space("sp-team")).Want(t, http.StatusCreated, `"team":"sp-team"`)

	watch := ben.Watch(t, fleettest.Spaces)
	cluster.Admin.Patch(t, team.Path(), types.MergePatchType, `{"spec":{"users":["sp-team-ben"]}}`).Want(t, http.StatusOK)
	watch.Want(t, "ADDED", "sp-team")
	ben.Get(t, pathInSpace("sp-team", "secrets")).Want(t, http.StatusOK)
	ana.Get(t, spacePath("sp-team")).Want(t, http.StatusForbidden)
	cluster.Admin.Patch(t, team.Path(), types.MergePatchType, `{"spec":{"users":null}}`).Want(t, http.StatusOK)
	watch.Want(t, "DELETED", "sp-team")
}

func TestSpacesAcrossClusters(t *testing.T) {
	t.Parallel()
	garrettest.EachDoor(t, func(t *testing.T, door garrettest.Door) {
		name, admin := "sp-across-"+string(door), garret.Get(t).Admin()
		owner, guest := admin.Enrol(t, garrettest.User(name)), admin.Enrol(t, garrettest.User(name+"-guest"))
		admin.Create(t, dev.Get(t).Access(name, name, name+"-guest").With("spec.clusters", []string{"dev", prod.Get(t).Name}))
		api := owner.Through(t, door)
		own, shared := api.Watch(t, fleettest.Spaces), guest.Through(t, door).Watch(t, fleettest.Spaces)
		expect := func(watch *garrettest.Watch, want string) {
			t.Helper()
			if got := nextArrivalOrDeparture(t, watch); got != want {
				t.Fatalf("got the event %q, want %q", got, want)
			}
		}

		api.Post(t, fleettest.Spaces, fleettest.Space(name)).Want(t, http.StatusBadRequest, "cluster")
		for _, cluster := range []string{"dev", "prod"} {
			api.Post(t, fleettest.Spaces+"?cluster="+cluster, fleettest.Space(name)).Want(t, http.StatusCreated, `"clusterName":"`+cluster+`"`)
			expect(own, "ADDED "+cluster+"/"+name)
		}
		wantSpaces(t, api, "", name, name)
		wantSpaces(t, api, "?cluster=prod", name)
		page := wantSpaces(t, api, "?limit=1", name)
		if next := wantSpaces(t, api, "?continue="+page.Text("metadata.continue"), name); next.Text("items.0.metadata.clusterName") != "prod" {
			t.Errorf("the second page is %v", next)
		}
		inProd := spacePath(name) + "?cluster=prod"
		patched := api.Patch(t, inProd, types.MergePatchType, spaceMetadata("labels", "a", "1")).Object(t)
		api.Put(t, inProd, patched.With("metadata.labels.b", "2")).Want(t, http.StatusOK)
		api.Put(t, inProd, patched.With("metadata.labels.c", "3")).Want(t, http.StatusConflict)
		api.Get(t, inProd).Want(t, http.StatusOK, `"a":"1"`, `"b":"2"`)
		wantSpaces(t, api, "?cluster=dev&labelSelector=a")

		binding := fleettest.Share(t, owner.In("prod"), name, "loft:user:"+name+"-guest", "loft-cluster-space-viewer")
		expect(shared, "ADDED prod/"+name)
		guest.Through(t, door).Patch(t, inProd, types.MergePatchType, spaceMetadata("labels", "a", "2")).Want(t, http.StatusForbidden)
		owner.In("prod").Delete(t, binding).Want(t, http.StatusOK)
		expect(shared, "DELETED prod/"+name)

		api.Delete(t, inProd).Want(t, http.StatusOK)
		expect(own, "DELETED prod/"+name)
		wantSpaces(t, api, "", name)
	})
}

func TestLocalViews(t *testing.T) {
	t.Parallel()
	cluster, other := dev.Get(t), prod.Get(t)
	const storage, accesses = "/apis/storage.loft.sh/v1/", "/apis/cluster.loft.sh/v1/localclusteraccesses"
	watch := cluster.Admin.Watch(t, accesses+"?fieldSelector=metadata.name=sp-view")
	cluster.Admin.Create(t, cluster.Constraint("sp-view", "").With(fleettest.Constrained+".sync", true))
	ana := cluster.Tenant(t, "sp-view", "sp-view")
	cluster.Admin.Create(t, garrettest.Team("sp-view").With("spec.users", []string{"sp-view"}))
	watch.Want(t, "ADDED", "sp-view")

	for path, text := range map[string]string{
		accesses + "/sp-view":                                      `"spaceConstraint":{"name":"sp-view"}`,
		storage + "localclusteraccesses/sp-view":                   `"spaceConstraintsRef":"sp-view"`,
		storage + "localspaceconstraints/sp-view":                  `"sync":true`,
		storage + "localusers/sp-view":                             `"kind":"LocalUser"`,
		storage + "localteams/sp-view":                             `"users":["sp-view"]`,
		storage + "localclusterroletemplates/loft-cluster-default": `"spaces"`,
	} {
		collection, name := path[:strings.LastIndex(path, "/")], path[strings.LastIndex(path, "/")+1:]
		cluster.Admin.Get(t, path).Want(t, http.StatusOK, text)
		cluster.Admin.Get(t, collection+"?fieldSelector=metadata.name="+name).Want(t, http.StatusOK, text)
		cluster.Admin.Delete(t, path).Want(t, http.StatusMethodNotAllowed)
	}
	cluster.Admin.Get(t, storage+"localclusterroletemplates/loft-management-admin").Want(t, http.StatusNotFound)
	other.Admin.Get(t, accesses+"/sp-view").Want(t, http.StatusNotFound)
	garret.Get(t).Admin().Through(t, garrettest.GRPC).Get(t, accesses+"/sp-view?cluster=dev").Want(t, http.StatusOK, `"sp-view"`)
	if table := cluster.Admin.Kubectl(t, "get", "localclusteraccesses.cluster.loft.sh,localusers"); strings.Count(table, "/sp-view ") != 2 {
		t.Errorf("kubectl printed %q", table)
	}
	if seen := ana.Get(t, storage+"localusers").Object(t).Names(); !slices.Equal(seen, []string{"sp-view"}) {
		t.Errorf("a tenant sees the users %v", seen)
	}

	cluster.Admin.Patch(t, "clusteraccesses/sp-view", types.MergePatchType, `{"spec":{"clusters":["prod"]}}`).Want(t, http.StatusOK)
	if got := nextArrivalOrDeparture(t, watch); got != "DELETED dev/sp-view" {
		t.Errorf("got the event %q", got)
	}
	other.Admin.Get(t, accesses+"/sp-view").Want(t, http.StatusOK)
}
