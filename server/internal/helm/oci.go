package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

const ociScheme = "oci://"

func (f fetcher) pull(ctx context.Context, address, version string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	repository, err := remote.NewRepository(strings.TrimPrefix(address, ociScheme))
	if err != nil {
		return nil, err
	}
	repository.Client = &auth.Client{
		Client:     f.client,
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(f.home().Host, auth.Credential{Username: f.source.GetUsername(), Password: f.source.GetPassword()}),
	}
	archive, err := pullFrom(ctx, repository, version)
	// The parent's error arrives as text.
	if err != nil && strings.Contains(err.Error(), "does not look like a TLS handshake") &&
		(f.source.GetInsecureSkipTlsVerify() || isLocal(repository.Reference.Registry)) {
		repository.PlainHTTP = true
		return pullFrom(ctx, repository, version)
	}
	return archive, err
}

func isLocal(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func pullFrom(ctx context.Context, repository *remote.Repository, version string) (archive []byte, err error) {
	reference := repository.Reference.Reference
	if reference == "" {
		if reference, err = findTag(ctx, repository, version); err != nil {
			return nil, err
		}
	}
	_, encoded, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(encoded, &manifest); err != nil {
		return nil, err
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType != registry.ChartLayerMediaType && layer.MediaType != registry.LegacyChartLayerMediaType {
			continue
		}
		if layer.Size > maxArchive {
			return nil, fmt.Errorf("the chart is larger than the limit of %d MiB", maxArchive>>20)
		}
		return content.FetchAll(ctx, repository, layer)
	}
	return nil, errors.New("the registry holds something other than a chart under that name")
}

// findTag resolves a version or a range. A tag has "_" where its version has "+".
func findTag(ctx context.Context, repository *remote.Repository, wanted string) (string, error) {
	if _, err := semver.StrictNewVersion(wanted); err == nil {
		return strings.ReplaceAll(wanted, "+", "_"), nil
	}
	var versions []*semver.Version
	err := repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			if version, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil {
				versions = append(versions, version)
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	slices.SortFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	names := make([]string, 0, len(versions))
	for _, version := range versions {
		names = append(names, version.Original())
	}
	found, err := registry.GetTagMatchingVersionOrConstraint(names, wanted)
	if err != nil {
		return "", fmt.Errorf("the registry has no version that matches %q", wanted)
	}
	return strings.ReplaceAll(found, "+", "_"), nil
}
