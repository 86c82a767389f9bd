package helm

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/garret-io/garret/server/internal/sandbox"
)

// cluster is a child's client. It is also Helm's RESTClientGetter.
type cluster struct {
	namespace string
	config    *rest.Config
	client    kubernetes.Interface
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
}

func newCluster(parent sandbox.Parent, namespace string, log io.Writer) (*cluster, error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	c := &cluster{namespace: namespace, config: &rest.Config{
		Host:           "http://" + relayHost,
		Transport:      relayed{parent: parent.Transport},
		UserAgent:      "garret-helm",
		QPS:            -1, // the cluster has its own fairness
		WarningHandler: rest.NewWarningWriter(log, rest.WarningWriterOptions{Deduplicate: true}),
	}}
	var err error
	if c.client, err = kubernetes.NewForConfig(c.config); err != nil {
		return nil, err
	}
	c.discovery = memory.NewMemCacheClient(c.client.Discovery())
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(c.discovery)
	return c, nil
}

func (c *cluster) ToRESTConfig() (*rest.Config, error)    { return rest.CopyConfig(c.config), nil }
func (c *cluster) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *cluster) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c *cluster) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}

func (c *cluster) capabilities() (*common.Capabilities, error) {
	version, err := c.discovery.ServerVersion()
	if err != nil {
		return nil, err
	}
	served, err := action.GetVersionSet(c.discovery)
	if err != nil {
		return nil, err
	}
	return &common.Capabilities{
		APIVersions: served,
		KubeVersion: common.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}, nil
}

type writeOptions struct {
	manager, validation string
	force, dryRun       bool
}

// write applies an object on the server's side.
func (c *cluster) write(ctx context.Context, object *unstructured.Unstructured, options writeOptions) (created bool, err error) {
	kind := object.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return false, err
	}
	namespace := c.place(object, mapping.Scope.Name() == meta.RESTScopeNameNamespace)
	body, err := object.MarshalJSON()
	if err != nil {
		return false, err
	}
	var request *rest.Request
	if client := c.client.CoreV1().RESTClient(); object.GetName() == "" {
		request = client.Post().SetHeader("Content-Type", "application/json")
	} else {
		request = client.Patch(types.ApplyPatchType).Name(object.GetName()).Param("force", strconv.FormatBool(options.force))
	}
	if options.dryRun {
		request.Param("dryRun", "All")
	}
	err = request.AbsPath(apiPath(kind.GroupVersion())).NamespaceIfScoped(namespace, namespace != "").Resource(mapping.Resource.Resource).
		Param("fieldManager", options.manager).Param("fieldValidation", options.validation).
		Body(body).Do(ctx).WasCreated(&created).Error()
	return created, err
}

// place gives an object the namespace that it will have, and returns that.
func (c *cluster) place(object *unstructured.Unstructured, namespaced bool) string {
	if !namespaced {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(c.namespace)
	}
	return object.GetNamespace()
}

func apiPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// describe names an object as kubectl does.
func describe(kind schema.GroupVersionKind, name string) string {
	return fmt.Sprintf("%s/%s", strings.ToLower(kind.GroupKind().String()), name)
}
