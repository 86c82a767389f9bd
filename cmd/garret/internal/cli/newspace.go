package cli

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// newSpace holds the flags of a space to be made or adopted.
type newSpace struct {
	place

	owner       userOrTeam
	annotations map[string]string
	dryRun      bool
}

// define defines a command that creates the space, and then runs a last step.
func (s *newSpace) define(command *cobra.Command, finish func(*invocation, *clusterv1.Space) error) *invocation {
	command.Args = takes(cobra.ExactArgs(1))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		s.name = args[0]
		space, err := s.create(ctx, client)
		if err != nil {
			return err
		}
		if err := in.print(space); err != nil {
			return err
		}
		return finish(in, space)
	}).withOutput()
	in.clusterFlag(&s.cluster, "`name` of the cluster (default: your only one)")
	s.owner.addFlags(in, "`name` of the user who is to own the space (default: you)", "`name` of the team that is to own the space")
	return in
}

func (s *newSpace) create(ctx context.Context, client *remote.Client) (_ *clusterv1.Space, err error) {
	if s.cluster == "" {
		if s.cluster, err = onlyCluster(ctx, client); err != nil {
			return nil, err
		}
	}
	request := &clusterv1.CreateSpaceRequest{Cluster: s.cluster, Space: &clusterv1.Space{
		Metadata: &commonv1.ObjectMeta{Name: s.name, Annotations: s.annotations},
		Spec:     &clusterv1.SpaceSpec{User: s.owner.user, Team: s.owner.team},
	}}
	if s.dryRun {
		request.DryRun = []string{metav1.DryRunAll}
	}
	return clusterv1.NewSpaceServiceClient(client).CreateSpace(ctx, request)
}

func spaceCreateCommand() *cobra.Command {
	var s newSpace
	var name contextName
	var noUse bool
	in := s.define(&cobra.Command{
		Use:     "create NAME",
		Short:   "Make a space, and point kubectl at it",
		Example: "  garret space create sketch\n  garret space create shop --cluster prod --team ops --no-use",
	}, func(in *invocation, space *clusterv1.Space) error {
		in.notef("Made %s for %s.", s.place, describeOwner(space))
		if noUse {
			return nil
		}
		return in.useSpace(name, s.place)
	})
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
	}, func(in *invocation, space *clusterv1.Space) error {
		if s.dryRun {
			in.notef("Nothing was changed. Without --dry-run, %s would own %s.", describeOwner(space), s.place)
		} else {
			in.notef("Adopted %s for %s.", s.place, describeOwner(space))
		}
		return nil
	})
	in.Flags().BoolVar(&s.dryRun, "dry-run", false, "list what adoption would bring, as warnings, and change nothing")
	return in.Command
}
