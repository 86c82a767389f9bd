package vcluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// DefaultTemplateKey is the annotation by which a Cluster names its default template.
const DefaultTemplateKey = "virtualcluster.loft.sh/default-template"

// clusterDefaults says what a new virtual cluster starts with in each cluster.
type clusterDefaults struct{ clusters, templates *resource.Kind }

func serveDefaults(clusters, templates *resource.Kind) {
	d := clusterDefaults{clusters, templates}
	rpc.Handle(clusters.Service, "GetClusterVirtualClusterDefaults", d.get)
}

// DefaultVersion returns the chart version in a cluster's default template, or "".
func (f *Feature) DefaultVersion(cluster string) string {
	name := resource.As[*v1.Cluster](f.fleet.Directory.Clusters.Lookup("", cluster)).GetMetadata().GetAnnotations()[DefaultTemplateKey]
	return resource.As[*v1.VirtualClusterTemplate](f.Templates.Lookup("", name)).GetSpec().GetTemplate().GetHelmRelease().GetChart().GetVersion()
}

func (d clusterDefaults) get(_ context.Context, request *commonv1.GetRequest) (*v1.ClusterVirtualClusterDefaults, error) {
	cluster := d.clusters.Lookup("", request.GetName())
	if cluster == nil {
		return nil, apierrors.NewNotFound(d.clusters.GroupResource(), request.GetName())
	}
	defaults := &v1.ClusterVirtualClusterDefaults{Metadata: &commonv1.ObjectMeta{Name: request.GetName()}}
	name := cluster.Meta().GetAnnotations()[DefaultTemplateKey]
	if name == "" {
		return defaults, nil
	}
	template := resource.As[*v1.VirtualClusterTemplate](d.templates.Lookup("", name))
	if template == nil {
		defaults.Warning = fmt.Sprintf("The default template %q of cluster %q does not exist, so none is used.", name, request.GetName())
		return defaults, nil
	}
	spec := template.GetSpec()
	defaults.DefaultTemplate = &v1.VirtualClusterTemplate{
		Metadata: &commonv1.ObjectMeta{Name: name},
		Spec: &v1.VirtualClusterTemplateSpec{
			DisplayName: spec.GetDisplayName(), Description: spec.GetDescription(),
			Template: spec.GetTemplate(), SpaceTemplateRef: spec.GetSpaceTemplateRef(),
		},
	}
	// Loft's clients read the release from here, and not from the template.
	release := spec.GetTemplate().GetHelmRelease()
	defaults.LatestVersion, defaults.Values = release.GetChart().GetVersion(), release.GetValues()
	return defaults, nil
}
