package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/prompt"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// newVirtualCluster holds the flags of a virtual cluster to be made.
type newVirtualCluster struct {
	name                string
	space               newSpace
	template            templateFlags
	version, valuesFile string
}

func (v *newVirtualCluster) site() site { return site{v.space.place, v.name} }

// chooseSpace settles the space's name and cluster, and says whether it is still to be made.
func (v *newVirtualCluster) chooseSpace(ctx context.Context, in *invocation, client *remote.Client) (missing bool, err error) {
	space := &v.space.place
	if space.name != "" {
		list, err := in.listSpaces(ctx, client, &commonv1.ListRequest{Cluster: space.cluster, FieldSelector: named(space.name)})
		if err != nil {
			return false, err
		}
		if len(list.GetItems()) > 0 {
			found, err := onlySpace(list, space.name)
			if *space = placeOf(found); err == nil && v.space.owner.name() != "" {
				err = fmt.Errorf("%s exists, and --%s is only for a new one", space, v.space.owner.kind())
			}
			return false, err
		}
	}
	if space.cluster == "" {
		if space.cluster, err = onlyCluster(ctx, client); err != nil {
			return false, err
		}
	}
	if space.name != "" {
		return true, nil
	}
	// The space's name is random, so the server would not notice a command that is run twice.
	namesakes, err := in.listVirtualClusters(ctx, client, v.site())
	if len(namesakes.GetItems()) > 0 {
		return false, display.WithHint(fmt.Errorf("%s exists already", siteOf(namesakes.GetItems()[0])), "For another of that name, choose its space with --space.")
	}
	const room = 48 // in the 63 characters of a space's name
	space.name = "vcluster-" + v.name[:min(len(v.name), room)] + "-" + rand.String(5)
	return true, err
}

func (v *newVirtualCluster) helmRelease(ctx context.Context) (_ *commonv1.VirtualClusterHelmRelease, err error) {
	release := &commonv1.VirtualClusterHelmRelease{}
	if v.version != "" {
		release.Chart = &commonv1.VirtualClusterHelmChart{Version: v.version}
	}
	if v.valuesFile == "-" && v.template.file == "-" {
		return nil, errors.New("only one of --values and --parameters can be standard input")
	}
	if v.valuesFile != "" {
		if release.Values, err = prompt.Document(ctx, v.valuesFile); err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
	}
	return release, nil
}

func (v *newVirtualCluster) creationTask(ctx context.Context, in *invocation, client *remote.Client) (*managementv1.VirtualClusterCreationTask, error) {
	release, err := v.helmRelease(ctx)
	if err != nil {
		return nil, err
	}
	missing, err := v.chooseSpace(ctx, in, client)
	if err != nil {
		return nil, err
	}
	template, err := v.template.virtualTemplate(ctx, in, client, v.space.cluster)
	if err != nil {
		return nil, err
	}
	creation := &managementv1.VirtualClusterCreationTask{
		Metadata:    &commonv1.ObjectMeta{Name: v.name, Namespace: v.space.name, Annotations: v.template.annotations(virtualTemplateKey)},
		HelmRelease: release, Wait: true,
	}
	for _, app := range template.GetSpec().GetTemplate().GetApps() {
		creation.Apps = append(creation.Apps, &managementv1.TaskApp{Name: app.GetName()})
	}
	if missing {
		// The apps of a hidden default get their defaults.
		apps, _, err := spaceApps(ctx, client, v.space.cluster, template.GetSpec().GetSpaceTemplateRef().GetName())
		if err != nil {
			return nil, err
		}
		creation.SpaceCreation = v.space.creationTask(apps)
	}
	return creation, v.template.answer(ctx, in, client, slices.Concat(creation.GetSpaceCreation().GetApps(), creation.GetApps()))
}

func vclusterCreateCommand() *cobra.Command {
	var v newVirtualCluster
	var name contextName
	var noUse bool
	in := defineCall(&cobra.Command{
		Use:     "create NAME",
		Short:   "Make a virtual cluster, and point kubectl at it",
		Example: "  garret vcluster create lab\n  garret vcluster create lab --space shop --template operator-lab",
		Args:    takes(cobra.ExactArgs(1)),
	}, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		if v.name = args[0]; v.name == "" {
			return UsageError(in.Command, errEmptyName)
		}
		creation, err := v.creationTask(ctx, in, client)
		if err != nil {
			return err
		}
		if err := in.perform(ctx, client, job{
			prefix: "create-vcluster", title: "Create the virtual cluster " + v.name,
			target: clusterTarget(v.space.cluster, ""), work: &managementv1.TaskDefinition{VirtualClusterCreation: creation},
			afterFailure: "What it has made stays. To see that, run: garret vcluster list, and garret space list",
		}); err != nil {
			return err
		}
		in.notef("Made %s.", v.site())
		if err := in.printFetched(func() (proto.Message, error) { return in.findVirtualCluster(ctx, client, v.site()) }); err != nil || noUse {
			return err
		}
		return in.useVirtualCluster(name, v.site())
	}).withOutput()
	in.spaceFlag(&v.space.name, "`name` of its space, which is made if there is none (default: a new one)")
	in.clusterFlag(&v.space.cluster, "`name` of the cluster (default: that of the space, or your only one)")
	v.space.owner.addFlags(in, "`name` of the user who is to own a new space (default: you)", "`name` of the team that is to own a new space")
	v.template.addFlags(in, virtualTemplateNames)
	in.Flags().StringVar(&v.version, "version", "", "`version` of the chart, in place of the template's")
	in.Flags().StringVar(&v.valuesFile, "values", "", "YAML `file` with the chart's values, in place of the template's")
	in.Flags().BoolVar(&noUse, "no-use", false, "leave your kubeconfig alone")
	name.addFlag(in)
	return in.Command
}
