package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// disconnectTimeout outlasts the 30 seconds for which the server tries a cluster.
const disconnectTimeout = 45 * time.Second

func (in *invocation) clusterFlag(cluster *string, usage string) {
	in.Flags().StringVar(cluster, "cluster", "", usage)
	in.completeFlag("cluster", in.fromServer(clusterNames))
}

func listClusters(ctx context.Context, client *remote.Client) (*managementv1.ClusterList, error) {
	return managementv1.NewClusterServiceClient(client).ListClusters(ctx, &commonv1.ListRequest{})
}

// onlyCluster returns the caller's cluster, if they have exactly one.
func onlyCluster(ctx context.Context, client *remote.Client) (string, error) {
	switch names, err := clusterNames(ctx, client); {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", display.WithHint(errors.New("you have access to no cluster"), "An administrator connects one, and names you or your team in a ClusterAccess.")
	case len(names) > 1:
		return "", display.WithHint(fmt.Errorf("you have several clusters: %s", strings.Join(names, ", ")), "Choose one with --cluster.")
	default:
		return names[0], nil
	}
}

func clusterListCommand() *cobra.Command {
	return defineCall(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List your clusters, and whether they answer",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		list, err := listClusters(ctx, client)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "STATUS", "VERSION", "DISPLAY NAME", "MESSAGE"}}
		for _, cluster := range list.GetItems() {
			rows = append(rows, []string{
				cluster.GetMetadata().GetName(), describeCluster(cluster), cluster.GetStatus().GetVersion(),
				cluster.GetSpec().GetDisplayName(), describeTrouble(cluster.GetStatus()),
			})
		}
		return in.print(list, rows...)
	}).withOutput().Command
}

func describeCluster(cluster *managementv1.Cluster) string {
	switch status := cluster.GetStatus(); {
	case cluster.GetMetadata().GetDeletionTimestamp() != nil:
		return "Disconnecting"
	case status != nil && status.Reachable != nil && !status.GetReachable():
		return "Unreachable"
	default:
		return cmp.Or(status.GetPhase(), "Pending")
	}
}

// describeTrouble returns what keeps a cluster from being used, or else the first line of its last error.
func describeTrouble(status *managementv1.ClusterStatus) string {
	if status.GetMessage() != "" || status.GetLastError() == "" {
		return status.GetMessage()
	}
	first, _, _ := strings.Cut(status.GetLastError(), "\n")
	return fmt.Sprintf("last error, at %s: %s", display.Time(status.GetLastErrorTime()), first)
}

func clusterDisconnectCommand() *cobra.Command {
	var spec corev1.ClusterDisconnectSpec
	in := defineCall(&cobra.Command{
		Use:        "disconnect NAME",
		SuggestFor: []string{"delete", "remove", "rm"},
		Short:      "Remove a cluster from Garret, and Garret from the cluster",
		Long: `Remove a cluster from Garret, and what Garret added for itself from the cluster.
Namespaces and workloads stay. A cluster that does not answer stays connected,
unless you add --force. What could not be removed is printed, one object a line.`,
		Args: takes(cobra.ExactArgs(1)),
	}, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		answer, err := corev1.NewClusterDisconnectServiceClient(client).CreateClusterDisconnect(ctx, &corev1.CreateClusterDisconnectRequest{
			ClusterDisconnect: &corev1.ClusterDisconnect{Metadata: &commonv1.ObjectMeta{Name: args[0]}, Spec: &spec},
		})
		if err != nil {
			return err
		}
		in.notef("Disconnected the cluster %s.", args[0])
		if spaces := answer.GetStatus().GetSpaces(); len(spaces) > 0 {
			in.notef("Its spaces stay as plain namespaces: %s.", strings.Join(spaces, ", "))
		}
		var rows [][]string
		for _, object := range answer.GetStatus().GetLeft() {
			rows = append(rows, []string{object})
		}
		if len(rows) > 0 {
			in.notef("These could not be removed. If the cluster returns, delete them there with kubectl:")
		}
		return in.print(answer, rows...)
	}).withOutput()
	in.timeout, in.Flags().Lookup("timeout").DefValue = disconnectTimeout, disconnectTimeout.String()
	in.Flags().BoolVar(&spec.Force, "force", false, "remove the cluster even if Garret cannot clean up there")
	in.completeArgs(in.fromServer(clusterNames))
	return in.Command
}
