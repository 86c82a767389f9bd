package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// marker is the name of no function, so a template that holds it does not parse.
const marker = "garretParameter"

// keepPasswords fills in the passwords that an upgrade leaves out.
func (o *operation) keepPasswords() error {
	var earlier map[string]any
	if current := o.current(); current != nil {
		earlier = current.Config
	}
	for _, path := range o.job.Passwords {
		fields := strings.Split(path, ".")
		given, _, _ := unstructured.NestedFieldNoCopy(o.parameters, fields...)
		kept, _, _ := unstructured.NestedFieldNoCopy(earlier, fields...)
		if fallback, ok := o.job.DefaultPasswords[path]; ok && (kept == nil || kept == "") {
			kept = fallback
		}
		switch {
		case given != nil && given != "":
		case (kept == nil || kept == "") && slices.Contains(o.job.RequiredPasswords, path):
			return fmt.Errorf("the parameter %s is required, since the release has no earlier value for it", path)
		case kept != nil && unstructured.SetNestedField(o.parameters, kept, fields...) != nil:
			return fmt.Errorf("the parameter %s lies within one that is not a mapping", path)
		}
	}
	return nil
}

// values returns what the chart gets with these parameters.
func (o *operation) values(ctx context.Context, parameters map[string]any) (map[string]any, error) {
	text := o.job.Values
	if o.job.ValuesTemplate && strings.Contains(text, "{{") {
		files, err := o.render(ctx, &chart.Chart{
			Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "app"},
			Templates: []*common.File{{Name: "values", Data: []byte(text)}},
		}, loader.MergeMaps(parameters, o.job.Builtins))
		if err != nil {
			return nil, fmt.Errorf("rendering the values: %w", err)
		}
		text = files["app/values"]
	}
	values, err := loader.LoadValues(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the values are not a YAML mapping: %w", err)
	}
	values = loader.MergeMaps(values, runtime.DeepCopyJSON(parameters))
	if !o.hasSchema {
		values = loader.MergeMaps(values, runtime.DeepCopyJSON(o.job.Builtins))
	}
	if earlier := o.current(); earlier != nil && o.reusesValues() {
		values = loader.MergeMaps(runtime.DeepCopyJSON(earlier.Config), values)
	}
	return values, nil
}

func (o *operation) reusesValues() bool {
	return !o.options.resetValues && (o.options.reuseValues || o.options.resetThenReuseValues)
}

// render runs a chart's templates as Helm is going to, and writes nothing.
func (o *operation) render(ctx context.Context, loaded *chart.Chart, values map[string]any) (map[string]string, error) {
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return nil, err
	}
	capabilities := o.capabilities.Copy()
	definitions, err := o.definitions(loaded)
	if err != nil {
		return nil, err
	}
	capabilities.APIVersions = append(addedVersions(definitions), capabilities.APIVersions...)
	coming := common.ReleaseOptions{Name: o.job.Name, Namespace: o.job.Namespace, Revision: 1, IsInstall: true}
	if !o.installs() {
		coming.Revision, coming.IsInstall, coming.IsUpgrade = o.last().Version+1, false, true
	}
	scope, err := util.ToRenderValuesWithSchemaValidation(loaded, values, coming, capabilities, true)
	if err != nil {
		return nil, err
	}
	return engine.New(o.cluster.config).RenderWithContext(ctx, loaded, scope)
}

// addedVersions is what the definitions add to .Capabilities.APIVersions.
func addedVersions(definitions bundle) (added common.VersionSet) {
	for _, definition := range definitions {
		kind, _ := definition.defines()
		versions, _, _ := unstructured.NestedSlice(definition.Object, "spec", "versions")
		for _, version := range versions {
			if fields, ok := version.(map[string]any); ok {
				groupVersion := fmt.Sprintf("%s/%v", kind.Group, fields["name"])
				added = append(added, groupVersion, groupVersion+"/"+kind.Kind)
			}
		}
	}
	return added
}

// checkUnevaluated refuses a job in which tpl would evaluate a parameter.
func (o *operation) checkUnevaluated(ctx context.Context, load chartLoader) error {
	found := false
	marked, _ := markTemplates(o.parameters, &found).(map[string]any)
	if !found {
		return nil
	}
	o.secrets.addMarked(marked, o.labels) // a failure may quote them in this form
	loaded, err := load()
	if err != nil {
		return err
	}
	values, err := o.values(ctx, marked)
	if err == nil {
		_, err = o.render(ctx, loaded, values)
	}
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), fmt.Sprintf("function %q not defined", marker)):
		return errors.New(`a parameter holds "{{", and the chart would evaluate it as a template with tpl; give a value without "{{"`)
	}
	return errors.New(strings.ReplaceAll(err.Error(), "{{"+marker+"}}", ""))
}

func markTemplates(value any, found *bool) any {
	mark := func(text string) string {
		*found = *found || strings.Contains(text, "{{")
		return strings.ReplaceAll(text, "{{", "{{"+marker+"}}{{")
	}
	switch value := value.(type) {
	case string:
		return mark(value)
	case []any:
		marked := make([]any, 0, len(value))
		for _, nested := range value {
			marked = append(marked, markTemplates(nested, found))
		}
		return marked
	case map[string]any:
		marked := make(map[string]any, len(value))
		for key, nested := range value {
			marked[mark(key)] = markTemplates(nested, found)
		}
		return marked
	}
	return value
}
