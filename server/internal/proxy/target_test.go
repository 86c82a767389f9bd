package proxy

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/klog/v2"
)

func TestQueriesDecideTheActionAndPrintNothing(t *testing.T) { //nolint:paralleltest // klog has one output
	var printed bytes.Buffer
	defer klog.CaptureState().Restore()
	klog.LogToStderr(false)
	klog.SetOutput(&printed)

	for _, tc := range []struct{ method, query, verb, name string }{
		{http.MethodGet, "watch=false&watch=true", "list", ""},
		{http.MethodGet, "watch=1&fieldSelector=metadata.name%3Dweb", "watch", "web"},
		{http.MethodGet, "fieldSelector=&fieldSelector=metadata.name%3Dweb", "list", ""},
		{http.MethodGet, "watch=true&limit=many", "watch", ""},
		{http.MethodGet, "labelSelector=%28", "list", ""},
		{http.MethodGet, "fieldSelector=web", "list", ""},
		{http.MethodDelete, "labelSelector=%28&fieldSelector=web", "deletecollection", ""},
	} {
		got, err := parseTarget(httptest.NewRequestWithContext(t.Context(), tc.method, Prefix+"dev/api/v1/pods?"+tc.query, nil))
		if err != nil || got.action.Verb != tc.verb || got.action.Name != tc.name || got.url.RawQuery != tc.query {
			t.Errorf("%s %s: got %+v and %v, want %s %q", tc.method, tc.query, got, err, tc.verb, tc.name)
		}
	}
	if klog.Flush(); printed.Len() > 0 {
		t.Errorf("klog printed %s", &printed)
	}
}
