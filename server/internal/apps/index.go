package apps

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const (
	maxIndexBytes = 32 << 20
	maxVersions   = 100
)

var plainChartName = regexp.MustCompile(`^\w[\w.+-]*$`)

func (f *Feature) fetchIndex(ctx context.Context, repository *v1.HelmChartRepository) ([]*v1.HelmChart, error) {
	if strings.HasPrefix(repository.GetUrl(), "oci://") {
		return nil, nil // a registry has no index
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(repository.GetUrl(), "/")+"/index.yaml", nil)
	if err != nil {
		return nil, err
	}
	if repository.GetUsername()+repository.GetPassword() != "" {
		request.SetBasicAuth(repository.GetUsername(), repository.GetPassword())
	}
	client := http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: repository.GetInsecure()}, //nolint:gosec // an administrator chose it
	}}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d", response.StatusCode)
	}
	text, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxIndexBytes))
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Entries map[string][]*commonv1.ChartMetadata `json:"entries"`
	}
	if err := yaml.Unmarshal(text, &parsed); err != nil {
		return nil, errors.New("it is not a Helm index")
	}
	public := &v1.HelmChartRepository{Name: repository.GetName(), Url: repository.GetUrl(), Insecure: repository.GetInsecure()}
	var charts []*v1.HelmChart
	for _, name := range slices.Sorted(maps.Keys(parsed.Entries)) {
		if versions := parsed.Entries[name]; len(versions) > 0 {
			chart := &v1.HelmChart{Metadata: versions[0], Repository: public}
			for _, version := range versions[:min(len(versions), maxVersions)] {
				chart.Versions = append(chart.Versions, version.GetVersion())
			}
			charts = append(charts, chart)
		}
	}
	return charts, nil
}
