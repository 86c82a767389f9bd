package proxy

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/audit"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/spaces"
)

// This file turns a tenant's writes to namespaces into writes to spaces, whose rules then apply.

func (e *exchange) may(action schema.Action) bool {
	allowed, _ := e.Spaces.Review(e.session, e.caller.Rights, action)
	return allowed
}

func (e *exchange) mayCreateSpaces() bool {
	return e.may(authz.ActionOn(schema.VerbCreate, e.Spaces.Spaces, nil))
}

func (e *exchange) space() *resource.Object {
	return e.Spaces.Spaces.LookupIn(e.action.Cluster, "", e.action.Name)
}

// concernsSpace reports whether a write to a namespace is one that the caller may make only as a write to a space.
func (e *exchange) concernsSpace() bool {
	anywhere := e.action
	anywhere.Namespace = ""
	switch {
	case e.action.Version != "v1", e.collection != (e.action.Verb == schema.VerbCreate), e.session.Allows(e.who, anywhere):
		return false
	case e.collection:
		return e.mayCreateSpaces()
	case e.space() != nil:
		return e.may(authz.ActionOn(e.action.Verb, e.Spaces.Spaces, e.space().Meta()))
	}
	return e.applies() && e.session.Namespace(e.action.Name) == nil && e.mayCreateSpaces()
}

func (e *exchange) writeSpace(ctx context.Context) error {
	data, err := e.body(maxUnderstood)
	if err != nil {
		return err
	}
	dryRun := e.url.Query()["dryRun"]
	if err := rpc.InvalidOptions("WriteOptions", metavalidation.ValidateDryRun(nil, dryRun)); err != nil {
		return err
	}
	for range maxTries {
		if err := e.tryWrite(ctx, data, len(dryRun) > 0); !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return apierrors.NewConflict(cluster.Namespaces.GroupResource(), e.action.Name, errOvertaken)
}

const maxTries = 10

var errOvertaken = errors.New("other writes keep changing it; try again")

func (e *exchange) tryWrite(ctx context.Context, data []byte, dryRun bool) error {
	space := e.space()
	if space == nil {
		return e.createSpace(ctx, data, dryRun)
	}
	if err := e.caller.Allow(e.action.Verb, space); err != nil { // the key's scope
		return err
	}
	before, err := cluster.Namespaces.Get(ctx, e.session.Link, "", e.action.Name)
	if err == nil && string(before.UID) != space.Meta().GetUid() {
		err = apierrors.NewNotFound(cluster.Namespaces.GroupResource(), e.action.Name)
	}
	switch {
	case err != nil:
		return e.session.Explain(err)
	case e.action.Verb == schema.VerbDelete:
		return e.deleteSpace(ctx, space, before, data, dryRun)
	}
	return e.changeSpace(ctx, space, before, data, dryRun)
}

// rehearse has the cluster work out what the request would make of the namespace, whatever its form.
func (e *exchange) rehearse(ctx context.Context, data []byte) (*corev1.Namespace, error) {
	request := e.session.Raw(e.r.Method, path.Join("/api/v1/namespaces", e.action.Name)).Param("dryRun", metav1.DryRunAll).Body(data)
	request.SetHeader("Content-Type", e.r.Header.Get("Content-Type")).SetHeader("User-Agent", e.r.UserAgent())
	for _, name := range []string{"fieldManager", "fieldValidation"} {
		if value := e.url.Query().Get(name); value != "" {
			request.Param(name, value)
		}
	}
	if e.applies() {
		request.Param("force", "true") // Garret holds every field there, and the rules of spaces decide
	}
	rehearsed := &corev1.Namespace{}
	return rehearsed, e.session.Explain(cluster.Decode(request.Do(ctx), rehearsed))
}

func (e *exchange) createSpace(ctx context.Context, data []byte, dryRun bool) error {
	if e.action.Verb != schema.VerbCreate && !e.applies() { // it has gone meanwhile
		return apierrors.NewNotFound(cluster.Namespaces.GroupResource(), e.action.Name)
	}
	rehearsed, err := e.rehearse(ctx, data)
	if err != nil {
		return err
	}
	audit.Name(ctx, rehearsed.Name)
	if rehearsed.ResourceVersion != "" { // it has come meanwhile
		return apierrors.NewAlreadyExists(cluster.Namespaces.GroupResource(), rehearsed.Name)
	}
	var created *resource.Object
	if e.applies() {
		created, err = e.applySpace(ctx, nil, data, dryRun)
	} else {
		created, err = e.Spaces.Spaces.Create(ctx, &clusterv1.Space{Metadata: e.spaceMeta(rehearsed)}, dryRun)
	}
	if err != nil {
		return err
	}
	rehearsed.Labels = labels.Merge(rehearsed.Labels, created.Meta().GetLabels())
	return e.replyWithNamespace(ctx, http.StatusCreated, rehearsed, dryRun)
}

func (e *exchange) changeSpace(ctx context.Context, space *resource.Object, before *corev1.Namespace, data []byte, dryRun bool) error {
	after, err := e.rehearse(ctx, data)
	if err != nil {
		return err
	}
	if after.ResourceVersion != before.ResourceVersion { // the difference would not be the caller's alone
		return errOvertaken
	}
	if part := protectedChange(before, after); part != "" {
		return authz.Forbidden(e.action, "%s cannot change %s of namespace %q: it is a space, of which only plain labels and annotations can be changed", e.caller.Rights, part, before.Name)
	}
	var changed *resource.Object
	if e.applies() {
		changed, err = e.applySpace(ctx, space, data, dryRun)
	} else {
		changed, err = e.Spaces.Spaces.Edit(ctx, space, dryRun, func(next schema.Object) {
			meta := next.GetMetadata()
			meta.Labels = carryOver(meta.GetLabels(), before.Labels, after.Labels)
			meta.Annotations = carryOver(meta.GetAnnotations(), before.Annotations, after.Annotations)
		})
	}
	if err != nil {
		return err
	}
	after.Labels = carryOver(after.Labels, space.Meta().GetLabels(), changed.Meta().GetLabels())
	after.Annotations = carryOver(after.Annotations, space.Meta().GetAnnotations(), changed.Meta().GetAnnotations())
	return e.replyWithNamespace(ctx, http.StatusOK, after, dryRun)
}

func protectedChange(before, after *corev1.Namespace) string {
	for _, key := range slices.Concat(spaces.ChangedKeys(before.Labels, after.Labels), spaces.ChangedKeys(before.Annotations, after.Annotations)) {
		if spaces.IsBookkeeping(key) {
			return key
		}
	}
	if !slices.Equal(before.Finalizers, after.Finalizers) || !equality.Semantic.DeepEqual(before.OwnerReferences, after.OwnerReferences) {
		return "the finalizers or ownerReferences"
	}
	return ""
}

// carryOver makes in a map the changes between two others.
func carryOver(into, before, after map[string]string) map[string]string {
	into = labels.Merge(nil, into)
	for _, key := range spaces.ChangedKeys(before, after) {
		if value, kept := after[key]; kept {
			into[key] = value
		} else {
			delete(into, key)
		}
	}
	return into
}

func (e *exchange) deleteSpace(ctx context.Context, space *resource.Object, before *corev1.Namespace, data []byte, dryRun bool) error {
	var options metav1.DeleteOptions
	if len(data) > 0 {
		if err := decode(data, &options); err != nil {
			return err
		}
	}
	if asked := options.Preconditions; asked != nil &&
		(asked.UID != nil && *asked.UID != before.UID || asked.ResourceVersion != nil && *asked.ResourceVersion != before.ResourceVersion) {
		return apierrors.NewConflict(cluster.Namespaces.GroupResource(), before.Name, errors.New("it does not meet the preconditions"))
	}
	dryRun = dryRun || len(options.DryRun) > 0
	if !space.Deleting() {
		if err := e.Spaces.Spaces.Delete(ctx, space, dryRun); err != nil {
			return err
		}
	}
	return e.replyWithNamespace(ctx, http.StatusOK, before, dryRun)
}

// replyWithNamespace answers with the namespace as it is now, or as it was foreseen if it cannot be had.
func (e *exchange) replyWithNamespace(ctx context.Context, code int, foreseen *corev1.Namespace, dryRun bool) error {
	if !dryRun {
		if current, err := cluster.Namespaces.Get(ctx, e.session.Link, "", foreseen.Name); err == nil {
			foreseen = current
		}
	}
	return e.reply(code, foreseen)
}

// applySpace applies a Namespace's labels and annotations to its space, which is
// nil if it is new. Only the space knows which of them each manager has sent before.
func (e *exchange) applySpace(ctx context.Context, space *resource.Object, data []byte, dryRun bool) (*resource.Object, error) {
	var sent corev1.Namespace
	if err := decode(data, &sent); err != nil {
		return nil, err
	}
	meta := e.spaceMeta(&sent)
	if space != nil { // a manifest may repeat these, and has been seen not to change them
		meta.Finalizers = nil
		maps.DeleteFunc(meta.GetLabels(), func(key, _ string) bool { return spaces.IsBookkeeping(key) })
		maps.DeleteFunc(meta.GetAnnotations(), func(key, _ string) bool { return spaces.IsBookkeeping(key) })
	}
	// Under its own name, the manager would drop what it has applied as a Space.
	manager := e.url.Query().Get("fieldManager") + " (namespace)"
	return e.Spaces.Spaces.Apply(ctx, space, &clusterv1.Space{Metadata: meta}, manager, dryRun)
}

func (e *exchange) spaceMeta(namespace *corev1.Namespace) *commonv1.ObjectMeta {
	return &commonv1.ObjectMeta{
		Name: namespace.Name, ClusterName: e.action.Cluster, Labels: namespace.Labels, Annotations: namespace.Annotations, Finalizers: namespace.Finalizers,
	}
}

func (e *exchange) applies() bool {
	return e.action.Verb == schema.VerbPatch && strings.HasPrefix(e.r.Header.Get("Content-Type"), string(types.ApplyYAMLPatchType))
}
