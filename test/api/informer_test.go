package api_test

import (
	"maps"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestInformersFollowARestart(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin := srv.Admin()
	changed, deleted := create(t, admin, member("informed", "changed")), create(t, admin, member("informed", "deleted"))

	teams := schema.GroupVersionResource{Group: "management.loft.sh", Version: "v1", Resource: "teams"}
	selected := func(options *metav1.ListOptions) { options.LabelSelector = "set=informed" }
	informers := map[string]cache.SharedIndexInformer{
		"dynamic":  dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(admin.RESTConfig()), teams, "", 0, nil, selected).Informer(),
		"metadata": metadatainformer.NewFilteredMetadataInformer(metadata.NewForConfigOrDie(admin.RESTConfig()), teams, "", 0, nil, selected).Informer(),
	}
	for _, informer := range informers {
		go informer.RunWithContext(t.Context())
	}
	awaitExactly := func(objects ...object) {
		t.Helper()
		want := map[string]string{}
		for _, o := range objects {
			want[o.Name()] = o.Version()
		}
		for name, informer := range informers {
			garrettest.Eventually(t, "the "+name+" informer is up to date", func() bool {
				got := map[string]string{}
				for _, item := range informer.GetStore().List() {
					got[item.(metav1.Object).GetName()] = item.(metav1.Object).GetResourceVersion()
				}
				return informer.HasSynced() && maps.Equal(got, want)
			})
		}
	}
	awaitExactly(changed, deleted)
	// An informer falls back on a list when it cannot use a watch's initial events.
	if lists := finishedCalls(t, admin, teamService+"ListTeams"); lists != 0 {
		t.Errorf("the informers listed %d times", lists)
	}
	awaitExactly(describe(t, admin, changed, "before"), deleted)

	srv.Restart(t)
	admin.Delete(t, urlOf(deleted)).Want(t, http.StatusOK)
	awaitExactly(describe(t, admin, changed, "after"), create(t, admin, member("informed", "added")))
}
