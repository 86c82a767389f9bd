package kubeconfig

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

// Files returns the files that kubectl reads, in its order.
func Files() []string { return clientcmd.NewDefaultPathOptions().GetLoadingPrecedence() }

// Merge writes the entries to the first of the files that exists, where kubectl
// finds them before any others, or else to the last. It returns that file. It
// changes nothing if a file is broken, or holds one of the names for something
// that is not Garret's.
func (c *Contexts) Merge(files []string) (string, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return path == "" })
	if len(files) == 0 {
		return "", fmt.Errorf("%s names no file", clientcmd.RecommendedConfigPathEnvVar)
	}
	destination := files[len(files)-1]
	if first := slices.IndexFunc(files, exists); first >= 0 {
		destination = files[first]
	}
	if sameFile(destination, c.keyFile) {
		return "", display.WithHint(fmt.Errorf("%s holds your key, which would be lost with its current context", destination),
			"Nothing was changed. Name another file in KUBECONFIG, or leave that unset.")
	}
	return destination, edit(destination, func(own *clientcmdapi.Config) error {
		for _, path := range files {
			config, err := read(path)
			if err != nil {
				return err
			}
			if name := c.clash(config); name != "" {
				return display.WithHint(fmt.Errorf("%s already has %s, which is not Garret's", path, name),
					"Nothing was changed. Rename it, or give Garret's contexts another name with --context.")
			}
		}
		c.mergeInto(own)
		return nil
	})
}

func (c *Contexts) clash(theirs *clientcmdapi.Config) string {
	for name := range c.Contexts {
		if found := theirs.Contexts[name]; found != nil && found.AuthInfo != c.name {
			return fmt.Sprintf("a context %q", name)
		}
	}
	for name := range c.Clusters {
		if found := theirs.Clusters[name]; found != nil && !isOurCluster(found) {
			return fmt.Sprintf("a cluster %q", name)
		}
	}
	if found := theirs.AuthInfos[c.name]; found != nil && !isOurUser(found) {
		return fmt.Sprintf("a user %q", c.name)
	}
	return ""
}

func (c *Contexts) mergeInto(own *clientcmdapi.Config) {
	if c.Complete {
		c.dropGone(own)
	}
	for name, context := range c.Contexts {
		context = context.DeepCopy()
		if earlier := own.Contexts[name]; earlier != nil && context.Namespace == "" {
			context.Namespace = earlier.Namespace
		}
		own.Contexts[name] = context
	}
	for name, cluster := range c.Clusters {
		cluster = cluster.DeepCopy()
		if earlier := own.Clusters[name]; earlier != nil && earlier.Server == cluster.Server {
			cluster.ProxyURL = earlier.ProxyURL
		}
		own.Clusters[name] = cluster
	}
	maps.Copy(own.AuthInfos, c.AuthInfos)
	own.CurrentContext = c.CurrentContext
}

func (c *Contexts) dropGone(own *clientcmdapi.Config) {
	unused := map[string]bool{}
	for name, context := range own.Contexts {
		if c.Contexts[name] == nil && c.made(name, context) {
			delete(own.Contexts, name)
			unused[context.Cluster] = true
		}
	}
	for _, context := range own.Contexts {
		delete(unused, context.Cluster)
	}
	maps.DeleteFunc(own.Clusters, func(name string, _ *clientcmdapi.Cluster) bool { return unused[name] })
}
