package keda

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/provider"
	"github.com/garret-io/garret/server/internal/resource"
)

const (
	resolveTimeout = 20 * time.Second
	// maxBytes is for all values together, and is what a Secret can hold.
	maxBytes   = 1 << 20
	maxMessage = 500
)

// Why a parameter has no value.
const (
	reasonNotFound   = "NotFound"
	reasonForbidden  = "Forbidden"
	reasonIncomplete = "Incomplete"
	reasonFailed     = "Failed"
)

type sourceError struct{ reason, message string }

func (e *sourceError) Error() string { return e.message }

func fail(reason, format string, args ...any) error {
	return &sourceError{reason, fmt.Sprintf(format, args...)}
}

var errTooLarge = fail(reasonFailed, "the values are larger than 1 MiB together")

func reasonOf(err error) string {
	switch own, isOwn := errors.AsType[*sourceError](err); {
	case isOwn:
		return own.reason
	case apierrors.IsNotFound(err), errors.Is(err, provider.ErrNotFound):
		return reasonNotFound
	case apierrors.IsForbidden(err):
		return reasonForbidden
	}
	return reasonFailed
}

// outcome has a value or an error.
type outcome struct {
	entry
	value

	err error
}

func (o outcome) failure() *kedav1.ParameterFailure {
	return &kedav1.ParameterFailure{Parameter: o.parameter, Source: o.source, Reason: reasonOf(o.err), Message: apierror.Clip(o.err.Error(), maxMessage)}
}

// resolver reads the sources of one authentication, once.
type resolver struct {
	*feature

	spec               *kedav1.TriggerAuthenticationSpec
	cluster, namespace string
	workload           *kedav1.Workload
	caller, author     *authz.Caller
	lapsed             error // why there is no author

	reads sync.Map
}

func (f *feature) newResolver(object *resource.Object, caller *authz.Caller, cluster string, workload *kedav1.Workload) *resolver {
	r := &resolver{feature: f, spec: specOf(object), cluster: cluster, namespace: namespaceOf(object.Meta()), workload: workload, caller: caller}
	r.author, r.lapsed = f.authorOf(object)
	return r
}

// readAll asks the sources side by side, so that one that is silent costs the others nothing.
func (r *resolver) readAll(ctx context.Context, entries []entry) []outcome {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	outcomes, bySource := make([]outcome, len(entries)), map[string][]*outcome{}
	for i, wanted := range entries {
		outcomes[i].entry = wanted
		bySource[wanted.source] = append(bySource[wanted.source], &outcomes[i])
	}
	var reading sync.WaitGroup
	for _, group := range bySource {
		reading.Go(func() {
			for _, o := range group {
				o.value, o.err = o.read(ctx, r)
			}
		})
	}
	reading.Wait()
	room := maxBytes
	for i, got := range outcomes {
		if len(got.text) > room {
			outcomes[i] = outcome{entry: got.entry, err: errTooLarge}
		} else {
			room -= len(got.text)
		}
	}
	return outcomes
}

// once shares a read among entries, so that values that belong together come from one answer.
func once[T any](r *resolver, read func() (T, error), key ...string) (T, error) {
	stored, _ := r.reads.LoadOrStore(fmt.Sprintf("%T%q", read, key), sync.OnceValues(read))
	shared, _ := stored.(func() (T, error))
	return shared()
}

// dialer is the one for the addresses in the spec. It is nil if an administrator wrote them.
func (r *resolver) dialer() *net.Dialer {
	if r.lapsed == nil && r.author.Unlimited() {
		return nil
	}
	return r.Providers.Outbound
}
