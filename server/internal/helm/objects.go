package helm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const maxObjects = 2000

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// object is something that a job is going to write.
type object struct {
	*unstructured.Unstructured
	// hook says that it is written at another time than the rest, when the cluster may know more kinds.
	hook bool
}

func (o object) kind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }
func (o object) String() string         { return describe(o.GroupVersionKind(), o.GetName()) }

func (o object) text(path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

// defines returns the kind that a CustomResourceDefinition adds.
func (o object) defines() (kind schema.GroupKind, ok bool) {
	return schema.GroupKind{Group: o.text("spec", "group"), Kind: o.text("spec", "names", "kind")}, o.kind() == definitionKind
}

// bundle is all that a job is going to write.
type bundle []object

// add reads YAML documents or JSON objects, and opens lists.
func (b *bundle) add(manifests string, hook bool) error {
	decoder := utilyaml.NewYAMLOrJSONDecoder(bufio.NewReader(strings.NewReader(manifests)), 4096)
	for number := 1; ; number++ {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		var fields map[string]any
		if err == nil && len(document.Raw) > 0 {
			err = utilyaml.Unmarshal(document.Raw, &fields)
		}
		if err == nil && len(fields) > 0 {
			err = b.addObject(&unstructured.Unstructured{Object: fields}, hook)
		}
		if err != nil {
			return fmt.Errorf("document %d of the manifests: %w", number, err)
		}
	}
}

func (b *bundle) addObject(read *unstructured.Unstructured, hook bool) error {
	switch {
	case read.IsList():
		return read.EachListItem(func(item runtime.Object) error {
			return b.addObject(item.(*unstructured.Unstructured), hook) //nolint:forcetypeassert // as EachListItem makes them
		})
	case read.GetAPIVersion() == "" || read.GetKind() == "":
		return errors.New("apiVersion and kind must be set")
	case len(*b) == maxObjects:
		return fmt.Errorf("a job may write at most %d objects", maxObjects)
	}
	*b = append(*b, object{Unstructured: read, hook: hook})
	return nil
}

func (b bundle) has(kind schema.GroupKind, name string) bool {
	for _, o := range b {
		if o.kind() == kind && o.GetName() == name {
			return true
		}
	}
	return false
}

func (b bundle) definitionOf(kind schema.GroupKind) (object, bool) {
	for _, o := range b {
		if defined, ok := o.defines(); ok && defined == kind {
			return o, true
		}
	}
	return object{}, false
}
