package apps

import (
	"context"
	"regexp"
	"strings"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/helm"
)

const maxVersions = 200

// plainChartName cannot lead out of its repository's part of a registry.
var plainChartName = regexp.MustCompile(`^\w[\w.+-]*$`)

// Locate completes a chart that lies in one of the Config's repositories, which
// it names by URL or as REPOSITORY/CHART. An administrator wrote that address,
// so it is trusted. Any other chart comes back as it is.
func (f *Feature) Locate(chart *commonv1.Chart) (located *commonv1.Chart, trusted bool) {
	for _, repository := range f.Repositories() {
		name, named := chart.GetName(), strings.TrimSuffix(chart.GetRepoUrl(), "/") == strings.TrimSuffix(repository.GetUrl(), "/")
		if chart.GetRepoUrl() == "" {
			name, named = strings.CutPrefix(name, repository.GetName()+"/")
		}
		if !named || repository.GetUrl() == "" || !plainChartName.MatchString(name) {
			continue
		}
		located = sourceOf(repository)
		located.Name, located.Version = name, chart.GetVersion()
		if chart.GetUsername()+chart.GetPassword() != "" {
			located.Username, located.Password = chart.GetUsername(), chart.GetPassword()
		}
		return located, true
	}
	return chart, false
}

func sourceOf(repository *v1.HelmChartRepository) *commonv1.Chart {
	return &commonv1.Chart{
		RepoUrl: repository.GetUrl(), InsecureSkipTlsVerify: repository.GetInsecure(),
		Username: repository.GetUsername(), Password: repository.GetPassword(),
	}
}

func (f *Feature) fetchIndex(ctx context.Context, repository *v1.HelmChartRepository) (charts []*v1.HelmChart, err error) {
	if strings.HasPrefix(repository.GetUrl(), "oci://") {
		return nil, nil // a registry has no index
	}
	entries, err := f.Helm.Index(ctx, helm.Source{Chart: sourceOf(repository), Trusted: true})
	public := &v1.HelmChartRepository{Name: repository.GetName(), Url: repository.GetUrl(), Insecure: repository.GetInsecure()}
	for _, entry := range entries {
		entry.Metadata.Annotations = nil // they are most of a public index, and a ChartInfo has them
		charts = append(charts, &v1.HelmChart{
			Metadata: metadataOf(entry.Metadata), Repository: public, Versions: entry.Versions[:min(len(entry.Versions), maxVersions)],
		})
	}
	return charts, err
}

func metadataOf(from helm.Metadata) *commonv1.ChartMetadata {
	metadata := &commonv1.ChartMetadata{
		Name: from.Name, Version: from.Version, AppVersion: from.AppVersion, Description: from.Description,
		ApiVersion: from.APIVersion, Type: from.Type, KubeVersion: from.KubeVersion, Home: from.Home, Icon: from.Icon,
		Sources: from.Sources, Keywords: from.Keywords, Annotations: from.Annotations, Deprecated: from.Deprecated,
		Condition: from.Condition, Tags: from.Tags, Urls: from.URLs,
	}
	for _, maintainer := range from.Maintainers {
		metadata.Maintainers = append(metadata.Maintainers, &commonv1.ChartMaintainer{Name: maintainer.Name, Email: maintainer.Email, Url: maintainer.URL})
	}
	return metadata
}
