package cli

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// newSpace holds the flags of a space to be made or adopted.
type newSpace struct {
	place

	owner       userOrTeam
	annotations map[string]string
	dryRun      bool
}

// define defines a command whose work begins when the space's name and cluster are known.
func (s *newSpace) define(command *cobra.Command, run func(context.Context, *invocation, *remote.Client) error) *invocation {
	command.Args = takes(cobra.ExactArgs(1))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) (err error) {
		if s.name = args[0]; s.cluster == "" {
			if s.cluster, err = onlyCluster(ctx, client); err != nil {
				return err
			}
		}
		return run(ctx, in, client)
	}).withOutput()
	in.clusterFlag(&s.cluster, "`name` of the cluster (default: your only one)")
	s.owner.addFlags(in, "`name` of the user who is to own the space (default: you)", "`name` of the team that is to own the space")
	return in
}

func (s *newSpace) create(ctx context.Context, client *remote.Client) (*clusterv1.Space, error) {
	request := &clusterv1.CreateSpaceRequest{Cluster: s.cluster, Space: &clusterv1.Space{
		Metadata: &commonv1.ObjectMeta{Name: s.name, Annotations: s.annotations},
		Spec:     &clusterv1.SpaceSpec{User: s.owner.user, Team: s.owner.team},
	}}
	if s.dryRun {
		request.DryRun = []string{metav1.DryRunAll}
	}
	return clusterv1.NewSpaceServiceClient(client).CreateSpace(ctx, request)
}

func (s *newSpace) creationTask(apps []*managementv1.TaskApp) *managementv1.SpaceCreationTask {
	creation := &managementv1.SpaceCreationTask{Metadata: &commonv1.ObjectMeta{Name: s.name, Annotations: s.annotations}, Apps: apps}
	if s.owner.name() != "" {
		creation.Owner = &commonv1.UserOrTeam{User: s.owner.user, Team: s.owner.team}
	}
	return creation
}

// createFrom takes a task only if there may be apps to wait for.
func (s *newSpace) createFrom(ctx context.Context, in *invocation, client *remote.Client, template *templateFlags) (_ *clusterv1.Space, err error) {
	var apps []*managementv1.TaskApp
	var hidden error
	if s.annotations = template.annotations(spaceTemplateKey); !template.none {
		if apps, hidden, err = spaceApps(ctx, client, s.cluster, template.name); err != nil {
			return nil, err
		}
	}
	if hidden != nil && template.given() {
		return nil, hidden
	}
	if err := template.answer(ctx, in, client, apps); err != nil {
		return nil, err
	}
	if len(apps) == 0 && hidden == nil {
		return s.create(ctx, client)
	}
	if err := in.perform(ctx, client, job{
		prefix: "create-space", title: "Create the space " + s.name,
		target:       clusterTarget(s.cluster, ""),
		work:         &managementv1.TaskDefinition{SpaceCreation: s.creationTask(apps)},
		afterFailure: "What it has made stays. To see that, run: garret app list " + site{space: s.place}.flags(),
	}); err != nil {
		return nil, err
	}
	return in.findSpace(ctx, client, s.place)
}

func spaceCreateCommand() *cobra.Command {
	var s newSpace
	var template templateFlags
	var name contextName
	var noUse bool
	in := s.define(&cobra.Command{
		Use:   "create NAME",
		Short: "Make a space, and point kubectl at it",
		Example: `  garret space create sketch
  garret space create shop --cluster prod --team ops --no-use
  garret space create trial --template experiment --set cache.megabytes=128`,
	}, func(ctx context.Context, in *invocation, client *remote.Client) error {
		space, err := s.createFrom(ctx, in, client, &template)
		if err != nil {
			return err
		}
		in.notef("Made %s for %s.", s.place, describeOwner(space))
		if err := in.print(space); err != nil || noUse {
			return err
		}
		return in.useSpace(name, s.place)
	})
	template.addFlags(in, spaceTemplateNames)
	in.Flags().BoolVar(&noUse, "no-use", false, "leave your kubeconfig alone")
	name.addFlag(in)
	return in.Command
}

func spaceAdoptCommand() *cobra.Command {
	s := newSpace{annotations: map[string]string{"garret.io/adopt": "true"}}
	in := s.define(&cobra.Command{
		Use:   "adopt NAMESPACE",
		Short: "Turn an existing namespace into a space",
		Long: `Turn an existing namespace into a space, which needs an administrator of the
cluster. The owner's constraint comes with it. No pod is restarted.`,
		Example: "  garret space adopt billing --team ops --dry-run",
	}, func(ctx context.Context, in *invocation, client *remote.Client) error {
		space, err := s.create(ctx, client)
		if err != nil {
			return err
		}
		if s.dryRun {
			in.notef("Nothing was changed. Without --dry-run, %s would own %s.", describeOwner(space), s.place)
		} else {
			in.notef("Adopted %s for %s.", s.place, describeOwner(space))
		}
		return in.print(space)
	})
	in.Flags().BoolVar(&s.dryRun, "dry-run", false, "list what adoption would bring, as warnings, and change nothing")
	return in.Command
}
