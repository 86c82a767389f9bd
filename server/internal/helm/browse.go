package helm

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/sandbox"
)

var browseLimits = sandbox.Limits{Time: 2 * time.Minute, CPU: mostCPU, Memory: jobMemory, Output: jobOutput}

// Source is a chart, or with no name a repository, that somebody wants to read.
type Source struct {
	Chart *commonv1.Chart
	// Trusted and Tenant are as in a [Job].
	Trusted bool
	Tenant  string
}

// Metadata is what a chart's Chart.yaml says, under the same JSON names.
type Metadata struct {
	Name        string            `json:"name,omitempty"`
	Version     string            `json:"version,omitempty"`
	AppVersion  string            `json:"appVersion,omitempty"`
	APIVersion  string            `json:"apiVersion,omitempty"`
	KubeVersion string            `json:"kubeVersion,omitempty"`
	Type        string            `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Home        string            `json:"home,omitempty"`
	Icon        string            `json:"icon,omitempty"`
	Condition   string            `json:"condition,omitempty"`
	Tags        string            `json:"tags,omitempty"`
	Deprecated  bool              `json:"deprecated,omitempty"`
	Sources     []string          `json:"sources,omitempty"`
	Keywords    []string          `json:"keywords,omitempty"`
	Maintainers []Maintainer      `json:"maintainers,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// URLs are where an index says that the chart lies.
	URLs []string `json:"urls,omitempty"`
}

// Maintainer is somebody who looks after a chart.
type Maintainer struct {
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
	URL   string `json:"url,omitempty"`
}

// IndexEntry is one chart of a repository.
type IndexEntry struct {
	// Metadata is that of the version that a job with no version would install, or else of the newest.
	Metadata Metadata
	// Versions are in order, the newest first.
	Versions []string
}

// ChartInfo describes one version of a chart.
type ChartInfo struct {
	Metadata       Metadata
	Readme, Values string
}

// Index lists an HTTP repository's charts by name.
func (r *Runner) Index(ctx context.Context, repository Source) ([]IndexEntry, error) {
	return browse(ctx, r, indexJob, repository)
}

// Show downloads a chart and describes it.
func (r *Runner) Show(ctx context.Context, source Source) (*ChartInfo, error) {
	return browse(ctx, r, showJob, source)
}

func browse[Out any](ctx context.Context, r *Runner, job sandbox.Job[*commonv1.Chart, Out], source Source) (output Out, err error) {
	relay, err := r.newRelay(nil, source.Chart, source.Trusted)
	if err != nil {
		return output, err
	}
	defer relay.close()
	output, err = job.Run(ctx, r.readers, sandbox.Call{Tenant: source.Tenant, Limits: browseLimits, Handler: relay}, source.Chart)
	secrets := new(masker)
	secrets.addCredentials(source.Chart)
	return output, secrets.maskError(err)
}

var indexJob = sandbox.Job[*commonv1.Chart, []IndexEntry]{Name: "helm-index", Work: listCharts}

func listCharts(ctx context.Context, parent sandbox.Parent, source *commonv1.Chart) ([]IndexEntry, error) {
	if strings.HasPrefix(source.GetRepoUrl(), ociScheme) {
		return nil, errors.New("an OCI registry has no index of its charts")
	}
	index, err := newFetcher(parent, source).index(ctx)
	if err != nil {
		return nil, err
	}
	var entries []IndexEntry
	for _, name := range slices.Sorted(maps.Keys(index.Entries)) {
		newest, err := index.Get(name, "")
		if err != nil { // there are only prereleases
			newest = index.Entries[name][0]
		}
		var entry IndexEntry
		if entry.Metadata, err = plainMetadata(newest.Metadata); err != nil {
			return nil, err
		}
		entry.Metadata.URLs = newest.URLs
		for _, version := range index.Entries[name] {
			entry.Versions = append(entry.Versions, version.Version)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

var showJob = sandbox.Job[*commonv1.Chart, *ChartInfo]{Name: "helm-show", Work: showChart}

func showChart(ctx context.Context, parent sandbox.Parent, source *commonv1.Chart) (*ChartInfo, error) {
	load, err := newFetcher(parent, source).chart(ctx)
	if err != nil {
		return nil, err
	}
	loaded, err := load()
	if err != nil {
		return nil, err
	}
	info := new(ChartInfo)
	for _, file := range loaded.Raw {
		switch strings.ToLower(file.Name) {
		case "values.yaml":
			info.Values = string(file.Data)
		case "readme.md", "readme.txt", "readme":
			info.Readme = string(file.Data)
		}
	}
	info.Metadata, err = plainMetadata(loaded.Metadata)
	return info, err
}

func plainMetadata(metadata *chart.Metadata) (plain Metadata, err error) {
	encoded, err := json.Marshal(metadata)
	if err == nil {
		err = json.Unmarshal(encoded, &plain)
	}
	return plain, err
}
