package session

import (
	"fmt"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
)

// FromKubeconfig returns the server, CA and token of a kubeconfig's current
// context. It runs no plugin, and heeds no request to skip TLS checks.
func FromKubeconfig(path string) (remote.Target, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return remote.Target{}, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if file.CurrentContext == "" {
		return remote.Target{}, fmt.Errorf("%s has no current context", path)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return remote.Target{}, fmt.Errorf("%s: %w", path, err)
	}
	address, err := remote.ParseAddress(config.Host)
	if err != nil {
		return remote.Target{}, fmt.Errorf("the current context of %s is not a Garret server's own API: %w", path, err)
	}
	target := remote.Target{Server: address.Server, CA: string(config.CAData), Key: config.BearerToken}
	if config.CAFile != "" {
		target.CA, err = remote.ReadCA(config.CAFile)
	}
	return target, err
}
