package cluster

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/garret-io/garret/server/internal/kubejson"
)

// ParseKubeconfig accepts only what is complete in itself: nothing that would
// make Garret run a program or read a file. Its errors quote no credential.
func ParseKubeconfig(text []byte) (*rest.Config, error) {
	const maxSize = 256 << 10
	if len(text) > maxSize {
		return nil, errors.New("it is larger than 256 KiB; `kubectl config view --minify --flatten` keeps only what is needed")
	}
	var file *clientapi.Config
	expanded, _, err := kubejson.FromYAML(text) // client-go would let aliases grow to gigabytes
	if err == nil {
		file, err = clientcmd.Load(expanded)
	}
	if err != nil {
		return nil, errors.New("it is not a kubeconfig in YAML or JSON") // the parser's message may quote it
	}
	name := file.CurrentContext
	if name == "" && len(file.Contexts) == 1 {
		name = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	chosen := file.Contexts[name]
	if chosen == nil {
		return nil, errors.New("it has no current-context, or one that it does not define")
	}
	server, user := file.Clusters[chosen.Cluster], file.AuthInfos[chosen.AuthInfo]
	if server == nil || user == nil {
		return nil, errors.New("its context names a cluster or a user that it does not define")
	}
	if what := outsideHelp(server, user); what != "" {
		return nil, fmt.Errorf("it has %s, which Garret does not use; `garret cluster connect` makes credentials that need none", what)
	}
	if address, err := url.Parse(server.Server); err != nil || address.Scheme != "https" || address.Host == "" || address.User != nil || address.RawQuery != "" {
		return nil, errors.New("its server is not of the form https://HOST[:PORT][/PATH]")
	}
	if user.Token == "" && len(user.ClientCertificateData) == 0 {
		return nil, errors.New("its user has neither a token nor client-certificate-data")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("its settings contradict each other; try it with kubectl") // this message may quote a proxy's password
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, fmt.Errorf("its certificates cannot be used: %w", err)
	}
	return config, nil
}

func outsideHelp(server *clientapi.Cluster, user *clientapi.AuthInfo) string {
	switch {
	case user.Exec != nil:
		return "an exec plugin"
	case user.AuthProvider != nil:
		return "an auth provider"
	case server.CertificateAuthority+user.ClientCertificate+user.ClientKey+user.TokenFile != "":
		return "a file path"
	case user.Impersonate+user.ImpersonateUID != "" || len(user.ImpersonateGroups)+len(user.ImpersonateUserExtra) > 0:
		return "impersonation"
	}
	return ""
}
