package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const (
	phaseSucceeded = "Succeeded"
	phaseFailed    = "Failed"
)

func hasEnded(task *managementv1.Task) bool {
	phase := task.GetStatus().GetPodPhase()
	return phase == phaseSucceeded || phase == phaseFailed
}

func getTask(ctx context.Context, client *remote.Client, name string) (*managementv1.Task, error) {
	return managementv1.NewTaskServiceClient(client).GetTask(ctx, &commonv1.GetRequest{Name: name})
}

// hintIfHidden says where to find names. A tenant is refused for one that does not exist.
func hintIfHidden(err error, hint string) error {
	if code := status.Code(err); code == codes.NotFound || code == codes.PermissionDenied {
		return display.WithHint(err, hint)
	}
	return err
}

// defineForTask defines a command whose argument names a task.
func defineForTask(command *cobra.Command, run func(context.Context, *invocation, *remote.Client, *managementv1.Task) error) *invocation {
	command.Args = takes(cobra.ExactArgs(1))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		task, err := getTask(ctx, client, args[0])
		if err != nil {
			return hintIfHidden(err, "To see your tasks, run: garret task list")
		}
		return run(ctx, in, client, task)
	})
	in.completeArgs(in.fromServer(taskNames))
	return in
}

func taskListCommand() *cobra.Command {
	var cluster string
	in := defineCall(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List your tasks, the newest last",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		var request commonv1.ListRequest
		if cluster != "" {
			request.FieldSelector = fields.OneTermEqualSelector("status.cluster.name", cluster).String()
		}
		metadata, tasks, err := listAll(ctx, managementv1.NewTaskServiceClient(client).ListTasks, &request)
		if err != nil {
			return err
		}
		slices.SortStableFunc(tasks, func(a, b *managementv1.Task) int {
			return a.GetMetadata().GetCreationTimestamp().AsTime().Compare(b.GetMetadata().GetCreationTimestamp().AsTime())
		})
		rows := [][]string{{"NAME", "CLUSTER", "STATUS", "CREATED", "DISPLAY NAME", "MESSAGE"}}
		for _, task := range tasks {
			rows = append(rows, []string{
				task.GetMetadata().GetName(), task.GetStatus().GetCluster().GetName(), task.GetStatus().GetPodPhase(),
				display.Time(task.GetMetadata().GetCreationTimestamp()), task.GetSpec().GetDisplayName(), describeProgress(task),
			})
		}
		return in.print(&managementv1.TaskList{Metadata: metadata, Items: tasks}, rows...)
	}).withOutput()
	in.clusterFlag(&cluster, "list only the tasks in the cluster of this `name`")
	return in.Command
}

// describeProgress gives the present step, or the first line of why a task has failed.
func describeProgress(task *managementv1.Task) string {
	if steps := task.GetStatus().GetSteps(); !hasEnded(task) && len(steps) > 0 {
		return steps[len(steps)-1]
	}
	line, _, _ := strings.Cut(task.GetStatus().GetContainerState().GetState().GetTerminated().GetMessage(), "\n")
	return line
}

func taskLogsCommand() *cobra.Command {
	var follow, timestamps bool
	in := defineForTask(&cobra.Command{
		Use:     "logs NAME",
		Aliases: []string{"log"},
		Short:   "Print a task's log",
	}, func(ctx context.Context, in *invocation, client *remote.Client, task *managementv1.Task) error {
		log := in.taskLog(client, task.GetMetadata().GetName(), in.OutOrStdout())
		if log.request.Timestamps = timestamps; follow {
			return log.follow(ctx, "")
		}
		err := log.print(ctx)
		if err == nil && !hasEnded(task) {
			in.notef("The task has not ended. To wait for the rest, add --follow.")
		}
		return err
	})
	in.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the task ends, and fail if it does")
	in.Flags().BoolVar(&timestamps, "timestamps", false, "put the time before each line")
	return in.Command
}

func taskCancelCommand() *cobra.Command {
	return defineForTask(&cobra.Command{
		Use:        "cancel NAME",
		SuggestFor: []string{"delete", "stop"},
		Short:      "Stop a task, and delete it with its log",
	}, func(ctx context.Context, in *invocation, client *remote.Client, task *managementv1.Task) error {
		name := task.GetMetadata().GetName()
		if hasEnded(task) {
			return display.WithHint(fmt.Errorf("the task %s has already %s", name, strings.ToLower(task.GetStatus().GetPodPhase())),
				"To see what it did, run: garret task logs "+name)
		}
		_, err := managementv1.NewTaskServiceClient(client).DeleteTask(ctx, &commonv1.DeleteRequest{Name: name})
		if err == nil {
			in.notef("Cancelled the task %s. What it has made so far stays.", name)
		}
		return err
	}).Command
}
