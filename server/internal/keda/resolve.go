package keda

import (
	"cmp"
	"context"
	"path"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/audit"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/validate"
)

func (f *feature) resolve(ctx context.Context, request *kedav1.ResolveClusterTriggerAuthenticationRequest) (*kedav1.Resolution, error) {
	asked := cmp.Or(request.GetResolution(), &kedav1.Resolution{})
	if faults := validate.Object(asked); len(faults) > 0 {
		return nil, resource.Invalid(asked, faults...)
	}
	object := f.kind.Lookup("", request.GetName())
	if object == nil {
		return nil, apierrors.NewNotFound(f.kind.GroupResource(), request.GetName())
	}
	answer := &kedav1.Resolution{
		Metadata: &commonv1.ObjectMeta{Name: request.GetName()}, Cluster: asked.GetCluster(), Workload: asked.GetWorkload(),
		Parameters:  map[string]string{},
		PodIdentity: cmp.Or(specOf(object).GetPodIdentity(), &kedav1.PodIdentity{Provider: providerNone}),
	}
	var given, failed []string
	for _, got := range f.newResolver(object, authz.CallerOf(ctx), asked.GetCluster(), asked.GetWorkload()).readAll(ctx, decisive(specOf(object))) {
		if got.err == nil && !utf8.ValidString(got.text) {
			got.err = fail(reasonFailed, "the value is not UTF-8, so only a delivery can carry it")
		}
		if got.err == nil {
			answer.Parameters[got.parameter], given = got.text, append(given, got.parameter)
		} else {
			answer.Failures, failed = append(answer.Failures, got.failure()), append(failed, got.parameter)
		}
	}
	audit.Annotate(ctx, "garret.io/source-cluster", asked.GetCluster())
	audit.Annotate(ctx, "garret.io/workload", path.Join(asked.GetWorkload().GetNamespace(), asked.GetWorkload().GetName()))
	audit.Annotate(ctx, "garret.io/parameters", strings.Join(given, ","))
	audit.Annotate(ctx, "garret.io/failed-parameters", strings.Join(failed, ","))
	return answer, nil
}
