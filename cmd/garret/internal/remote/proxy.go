package remote

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/server/manifest"
)

// ClusterURL is where the server's proxy offers a cluster.
func (t Target) ClusterURL(cluster string) string {
	return t.Server + ClustersPath + url.PathEscape(cluster)
}

// VirtualClusterURL is where the server's proxy offers a virtual cluster.
func (t Target) VirtualClusterURL(cluster, space, name string) string {
	return t.Server + VirtualClustersPath + url.PathEscape(cluster) + "/" + url.PathEscape(space) + "/" + url.PathEscape(name)
}

// Tune gives a Kubernetes client the dialer's timeout, and prints its warnings.
func (d Dialer) Tune(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Timeout, config.UserAgent, config.WarningHandlerWithContext = d.Timeout, "garret", d
	return config
}

// HandleWarningHeaderWithContext prints a Kubernetes API server's warning.
func (d Dialer) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	display.Notef(d.Warnings, "Warning: %s", text)
}

// Proxy reaches a cluster through the server.
func (c *Client) Proxy(cluster string) *rest.Config {
	return c.dialer.Tune(&rest.Config{
		Host:            c.target.ClusterURL(cluster),
		BearerToken:     c.target.Key,
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte(c.target.CA)},
	})
}

// ClusterResources returns a cluster's resources, in the order of its
// preference. client-go's discovery would link every type of Kubernetes.
func (c *Client) ClusterResources(ctx context.Context, cluster string) ([]*manifest.Resource, error) {
	const kind = "APIGroupDiscoveryList"
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.Proxy(cluster)))
	if err != nil {
		return nil, err
	}
	var resources []*manifest.Resource
	for _, path := range []string{"/api", "/apis"} {
		answer := client.Get().AbsPath(path).SetHeader("Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as="+kind+",application/json").Do(ctx)
		body, err := answer.Raw()
		if err != nil {
			return nil, answer.Error() // has the server's message
		}
		var list apidiscoveryv2.APIGroupDiscoveryList
		if json.Unmarshal(body, &list) != nil || list.Kind != kind {
			return nil, errors.New("it has no aggregated discovery")
		}
		for _, group := range list.Items {
			resources = append(resources, resourcesOf(group)...)
		}
	}
	// Only permissions to impersonate name these.
	return append(resources, &manifest.Resource{Plural: "users"}, &manifest.Resource{Plural: "groups"}), nil
}

func resourcesOf(group apidiscoveryv2.APIGroupDiscovery) (resources []*manifest.Resource) {
	for _, version := range group.Versions {
		for _, found := range version.Resources {
			resource := &manifest.Resource{Group: group.Name, Plural: found.Resource, Aliases: found.ShortNames}
			if found.SingularResource != "" {
				resource.Aliases = append(resource.Aliases, found.SingularResource)
			}
			for _, subresource := range found.Subresources {
				resource.Subresources = append(resource.Subresources, subresource.Subresource)
			}
			resources = append(resources, resource)
		}
	}
	return resources
}
