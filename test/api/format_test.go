package api_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"sigs.k8s.io/yaml"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestAnswerFormats(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	const set = "teams?labelSelector=set=shown"
	create(t, admin, member("shown", "a").With("spec.displayName", "no").With("spec.users", []string{"ada", "bo"}))
	create(t, admin, member("shown", "b").With("spec.description", strings.Repeat("long ", 40_000)))
	// A list carries the store's version, which the audit trail moves between two requests.
	pinned := set + "&resourceVersionMatch=Exact&resourceVersion=" + admin.Get(t, set).Object(t).Version()
	tables := admin.WithHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io,application/json")

	t.Run("tables page and stream", func(t *testing.T) {
		page := tables.Get(t, set+"&limit=1").Want(t, http.StatusOK, `"continue"`).Object(t)
		for _, table := range []object{page, tables.Watch(t, set).Next(t).Object} {
			wantFields(t, table, "kind", "Table", "columnDefinitions.2.name", "Users", "rows.0.cells.0", "a", "rows.0.cells.1", "no", "rows.1", "")
			wantText(t, table.Text("rows.0.cells.2"), "ada", "bo")
		}
		tables.Get(t, "teams/absent").Want(t, http.StatusNotFound).Status(t)
	})

	t.Run("metadata alone streams", func(t *testing.T) {
		watch := admin.WithHeader("Accept", "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io").Watch(t, set)
		wantFields(t, watch.Want(t, "ADDED", "a"), "kind", "PartialObjectMetadata", "spec", "")
	})

	t.Run("YAML says what JSON says", func(t *testing.T) {
		for _, path := range []string{"teams/a", pinned, "teams/absent"} {
			var want, got object
			admin.Get(t, path).Decode(t, &want)
			answer := admin.WithHeader("Accept", "application/yaml").Get(t, path)
			wantText(t, answer.Header.Get("Content-Type"), "application/yaml")
			must(t, yaml.Unmarshal([]byte(answer.Body), &got))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-JSON +YAML):\n%.2000s", path, diff)
			}
		}
	})

	t.Run("gzip wraps the same bytes, and holds no event back", func(t *testing.T) {
		zipping := admin.WithHeader("Accept-Encoding", "gzip")
		reader, err := gzip.NewReader(strings.NewReader(zipping.Get(t, pinned).Body))
		must(t, err)
		if got, err := io.ReadAll(reader); err != nil || string(got) != admin.Get(t, pinned).Body {
			t.Errorf("got error %v and other bytes: %.300s", err, got)
		}
		admin.WithTransport(t, func(transport *http.Transport) { transport.DisableCompression = false }).Watch(t, set).Want(t, "ADDED", "a")
	})

	t.Run("HTTP/1.1 streams", func(t *testing.T) {
		admin.WithTransport(t, garrettest.HTTP1).Watch(t, set).Want(t, "ADDED", "a")
	})

	t.Run("a warning quotes each unknown field", func(t *testing.T) {
		odd := team("odd").With("spec.Users", []string{"ada"}).With("spec.a\"\r\nInjected: b", 1)
		for _, answer := range []*garrettest.Response{admin.Post(t, "teams", odd), admin.Put(t, "teams/odd", odd), admin.Patch(t, "teams/odd", mergePatch, odd)} {
			wantFields(t, answer.Object(t), "spec.users", "")
			warnings, errs := utilnet.ParseWarningHeaders(answer.Header.Values("Warning"))
			if len(warnings) != 2 || len(errs) != 0 || warnings[0].Text != `unknown field "spec.Users"` {
				t.Errorf("got warnings %v and errors %v, want one warning for each field", warnings, errs)
			}
		}
	})
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	yamlAdmin := admin.WithHeader("Content-Type", "application/yaml")
	clean := admin.Patch(t, "teams/ops?fieldManager=m", types.ApplyYAMLPatchType, teamYAML).Want(t, http.StatusCreated).Object(t)
	asJSON, err := yaml.YAMLToJSON([]byte(teamYAML))
	must(t, err)
	for name, text := range map[string]string{
		"BOM, CRLF and a comment": asSaved(teamYAML),
		"empty documents":         "---\n# Nothing here.\n---\n" + teamYAML + "---\n",
		"anchors":                 strings.Replace(teamYAML, "{set: manifests}", "{<<: &shared {set: manifests}}", 1),
		"JSON with a BOM":         "\ufeff" + string(asJSON) + "\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			wantFields(t, yamlAdmin.Put(t, "teams/ops", text).Object(t), "metadata.resourceVersion", clean.Version())
			wantFields(t, admin.Patch(t, "teams/ops?fieldManager=m", types.ApplyYAMLPatchType, text).Object(t), "metadata.resourceVersion", clean.Version())
		})
	}
	wantFields(t, admin.Put(t, "teams/ops", "\ufeff"+string(asJSON)+"\r\n").Object(t), "metadata.resourceVersion", clean.Version())
	// One request holds one object, and a second must not vanish in silence.
	yamlAdmin.Put(t, "teams/ops", teamYAML+"---\n"+secretYAML).Want(t, http.StatusBadRequest, "document")
}
