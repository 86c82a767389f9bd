package graft

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	openapiproto "k8s.io/kube-openapi/pkg/util/proto"

	"github.com/garret-io/garret/server/internal/discovery"
	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/openapi/sampleapi"
)

const (
	ownGroup       = "sample.garret.io"
	acceptProtobuf = gnostic + "@v1.0+protobuf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// answer is a cluster that has one document.
type answer struct {
	code              int
	contentType, body string
}

func document200(body string) answer { return answer{http.StatusOK, "application/json", body} }

func (a answer) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", a.contentType)
	w.Header().Set("ETag", `"cluster"`)
	if a.code == http.StatusOK {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(a.body))
	} else {
		http.Error(w, a.body, a.code)
	}
	return w.Result(), nil
}

func newGrafter(t *testing.T) *Grafter {
	t.Helper()
	return New(discovery.Handler(openapi.Methods(sampleapi.File(t)), http.NotFoundHandler()))
}

func get(g *Grafter, cluster answer, path string, header http.Header) (*httptest.ResponseRecorder, error) {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Header = header
	return w, g.Serve(w, r, path, cluster, &url.URL{})
}

func TestOwnGroupsReplaceTheClusters(t *testing.T) {
	t.Parallel()
	g := newGrafter(t)
	for _, tc := range []struct{ path, cluster, own string }{
		{"/apis", `{"kind":"APIGroupList","extra":1,"groups":[{"name":"sample.garret.io","stale":1},{"name":"apps"}]}`, `"groupVersion":"sample.garret.io/v1"`},
		{"/apis/", `{"kind":"APIGroupDiscoveryList","extra":1,"items":[{"metadata":{"name":"sample.garret.io"},"stale":1},{"metadata":{"name":"apps"}}]}`, `"responseKind"`},
		{"/openapi/v3", `{"extra":1,"paths":{"apis/sample.garret.io/stale":{},"apis/apps/v1":{}}}`, `"/openapi/v3/apis/sample.garret.io/v1?hash=`},
	} {
		merged := must(get(g, document200(tc.cluster), tc.path, nil)).Body.String()
		clusters, own := strings.Index(merged, "apps"), strings.Index(merged, tc.own)
		if clusters < 0 || own < clusters || strings.Contains(merged, "stale") || !strings.Contains(merged, `"extra":1`) {
			t.Errorf("%s became %s", tc.cluster, merged)
		}
	}
}

func TestOpenAPIV2MergesAlikeInBothForms(t *testing.T) {
	t.Parallel()
	g := newGrafter(t)
	for _, group := range []string{"other.example", ownGroup} {
		cluster := strings.ReplaceAll(`{"swagger":"2.0","info":{"title":"Kubernetes","version":"v1"},
			"paths":{"/apis/apps/v1/":{},"/apis/GROUP/v0/":{}},
			"definitions":{"Options":{"type":"object","x-kubernetes-group-version-kind":[
				{"group":"apps","version":"v1","kind":"Options"},{"group":"GROUP","version":"v0","kind":"Options"}]}}}`, "GROUP", group)
		fromJSON := must(openapiv2.ParseDocument(must(get(g, document200(cluster), pathOpenAPIV2, nil)).Body.Bytes()))
		encoded := answer{http.StatusOK, "application/octet-stream", string(must(openapi.V2Protobuf([]byte(cluster))))}
		fromProtobuf := new(openapiv2.Document)
		if err := proto.Unmarshal(must(get(g, encoded, pathOpenAPIV2, http.Header{"Accept": {acceptProtobuf}})).Body.Bytes(), fromProtobuf); err != nil {
			t.Fatal(err)
		}
		var models [][]string
		for _, merged := range []*openapiv2.Document{fromJSON, fromProtobuf} {
			// This fails for a reference that leads nowhere.
			models = append(models, must(openapiproto.NewOpenAPIData(merged)).ListModels())
			text := must(proto.Marshal(merged))
			for part, want := range map[string]bool{
				"/apis/apps/v1/": true, "group: apps": true, "/apis/sample.garret.io/v1/": true, "group: sample.garret.io": true,
				"/v0/": group != ownGroup, "version: v0": group != ownGroup,
			} {
				if bytes.Contains(text, []byte(part)) != want {
					t.Errorf("with %s in the cluster: has %q is %t", group, part, !want)
				}
			}
			if title := merged.GetInfo().GetTitle(); title != "Kubernetes" {
				t.Errorf("the title is %q", title)
			}
		}
		if !slices.Equal(models[0], models[1]) {
			t.Errorf("JSON has %q, protobuf has %q", models[0], models[1])
		}
	}
}

func TestOnlyTheMergedTagIsCurrent(t *testing.T) {
	t.Parallel()
	g, cluster := newGrafter(t), document200(`{"kind":"APIGroupList"}`)
	merged := must(get(g, cluster, pathGroups, nil)).Header().Get("ETag")
	for tag, want := range map[string]int{
		merged:               http.StatusNotModified,
		`"other", ` + merged: http.StatusNotModified,
		`"cluster"`:          http.StatusOK,
		`"cluster+0123"`:     http.StatusOK,
		strings.Replace(merged, "cluster", "older", 1): http.StatusOK,
	} {
		w := must(get(g, cluster, pathGroups, http.Header{"If-None-Match": {tag}}))
		if w.Code != want || w.Header().Get("ETag") != merged {
			t.Errorf("%s: got %d with %s, want %d with %s", tag, w.Code, w.Header().Get("ETag"), want, merged)
		}
	}
}

func TestClusterFailures(t *testing.T) {
	t.Parallel()
	g := newGrafter(t)
	if w := must(get(g, answer{code: http.StatusForbidden, body: "not you"}, pathGroups, nil)); w.Code != http.StatusForbidden || w.Body.String() != "not you\n" {
		t.Errorf("a refusal became %d %q", w.Code, w.Body)
	}
	for _, cluster := range []answer{{code: http.StatusUnauthorized}, document200(`{"groups":[`), document200("<html>")} {
		if w, err := get(g, cluster, pathGroups, nil); !apierrors.IsServiceUnavailable(err) || w.Body.Len() > 0 {
			t.Errorf("%v became %v and %q", cluster, err, w.Body)
		}
	}
}
