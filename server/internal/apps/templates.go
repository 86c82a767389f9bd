package apps

import (
	"context"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// describeInTemplates has each write of a template note its apps in its status.
func (f *Feature) describeInTemplates() {
	resource.AlsoAdmit(f.kindOf(&v1.SpaceTemplate{}), func(ctx context.Context, _, next *v1.SpaceTemplate, _ *resource.Write) error {
		if next != nil {
			next.Status = nil
			if apps := describe(ctx, f.Apps, next.GetSpec().GetTemplate().GetApps()); len(apps) > 0 {
				next.Status = &v1.SpaceTemplateStatus{Apps: apps}
			}
		}
		return nil
	})
	resource.AlsoAdmit(f.kindOf(&v1.VirtualClusterTemplate{}), func(ctx context.Context, _, next *v1.VirtualClusterTemplate, _ *resource.Write) error {
		if next != nil {
			next.Status = nil
			if apps := describe(ctx, f.Apps, next.GetSpec().GetTemplate().GetApps()); len(apps) > 0 {
				next.Status = &v1.VirtualClusterTemplateStatus{Apps: apps}
			}
		}
		return nil
	})
}

func (f *Feature) kindOf(object schema.Object) *resource.Kind {
	return f.engine.Kind(schema.KindOf(object.ProtoReflect().Descriptor()).GroupResource())
}

// describe leaves out the apps that are missing, or that the writer may not read.
func describe[Reference interface{ GetName() string }](ctx context.Context, apps *resource.Kind, references []Reference) (described []*commonv1.EntityInfo) {
	caller := authz.CallerOf(ctx)
	for _, reference := range references {
		if app := apps.Lookup("", reference.GetName()); app != nil && (caller == nil || caller.Allow(schema.VerbGet, app) == nil) {
			described = append(described, &commonv1.EntityInfo{Name: reference.GetName(), DisplayName: resource.As[*v1.App](app).GetSpec().GetDisplayName()})
		}
	}
	return described
}
