package helm

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// reportingClient tells the log what Helm writes.
type reportingClient struct {
	*kube.Client
	log io.Writer
}

// Build leaves validation to the cluster, which saves downloading its OpenAPI documents.
func (c reportingClient) Build(manifests io.Reader, _ bool) (kube.ResourceList, error) {
	return c.Client.Build(manifests, false)
}

func (c reportingClient) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	result, err := c.Client.Create(resources, options...)
	if err == nil {
		c.report(resources, "created")
	}
	return result, err
}

func (c reportingClient) Update(original, target kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	result, err := c.Client.Update(original, target, options...)
	if err == nil {
		c.report(result.Created, "created")
		c.report(result.Updated, "configured")
		c.report(result.Deleted, "deleted")
	}
	return result, err
}

func (c reportingClient) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	result, failures := c.Client.Delete(resources, policy)
	for _, err := range failures { // an uninstall says only that it failed
		fmt.Fprintln(c.log, "Error:", err)
	}
	return result, failures
}

func (c reportingClient) report(resources kube.ResourceList, outcome string) {
	for _, resource := range resources {
		fmt.Fprintln(c.log, describe(resource.Mapping.GroupVersionKind, resource.Name), outcome)
	}
}

// warnings passes Helm's warnings to a job's log. Its errors come back as the job's.
type warnings struct{ log io.Writer }

func (w warnings) Enabled(_ context.Context, level slog.Level) bool { return level == slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler               { return w }
func (w warnings) WithGroup(string) slog.Handler                    { return w }

func (w warnings) Handle(_ context.Context, entry slog.Record) error {
	line := []any{"Warning:", entry.Message}
	for attribute := range entry.Attrs {
		line = append(line, attribute)
	}
	_, err := fmt.Fprintln(w.log, line...)
	return err
}
