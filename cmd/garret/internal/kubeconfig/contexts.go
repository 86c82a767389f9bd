// Package kubeconfig makes kubectl's contexts for a server, and merges them
// into a person's own file.
package kubeconfig

import (
	"strings"

	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
)

// separator is in the name of no cluster, space or virtual cluster.
const separator = "_"

// Contexts are the entries for one server, which share one user. Their names are
// NAME for the server's own API, NAME_CLUSTER, NAME_CLUSTER_SPACE and
// NAME_CLUSTER_SPACE_VCLUSTER.
type Contexts struct {
	*clientcmdapi.Config

	// Complete says that all of them have been added, so that a merge
	// may drop the entries of those that are gone.
	Complete bool

	name, keyFile string
	target        remote.Target
}

// New returns no context yet. To get a token, kubectl will run the program with
// a flag that names the file with the key. The name may be empty.
func New(name string, target remote.Target, program, keyFlag, keyFile string) *Contexts {
	if name == "" {
		name = "garret-" + strings.ReplaceAll(strings.TrimPrefix(target.Server, "https://"), ":", "-")
	}
	c := &Contexts{Config: clientcmdapi.NewConfig(), name: name, keyFile: keyFile, target: target}
	c.AuthInfos[name] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      clientauthv1.SchemeGroupVersion.String(),
		Command:         program,
		Args:            []string{"token", "--server", target.Server, keyFlag, keyFile},
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		InstallHint:     "If garret has moved, run: garret kubeconfig --merge",
	}}
	return c
}

func isOurUser(user *clientcmdapi.AuthInfo) bool {
	return user != nil && user.Exec != nil && strings.HasPrefix(strings.Join(user.Exec.Args, " "), "token --server https://")
}

func isOurCluster(cluster *clientcmdapi.Cluster) bool {
	return strings.HasSuffix(cluster.Server, remote.ManagementPath) ||
		strings.Contains(cluster.Server, remote.ClustersPath) || strings.Contains(cluster.Server, remote.VirtualClustersPath)
}

// AddManagement adds the context for the server's own API, and returns its name.
func (c *Contexts) AddManagement() string {
	return c.add(c.name, c.target.Server+remote.ManagementPath)
}

// AddCluster adds a cluster's context, and returns its name.
func (c *Contexts) AddCluster(cluster string) string {
	return c.add(c.name+separator+cluster, c.target.ClusterURL(cluster))
}

// AddSpace adds the contexts of a space and its cluster, and returns the name of the space's.
func (c *Contexts) AddSpace(cluster, space string) string {
	cluster = c.AddCluster(cluster)
	name := cluster + separator + space
	c.Contexts[name] = &clientcmdapi.Context{Cluster: cluster, AuthInfo: c.name, Namespace: space}
	return name
}

// AddVirtualCluster adds a virtual cluster's context, and returns its name.
func (c *Contexts) AddVirtualCluster(cluster, space, name string) string {
	return c.add(strings.Join([]string{c.name, cluster, space, name}, separator), c.target.VirtualClusterURL(cluster, space, name))
}

func (c *Contexts) add(name, server string) string {
	c.Clusters[name] = &clientcmdapi.Cluster{Server: server, CertificateAuthorityData: []byte(c.target.CA)}
	c.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: c.name}
	return name
}

// made tells a context that an Add method made from
// one that a person has named or put together.
func (c *Contexts) made(name string, context *clientcmdapi.Context) bool {
	return context.AuthInfo == c.name && strings.HasPrefix(context.Cluster, c.name+separator) &&
		(name == context.Cluster || name == context.Cluster+separator+context.Namespace)
}
