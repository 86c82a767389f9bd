// Package generators owns the kinds that make a PushSecret's data.
//
// A generator does nothing until a pusher asks, and keeps nothing. What it reads
// from the pusher's namespace, both its author and the pusher's must be able to
// read, so that neither can use the other's rights. An error holds no value.
package generators

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/clock"

	pushv1 "github.com/garret-io/garret/gen/garret/externalsecrets/v1alpha1"
	genv1 "github.com/garret-io/garret/gen/garret/generators/v1alpha1"
	"github.com/garret-io/garret/server/internal/render"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/sandbox"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/stores"
)

// APIVersion is that of every generator.
const APIVersion = "generators.external-secrets.io/v1alpha1"

// Config is what the package needs of the rest of the server.
type Config struct {
	Stores   *stores.Feature
	Renderer *render.Runner
	Logger   *slog.Logger
}

// Feature is the package's part of one server.
type Feature struct {
	Config

	engine  *resource.Engine
	clock   clock.PassiveClock
	keyPool *sandbox.Pool
	kinds   map[string]*resource.Kind
	recipes map[string]recipe[proto.Message]
}

type data = map[string][]byte

// recipe is what a kind does with its spec, which a ClusterGenerator may hold too. Only generate is required.
type recipe[S proto.Message] struct {
	complete func(S)
	validate func(*field.Path, S) field.ErrorList
	generate func(context.Context, *run, S) (data, error)
}

// run is one use of a generator.
type run struct {
	*Feature
	*stores.Credentials

	tenant string // whose share of the sandboxes it takes
}

// Declare adds the package's kinds to an engine. The program must have passed [Job] to [sandbox.Serve].
func Declare(engine *resource.Engine, config Config) *Feature {
	f := &Feature{
		Config: config, engine: engine, clock: engine.Clock, keyPool: sandbox.NewPool(2, 1, config.Logger),
		kinds: map[string]*resource.Kind{}, recipes: map[string]recipe[proto.Message]{},
	}
	declare[*genv1.Password](f, passwords, rpc.Gateway(genv1.RegisterPasswordServiceHandlerClient, genv1.NewPasswordServiceClient))
	declare[*genv1.UUID](f, uuids, rpc.Gateway(genv1.RegisterUUIDServiceHandlerClient, genv1.NewUUIDServiceClient))
	declare[*genv1.SSHKey](f, sshKeys, rpc.Gateway(genv1.RegisterSSHKeyServiceHandlerClient, genv1.NewSSHKeyServiceClient))
	declare[*genv1.Fake](f, fakes, rpc.Gateway(genv1.RegisterFakeServiceHandlerClient, genv1.NewFakeServiceClient))
	declare[*genv1.MFA](f, oneTimePasswords, rpc.Gateway(genv1.RegisterMFAServiceHandlerClient, genv1.NewMFAServiceClient))
	declare[*genv1.Webhook](f, webhooks, rpc.Gateway(genv1.RegisterWebhookServiceHandlerClient, genv1.NewWebhookServiceClient))
	declare[*genv1.VaultDynamicSecret](f, vaultSecrets,
		rpc.Gateway(genv1.RegisterVaultDynamicSecretServiceHandlerClient, genv1.NewVaultDynamicSecretServiceClient))
	declare[*genv1.STSSessionToken](f, sessionTokens,
		rpc.Gateway(genv1.RegisterSTSSessionTokenServiceHandlerClient, genv1.NewSTSSessionTokenServiceClient))
	declare[*genv1.ECRAuthorizationToken](f, registryLogins,
		rpc.Gateway(genv1.RegisterECRAuthorizationTokenServiceHandlerClient, genv1.NewECRAuthorizationTokenServiceClient))
	f.declareClusterGenerators()
	return f
}

type generator[S proto.Message] interface {
	schema.Object
	GetSpec() S
}

func declare[T generator[S], S proto.Message](f *Feature, own recipe[S], routes rpc.Routes) {
	kind := resource.Declare(f.engine, resource.Rules[T]{
		Routes:  routes,
		Default: func(_, next T) { f.recipeFor(next.GetSpec()).complete(next.GetSpec()) },
		Validate: func(next T) field.ErrorList {
			return f.validate(field.NewPath("spec"), next.GetSpec(), next.GetMetadata().GetNamespace())
		},
	})
	f.Stores.Place(kind)
	f.kinds[kind.Name], f.recipes[kind.Name] = kind, own.erased()
}

// erased returns the recipe for messages of any type, with a no-op for each function that is missing.
func (r recipe[S]) erased() recipe[proto.Message] {
	typed := func(spec proto.Message) S {
		own, _ := spec.(S)
		return own
	}
	return recipe[proto.Message]{
		complete: func(spec proto.Message) {
			if r.complete != nil {
				r.complete(typed(spec))
			}
		},
		validate: func(path *field.Path, spec proto.Message) field.ErrorList {
			if r.validate == nil {
				return nil
			}
			return r.validate(path, typed(spec))
		},
		generate: func(ctx context.Context, use *run, spec proto.Message) (data, error) {
			return r.generate(ctx, use, typed(spec))
		},
	}
}

func kindOfSpec(spec protoreflect.MessageDescriptor) string {
	return strings.TrimSuffix(string(spec.Name()), "Spec")
}

func (f *Feature) recipeFor(spec proto.Message) recipe[proto.Message] {
	return f.recipes[kindOfSpec(spec.ProtoReflect().Descriptor())]
}

func (f *Feature) validate(path *field.Path, spec proto.Message, namespace string) field.ErrorList {
	return append(f.recipeFor(spec).validate(path, spec), stores.ValidateReferences(path, spec, namespace)...)
}

// Observe has a function called for every change of a generator, as [resource.Kind.Observe] does.
func (f *Feature) Observe(observer func(old, next *resource.Object)) {
	for _, kind := range f.kinds {
		kind.Observe(observer)
	}
}

// Find returns the generator that a pusher refers to, or nil.
func (f *Feature) Find(ref *pushv1.GeneratorRef, pusher stores.Consumer) *resource.Object {
	if kind := f.kinds[ref.GetKind()]; kind != nil {
		return pusher.Find(kind, ref.GetName())
	}
	return nil
}

// Generate runs the generator that a pusher refers to. The caller may change the data.
func (f *Feature) Generate(ctx context.Context, ref *pushv1.GeneratorRef, pusher stores.Consumer) (map[string][]byte, error) {
	object := f.Find(ref, pusher)
	if object == nil {
		return nil, fmt.Errorf("there is no %s %q for the namespace", ref.GetKind(), ref.GetName())
	}
	generated, err := f.generate(ctx, object, pusher)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", ref.GetKind(), ref.GetName(), err)
	}
	return generated, nil
}

func (f *Feature) generate(ctx context.Context, object *resource.Object, pusher stores.Consumer) (data, error) {
	spec := object.Spec()
	if wrapper, ok := spec.(*genv1.ClusterGeneratorSpec); ok {
		spec = wrapped(wrapper)
		if err := f.mayUse(object, spec, pusher); err != nil {
			return nil, err
		}
	}
	if claimed, ok := spec.(interface{ GetController() string }); ok && claimed.GetController() != "" && claimed.GetController() != "default" {
		return nil, fmt.Errorf("it is for the controller %q", claimed.GetController())
	}
	credentials, err := f.Stores.CredentialsOf(object, pusher)
	if err != nil {
		return nil, err
	}
	// A stronger pusher must not queue behind the work of a tenant's generator.
	tenant := pusher.Mandate.Author.UID
	if object.Kind.GetNamespaced() {
		tenant = object.Author.UID
	}
	return f.recipeFor(spec).generate(ctx, &run{Feature: f, Credentials: credentials, tenant: tenant}, spec)
}
