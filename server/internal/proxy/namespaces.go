package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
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
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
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
	applies := strings.HasPrefix(e.r.Header.Get("Content-Type"), string(types.ApplyYAMLPatchType))
	return e.action.Verb == schema.VerbPatch && applies && e.session.Namespace(e.action.Name) == nil && e.mayCreateSpaces()
}

func (e *exchange) writeSpace(ctx context.Context) error {
	data, err := e.body()
	if err != nil {
		return err
	}
	dryRun := e.url.Query()["dryRun"]
	if err := rpc.InvalidOptions("WriteOptions", metavalidation.ValidateDryRun(nil, dryRun)); err != nil {
		return err
	}
	space := e.space()
	if space == nil {
		return e.createSpace(ctx, data, len(dryRun) > 0)
	}
	before, err := cluster.Namespaces.Get(ctx, e.session.Link, "", e.action.Name)
	if err == nil && string(before.UID) != space.Meta().GetUid() {
		err = apierrors.NewNotFound(cluster.Namespaces.GroupResource(), e.action.Name)
	}
	switch {
	case err != nil:
		return e.session.Explain(err)
	case e.action.Verb == schema.VerbDelete:
		return e.deleteSpace(ctx, space, before, data, len(dryRun) > 0)
	}
	return e.changeSpace(ctx, space, before, data, len(dryRun) > 0)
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
	if strings.HasPrefix(e.r.Header.Get("Content-Type"), string(types.ApplyYAMLPatchType)) {
		request.Param("force", "true") // Garret holds every field there, and the rules of spaces decide
	}
	rehearsed := &corev1.Namespace{}
	return rehearsed, e.session.Explain(cluster.Decode(request.Do(ctx), rehearsed))
}

func (e *exchange) createSpace(ctx context.Context, data []byte, dryRun bool) error {
	if e.action.Verb != schema.VerbCreate && e.action.Verb != schema.VerbPatch { // it has gone meanwhile
		return apierrors.NewNotFound(cluster.Namespaces.GroupResource(), e.action.Name)
	}
	rehearsed, err := e.rehearse(ctx, data)
	if err != nil {
		return err
	}
	if rehearsed.ResourceVersion != "" { // it has come meanwhile
		return apierrors.NewAlreadyExists(cluster.Namespaces.GroupResource(), rehearsed.Name)
	}
	created, err := e.Spaces.Spaces.Create(ctx, &clusterv1.Space{Metadata: &commonv1.ObjectMeta{
		Name: rehearsed.Name, ClusterName: e.action.Cluster, Labels: rehearsed.Labels, Annotations: rehearsed.Annotations, Finalizers: rehearsed.Finalizers,
	}}, dryRun)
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
		return e.writeAgain(ctx, data)
	}
	if part := protectedChange(before, after); part != "" {
		return authz.Forbidden(e.action, "%s cannot change %s of namespace %q: it is a space, of which only plain labels and annotations can be changed", e.caller.Rights, part, before.Name)
	}
	if _, err := e.Spaces.Spaces.Edit(ctx, space, dryRun, func(next schema.Object) {
		meta := next.GetMetadata()
		meta.Labels = carryOver(meta.GetLabels(), before.Labels, after.Labels)
		meta.Annotations = carryOver(meta.GetAnnotations(), before.Annotations, after.Annotations)
	}); err != nil {
		return err
	}
	return e.replyWithNamespace(ctx, http.StatusOK, after, dryRun)
}

func (e *exchange) writeAgain(ctx context.Context, data []byte) error {
	e.r.Body = io.NopCloser(bytes.NewReader(data))
	return e.writeSpace(ctx)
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

// readsMissingNamespace matches what Helm reads before it creates a namespace. A refusal would stop it.
func (e *exchange) readsMissingNamespace() bool {
	return (e.action.Verb == schema.VerbGet || e.action.Verb == schema.VerbList) && e.action.Namespace != "" && e.foreign == nil &&
		e.session.Namespace(e.action.Namespace) == nil && e.mayCreateSpaces()
}

func (e *exchange) answerForMissingNamespace(ctx context.Context) error {
	served, err := e.describe(ctx, e.action)
	if err != nil {
		return err
	}
	if served == nil || e.action.Verb == schema.VerbGet {
		return apierrors.NewNotFound(e.action.GroupResource(), e.action.Name)
	}
	apiVersion := e.action.GroupResource().WithVersion(e.action.Version).GroupVersion().String()
	return e.reply(http.StatusOK, metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: served.Kind + "List"}, Items: []runtime.RawExtension{}})
}
