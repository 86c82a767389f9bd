package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/helm"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/spaces"
	"github.com/garret-io/garret/server/internal/vcluster"
)

// The annotations by which a new object names its template. Empty means none, and absent the cluster's default.
const (
	spaceTemplateKey   = "loft.sh/space-template"
	virtualTemplateKey = "loft.sh/virtual-cluster-template"
)

func (f *Feature) serveTemplates() {
	f.Spaces.Spaces.Expand, f.Virtual.VirtualClusters.Expand = f.expandSpace, f.expandVirtualCluster
	f.guardDefault(spaces.DefaultTemplateKey, f.Spaces.Templates)
	f.guardDefault(vcluster.DefaultTemplateKey, f.Virtual.Templates)
}

// guardDefault lets nobody publish a template that they cannot read, since everybody in a cluster gets to use its default.
func (f *Feature) guardDefault(key string, templates *resource.Kind) {
	resource.AlsoAdmit(f.Directory.Clusters, func(ctx context.Context, old, next *v1.Cluster, _ *resource.Write) error {
		name, caller := next.GetMetadata().GetAnnotations()[key], authz.CallerOf(ctx)
		if caller == nil || name == "" || name == old.GetMetadata().GetAnnotations()[key] {
			return nil
		}
		return requireGet(caller, templates, name)
	})
}

func requireGet(caller *authz.Caller, kind *resource.Kind, name string) error {
	return caller.Require(authz.ActionOn(schema.VerbGet, kind, &commonv1.ObjectMeta{Name: name}), kind.Lookup("", name))
}

// read returns an object that a request refers to, if its caller may get it.
func read(caller *authz.Caller, kind *resource.Kind, name string) (*resource.Object, error) {
	if err := requireGet(caller, kind, name); err != nil {
		return nil, err
	}
	if object := kind.Lookup("", name); object != nil {
		return object, nil
	}
	return nil, apierror.BadRequest("there is no %s named %q", kind.Name, name)
}

// template returns that of a new object, or nil. A cluster's default that does not exist is none.
func (f *Feature) template(caller *authz.Caller, kind *resource.Kind, cluster, defaultKey, name string, named bool) (*resource.Object, error) {
	standard := resource.As[*v1.Cluster](f.Directory.Clusters.Lookup("", cluster)).GetMetadata().GetAnnotations()[defaultKey]
	switch {
	case named && name == "":
		return nil, nil
	case !named || name == standard:
		return kind.Lookup("", standard), nil
	}
	return read(caller, kind, name)
}

func (f *Feature) spaceTemplate(caller *authz.Caller, cluster string, space schema.Object) (*v1.SpaceTemplate, error) {
	name, named := space.GetMetadata().GetAnnotations()[spaceTemplateKey]
	object, err := f.template(caller, f.Spaces.Templates, cluster, spaces.DefaultTemplateKey, name, named || spaces.AsksAdoption(space))
	return resource.As[*v1.SpaceTemplate](object), err
}

func (f *Feature) virtualTemplate(caller *authz.Caller, cluster string, meta *commonv1.ObjectMeta) (*v1.VirtualClusterTemplate, error) {
	name, named := meta.GetAnnotations()[virtualTemplateKey]
	object, err := f.template(caller, f.Virtual.Templates, cluster, vcluster.DefaultTemplateKey, name, named)
	return resource.As[*v1.VirtualClusterTemplate](object), err
}

func annotate(meta *commonv1.ObjectMeta, key, value string) {
	meta.Annotations = labels.Merge(meta.GetAnnotations(), labels.Set{key: value})
}

// inherit gives an object the labels and annotations of a template that it does not set itself.
func inherit(meta, template *commonv1.ObjectMeta) {
	meta.Labels = labels.Merge(template.GetLabels(), meta.GetLabels())
	meta.Annotations = labels.Merge(template.GetAnnotations(), meta.GetAnnotations())
}

func (f *Feature) expandSpace(ctx context.Context, object schema.Object) (afterwards func(context.Context) error, err error) {
	caller, meta := authz.CallerOf(ctx), object.GetMetadata()
	if caller == nil {
		return nil, nil
	}
	template, err := f.spaceTemplate(caller, meta.GetClusterName(), object)
	if template == nil {
		return nil, err
	}
	annotate(meta, spaceTemplateKey, template.GetMetadata().GetName())
	inherit(meta, template.GetSpec().GetTemplate().GetMetadata())
	afterwards, err = f.prepareApps(ctx, appsOfSpace(template), &v1.TaskTarget{Cluster: &v1.TargetCluster{Cluster: meta.GetClusterName(), Namespace: meta.GetName()}})
	return afterwards, blame(err, meta, spaceTemplateKey)
}

func (f *Feature) expandVirtualCluster(ctx context.Context, object schema.Object) (afterwards func(context.Context) error, err error) {
	caller, meta := authz.CallerOf(ctx), object.GetMetadata()
	if caller == nil {
		return nil, nil
	}
	template, err := f.virtualTemplate(caller, meta.GetClusterName(), meta)
	if template == nil {
		return nil, err
	}
	annotate(meta, virtualTemplateKey, template.GetMetadata().GetName())
	inherit(meta, template.GetSpec().GetTemplate().GetMetadata())
	virtual, _ := object.(*clusterv1.VirtualCluster)
	spec := &commonv1.VirtualClusterSpec{HelmRelease: cmp.Or(proto.CloneOf(template.GetSpec().GetTemplate().GetHelmRelease()), &commonv1.VirtualClusterHelmRelease{})}
	proto.Merge(spec, virtual.GetSpec())
	virtual.Spec = spec
	afterwards, err = f.prepareApps(ctx, appsOfVirtual(template), &v1.TaskTarget{
		VirtualCluster: &v1.TargetVirtualCluster{Cluster: meta.GetClusterName(), Namespace: meta.GetNamespace(), Name: meta.GetName()},
	})
	return afterwards, blame(err, meta, virtualTemplateKey)
}

// blame says where the apps in a refusal come from, since the request may not have named the template.
func blame(err error, meta *commonv1.ObjectMeta, key string) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	status := refusal.ErrStatus
	status.Message = fmt.Sprintf("the apps of template %q cannot be installed: %s; to do without a template, set the annotation %s to \"\"",
		meta.GetAnnotations()[key], status.Message, key)
	return &apierrors.StatusError{ErrStatus: status}
}

// installsApps reports whether a request is the step of a task that goes on to install the apps in a new target.
func (f *Feature) installsApps(caller *authz.Caller, target *v1.TaskTarget) bool {
	name, byTask := strings.CutPrefix(caller.Purpose, purposePrefix)
	spec := resource.As[*v1.Task](f.Tasks.Lookup("", name)).GetSpec()
	switch {
	case !byTask:
		return false
	case spec == nil: // a rehearsal
		return true
	case target.GetVirtualCluster() != nil:
		return VirtualClusterOf(spec) == placeOf(&v1.TaskSpec{Target: target})
	}
	return newSpaceOf(spec) == target.GetCluster().GetNamespace()
}

// prepareApps checks a template's apps, and returns a function that queues their installation.
func (f *Feature) prepareApps(ctx context.Context, wanted []*v1.TaskApp, target *v1.TaskTarget) (func(context.Context) error, error) {
	caller := authz.CallerOf(ctx)
	if len(wanted) == 0 || f.installsApps(caller, target) {
		return nil, nil
	}
	task := &v1.Task{Metadata: &commonv1.ObjectMeta{GenerateName: "install-apps-"}, Spec: &v1.TaskSpec{
		Target: target, Scope: caller.KeySpec().GetScope(), Task: &v1.TaskDefinition{AppInstallation: &v1.AppInstallationTask{Type: string(helm.Install), Apps: wanted}},
	}, Status: queued(caller, nil)}
	task.Spec.DisplayName = "Install the apps of " + cmp.Or(target.GetVirtualCluster().GetName(), target.GetCluster().GetNamespace())
	if err := caller.Require(authz.ActionOn(schema.VerbCreate, f.Tasks, nil), nil); err != nil {
		return nil, err
	}
	if err := f.checkQueue(caller); err != nil {
		return nil, err
	}
	if _, err := f.workOf(task).plan(); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		created, err := f.Tasks.Create(ctx, task, false)
		if err != nil {
			return apierror.New(http.StatusInternalServerError, metav1.StatusReasonInternalError, "it has been made, but its template's apps could not be queued: %v", err)
		}
		rpc.CallOf(ctx).Warn(fmt.Sprintf("its apps are being installed; follow that with `garret task logs %s --follow`", created.Meta().GetName()))
		return nil
	}, nil
}

func appsOfSpace(template *v1.SpaceTemplate) (wanted []*v1.TaskApp) {
	for _, app := range template.GetSpec().GetTemplate().GetApps() {
		wanted = append(wanted, &v1.TaskApp{Name: app.GetName(), ReleaseName: app.GetReleaseName()})
	}
	return wanted
}

func appsOfVirtual(template *v1.VirtualClusterTemplate) (wanted []*v1.TaskApp) {
	for _, app := range template.GetSpec().GetTemplate().GetApps() {
		wanted = append(wanted, &v1.TaskApp{Name: app.GetName(), ReleaseName: app.GetReleaseName(), Namespace: app.GetNamespace()})
	}
	return wanted
}

// answered lays each requested app over the next one of its name in a template's, and puts the rest behind.
func answered(template, requested []*v1.TaskApp) []*v1.TaskApp {
	requested = slices.Clone(requested)
	for _, app := range template {
		if at := slices.IndexFunc(requested, func(other *v1.TaskApp) bool { return other.GetName() == app.GetName() }); at >= 0 {
			proto.Merge(app, requested[at])
			requested = slices.Delete(requested, at, at+1)
		}
	}
	return append(template, requested...)
}
