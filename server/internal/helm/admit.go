package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// admit is the last step before Helm writes a revision and its objects.
func (o *operation) admit(ctx context.Context, revision *releasev1.Release) error {
	if o.store.created { // Helm is undoing a failure
		return nil
	}
	namespace, err := o.preflight(ctx, nil, revision.Manifest, revision.Hooks)
	if err != nil {
		return err
	}
	if namespace != nil {
		if _, err := o.cluster.write(ctx, namespace, writeOptions{manager: fieldManager, validation: "Strict"}); err != nil {
			return err
		}
		fmt.Fprintf(o.log, "namespace/%s created\n", namespace.GetName())
	}
	if o.job.Operation == Rollback {
		return nil
	}
	known, err := o.record()
	revision.Chart.Metadata.Annotations = merged(revision.Chart.Metadata.Annotations, o.job.Annotations, map[string]string{recordAnnotation: known})
	return err
}

func (o *operation) record() (string, error) {
	known := record{
		RepoURL: publicURL(o.job.Chart.GetRepoUrl()), Insecure: o.job.Chart.GetInsecureSkipTlsVerify(),
		Inline: o.job.Chart.GetName() == "", Annotations: o.job.Annotations,
	}
	parameters := runtime.DeepCopyJSON(o.parameters)
	if earlier := o.current(); earlier != nil && o.reusesValues() {
		var reused map[string]any
		if decodePart(recordOf(earlier).Parameters, &reused) {
			parameters = loader.MergeMaps(reused, parameters)
		}
	}
	eachPassword(parameters, o.labels, "", func(parent map[string]any, key string) { delete(parent, key) })
	var err error
	if known.Parameters, err = json.Marshal(parameters); err != nil {
		return "", err
	}
	encoded, err := json.Marshal(known)
	return string(encoded), err
}

// preflight judges a revision's objects with the others, and returns the namespace if that must be created first.
func (o *operation) preflight(ctx context.Context, objects bundle, manifest string, hooks []*releasev1.Hook) (*unstructured.Unstructured, error) {
	if err := objects.add(manifest, false); err != nil {
		return nil, err
	}
	for _, hook := range hooks {
		runs := slices.ContainsFunc(hook.Events, func(event releasev1.HookEvent) bool { return event != releasev1.HookTest })
		if runs && !o.options.noHooks {
			if err := objects.add(hook.Manifest, true); err != nil {
				return nil, err
			}
		}
	}
	namespace, err := o.missingNamespace(ctx)
	if err != nil {
		return nil, err
	}
	if namespace != nil {
		objects = append(objects, object{Unstructured: namespace})
	}
	return namespace, o.cluster.preflight(ctx, objects, fieldManager)
}

// missingNamespace stands in for Helm's --create-namespace, which needs the right to change a namespace that exists.
func (o *operation) missingNamespace(ctx context.Context) (*unstructured.Unstructured, error) {
	if !o.options.createNamespace || len(o.history) > 0 {
		return nil, nil
	}
	_, err := o.cluster.client.CoreV1().Namespaces().Get(ctx, o.job.Namespace, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return nil, unless(apierrors.IsForbidden(err), err)
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": o.job.Namespace},
	}}, nil
}

// definitions returns what the job is going to write from crds/.
func (o *operation) definitions(loaded *chart.Chart) (definitions bundle, err error) {
	if !o.installs() || o.options.skipCRDs {
		return nil, nil
	}
	for _, file := range loaded.CRDObjects() {
		if err := definitions.add(string(file.File.Data), false); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Filename, err)
		}
	}
	return definitions, nil
}

// preflightWithDefinitions judges a whole chart ahead of Helm, which writes crds/ before it renders the rest.
func (o *operation) preflightWithDefinitions(ctx context.Context, load chartLoader, values map[string]any) error {
	loaded, err := load()
	if err != nil {
		return err
	}
	files, err := o.render(ctx, loaded, runtime.DeepCopyJSON(values))
	if err != nil {
		return err
	}
	for name := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		}
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	var manifest strings.Builder
	for _, one := range manifests {
		fmt.Fprintf(&manifest, "---\n%s\n", one.Content)
	}
	definitions, err := o.definitions(loaded)
	if err == nil {
		_, err = o.preflight(ctx, definitions, manifest.String(), hooks)
	}
	return err
}
