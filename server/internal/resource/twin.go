package resource

import (
	"context"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/patch"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// writing returns the handler of a twin's write, which is its source's with the objects respelt.
func (v *Projection) writing(method *schema.Method) rpc.UnaryHandler {
	switch method.Verb {
	case schema.VerbCreate:
		return v.whole(method, v.source.create)
	case schema.VerbUpdate:
		return v.whole(method, v.source.update)
	case schema.VerbPatch:
		return rpc.Typed(v.patch)
	case schema.VerbDeleteCollection:
		return rpc.Typed(v.source.deleteCollection)
	}
	deleting := v.source.deleting(method)
	return rpc.Typed(func(ctx context.Context, request *commonv1.DeleteRequest) (*Deletion, error) {
		outcome, err := deleting(ctx, request)
		if err == nil && outcome.Kept != nil {
			outcome.Kept = v.Show(outcome.Kept)
		}
		return outcome, err
	})
}

func (v *Projection) whole(method *schema.Method, write func(context.Context, schema.Object, writeOptions) (*Object, error)) rpc.UnaryHandler {
	return rpc.Typed(v.source.whole(method, func(ctx context.Context, object schema.Object, options writeOptions) (*Object, error) {
		return v.shown(write(ctx, v.take(object), options))
	}))
}

func (v *Projection) patch(ctx context.Context, request *commonv1.PatchRequest) (*Object, error) {
	change, err := patch.Parse(v.kind.blank, request.GetPatch().GetContentType(), request.GetPatch().GetData())
	if err != nil {
		return nil, err
	}
	return v.shown(v.source.patchWith(ctx, change.For(v.source.blank), request))
}

func (v *Projection) shown(written *Object, err error) (*Object, error) {
	if err != nil {
		return nil, err
	}
	return v.Show(written), nil
}
