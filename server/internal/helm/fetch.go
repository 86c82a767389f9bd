package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/sandbox"
)

const (
	maxIndex        = 32 << 20
	maxArchive      = 16 << 20
	downloadTimeout = 2 * time.Minute
)

// chartLoader returns a fresh copy of a chart, since rendering changes it.
type chartLoader func() (*chart.Chart, error)

func inlineChart(name, manifests string) chartLoader {
	return func() (*chart.Chart, error) {
		return &chart.Chart{
			Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: name, Version: "0.0.1"},
			Templates: []*common.File{{Name: "templates/manifests.yaml", Data: []byte(manifests)}},
		}, nil
	}
}

// fetcher downloads from one repository. Helm's own getters would read local files, plugins and credential stores.
type fetcher struct {
	source *commonv1.Chart
	client *http.Client
}

func newFetcher(parent sandbox.Parent, source *commonv1.Chart) fetcher {
	return fetcher{source: source, client: &http.Client{
		Transport: relayed{parent: parent.Transport, download: true},
		Timeout:   downloadTimeout,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if len(earlier) == 10 {
				return errors.New("stopped after 10 redirects")
			}
			next.Header.Del("Referer")
			if !sameOrigin(next.URL, earlier[0].URL) { // net/http would keep it for another port or a subdomain
				next.Header.Del("Authorization")
			}
			return nil
		},
	}}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

func (f fetcher) chart(ctx context.Context) (chartLoader, error) {
	archive, err := f.archive(ctx)
	if err != nil {
		return nil, fmt.Errorf("fetching the chart %q: %w", f.source.GetName(), err)
	}
	return func() (*chart.Chart, error) {
		loaded, err := loader.LoadArchive(bytes.NewReader(archive))
		if err != nil {
			return nil, fmt.Errorf("reading the chart %q: %w", f.source.GetName(), err)
		}
		return loaded, nil
	}, nil
}

func (f fetcher) archive(ctx context.Context) ([]byte, error) {
	name, repository := f.source.GetName(), f.source.GetRepoUrl()
	switch {
	case strings.HasPrefix(repository, ociScheme):
		return f.pull(ctx, strings.TrimSuffix(repository, "/")+"/"+name, f.source.GetVersion())
	case repository == "" && strings.HasPrefix(name, ociScheme):
		return f.pull(ctx, name, f.source.GetVersion())
	case repository == "":
		return f.download(ctx, name, maxArchive)
	}
	index, err := f.index(ctx)
	if err != nil {
		return nil, err
	}
	if len(index.Entries[name]) == 0 {
		return nil, errors.New("the repository has no chart of that name")
	}
	entry, err := index.Get(name, f.source.GetVersion())
	if err != nil {
		return nil, fmt.Errorf("the repository has no version that matches %q", f.source.GetVersion())
	}
	address, err := repo.ResolveReferenceURL(repository, entry.URLs[0])
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(address, ociScheme) {
		return f.pull(ctx, address, entry.Version)
	}
	return f.download(ctx, address, maxArchive)
}

// index returns the repository's usable entries, each with its newest version first.
func (f fetcher) index(ctx context.Context) (*repo.IndexFile, error) {
	address, err := repo.ResolveReferenceURL(f.source.GetRepoUrl(), "index.yaml")
	if err != nil {
		return nil, err
	}
	text, err := f.download(ctx, address, maxIndex)
	if err != nil {
		return nil, err
	}
	index := new(repo.IndexFile)
	if err := yaml.Unmarshal(text, index); err != nil || index.APIVersion == "" {
		return nil, errors.New("the repository's index.yaml is not an index of charts")
	}
	for name, versions := range index.Entries {
		index.Entries[name] = slices.DeleteFunc(versions, func(v *repo.ChartVersion) bool {
			return v == nil || v.Metadata == nil || len(v.URLs) == 0
		})
		if len(index.Entries[name]) == 0 {
			delete(index.Entries, name)
		}
	}
	index.SortEntries()
	return index, nil
}

// home is the address that the source's credentials are for.
func (f fetcher) home() *url.URL {
	home, err := url.Parse(cmp.Or(f.source.GetRepoUrl(), f.source.GetName()))
	if err != nil {
		return new(url.URL)
	}
	return home
}

func (f fetcher) download(ctx context.Context, address string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("a chart's address must begin with https://, http:// or oci://")
	}
	if f.source.GetUsername()+f.source.GetPassword() != "" && sameOrigin(request.URL, f.home()) {
		request.SetBasicAuth(f.source.GetUsername(), f.source.GetPassword())
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", publicURL(address), response.Status)
	}
	return readAtMost(response.Body, limit, publicURL(address))
}

func readAtMost(from io.Reader, limit int64, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", what, limit>>20)
	}
	return data, err
}

// publicURL drops the parts of an address that may be credentials.
func publicURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}
