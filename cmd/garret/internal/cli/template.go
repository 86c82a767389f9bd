package cli

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// The server expands templates. They are read here only to learn whose parameters to answer.

const (
	spaceTemplateKey        = "loft.sh/space-template"
	virtualTemplateKey      = "loft.sh/virtual-cluster-template"
	defaultSpaceTemplateKey = "space.loft.sh/default-template"
)

// templateFlags choose a template, and answer for its apps.
type templateFlags struct {
	parameterFlags

	name string
	none bool
}

func (f *templateFlags) addFlags(in *invocation, names lister) {
	in.Flags().StringVar(&f.name, "template", "", "`name` of the template (default: the cluster's, if it has one)")
	in.Flags().BoolVar(&f.none, "no-template", false, "do without the cluster's default template")
	in.MarkFlagsMutuallyExclusive("template", "no-template")
	in.completeFlag("template", in.fromServer(names))
	f.parameterFlags.addFlags(in)
}

// annotations are nil for the cluster's default. An empty name means no template.
func (f *templateFlags) annotations(key string) map[string]string {
	if f.name == "" && !f.none {
		return nil
	}
	return map[string]string{key: f.name}
}

// spaceApps returns the apps of a template, or without a name those of the cluster's default.
// That one also serves those who may not read it, and then hidden is the refusal.
func spaceApps(ctx context.Context, client *remote.Client, cluster, name string) (apps []*managementv1.TaskApp, hidden, err error) {
	found, err := managementv1.NewClusterServiceClient(client).GetCluster(ctx, &commonv1.GetRequest{Name: cluster})
	if err != nil && status.Code(err) != codes.PermissionDenied { // a key may be limited to making spaces
		return nil, nil, err
	}
	standard := found.GetMetadata().GetAnnotations()[defaultSpaceTemplateKey]
	if name == "" {
		name = standard
	}
	if name == "" {
		return nil, nil, nil
	}
	template, err := managementv1.NewSpaceTemplateServiceClient(client).GetSpaceTemplate(ctx, &commonv1.GetRequest{Name: name})
	switch code := status.Code(err); {
	case name == standard && code == codes.NotFound:
		return nil, nil, nil
	case name == standard && code == codes.PermissionDenied:
		return nil, display.WithHint(fmt.Errorf("the cluster's default template takes no answers from you: %w", err),
			"Ask its owner for access, or choose another with --template."), nil
	}
	for _, app := range template.GetSpec().GetTemplate().GetApps() {
		apps = append(apps, &managementv1.TaskApp{Name: app.GetName()})
	}
	return apps, nil, hintIfHidden(err, "To see your templates, run kubectl get spacetemplates in the server's own context.")
}

// virtualTemplate returns nil if there is none.
func (f *templateFlags) virtualTemplate(ctx context.Context, in *invocation, client *remote.Client, cluster string) (*managementv1.VirtualClusterTemplate, error) {
	if f.none {
		return nil, nil
	}
	defaults, err := managementv1.NewClusterServiceClient(client).GetClusterVirtualClusterDefaults(ctx, &commonv1.GetRequest{Name: cluster})
	if f.name == "" && defaults.GetWarning() != "" {
		in.notef("Warning: %s", defaults.GetWarning())
	}
	if f.name == "" || f.name == defaults.GetDefaultTemplate().GetMetadata().GetName() {
		return defaults.GetDefaultTemplate(), err
	}
	template, err := managementv1.NewVirtualClusterTemplateServiceClient(client).GetVirtualClusterTemplate(ctx, &commonv1.GetRequest{Name: f.name})
	return template, hintIfHidden(err, "To see your templates, run kubectl get virtualclustertemplates in the server's own context.")
}
