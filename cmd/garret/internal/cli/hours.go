package cli

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
)

func usageCommand() *cobra.Command {
	var spec corev1.UsageReviewSpec
	in := defineCall(&cobra.Command{
		Use:   "usage",
		Short: "Show the CPU and memory hours that spaces have requested, and that sleep has saved",
		Long: `Show, for each owner, what their pods have requested over time, in core hours and
GiB hours, and what the pods that sleep removed would have requested meanwhile.`,
		Example: "  garret usage\n  garret usage --month 2030-01 --cluster prod -o json",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		if _, err := time.Parse("2006-01", spec.GetMonth()); err != nil && spec.GetMonth() != "" {
			return errors.New("--month must be a month such as 2030-01")
		}
		review, err := corev1.NewUsageReviewServiceClient(client).CreateUsageReview(ctx, &corev1.CreateUsageReviewRequest{UsageReview: &corev1.UsageReview{Spec: &spec}})
		if err != nil {
			return err
		}
		rows := [][]string{{"OWNER", "CPU HOURS", "GiB HOURS", "SAVED CPU HOURS", "SAVED GiB HOURS"}}
		for _, usage := range review.GetStatus().GetOwners() {
			row := []string{(&userOrTeam{usage.GetUser(), usage.GetTeam()}).String()}
			for _, hours := range []*corev1.ResourceHours{usage.GetUsed(), usage.GetSaved()} {
				row = append(row, strconv.FormatFloat(hours.GetCpuHours(), 'f', 2, 64), strconv.FormatFloat(hours.GetMemoryGibHours(), 'f', 2, 64))
			}
			rows = append(rows, row)
		}
		return in.print(review, rows...)
	}).withOutput()
	in.clusterFlag(&spec.Cluster, "count only the cluster of this `name`")
	in.Flags().StringVar(&spec.Month, "month", "", "count only this `month` in UTC, such as 2030-01 (default: the last 24)")
	return in.Command
}
