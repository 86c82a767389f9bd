package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/sleep"
	"github.com/garret-io/garret/server/internal/spaces"
)

// This file repeats a write that the cluster has refused for a reason that Garret
// can remove: a slice that is too small, or a space that is asleep. Admission
// comes before storage, so such a write has had no effect.

// maxWrite is the largest body that an API server takes.
const maxWrite = 3 << 20

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// refusalError has the text of an answer, in whichever encoding.
type refusalError struct{ text []byte }

func (r refusalError) Error() string { return string(r.text) }

func (e *exchange) obliging(next http.RoundTripper) http.RoundTripper {
	if e.virtual != nil || !slices.Contains([]string{schema.VerbCreate, schema.VerbUpdate, schema.VerbPatch}, e.action.Verb) ||
		e.action.Subresource != "" && e.action.Subresource != "resize" {
		return next
	}
	owner, _ := spaces.OwnerOf(e.session.Namespace(e.action.Namespace))
	wakes := e.visit != nil && e.action.Group == "" && e.action.Resource == "pods"
	if owner == "" || !wakes && !e.Budgets.Limits(owner, e.action.Cluster) {
		return next
	}
	if !e.session.Allows(e.who, e.action) { // RBAC's refusal quotes a name, in which a stranger could spell any other
		return next
	}
	return roundTripper(func(request *http.Request) (response *http.Response, err error) {
		body, err := e.body(maxWrite)
		if err != nil {
			return nil, err
		}
		ctx := request.Context()
		send := func() (err error) {
			response, err = sendAgain(next, request, body) //nolint:bodyclose // the caller closes the last, and sendAgain the refusals
			return err
		}
		err = e.Budgets.Fit(ctx, owner, e.action.Cluster, e.action.Namespace, func() error { return e.awake(ctx, send) })
		if _, refused := errors.AsType[refusalError](err); err != nil && !refused {
			return nil, err
		}
		return response, nil
	})
}

// sendAgain returns a refusal both as an answer and as an error.
func sendAgain(next http.RoundTripper, request *http.Request, body []byte) (*http.Response, error) {
	request = request.WithContext(request.Context())
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if len(body) == 0 {
		request.Body = nil
	}
	response, err := next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxWrite))
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(text))
	return response, refusalError{text}
}

// awake wakes the space if only its sleep stands in a write's way. A dry run leaves it asleep.
func (e *exchange) awake(ctx context.Context, send func() error) error {
	err := send()
	if refusal, refused := errors.AsType[refusalError](err); !refused || e.visit == nil || !strings.Contains(refusal.Error(), sleep.Refused) || e.url.Query().Has("dryRun") {
		return err
	}
	if err := e.visit.Wake(ctx); err != nil {
		return err
	}
	return send()
}

// noteAnswer counts a request as activity unless the cluster has refused it, and adds Garret's warnings.
func (e *exchange) noteAnswer(response *http.Response) {
	if code := response.StatusCode; code < http.StatusBadRequest || code == http.StatusNotFound || code == http.StatusConflict {
		e.visit.Count()
	}
	if response.StatusCode == http.StatusSwitchingProtocols && e.connects {
		context.AfterFunc(e.r.Context(), e.visit.Hold())
		e.endWhenIdle(response)
	}
	rpc.CallOf(e.r.Context()).AddWarningsTo(response.Header)
}
