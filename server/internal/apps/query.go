package apps

import (
	"context"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/rpc"
)

const (
	maxSelectorBytes = 16 << 10
	// maxUnpagedBytes is for REST clients that ask for no pages, and so would follow no token.
	maxUnpagedBytes = 32 << 20
)

// query is the releases that one request asks for.
type query struct {
	namespace, name string
	labels          labels.Selector
	fields          fields.Selector

	after           string // the key of the previous page's last release
	limit, maxBytes int    // a limit of 0 is none
}

type listRequest interface {
	GetNamespace() string
	GetLabelSelector() string
	GetFieldSelector() string
	GetLimit() int64
	GetContinueToken() string
}

func queryFor(namespace, name string) query {
	return query{namespace: namespace, name: name, labels: labels.Everything(), fields: fields.Everything(), maxBytes: maxReplyBytes}
}

func parseQuery(ctx context.Context, request listRequest) (q query, err error) {
	q = queryFor(request.GetNamespace(), "")
	if q.limit = int(max(request.GetLimit(), 0)); q.limit == 0 && !rpc.CallOf(ctx).GRPC {
		q.maxBytes = maxUnpagedBytes
	}
	if len(request.GetLabelSelector())+len(request.GetFieldSelector()) > maxSelectorBytes {
		return q, apierror.BadRequest("the selectors are longer than %d bytes", maxSelectorBytes)
	}
	if q.labels, err = labels.Parse(request.GetLabelSelector()); err != nil {
		return q, apierror.BadRequest("labelSelector: %v", err)
	}
	if q.fields, err = fields.ParseSelector(request.GetFieldSelector()); err != nil {
		return q, apierror.BadRequest("fieldSelector: %v", err)
	}
	for _, condition := range q.fields.Requirements() {
		if !fieldsOf("", "").Has(condition.Field) {
			return q, apierror.BadRequest("fieldSelector: helmreleases cannot be selected by %q, only by metadata.name, metadata.namespace", condition.Field)
		}
	}
	after, err := base64.RawURLEncoding.DecodeString(request.GetContinueToken())
	if err != nil {
		return q, apierror.BadRequest("the continue token is not one that this list gave")
	}
	q.after = string(after)
	return q, nil
}

func fieldsOf(namespace, name string) fields.Set {
	return fields.Set{"metadata.namespace": namespace, "metadata.name": name}
}

// page collects releases in the order of their keys, until it is full.
type page struct {
	query

	releases []*release
	bytes    int
	// more says that a release did not fit.
	more     bool
	warnings []string
}

func (p *page) add(next *release) {
	if len(p.releases) > 0 && (len(p.releases) == p.limit || p.bytes+next.bytes > p.maxBytes) {
		p.more = true
	}
	if !p.more {
		p.releases, p.bytes = append(p.releases, next), p.bytes+next.bytes
	}
}

// finish gives the caller the page's warnings, and returns its metadata.
func (p *page) finish(ctx context.Context) *commonv1.ListMeta {
	meta, call := &commonv1.ListMeta{}, rpc.CallOf(ctx)
	if p.more {
		meta.ContinueToken = base64.RawURLEncoding.EncodeToString([]byte(p.releases[len(p.releases)-1].key))
		if p.maxBytes == maxUnpagedBytes {
			call.Warn("the releases are too large for one answer; follow the continue token for the rest")
		}
	}
	for _, warning := range p.warnings {
		call.Warn(warning)
	}
	return meta
}
