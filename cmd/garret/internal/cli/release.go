package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	virtualclusterv1 "github.com/garret-io/garret/gen/garret/virtualcluster/v1"
)

// This file hides that the releases of spaces and of virtual clusters are two kinds.

const appNameKey = "loft.sh/app-name"

type release interface {
	proto.Message
	GetMetadata() *commonv1.ObjectMeta
	GetSpec() *commonv1.HelmReleaseSpec
}

type releaseStatus interface {
	GetVersion() int32
	GetInfo() *commonv1.HelmReleaseInfo
	GetMetadata() *commonv1.ChartMetadata
}

// releaseFlags say where releases are.
type releaseFlags struct {
	site

	inner string // a namespace in the virtual cluster
}

func (f *releaseFlags) addFlags(in *invocation, innerDefault string) {
	in.spaceFlag(&f.space.name, "`name` of the space, or of the virtual cluster's space")
	in.Flags().StringVar(&f.virtual, "vcluster", "", "`name` of the virtual cluster")
	in.completeFlag("vcluster", in.fromServer(virtualClusterNames))
	in.clusterFlag(&f.space.cluster, "`name` of the cluster (default: the only one that has such a space)")
	in.Flags().StringVarP(&f.inner, "namespace", "n", "", "`name` of a namespace in the virtual cluster (default: "+innerDefault+")")
}

func (f *releaseFlags) resolve(ctx context.Context, in *invocation, client *remote.Client) (err error) {
	if f.inner != "" && f.virtual == "" {
		return UsageError(in.Command, errors.New("--namespace goes with --vcluster; a space is named with --space"))
	}
	f.site, err = in.findSite(ctx, client, f.site)
	return err
}

func (f *releaseFlags) namespace() string {
	if f.virtual == "" {
		return f.space.name
	}
	return cmp.Or(f.inner, metav1.NamespaceDefault)
}

func (f *releaseFlags) listCommand() string { return "garret app list " + f.flags() }

func (f *releaseFlags) get(ctx context.Context, client *remote.Client, name string) (found release, err error) {
	if f.virtual == "" {
		found, err = clusterv1.NewHelmReleaseServiceClient(client).GetHelmRelease(ctx,
			&commonv1.GetRequest{Cluster: f.space.cluster, Namespace: f.namespace(), Name: name})
	} else {
		found, err = virtualclusterv1.NewHelmReleaseServiceClient(client).GetHelmRelease(ctx, &virtualclusterv1.GetHelmReleaseRequest{
			Cluster: f.space.cluster, Space: f.space.name, VirtualCluster: f.virtual, Namespace: f.namespace(), Name: name,
		})
	}
	return found, hintIfHidden(err, "To see what is installed, run: "+f.listCommand())
}

// list returns the list, and a row for each release that begins with its name.
func (f *releaseFlags) list(ctx context.Context, client *remote.Client) (_ proto.Message, rows [][]string, _ error) {
	if f.virtual == "" {
		metadata, items, err := listAll(ctx, clusterv1.NewHelmReleaseServiceClient(client).ListHelmReleases,
			&commonv1.ListRequest{Cluster: f.space.cluster, Namespace: f.space.name})
		for _, item := range items {
			rows = append(rows, releaseRow(item, item.GetStatus()))
		}
		return &clusterv1.HelmReleaseList{Metadata: metadata, Items: items}, rows, err
	}
	metadata, items, err := joinPages(func(token string) (*virtualclusterv1.HelmReleaseList, error) {
		return virtualclusterv1.NewHelmReleaseServiceClient(client).ListHelmReleases(ctx, &virtualclusterv1.ListHelmReleasesRequest{
			Cluster: f.space.cluster, Space: f.space.name, VirtualCluster: f.virtual, Namespace: f.inner, Limit: pageSize, ContinueToken: token,
		})
	})
	for _, item := range items {
		rows = append(rows, releaseRow(item, item.GetStatus()))
	}
	return &virtualclusterv1.HelmReleaseList{Metadata: metadata, Items: items}, rows, err
}

var releaseColumns = []string{"RELEASE", "NAMESPACE", "APP", "REVISION", "STATUS", "CHART", "VERSION", "UPDATED"}

func releaseRow(r release, status releaseStatus) []string {
	return []string{
		r.GetMetadata().GetName(), r.GetMetadata().GetNamespace(), r.GetSpec().GetAnnotations()[appNameKey],
		strconv.Itoa(int(status.GetVersion())), status.GetInfo().GetStatus(),
		status.GetMetadata().GetName(), status.GetMetadata().GetVersion(), display.Time(status.GetInfo().GetLastDeployed()),
	}
}

// define defines a command whose argument names a release that exists.
func (f *releaseFlags) define(command *cobra.Command, run func(context.Context, *invocation, *remote.Client, release) error) *invocation {
	command.Args = takes(cobra.ExactArgs(1))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		if err := f.resolve(ctx, in, client); err != nil {
			return err
		}
		found, err := f.get(ctx, client, args[0])
		if err != nil {
			return err
		}
		return run(ctx, in, client, found)
	})
	f.addFlags(in, metav1.NamespaceDefault)
	in.completeArgs(in.fromServer(func(ctx context.Context, client *remote.Client) (names []string, _ error) {
		if err := f.resolve(ctx, in, client); err != nil {
			return nil, err
		}
		f.inner = f.namespace()
		_, rows, err := f.list(ctx, client)
		for _, row := range rows {
			names = append(names, row[0])
		}
		return names, err
	}))
	return in
}
