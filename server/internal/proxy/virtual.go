package proxy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/graft"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/vcluster"
)

// This file serves a request into a virtual cluster. Whoever may enter is its
// administrator, and whoever runs it may be hostile to them.

func (e *exchange) serveVirtual(ctx context.Context) (err error) {
	if e.virtual, err = e.VirtualClusters.Enter(e.session, e.caller, e.action); err != nil {
		return err
	}
	if err := e.checkVirtualScope(); err != nil {
		return err
	}
	e.holdWhile(func(caller *authz.Caller) bool {
		present, err := e.VirtualClusters.Enter(e.session, caller, e.action)
		return err == nil && present.Meta().GetUid() == e.virtual.Meta().GetUid()
	})
	e.visit = e.Sleep.Visit(ctx, e.session, e.caller.Rights, e.action, e.r.Header)
	if err := e.visit.Refusal(); err != nil {
		return err
	}
	if err := e.visit.Wake(ctx); err != nil {
		return err
	}
	if e.link, err = e.VirtualClusters.Connect(ctx, e.session, e.virtual); err != nil {
		return err
	}
	e.who.Groups = append(e.who.Groups, user.SystemPrivilegedGroup)
	if e.action.Resource == "" && graft.Handles(e.url.Path) {
		return e.describeVirtual()
	}
	return e.forward()
}

// maxVirtualDocument bounds what a tenant's API server can make Garret hold in memory.
const maxVirtualDocument = 32 << 20

// describeVirtual adds Garret's group to a virtual cluster's discovery and OpenAPI.
func (e *exchange) describeVirtual() error {
	sandbox(e.w.Header())
	err := e.virtualGrafter.Serve(e.w, e.r, e.url.Path, e.impersonating(e.who, e.link.Transport), e.link.Server)
	if _, worded := errors.AsType[*apierrors.StatusError](err); err != nil && !worded {
		return vcluster.Unavailable(e.virtual, "its control plane does not answer")
	}
	return e.ownAnswer(err)
}

// checkVirtualScope takes any collection outside a namespace to span them all, since Garret does not know the kinds in there.
func (e *exchange) checkVirtualScope() error {
	var needed []schema.Action
	if e.foreign != nil {
		needed = e.impersonations()
	}
	if e.collection && e.action.Namespace == "" && e.action.Verb != schema.VerbCreate && !cluster.IsNamespaces(e.action) {
		needed = append(needed, e.action)
		needed[len(needed)-1].Namespace = schema.All
	}
	for _, action := range needed {
		if err := e.caller.Require(action, nil); err != nil {
			return err
		}
	}
	return nil
}

// harmless are the headers of an API server's answers. Others can set a browser's policies for all of Garret's origin.
var harmless = []string{
	"Accept-Ranges", "Audit-Id", "Cache-Control", "Connection", "Content-Encoding", "Content-Length", "Content-Range", "Content-Type", "Date", "Etag",
	"Expires", "Last-Modified", "Location", "Retry-After", "Upgrade", "Vary", "Warning", "X-Accepted-Stream-Protocol-Versions", "X-Stream-Protocol-Version",
}

func keepHarmless(header http.Header) {
	for name := range header {
		if !slices.Contains(harmless, name) && !strings.HasPrefix(name, "Sec-Websocket-") && !strings.HasPrefix(name, "X-Kubernetes-") {
			delete(header, name)
		}
	}
}
