package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

func isDeleting(virtual *clusterv1.VirtualCluster) bool {
	return virtual.GetMetadata().GetDeletionTimestamp() != nil
}

// defineForVirtualCluster defines a command whose argument names a virtual cluster that exists.
func defineForVirtualCluster(command *cobra.Command, run func(context.Context, *invocation, *remote.Client, *clusterv1.VirtualCluster) error) *invocation {
	var space place
	command.Args = takes(cobra.ExactArgs(1))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		if args[0] == "" { // it would match any
			return UsageError(in.Command, errEmptyName)
		}
		virtual, err := in.findVirtualCluster(ctx, client, site{space, args[0]})
		if err != nil {
			return err
		}
		return run(ctx, in, client, virtual)
	})
	in.spaceFlag(&space.name, "`name` of its space (default: the only one that has such a virtual cluster)")
	in.clusterFlag(&space.cluster, "`name` of that space's cluster")
	in.completeArgs(in.fromServer(virtualClusterNames))
	return in
}

// listVirtualClusters takes an empty part of a site to mean any.
func (in *invocation) listVirtualClusters(ctx context.Context, client *remote.Client, wanted site) (*clusterv1.VirtualClusterList, error) {
	request := &commonv1.ListRequest{Cluster: wanted.space.cluster, Namespace: wanted.space.name}
	if wanted.virtual != "" {
		request.FieldSelector = named(wanted.virtual)
	}
	metadata, items, err := listAll(ctx, clusterv1.NewVirtualClusterServiceClient(client).ListVirtualClusters, request)
	in.warnOfUnreachable(metadata, "virtual clusters")
	return &clusterv1.VirtualClusterList{Metadata: metadata, Items: items}, err
}

func vclusterListCommand() *cobra.Command {
	var space place
	in := defineCall(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List your virtual clusters in all clusters",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		list, err := in.listVirtualClusters(ctx, client, site{space: space})
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "SPACE", "CLUSTER", "DRIVER", "STATUS", "VERSION", "CREATED", "MESSAGE"}}
		for _, virtual := range list.GetItems() {
			metadata, status := virtual.GetMetadata(), virtual.GetStatus()
			rows = append(rows, []string{
				metadata.GetName(), metadata.GetNamespace(), metadata.GetClusterName(), status.GetDriver(),
				describeReadiness(virtual), status.GetVersion(), display.Time(metadata.GetCreationTimestamp()), status.GetMessage(),
			})
		}
		return in.print(list, rows...)
	}).withOutput()
	in.spaceFlag(&space.name, "list only the space of this `name`")
	in.clusterFlag(&space.cluster, "list only the cluster of this `name`")
	return in.Command
}

func describeReadiness(virtual *clusterv1.VirtualCluster) string {
	switch status := virtual.GetStatus(); {
	case isDeleting(virtual):
		return "Terminating"
	case status.GetPhase() == phaseFailed:
		return phaseFailed
	case status.GetControlPlaneReady():
		return "Ready"
	default:
		return cmp.Or(status.GetReason(), status.GetPhase())
	}
}

func vclusterUseCommand() *cobra.Command {
	var name contextName
	in := defineForVirtualCluster(&cobra.Command{
		Use:   "use NAME",
		Short: "Point kubectl at a virtual cluster",
		Long:  "Add a context for a virtual cluster to $KUBECONFIG or ~/.kube/config, and switch to it.",
	}, func(_ context.Context, in *invocation, _ *remote.Client, virtual *clusterv1.VirtualCluster) error {
		if isDeleting(virtual) {
			return fmt.Errorf("%s is being deleted", siteOf(virtual))
		}
		if status := virtual.GetStatus(); !status.GetControlPlaneReady() {
			in.notef("Warning: it is not ready: %s", cmp.Or(status.GetMessage(), describeReadiness(virtual)))
		}
		return in.useVirtualCluster(name, siteOf(virtual))
	})
	name.addFlag(in)
	return in.Command
}

func (in *invocation) useVirtualCluster(name contextName, at site) error {
	contexts, err := name.contexts(in)
	if err != nil {
		return err
	}
	contexts.CurrentContext = contexts.AddVirtualCluster(at.space.cluster, at.space.name, at.virtual)
	return in.mergeKubeconfig(contexts, "kubectl get namespaces")
}

func vclusterDeleteCommand() *cobra.Command {
	var deletion managementv1.VirtualClusterDeletionTask
	in := defineForVirtualCluster(&cobra.Command{
		Use:        "delete NAME",
		SuggestFor: []string{"remove", "rm"},
		Short:      "Delete a virtual cluster, and everything in it",
	}, func(ctx context.Context, in *invocation, client *remote.Client, virtual *clusterv1.VirtualCluster) error {
		at := siteOf(virtual)
		if err := in.perform(ctx, client, job{
			prefix: "delete-vcluster", title: "Delete the virtual cluster " + at.virtual,
			target: at.target(), work: &managementv1.TaskDefinition{VirtualClusterDeletion: &deletion},
			afterFailure: "To see what is left, run: garret vcluster list",
		}); err != nil {
			return err
		}
		if deletion.GetDeleteSpace() {
			in.notef("Deleted %s, and that space.", at)
		} else {
			in.notef("Deleted %s.", at)
			in.notef("The space stays. To delete it too, run: garret space delete %s --cluster %s", at.space.name, at.space.cluster)
		}
		return nil
	})
	in.Flags().BoolVar(&deletion.DeleteSpace, "delete-space", false, "also delete its space, with all else that is in it")
	return in.Command
}
