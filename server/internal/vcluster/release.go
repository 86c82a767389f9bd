package vcluster

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/server/internal/authn"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/errand"
	"github.com/garret-io/garret/server/internal/helm"
	"github.com/garret-io/garret/server/internal/resource"
)

// release is that of one virtual cluster, as its author can reach it.
type release struct {
	name, namespace, uid, author string

	kube   *rest.Config
	client dynamic.Interface
}

// releaseOf confines writes to the space for a removal. A tenant can rewrite the
// record of a release, and so choose what an administrator's uninstall would delete.
func (d *helmDriver) releaseOf(object *resource.Object, removal bool) (r *release, err error) {
	meta := object.Meta()
	r = &release{name: meta.GetName(), namespace: meta.GetNamespace(), uid: meta.GetUid(), author: object.Author.UID}
	place := errand.Place{Cluster: meta.GetClusterName()}
	r.kube = d.errands.For(authn.Mandate{Author: object.Author, Purpose: "virtualcluster/" + r.namespace + "/" + r.name}).Kube(place)
	quietly := background{next: r.kube.Transport, root: place.Path()}
	if removal {
		quietly.confinedTo = r.namespace
	}
	r.kube.Transport = quietly
	r.client, err = dynamic.NewForConfig(r.kube)
	return r, err
}

// background sends requests that do not count as activity.
type background struct {
	next http.RoundTripper
	root string
	// confinedTo, if set, is the namespace outside which a write finds nothing.
	confinedTo string
}

var namespacedPath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+/namespaces/([^/]+)/.`)

func (b background) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.confinedTo != "" && request.Method != http.MethodGet {
		if found := namespacedPath.FindStringSubmatch(strings.TrimPrefix(request.URL.Path, b.root)); found == nil || found[1] != b.confinedTo {
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return &http.Response{Request: request, StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody}, nil
		}
	}
	request = request.Clone(request.Context())
	request.Header.Set("X-Sleep-Mode-Ignore", "true")
	return b.next.RoundTrip(request)
}

func (r *release) jobFor(generation int64) helm.Job {
	return helm.Job{Name: r.name, Namespace: r.namespace, Tenant: r.author, Owner: fmt.Sprint(r.uid, "-", generation), Resume: true}
}

func (r *release) has(ctx context.Context, kind schema.GroupVersionResource, selector string) (bool, error) {
	list, err := r.client.Resource(kind).Namespace(r.namespace).List(ctx, metav1.ListOptions{LabelSelector: selector, Limit: 1})
	return err == nil && len(list.Items) > 0, err
}

// find reports whether the space has a release of that name, and whether it was made for this virtual cluster.
func (r *release) find(ctx context.Context) (exists, own bool, err error) {
	named := "owner=helm,name=" + r.name
	if exists, err = r.has(ctx, secrets.GroupVersionResource, named); exists {
		own, err = r.has(ctx, secrets.GroupVersionResource, named+","+labelOwner+"="+r.uid)
	}
	return exists, own, err
}

// sweep removes what an uninstall leaves: the volumes of the control plane, the
// Secrets that it wrote, and the copies of its workloads. Pods go first, since they would write again.
func (r *release) sweep(ctx context.Context) error {
	claims := pods.GroupVersion().WithResource("persistentvolumeclaims")
	plane, synced := "app in (vcluster,vcluster-etcd),release="+r.name, "vcluster.loft.sh/managed-by="+r.name
	for _, step := range []struct {
		kind     schema.GroupVersionResource
		selector string
	}{
		{pods.GroupVersionResource, plane},
		{pods.GroupVersionResource, synced},
		{claims, plane},
		{claims, synced},
		{secrets.GroupVersionResource, "app=vcluster,vcluster-name=" + r.name},
		{secrets.GroupVersionResource, synced},
	} {
		if err := r.client.Resource(step.kind).Namespace(r.namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: step.selector}); err != nil {
			return err
		}
		if left, err := r.has(ctx, step.kind, step.selector); err != nil {
			return err
		} else if left {
			return fmt.Errorf("its %s have not gone yet", step.kind.Resource)
		}
	}
	for _, name := range []string{secretPrefix + r.name, r.name + "-certs"} { // these may lack the labels
		if err := r.client.Resource(secrets.GroupVersionResource).Namespace(r.namespace).Delete(ctx, name, metav1.DeleteOptions{}); cluster.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
