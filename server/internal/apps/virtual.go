package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	virtualv1 "github.com/garret-io/garret/gen/garret/virtualcluster/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/errand"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// This file serves the releases inside virtual clusters. The guards let anybody
// ask: each virtual cluster's door judges the reading that is made there.

const (
	askedAtOnce   = 16
	answerTimeout = 5 * time.Second
)

var (
	errAsleep = errors.New("it is asleep")
	errSilent = fmt.Errorf("it did not answer within %v", answerTimeout)
)

type placedRequest interface {
	GetCluster() string
	GetSpace() string
	GetVirtualCluster() string
}

func (f *Feature) getVirtualRelease(ctx context.Context, request *virtualv1.GetHelmReleaseRequest) (*virtualv1.HelmRelease, error) {
	if err := requireAddress(request.GetNamespace(), request.GetName()); err != nil {
		return nil, err
	}
	list, err := f.virtualReleases(ctx, request, queryFor(request.GetNamespace(), request.GetName()))
	switch {
	case err != nil:
		return nil, err
	case len(list.GetItems()) == 0:
		return nil, notFound(&virtualv1.HelmRelease{}, request.GetName())
	case len(list.GetItems()) > 1:
		return nil, apierror.New(http.StatusConflict, metav1.StatusReasonConflict,
			"several virtual clusters have a release %q; list them, or ask under the prefix of one", request.GetName())
	}
	return list.GetItems()[0], nil
}

func (f *Feature) listVirtualReleases(ctx context.Context, request *virtualv1.ListHelmReleasesRequest) (*virtualv1.HelmReleaseList, error) {
	q, err := parseQuery(ctx, request)
	if err != nil {
		return nil, err
	}
	return f.virtualReleases(ctx, request, q)
}

func (f *Feature) virtualReleases(ctx context.Context, request placedRequest, q query) (*virtualv1.HelmReleaseList, error) {
	var (
		found       *page
		unreachable []string
		err         error
	)
	place := errand.Place{Cluster: request.GetCluster(), Namespace: request.GetSpace(), VirtualCluster: request.GetVirtualCluster()}
	switch parts := []string{place.Cluster, place.Namespace, place.VirtualCluster}; {
	case slices.ContainsFunc(parts, func(part string) bool { return part != "" && len(validation.IsDNS1123Subdomain(part)) > 0 }):
		return nil, apierror.BadRequest("cluster, space and virtualCluster must be names")
	case slices.Contains(parts, ""):
		found, unreachable, err = f.survey(ctx, f.reachable(authz.CallerOf(ctx), place, q), q)
	default:
		found, err = f.readPage(ctx, place, q, ignoresSleep(ctx))
	}
	if err != nil {
		return nil, err
	}
	list := &virtualv1.HelmReleaseList{Metadata: found.finish(ctx)}
	list.Metadata.UnreachableVirtualClusters = unreachable
	for _, release := range found.releases {
		status, place := release.GetStatus(), release.place
		list.Items = append(list.Items, &virtualv1.HelmRelease{Metadata: release.GetMetadata(), Spec: release.GetSpec(), Status: &virtualv1.HelmReleaseStatus{
			Version: status.GetVersion(), Info: status.GetInfo(), Metadata: status.GetMetadata(),
			VirtualCluster: &virtualv1.VirtualClusterRef{Cluster: place.Cluster, Namespace: place.Namespace, Name: place.VirtualCluster},
		}})
	}
	return list, nil
}

// inquiry is the reading of one virtual cluster among many.
type inquiry struct {
	place errand.Place
	done  chan struct{}
	found *page
	err   error
}

// reachable returns an inquiry for each virtual cluster that matches a pattern and
// whose Secrets the caller's key could list. One that must not be asked has its error.
func (f *Feature) reachable(caller *authz.Caller, pattern errand.Place, q query) (inquiries []*inquiry) {
	matches := func(wanted, name string) bool { return wanted == "" || wanted == name }
	for object := range f.VirtualClusters.All() {
		meta, status := object.Meta(), resource.As[*clusterv1.VirtualCluster](object).GetStatus()
		place := errand.Place{Cluster: meta.GetClusterName(), Namespace: meta.GetNamespace(), VirtualCluster: meta.GetName()}
		if !matches(pattern.Cluster, place.Cluster) || !matches(pattern.Namespace, place.Namespace) || !matches(pattern.VirtualCluster, place.VirtualCluster) ||
			object.Deleting() || placeKey(place) < q.after && !strings.HasPrefix(q.after, placeKey(place)) {
			continue
		}
		inside := schema.Action{
			Verb: schema.VerbList, Resource: "secrets", Namespace: q.namespace,
			InCluster: true, Cluster: place.Cluster, VirtualCluster: types.NamespacedName{Namespace: place.Namespace, Name: place.VirtualCluster},
		}
		if !f.Directory.Decide(caller.Rights, authz.ActionOn(schema.VerbGet, f.VirtualClusters, meta), object).Allowed() || !caller.Holds(inside, nil) {
			continue
		}
		next := &inquiry{place: place, done: make(chan struct{})}
		if status.GetSleepModeConfig().GetStatus().GetSleepingSince() != 0 {
			next.err = errAsleep
		} else if !status.GetControlPlaneReady() {
			next.err = errors.New(cmp.Or(status.GetMessage(), "it is not ready"))
		}
		inquiries = append(inquiries, next)
	}
	return inquiries
}

// survey fills a page from several virtual clusters, and names those that it had to leave out.
func (f *Feature) survey(ctx context.Context, inquiries []*inquiry, q query) (all *page, unreachable []string, err error) {
	asking, stop := context.WithCancel(ctx)
	defer stop()
	turns := make(chan *inquiry, len(inquiries))
	for _, next := range inquiries {
		turns <- next
	}
	close(turns)
	for range min(askedAtOnce, len(inquiries)) {
		go func() {
			for next := range turns {
				f.inquire(asking, next, q)
			}
		}()
	}
	all = &page{query: q}
	for i := 0; i < len(inquiries) && !all.more; i++ {
		next := inquiries[i]
		if <-next.done; next.err != nil {
			name := strings.TrimSuffix(placeKey(next.place), "/")
			unreachable = append(unreachable, name)
			all.warnings = append(all.warnings, fmt.Sprintf("the releases of virtual cluster %s are left out: %v", name, next.err))
			continue
		}
		for _, release := range next.found.releases {
			all.add(release)
		}
		all.more, all.warnings = all.more || next.found.more, append(all.warnings, next.found.warnings...)
	}
	return all, unreachable, ctx.Err()
}

func (f *Feature) inquire(ctx context.Context, next *inquiry, q query) {
	defer close(next.done)
	if next.err == nil {
		next.err = ctx.Err()
	}
	if next.err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	const quiet = true
	if next.found, next.err = f.readPage(ctx, next.place, q, quiet); errors.Is(next.err, context.DeadlineExceeded) {
		next.err = errSilent
	}
}
