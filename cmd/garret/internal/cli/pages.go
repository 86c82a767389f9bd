package cli

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

const pageSize = 5000

type page[T any] interface {
	GetMetadata() *commonv1.ListMeta
	GetItems() []T
}

// joinPages returns a whole list. Its metadata names every cluster that did not answer.
func joinPages[T any, P page[T]](fetch func(token string) (P, error)) (*commonv1.ListMeta, []T, error) {
	var items []T
	var unreachable []string
	for token := ""; ; {
		next, err := fetch(token)
		if err != nil {
			return nil, nil, err
		}
		metadata := next.GetMetadata()
		items, unreachable = append(items, next.GetItems()...), append(unreachable, metadata.GetUnreachableClusters()...)
		if token = metadata.GetContinueToken(); token == "" {
			slices.Sort(unreachable)
			return &commonv1.ListMeta{ResourceVersion: metadata.GetResourceVersion(), UnreachableClusters: slices.Compact(unreachable)}, items, nil
		}
	}
}

// listAll is [joinPages] for a standard list method.
func listAll[T any, P page[T]](
	ctx context.Context, list func(context.Context, *commonv1.ListRequest, ...grpc.CallOption) (P, error), request *commonv1.ListRequest,
) (*commonv1.ListMeta, []T, error) {
	return joinPages[T](func(token string) (P, error) {
		request.Limit, request.ContinueToken = pageSize, token
		return list(ctx, request)
	})
}

func (in *invocation) warnOfUnreachable(metadata *commonv1.ListMeta, things string) {
	for _, cluster := range metadata.GetUnreachableClusters() {
		in.notef("Warning: the cluster %s does not answer, so its %s are as they were last seen.", cluster, things)
	}
}
