package proxy

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/fleet"
)

// This file ends a request that outlives what allowed it. The cluster would not.

const (
	inquiryInterval = time.Second
	inquiryPatience = 10 * time.Second
)

func (e *exchange) holdWhile(allowed func(*authz.Caller) bool) {
	e.lease.HoldWhile(func(caller *authz.Caller) error {
		if !caller.Admitted(e.action.Cluster) || caller.Subject() != e.who.User || !allowed(caller) {
			return e.errRevoked()
		}
		return nil
	})
}

func (e *exchange) errRevoked() error {
	return authz.Forbidden(e.action, "%s can no longer %s", e.caller.Rights, authz.DescribeAction(e.action))
}

func (e *exchange) forwardAsCaller() error {
	lasts := e.action.Streams() || upgrades(e.r)
	var byRBAC atomic.Bool
	if byRBAC.Store(lasts && e.session.Allows(e.who, e.action)); lasts && !byRBAC.Load() {
		go e.inquireUntil(e.r.Context(), byRBAC.Load)
	}
	e.holdWhile(func(caller *authz.Caller) bool {
		if e.session.Allows(fleet.IdentityOf(caller.Rights), e.action) {
			byRBAC.Store(true)
			return true
		}
		return !byRBAC.Load()
	})
	return e.forward()
}

// inquireUntil keeps asking the cluster about a stream for which Garret knows no
// binding. The cluster may have another authorizer, or may have let the stream
// in by a binding that had just been deleted.
func (e *exchange) inquireUntil(ctx context.Context, explained func() bool) {
	ticker := time.NewTicker(inquiryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if explained() {
			return
		}
		if !e.clusterAllows(ctx) {
			e.lease.End(e.errRevoked())
		}
	}
}

// clusterAllows takes a failure for a refusal.
func (e *exchange) clusterAllows(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, inquiryPatience)
	defer cancel()
	var review authorizationv1.SelfSubjectAccessReview
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: e.action.Verb, Group: e.action.Group, Version: e.action.Version, Resource: e.action.Resource,
		Subresource: e.action.Subresource, Namespace: e.action.Namespace, Name: e.action.Name,
	}
	question, err := json.Marshal(review)
	if err != nil {
		return false
	}
	reviews := e.session.Server.JoinPath("apis", authorizationv1.SchemeGroupVersion.String(), accessReviews)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, reviews.String(), bytes.NewReader(question))
	if err != nil {
		return false
	}
	response, err := e.impersonating(fleet.IdentityOf(e.lease.Caller().Rights), e.session.Transport).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(&review) == nil && review.Status.Allowed
}

// tethered closes an upgraded connection when its request ends. The reverse
// proxy closes only the cluster's side, and may then wait for the client for ever.
type tethered struct {
	http.ResponseWriter

	ctx context.Context
}

func (t tethered) Unwrap() http.ResponseWriter { return t.ResponseWriter }

func (t tethered) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(t.ResponseWriter).Hijack()
	if err == nil {
		context.AfterFunc(t.ctx, func() { _ = conn.Close() })
	}
	return conn, buffered, err
}
