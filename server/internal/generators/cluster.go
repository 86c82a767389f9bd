package generators

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/util/validation/field"

	pushv1 "github.com/garret-io/garret/gen/garret/externalsecrets/v1alpha1"
	genv1 "github.com/garret-io/garret/gen/garret/generators/v1alpha1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/stores"
)

// vendorKinds are those of External Secrets that Garret lacks.
var vendorKinds = []string{"ACRAccessToken", "CloudsmithAccessToken", "GCRAccessToken", "GithubAccessToken", "Grafana", "QuayAccessToken"}

// wrappableKinds returns every kind but ClusterGenerator.
func wrappableKinds() (kinds []string) {
	fields := new(genv1.GeneratorSpec).ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if spec := fields.Get(i).Message(); spec != nil {
			kinds = append(kinds, kindOfSpec(spec))
		}
	}
	return kinds
}

// ValidateRef finds the faults of a reference. The generator need not exist yet.
func ValidateRef(path *field.Path, ref *pushv1.GeneratorRef) field.ErrorList {
	if version := ref.GetApiVersion(); version != "" && version != APIVersion {
		return field.ErrorList{field.NotSupported(path.Child("apiVersion"), version, []string{APIVersion})}
	}
	return validateKind(path.Child("kind"), ref.GetKind(), append(wrappableKinds(), "ClusterGenerator"))
}

func validateKind(path *field.Path, kind string, supported []string) field.ErrorList {
	switch {
	case slices.Contains(vendorKinds, kind):
		return field.ErrorList{field.Forbidden(path, "Garret does not support the generator "+kind+", which needs its vendor's service")}
	case !slices.Contains(supported, kind):
		return field.ErrorList{field.NotSupported(path, kind, supported)}
	}
	return nil
}

func (f *Feature) declareClusterGenerators() {
	kind := resource.Declare(f.engine, resource.Rules[*genv1.ClusterGenerator]{
		Routes: rpc.Gateway(genv1.RegisterClusterGeneratorServiceHandlerClient, genv1.NewClusterGeneratorServiceClient),
		Default: func(_, next *genv1.ClusterGenerator) {
			if spec := wrapped(next.GetSpec()); spec != nil {
				f.recipeFor(spec).complete(spec)
			}
		},
		Validate: f.validateClusterGenerator,
		Admit: func(_ context.Context, _, _ *genv1.ClusterGenerator, write *resource.Write) error {
			stores.KeepAuthor(write, stores.ClusterLabel)
			return nil
		},
	})
	f.kinds[kind.Name] = kind
}

// wrapped returns the spec for a ClusterGenerator's kind, or nil if it has none.
func wrapped(wrapper *genv1.ClusterGeneratorSpec) proto.Message {
	for set, value := range wrapper.GetGenerator().ProtoReflect().Range {
		if set.Message() != nil && kindOfSpec(set.Message()) == wrapper.GetKind() {
			return value.Message().Interface()
		}
	}
	return nil
}

func (f *Feature) validateClusterGenerator(object *genv1.ClusterGenerator) field.ErrorList {
	wrapper, path := object.GetSpec(), field.NewPath("spec", "generator")
	if faults := validateKind(field.NewPath("spec", "kind"), wrapper.GetKind(), wrappableKinds()); len(faults) > 0 {
		return faults
	}
	var names []string
	for set := range wrapper.GetGenerator().ProtoReflect().Range {
		names = append(names, set.JSONName())
	}
	slices.Sort(names)
	spec := wrapped(wrapper)
	if spec == nil || len(names) != 1 {
		return field.ErrorList{field.Invalid(path, names, "must have the spec for the kind "+wrapper.GetKind()+", and no other")}
	}
	return f.validate(path.Child(names[0]), spec, "")
}

// mayUse asks for a permission if a ClusterGenerator lends the pusher something of its author's.
func (f *Feature) mayUse(object *resource.Object, spec proto.Message, pusher stores.Consumer) error {
	if !lends(spec) {
		return nil
	}
	caller, err := f.Stores.Authenticator.Honour(pusher.Mandate)
	if err == nil {
		err = caller.Allow("use", object)
	}
	if err != nil {
		return fmt.Errorf("it holds its author's data or credentials, so it takes the permission to use it: %w", err)
	}
	return nil
}

func lends(spec proto.Message) bool {
	switch spec := spec.(type) {
	case *genv1.FakeSpec, *genv1.WebhookSpec:
		return true
	case *genv1.VaultDynamicSecretSpec:
		if spec.GetParameters() != "" || spec.GetQuery() != "" { // they may hold a password
			return true
		}
	}
	return stores.NamesNamespace(spec)
}
