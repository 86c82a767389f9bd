package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// place is where a space is.
type place struct{ cluster, name string }

func (p place) String() string {
	return fmt.Sprintf("the space %s in the cluster %s", p.name, p.cluster)
}

func placeOf(space *clusterv1.Space) place {
	return place{space.GetMetadata().GetClusterName(), space.GetMetadata().GetName()}
}

func isTerminating(space *clusterv1.Space) bool { return space.GetStatus().GetPhase() == "Terminating" }

// defineForSpace defines a command whose argument names a space that exists, and is not being deleted.
func defineForSpace(command *cobra.Command, run func(context.Context, *invocation, *remote.Client, place) error) *invocation {
	var cluster string
	command.Args = takes(cobra.ExactArgs(1))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		found, err := in.findSpace(ctx, client, place{cluster, args[0]})
		if err != nil {
			return err
		}
		if isTerminating(found) {
			return fmt.Errorf("%s is being deleted", placeOf(found))
		}
		return run(ctx, in, client, placeOf(found))
	})
	in.clusterFlag(&cluster, "`name` of the space's cluster (default: the only one that has such a space)")
	in.completeArgs(in.fromServer(spaceNames))
	return in
}

func (in *invocation) findSpace(ctx context.Context, client *remote.Client, wanted place) (*clusterv1.Space, error) {
	if wanted.cluster != "" {
		return clusterv1.NewSpaceServiceClient(client).GetSpace(ctx, &commonv1.GetRequest{Cluster: wanted.cluster, Name: wanted.name})
	}
	list, err := in.listSpaces(ctx, client, &commonv1.ListRequest{FieldSelector: named(wanted.name)})
	if err != nil {
		return nil, err
	}
	return onlySpace(list, wanted.name)
}

// named returns a field selector.
func named(name string) string { return fields.OneTermEqualSelector("metadata.name", name).String() }

func onlySpace(list *clusterv1.SpaceList, name string) (*clusterv1.Space, error) {
	var clusters []string
	for _, space := range list.GetItems() {
		clusters = append(clusters, space.GetMetadata().GetClusterName())
	}
	switch len(clusters) {
	case 0:
		return nil, display.WithHint(fmt.Errorf("you have no space %q", name), "To see your spaces, run: garret space list")
	case 1:
		return list.GetItems()[0], nil
	}
	return nil, display.WithHint(fmt.Errorf("several clusters have a space %q: %s", name, strings.Join(clusters, ", ")), "Choose one with --cluster.")
}

func (in *invocation) listSpaces(ctx context.Context, client *remote.Client, request *commonv1.ListRequest) (*clusterv1.SpaceList, error) {
	metadata, spaces, err := listAll(ctx, clusterv1.NewSpaceServiceClient(client).ListSpaces, request)
	in.warnOfUnreachable(metadata, "spaces")
	return &clusterv1.SpaceList{Metadata: metadata, Items: spaces}, err
}

func spaceListCommand() *cobra.Command {
	var request commonv1.ListRequest
	in := defineCall(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List your spaces in all clusters",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		list, err := in.listSpaces(ctx, client, &request)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "CLUSTER", "OWNER", "STATUS", "CREATED"}}
		for _, space := range list.GetItems() {
			metadata := space.GetMetadata()
			rows = append(rows, []string{
				metadata.GetName(), metadata.GetClusterName(), describeOwner(space), describePhase(space), display.Time(metadata.GetCreationTimestamp()),
			})
		}
		return in.print(list, rows...)
	}).withOutput()
	in.clusterFlag(&request.Cluster, "list only the cluster of this `name`")
	in.Flags().StringVarP(&request.LabelSelector, "selector", "l", "", "list only the spaces whose labels match this `selector`")
	return in.Command
}

func describeOwner(space *clusterv1.Space) string {
	owner := userOrTeam{space.GetSpec().GetUser(), space.GetSpec().GetTeam()}
	switch {
	case space.GetStatus().GetOwnerless():
		return "(ownerless)"
	case owner == userOrTeam{}:
		return ""
	}
	return owner.String()
}

func spaceUseCommand() *cobra.Command {
	var name contextName
	in := defineForSpace(&cobra.Command{
		Use:   "use NAME",
		Short: "Point kubectl at a space",
		Long:  "Add a context for a space to $KUBECONFIG or ~/.kube/config, and switch to it.",
	}, func(_ context.Context, in *invocation, _ *remote.Client, space place) error {
		return in.useSpace(name, space)
	})
	name.addFlag(in)
	return in.Command
}

func (in *invocation) useSpace(name contextName, space place) error {
	contexts, err := name.contexts(in)
	if err != nil {
		return err
	}
	contexts.CurrentContext = contexts.AddSpace(space.cluster, space.name)
	return in.mergeKubeconfig(contexts, "kubectl get pods")
}

func spaceDeleteCommand() *cobra.Command {
	return defineForSpace(&cobra.Command{
		Use:        "delete NAME",
		SuggestFor: []string{"remove", "rm"},
		Short:      "Delete a space, and everything in it",
	}, func(ctx context.Context, in *invocation, client *remote.Client, space place) error {
		_, err := clusterv1.NewSpaceServiceClient(client).DeleteSpace(ctx, &commonv1.DeleteRequest{Cluster: space.cluster, Name: space.name})
		if err == nil {
			in.notef("Deleted %s. Its name is free once the cluster has emptied it.", space)
		}
		return err
	}).Command
}
