package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

const (
	// finalizer keeps a Cluster until Garret has cleaned up there.
	finalizer = "garret.io/disconnect"
	// disconnectPatience leaves time to remove the Cluster within 30 seconds.
	disconnectPatience = 20 * time.Second

	// `garret cluster connect` makes this account. It is owned by the binding, and goes with it.
	connectorAccount = "garret"
	connectorBinding = "garret-connector"
	labelConnector   = "garret.io/connector"
)

func (f *Feature) disconnect(ctx context.Context, request *corev1.CreateClusterDisconnectRequest) (*corev1.ClusterDisconnect, error) {
	asked := request.GetClusterDisconnect()
	name, force := asked.GetMetadata().GetName(), asked.GetSpec().GetForce()
	if name == "" {
		return nil, apierror.BadRequest("metadata.name must name the cluster")
	}
	object, m := f.clusters.Lookup("", name), f.current()[name]
	if err := authz.CallerOf(ctx).Require(authz.ActionOn(schema.VerbDelete, f.clusters, named(name)), object); err != nil {
		return nil, err
	}
	if object == nil || m == nil {
		return nil, apierrors.NewNotFound(f.clusters.GroupResource(), name)
	}
	clean := !holdsFinalizer(object) || m.State().Failure == nil && (force || m.link.Answers(ctx))
	if !clean && !force {
		return nil, apierror.Unavailable("cluster %q does not answer, so Garret cannot clean up there; bring it back, or disconnect it by force", name)
	}
	left, spaces := f.traces(m)
	if len(request.GetDryRun()) == 0 {
		var err error
		if clean, err = f.remove(ctx, object, m, force); err != nil {
			return nil, err
		}
	}
	if clean {
		left = nil
	}
	return &corev1.ClusterDisconnect{Metadata: named(name), Spec: asked.GetSpec(), Status: &corev1.ClusterDisconnectStatus{Left: left, Spaces: spaces}}, nil
}

func holdsFinalizer(object *resource.Object) bool {
	return object != nil && slices.Contains(object.Meta().GetFinalizers(), finalizer)
}

// remove deletes a Cluster, and reports whether its steward has cleaned up.
func (f *Feature) remove(ctx context.Context, object *resource.Object, m *member, force bool) (clean bool, err error) {
	if err := f.clusters.Delete(ctx, object, false); err != nil && !apierrors.IsNotFound(err) { // or it is being deleted already
		return false, err
	}
	for deadline := time.After(disconnectPatience); ; {
		changed, moved := f.changed.Next(), m.Changed.Next()
		if !holdsFinalizer(f.object(m)) {
			return true, nil
		}
		// Its own clean-up ends with Garret's rights, which must not look like a failure.
		if state := m.State(); force && state.Failure != nil && state.Failure.Reason != cluster.ReasonForbidden && !state.Closed() {
			return false, f.release(ctx, object)
		}
		select {
		case <-changed:
		case <-moved:
		case <-ctx.Done():
			return false, ctx.Err()
		case <-deadline:
			if force {
				return false, f.release(ctx, object)
			}
			return false, apierror.Unavailable("Garret has not finished cleaning up in cluster %q, and goes on trying; wait, or disconnect it by force", m.name)
		}
	}
}

func (f *Feature) release(ctx context.Context, object *resource.Object) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return f.clusters.Amend(ctx, object, func(next schema.Object) {
		meta := next.GetMetadata()
		meta.Finalizers = slices.DeleteFunc(meta.GetFinalizers(), func(name string) bool { return name == finalizer })
	})
}

// traces returns what Garret has put in a cluster, and the namespaces of its spaces.
func (f *Feature) traces(m *member) (objects, namespaces []string) {
	for _, object := range f.plan(m.name).objects(!statusOf(f.object(m)).GetWithoutPolicies()) {
		objects = append(objects, object.String())
	}
	if usesConnector(m) {
		objects = append(objects, "clusterrolebinding/"+connectorBinding, "serviceaccount/"+connectorAccount+" -n "+metav1.NamespaceSystem)
	}
	for _, resident := range f.residents {
		more, theirs := resident.Traces(m.name)
		objects, namespaces = append(objects, more...), append(namespaces, theirs...)
	}
	return objects, namespaces
}

func usesConnector(m *member) bool {
	if m.link == nil {
		return false
	}
	token, ok := cluster.ReadToken(m.link.Token())
	return ok && token.Namespace == metav1.NamespaceSystem && token.Account == connectorAccount
}

// withdraw removes what Garret has added to a cluster for itself, and last of all its own rights.
func (s *steward) withdraw(ctx context.Context, object *resource.Object) error {
	if !holdsFinalizer(object) {
		return nil
	}
	ctx, cancel := s.session.Bound(ctx)
	defer cancel()
	for _, resident := range s.residents {
		if err := resident.Withdraw(ctx, s.session); err != nil {
			return s.mention(ctx, "cleaning up the spaces", err)
		}
	}
	for _, resource := range plannedResources(s.session) {
		if err := s.session.Client(resource, "").DeleteCollection(ctx, metav1.DeleteOptions{}, labelled(cluster.LabelManaged)); err != nil {
			return s.mention(ctx, "cleaning up", err)
		}
	}
	if usesConnector(s.member) {
		bindings := s.session.Client(cluster.ClusterRoleBindings.GroupVersionResource, "")
		if err := bindings.DeleteCollection(ctx, metav1.DeleteOptions{}, labelled(labelConnector)); err != nil {
			return s.mention(ctx, "cleaning up", err)
		}
	}
	return s.release(ctx, object)
}

func labelled(label string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: label + "=true"}
}

// forgetCluster sees to it that the next holder of a name inherits nothing.
func (f *Feature) forgetCluster(ctx context.Context, leaving *resource.Object) error {
	name := leaving.Meta().GetName()
	if statusOf(leaving).GetId() == "" { // nothing has been granted in a cluster that never was
		return nil
	}
	var err error
	for _, resident := range f.residents {
		err = errors.Join(err, resident.Forget(ctx, name))
	}
	for _, object := range f.engine.Find(authz.ClusterTerm(name)) {
		err = errors.Join(err, object.Kind.Amend(ctx, object, func(next schema.Object) { authz.Unspread(next, name) }))
	}
	return err
}

// dropOrphanedRecords reads the records before the Clusters, so that a new one's are not taken for orphans.
func (f *Feature) dropOrphanedRecords(ctx context.Context) (err error) {
	stored, leavers := maps.Collect(f.credentials.All()), maps.Collect(f.departures.All())
	living := map[string]bool{}
	for object := range f.clusters.All() {
		living[object.Meta().GetUid()] = true
	}
	for uid := range stored {
		if !living[uid] {
			err = errors.Join(err, f.credentials.Change(ctx, uid, func(*credentials) *credentials { return nil }))
		}
	}
	for uid, noted := range leavers {
		err = errors.Join(err, f.settle(ctx, uid, func(cluster string) bool { return !living[cluster] && slices.Contains(noted.Clusters, cluster) }))
	}
	return err
}
