package workload

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/garret-io/garret/server/internal/cluster"
)

// Rehearse has the cluster judge a maker's next pod, with a StatefulSet's claims, in a dry run.
// So its admission works out what the pod takes, defaults and injected containers included.
func (w Workload) Rehearse(ctx context.Context, link *cluster.Link) error {
	template, _, _ := unstructured.NestedMap(w.Object, "spec", "template")
	volumes, _, _ := unstructured.NestedSlice(template, "spec", "volumes")
	claims, _, _ := unstructured.NestedSlice(w.Object, "spec", "volumeClaimTemplates")
	for _, item := range claims {
		claim, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(claim, "metadata", "name")
		volumes = append(volumes, map[string]any{"name": name, "emptyDir": map[string]any{}})
		ordinal := w.Number("spec", "ordinals", "start") + w.Number("status", "replicas")
		_, err := Claims.Get(ctx, link, w.GetNamespace(), fmt.Sprintf("%s-%s-%d", name, w.GetName(), ordinal))
		if apierrors.IsNotFound(err) {
			err = Claims.Rehearse(ctx, link, w.GetNamespace(), claim)
		}
		if err != nil {
			return err
		}
	}
	if template == nil {
		return nil
	}
	if err := unstructured.SetNestedSlice(template, volumes, "spec", "volumes"); err != nil {
		return err
	}
	return Pods.Rehearse(ctx, link, w.GetNamespace(), template)
}

// Rehearse creates an object from a template, which it takes over, in a dry run.
func (k Kind) Rehearse(ctx context.Context, link *cluster.Link, namespace string, template map[string]any) error {
	object := &unstructured.Unstructured{Object: template}
	object.SetGroupVersionKind(k.GroupVersion().WithKind(k.Name))
	object.SetNamespace(namespace)
	object.SetName("")
	object.SetGenerateName("garret-rehearsal-")
	_, err := link.Client(k.GroupVersionResource, namespace).Create(ctx, object, metav1.CreateOptions{DryRun: cluster.DryRun(true)})
	return err
}
