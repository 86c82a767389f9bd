package api_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestWriteThatChangesNothingIsNotStored(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithFakeClock())
	admin := srv.Admin()
	// A secret's stored bytes differ with every write.
	secret := garrettest.Manifest("SharedSecret", "same").With("metadata.namespace", "vault").With("spec.data", object{"a": "YQ==", "b": "Yg=="})
	for _, manifest := range []object{team("same").With("spec.users", []string{"ada"}), secret} {
		t.Run(manifest.Text("kind"), func(t *testing.T) {
			manifest, url := manifest.With("metadata.labels", object{"a": "1", "b": "2"}), urlOf(manifest)
			stored := apply(t, admin, "applier", manifest).Object(t)
			watch := admin.Watch(t, pathOf(stored)+"?fieldSelector=metadata.name=same&resourceVersion="+stored.Version())
			srv.Clock.Step(2 * time.Second) // a refreshed time in managedFields would be a change

			for name, answer := range map[string]*garrettest.Response{
				"put as read":     admin.Put(t, url, stored),
				"put as written":  admin.Put(t, url, manifest),
				"put empty list":  admin.Put(t, url, stored.With("spec.access", []string{})),
				"merge patch":     admin.Patch(t, url, mergePatch, `{"metadata":{"labels":{"a":"1","c":null}}}`),
				"strategic patch": admin.Patch(t, url, strategicPatch, `{}`),
				"JSON patch":      admin.Patch(t, url, jsonPatch, `[{"op":"add","path":"/metadata/labels/c","value":"3"},{"op":"remove","path":"/metadata/labels/c"}]`),
				"apply":           apply(t, admin, "applier", manifest),
				"dry run":         admin.Patch(t, url+"?dryRun=All", mergePatch, `{"spec":{"description":"rehearsed"}}`),
			} {
				if got := answer.Object(t).Version(); got != stored.Version() {
					t.Errorf("%s moved the version from %s to %s", name, stored.Version(), got)
				}
			}
			changed := describe(t, admin, stored, "changed")
			wantFields(t, watch.Want(t, "MODIFIED", "same"), "metadata.resourceVersion", changed.Version())
		})
	}
}

func TestUpdate(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()

	t.Run("is conditional only with a version", func(t *testing.T) {
		stale := create(t, admin, team("raced"))
		describe(t, admin, stale, "first")
		admin.Put(t, urlOf(stale), stale.With("spec.description", "second")).Want(t, http.StatusConflict)
		updated := admin.Put(t, urlOf(stale), team("raced").With("spec.description", "third")).Object(t)
		wantFields(t, updated, "spec.description", "third", "metadata.uid", stale.Text("metadata.uid"), "metadata.generation", "3")
	})

	t.Run("cannot write status", func(t *testing.T) {
		forged := team("forged").With("status.clusters", []object{{"cluster": "east"}})
		stored := create(t, admin, forged)
		for _, answer := range []object{
			stored,
			admin.Put(t, urlOf(forged), forged).Object(t),
			admin.Patch(t, urlOf(forged), mergePatch, forged).Object(t),
			admin.Patch(t, urlOf(forged), strategicPatch, forged).Object(t),
		} {
			wantFields(t, answer, "status.clusters", "", "metadata.resourceVersion", stored.Version())
		}
		wantFields(t, apply(t, admin, "forger", forged).Object(t), "status.clusters", "", "metadata.generation", "1")
	})
}

func TestValidationNamesTheField(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	longest := strings.Repeat("n", 253)
	admin.Get(t, urlOf(create(t, admin, team(longest)))).Want(t, http.StatusOK, longest)

	for _, tc := range []struct{ kind, path, good, bad, field string }{
		{"Team", "metadata.name", `"a.b-c"`, `"` + longest + `n"`, ""},
		{"Team", "metadata.finalizers", `["example.com/a"]`, `["not a name"]`, ""},
		{"Team", "metadata.ownerReferences", `[{"apiVersion":"v1","kind":"Node","name":"a","uid":"a"}]`, `[{"apiVersion":"v1","kind":"Node","name":"a"}]`, ""},
		{"Team", "spec.users", `["not-yet-made"]`, `["ada","Not A Name"]`, "spec.users[1]"},
		{"Team", "spec.access", `[{"verbs":["get"],"users":["*"]}]`, `[{"users":["*"]}]`, "spec.access[0].verbs"},
		{"Team", "spec.clusterRoles", `[{"name":"a:b"}]`, `[{"name":"a/b"}]`, "spec.clusterRoles[0].name"},
		{"User", "spec.email", `"ada@example.com"`, `"ada"`, ""},
		{"Cluster", "spec.config", `{"secretName":"a","secretNamespace":"b"}`, `{"key":"a"}`, "spec.config.secretName"},
		{"App", "spec.timeout", `"1h30m"`, `"90"`, ""},
		{"App", "spec.parameters", `[{"variable":"a","validation":"^(a)$"}]`, `[{"variable":"a","validation":"^(a$"}]`, "spec.parameters[0].validation"},
		{"ClusterAccess", "spec.localClusterAccessTemplate.spec.quota.hard", `{"pods":10,"memory":"8Gi"}`, `{"memory":"8 gigs"}`, ""},
		{"VirtualClusterTemplate", "spec.template.helmRelease.values", `"a: [b]\r\n"`, `"a: [b"`, ""},
		{"SpaceConstraint", "spec.localSpaceConstraintTemplate.spec.spaceTemplate.objects", `"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n"`, `"a: b"`, ""},
	} {
		t.Run(tc.kind+" "+tc.path, func(t *testing.T) {
			manifest := garrettest.Manifest(tc.kind, "checked")
			admin.Post(t, pathOf(manifest)+"?dryRun=All", manifest.With(tc.path, json.RawMessage(tc.good))).Want(t, http.StatusCreated)
			refusal := admin.Post(t, pathOf(manifest), manifest.With(tc.path, json.RawMessage(tc.bad))).Want(t, http.StatusUnprocessableEntity).Status(t)
			if want, causes := cmp.Or(tc.field, tc.path), refusal.Details.Causes; len(causes) != 1 || !strings.HasPrefix(causes[0].Field, want) {
				t.Errorf("got causes %v, want one at %s", causes, want)
			}
		})
	}
}
