package connector

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

// LoadContext reads a context as kubectl would. The path may be empty.
func LoadContext(path, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	config, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's kubeconfig: %w", err)
	}
	if config.Contexts[context] == nil {
		return nil, display.WithHint(fmt.Errorf("%s has no context %q", cmp.Or(path, "your kubeconfig"), context),
			"To see the names, run: kubectl config get-contexts. For another file, add --cluster-kubeconfig FILE.")
	}
	// Not the deferred loader, which in a pod turns an empty context into the pod's own cluster.
	return clientcmd.NewNonInteractiveClientConfig(*config, context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
}

// Route is how the server is to reach a cluster.
type Route struct{ cluster *clientcmdapi.Cluster }

// NewRoute takes the caller's address and trust, but not their proxy. Another
// address, and another name to expect in its certificate, are optional.
func NewRoute(caller *rest.Config, server, tlsServerName string) (Route, error) {
	cluster := &clientcmdapi.Cluster{
		Server:                cmp.Or(server, caller.Host),
		TLSServerName:         cmp.Or(tlsServerName, caller.ServerName),
		InsecureSkipTLSVerify: caller.Insecure,
	}
	if address, err := url.Parse(cluster.Server); err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return Route{}, display.WithHint(errors.New("a cluster's address has the form https://HOST:PORT"),
			"Say where Garret reaches the cluster with --server.")
	}
	var err error
	if cluster.CertificateAuthorityData, err = certificates(caller); err != nil {
		return Route{}, fmt.Errorf("reading the cluster's CA: %w", err)
	}
	return Route{cluster}, nil
}

// certificates leaves out whatever else the CA's file holds, such as its key.
func certificates(caller *rest.Config) (bundle []byte, err error) {
	if bundle = caller.CAData; len(bundle) == 0 && caller.CAFile != "" {
		bundle, err = os.ReadFile(caller.CAFile)
	}
	if err != nil || len(bundle) == 0 {
		return nil, err
	}
	parsed, err := cert.ParseCertsPEM(bundle)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(parsed...)
}

// Server returns the address that Garret will dial.
func (r Route) Server() string { return r.cluster.Server }

// Kubeconfig returns one that refers to no file and no program.
func (r Route) Kubeconfig(token string) (string, error) {
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{accountName: r.cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{accountName: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{accountName: {Cluster: accountName, AuthInfo: accountName}},
		CurrentContext: accountName,
	})
	return string(text), err
}
