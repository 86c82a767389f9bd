package audit

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/proto"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// ErrPanic gives an event the stage Panic, if the error that ends its record wraps it.
var ErrPanic = errors.New("panic")

// Request is what is known of a request before it is handled.
type Request struct {
	Call   *rpc.Call
	Action schema.Action
	Method *schema.Method // nil for a path that no gRPC method serves
	Body   proto.Message  // the method's request, or nil
	// User is nil until [Identify] names one. Nobody may change either user afterwards.
	User, Impersonated *commonv1.KubeUser
}

// Record follows one request. Its methods are safe for concurrent use, and on nil.
type Record struct {
	trail    *Trail
	settings *v1.Audit // as they were, so that turning the trail off is on the trail
	received time.Time

	mu          sync.Mutex
	request     Request
	verdict     verdict
	id          uuid.UUID // made for the first event
	body        string
	annotations map[string]string
	started     bool
	code        int32 // of a success
}

// Begin starts the record of a request. The caller must [Record.End] it.
func (t *Trail) Begin(request Request) *Record {
	record := &Record{trail: t, settings: t.settings.Load(), received: t.clock.Now(), request: request, code: http.StatusOK}
	record.open()
	return record
}

func (r *Record) open() {
	r.verdict = judge(r.settings, &r.request)
	if r.verdict.level == levelRequest || r.verdict.level == levelRequestResponse {
		// Now, since the handler may change the message.
		var omission string
		r.body, omission = requestBody(&r.request)
		r.annotate(annotationNoRequest, omission)
	}
	if r.verdict.wants(stageReceived) {
		r.trail.backlog.add(r.entry(stageReceived))
	}
}

// Started says that a request was accepted, with an HTTP status. Only a stream has an event for that.
func (r *Record) Started(code int) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started, r.code = true, int32(code)
	if r.request.streams() && r.verdict.wants(stageStarted) && !r.verdict.ifRefused {
		started := r.entry(stageStarted)
		started.code = r.code
		r.trail.backlog.add(started)
	}
}

// End gives the outcome: a reply, which a stream lacks, or an error.
func (r *Record) End(reply proto.Message, err error) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	stage := stageComplete
	if errors.Is(err, ErrPanic) {
		stage = stagePanic
	}
	if !r.verdict.wants(stage) {
		return
	}
	failure := r.failure(err)
	if code := failure.GetCode(); r.verdict.ifRefused && code != http.StatusUnauthorized && code != http.StatusForbidden {
		return
	}
	var body, omission string
	answered := err == nil && reply != nil
	if answered && r.verdict.level == levelRequestResponse {
		body, omission = responseBody(r.request.Action, reply)
		r.annotate(annotationNoResponse, omission)
	}
	ended := r.entry(stage)
	ended.failure, ended.responseBody, ended.code = failure, body, r.code
	if answered {
		ended.describe(reply, r.request.Call.Created)
	}
	r.trail.backlog.add(ended)
}

// failure returns nil for a request that succeeded.
func (r *Record) failure(err error) *commonv1.Status {
	switch {
	case err == nil, r.started && errors.Is(err, context.Canceled): // leaving is how a client ends a stream
		return nil
	case apierror.IsGRPC(err):
		code := apierror.Code(err)
		return apierror.Status(apierror.New(int32(runtime.HTTPStatusFromCode(code)), "", "gRPC: %s", code))
	}
	return apierror.Status(err)
}

// entry keeps only small and immutable parts of the request, which is gone before the entry is encoded.
func (r *Record) entry(stage string) *entry {
	if r.id == uuid.Nil {
		r.id = uuid.New()
	}
	sent := r.request.Call.Request
	return &entry{
		id: r.id, level: r.verdict.level, stage: stage, received: r.received, at: r.trail.clock.Now(),
		action: r.request.Action, dryRun: r.request.isDryRun(),
		user: r.request.User, impersonated: r.request.Impersonated,
		uri: sent.RequestURI, address: sent.RemoteAddr, agent: sent.UserAgent(),
		requestBody: r.body, annotations: maps.Clone(r.annotations),
	}
}

func (r *Request) isDryRun() bool {
	switch request := r.Body.(type) {
	case nil: // a cluster ignores the parameter of a deletion that has a body
		sent := r.Call.Request
		return r.Action.InCluster && sent.Method != http.MethodDelete && !r.Action.Streams() && sent.URL.Query().Has("dryRun")
	case interface{ GetDryRun() []string }:
		return len(request.GetDryRun()) > 0
	case interface {
		GetOptions() *commonv1.DeleteOptions
	}:
		return len(request.GetOptions().GetDryRun()) > 0
	}
	return false
}

func (r *Record) annotate(key, value string) {
	if value == "" {
		return
	}
	if r.annotations == nil {
		r.annotations = map[string]string{}
	}
	r.annotations[key] = apierror.Clip(value, maxText)
}

type recordKey struct{}

// WithRecord lets a request's handler call [Identify] and [Annotate].
func WithRecord(ctx context.Context, record *Record) context.Context {
	return context.WithValue(ctx, recordKey{}, record)
}

// Identify names the caller of a request that began without one, such as a sign-in.
func Identify(ctx context.Context, user *commonv1.KubeUser) {
	withRecordOf(ctx, func(r *Record) {
		anonymous := r.request.User == nil
		if r.request.User = user; anonymous {
			r.open()
		}
	})
}

// Annotate adds a fact to the later events of a request. It must be no secret.
func Annotate(ctx context.Context, key, value string) {
	withRecordOf(ctx, func(r *Record) { r.annotate(key, value) })
}

// Name gives the later events of a request the name of its object, which only its body had.
func Name(ctx context.Context, name string) {
	withRecordOf(ctx, func(r *Record) { r.request.Action.Name = name })
}

func withRecordOf(ctx context.Context, change func(*Record)) {
	if record, _ := ctx.Value(recordKey{}).(*Record); record != nil {
		record.mu.Lock()
		defer record.mu.Unlock()
		change(record)
	}
}
