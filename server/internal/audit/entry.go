package audit

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// The annotations that the trail adds itself.
const (
	annotationCluster    = "garret.io/cluster"
	annotationDryRun     = "garret.io/dry-run"
	annotationNoRequest  = "garret.io/request-omitted"
	annotationNoResponse = "garret.io/response-omitted"
)

// Bounds on what a client has a say in.
const (
	maxText   = 1 << 10
	maxName   = 256
	maxGroups = 100
	maxExtras = 8 // keys, and values of each
)

// entry is an event in the form that is cheapest to make.
type entry struct {
	id                  uuid.UUID
	level, stage        string
	received, at        time.Time
	action              schema.Action
	dryRun              bool
	user, impersonated  *commonv1.KubeUser
	uri, address, agent string

	code         int32 // 0 before there is an answer
	failure      *commonv1.Status
	uid, version string

	requestBody, responseBody string
	annotations               map[string]string
}

// weight estimates the memory that the entry holds on to.
func (e *entry) weight() int {
	const fixed = 1 << 10
	return fixed + len(e.uri) + len(e.agent) + len(e.action.Name) + len(e.action.Namespace) +
		len(e.requestBody) + len(e.responseBody) + proto.Size(e.failure) + proto.Size(e.impersonated)
}

// describe notes what only the reply knows, such as a generated name.
func (e *entry) describe(reply proto.Message, created bool) {
	if created {
		e.code = http.StatusCreated
	}
	var meta *commonv1.ObjectMeta
	switch reply := reply.(type) {
	case *resource.Object:
		meta = reply.Meta()
	case *resource.Deletion:
		e.uid = reply.Status.GetDetails().GetUid()
	case schema.Object:
		meta = reply.GetMetadata()
	}
	e.action.Name, e.uid, e.version = cmp.Or(e.action.Name, meta.GetName()), cmp.Or(e.uid, meta.GetUid()), meta.GetResourceVersion()
}

// event clips all that a client wrote. That also makes it valid UTF-8, without which it could not be stored.
func (e *entry) event() *v1.EventStatus {
	event := &v1.EventStatus{
		Kind: "Event", ApiVersion: "audit.k8s.io/v1", Level: e.level, AuditId: e.id.String(), Stage: e.stage,
		Verb: clip(e.action.Verb), User: clipUser(e.user), ImpersonatedUser: clipUser(e.impersonated), UserAgent: clip(e.agent),
		ResponseStatus: e.failure, RequestObject: e.requestBody, ResponseObject: e.responseBody,
		RequestReceivedTimestamp: microTime(e.received), StageTimestamp: microTime(e.at), Annotations: e.allAnnotations(),
	}
	uri, action := e.uri, e.action
	if action.Resource == "" || action.Subresource == "proxy" {
		uri, _, _ = strings.Cut(uri, "?") // the query of a sign-in, or one for an application, may hold a credential
	}
	if action.Resource != "" {
		event.ObjectRef = &v1.ObjectReference{
			ApiGroup: clip(action.Group), ApiVersion: clip(action.Version), Resource: clip(action.Resource), Subresource: clip(action.Subresource),
			Namespace: clip(action.Namespace), Name: clip(action.Name), Uid: clip(e.uid), ResourceVersion: clip(e.version),
		}
	}
	event.RequestUri = apierror.Clip(uri, maxText)
	if host, _, err := net.SplitHostPort(e.address); err == nil {
		event.SourceIps = []string{host}
	}
	if e.failure == nil && e.code != 0 {
		event.ResponseStatus = &commonv1.Status{Code: e.code}
	}
	return event
}

func (e *entry) allAnnotations() map[string]string {
	all := map[string]string{}
	maps.Copy(all, e.annotations)
	if e.action.Cluster != "" {
		all[annotationCluster] = clip(e.action.Cluster)
	}
	if e.dryRun {
		all[annotationDryRun] = "true"
	}
	return all
}

func microTime(t time.Time) *timestamppb.Timestamp {
	return timestamppb.New(t.Truncate(time.Microsecond))
}

func clip(text string) string { return apierror.Clip(text, maxName) }

func clipAll(texts []string, limit int) []string {
	clipped := slices.Clone(texts[:min(len(texts), limit)])
	for i, text := range clipped {
		clipped[i] = clip(text)
	}
	return clipped
}

func clipUser(user *commonv1.KubeUser) *commonv1.KubeUser {
	if user == nil {
		return nil
	}
	clipped := &commonv1.KubeUser{
		Username: clip(user.GetUsername()), Uid: clip(user.GetUid()), Groups: clipAll(user.GetGroups(), maxGroups),
		Extra: map[string]*commonv1.Strings{},
	}
	for key, values := range user.GetExtra() {
		if len(clipped.GetExtra()) < maxExtras {
			clipped.Extra[clip(key)] = &commonv1.Strings{Items: clipAll(values.GetItems(), maxExtras)}
		}
	}
	return clipped
}
