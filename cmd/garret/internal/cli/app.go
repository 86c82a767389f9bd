package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/cmd/garret/internal/answers"
	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

func appListCommand() *cobra.Command {
	var at releaseFlags
	in := defineCall(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the apps on offer, or the releases in a space or a virtual cluster",
		Example: "  garret app list\n  garret app list --space shop\n  garret app list --vcluster lab",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		if at == (releaseFlags{}) {
			return in.printCatalogue(ctx, client)
		}
		if err := at.resolve(ctx, in, client); err != nil {
			return err
		}
		list, rows, err := at.list(ctx, client)
		if err != nil {
			return err
		}
		return in.print(list, slices.Insert(rows, 0, releaseColumns)...)
	}).withOutput()
	at.addFlags(in, "all")
	return in.Command
}

func (in *invocation) printCatalogue(ctx context.Context, client *remote.Client) error {
	metadata, apps, err := listAll(ctx, managementv1.NewAppServiceClient(client).ListApps, &commonv1.ListRequest{})
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "PARAMETERS", "DESCRIPTION"}}
	for _, app := range apps {
		var variables []string
		for _, parameter := range app.GetSpec().GetParameters() {
			variables = append(variables, parameter.GetVariable())
		}
		rows = append(rows, []string{app.GetMetadata().GetName(), strings.Join(variables, ","), cmp.Or(app.GetSpec().GetDescription(), app.GetSpec().GetDisplayName())})
	}
	return in.print(&managementv1.AppList{Metadata: metadata, Items: apps}, rows...)
}

// releaseChange is what a command does to a release.
type releaseChange struct {
	verb, done string // such as "Roll back" and "Rolled back"
	name       string
	work       *managementv1.TaskDefinition
}

func (f *releaseFlags) change(ctx context.Context, in *invocation, client *remote.Client, change releaseChange) error {
	next := "To see what is installed, run: " + f.listCommand()
	if err := in.perform(ctx, client, job{
		prefix: in.Name() + "-app", title: fmt.Sprintf("%s the release %s in %s", change.verb, change.name, cmp.Or(f.virtual, f.space.name)),
		target: f.target(), work: change.work, afterFailure: next,
	}); err != nil {
		return err
	}
	in.notef("%s the release %s in %s.", change.done, change.name, f.site)
	in.notef("%s", next)
	return in.printFetched(func() (proto.Message, error) { return f.get(ctx, client, change.name) })
}

func (f *releaseFlags) installation(kind, app, name string, sheet *answers.Sheet, wait bool) *managementv1.TaskDefinition {
	return &managementv1.TaskDefinition{AppInstallation: &managementv1.AppInstallationTask{
		Type: kind, Args: waitArgs(wait),
		Apps: []*managementv1.TaskApp{{Name: app, ReleaseName: name, Namespace: f.namespace(), Parameters: sheet.For(app)}},
	}}
}

func (f *releaseFlags) helmTask(kind, name string) *managementv1.HelmTask {
	return &managementv1.HelmTask{Type: kind, Release: &managementv1.HelmTaskRelease{Name: name, Namespace: f.namespace()}}
}

func (in *invocation) waitFlag(wait *bool) {
	in.Flags().BoolVar(wait, "wait", false, "succeed only once the release's workloads are ready")
}

func waitArgs(wait bool) []string {
	if wait {
		return []string{"--wait"}
	}
	return nil
}

func appInstallCommand() *cobra.Command {
	var at releaseFlags
	var parameters parameterFlags
	var name string
	var wait bool
	in := defineCall(&cobra.Command{
		Use:     "install APP",
		Short:   "Install an app in a space or a virtual cluster",
		Example: "  garret app install cache --space shop --set cache.megabytes=128\n  garret app install cache --vcluster lab --parameters answers.yaml",
		Args:    takes(cobra.ExactArgs(1)),
	}, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		if err := at.resolve(ctx, in, client); err != nil {
			return err
		}
		app, err := getApp(ctx, client, args[0])
		if err != nil {
			return err
		}
		name = cmp.Or(name, app.GetSpec().GetReleaseName(), args[0])
		// Before any question is asked. Every other outcome is left to the task.
		if _, err := at.get(ctx, client, name); err == nil {
			return display.WithHint(fmt.Errorf("%s already has a release %s", at.site, name),
				"Choose another name with --release, or run: garret app upgrade "+name+" "+at.flags()+clause("--namespace", at.inner))
		}
		sheet := answers.New(app)
		if err := parameters.fill(ctx, in, sheet); err != nil {
			return err
		}
		return at.change(ctx, in, client, releaseChange{"Install", "Installed", name, at.installation("Install", args[0], name, sheet, wait)})
	}).withOutput()
	at.addFlags(in, metav1.NamespaceDefault)
	parameters.addFlags(in)
	in.Flags().StringVar(&name, "release", "", "`name` of the release (default: what the app chooses, or its name)")
	in.waitFlag(&wait)
	in.completeArgs(in.fromServer(appNames))
	return in.Command
}

func appUpgradeCommand() *cobra.Command {
	var at releaseFlags
	var parameters parameterFlags
	var wait bool
	in := at.define(&cobra.Command{
		Use:   "upgrade RELEASE",
		Short: "Bring a release up to date with its app, or change its answers",
		Long: `Install the present form of a release's app over it. Answers that are not given
again are kept. An empty one returns to its default, unless it is a password.`,
		Example: "  garret app upgrade cache --space shop --set cache.megabytes=256",
	}, func(ctx context.Context, in *invocation, client *remote.Client, found release) error {
		name, appName := found.GetMetadata().GetName(), found.GetSpec().GetAnnotations()[appNameKey]
		if appName == "" {
			return display.WithHint(fmt.Errorf("the release %s does not come from an app", name), "Upgrade it with helm.")
		}
		app, err := getApp(ctx, client, appName)
		if err != nil {
			return err
		}
		sheet := answers.New(app)
		if err := sheet.Keep(found.GetSpec().GetParameters()); err != nil {
			return fmt.Errorf("reading the release's answers: %w", err)
		}
		if err := parameters.fill(ctx, in, sheet); err != nil {
			return err
		}
		return at.change(ctx, in, client, releaseChange{"Upgrade", "Upgraded", name, at.installation("Upgrade", appName, name, sheet, wait)})
	}).withOutput()
	parameters.addFlags(in)
	in.waitFlag(&wait)
	return in.Command
}

func appRollbackCommand() *cobra.Command {
	var at releaseFlags
	var revision int
	var wait bool
	in := at.define(&cobra.Command{
		Use:     "rollback RELEASE",
		Short:   "Return a release to an earlier revision",
		Example: "  garret app rollback cache --space shop --revision 1",
	}, func(ctx context.Context, in *invocation, client *remote.Client, found release) error {
		name := found.GetMetadata().GetName()
		work := at.helmTask("Rollback", name)
		if work.Args = waitArgs(wait); in.Flags().Changed("revision") {
			if revision < 1 {
				return errors.New("--revision must be 1 or more")
			}
			work.RollbackRevision = strconv.Itoa(revision)
		}
		return at.change(ctx, in, client, releaseChange{"Roll back", "Rolled back", name, &managementv1.TaskDefinition{Helm: work}})
	}).withOutput()
	in.Flags().IntVar(&revision, "revision", 0, "`number` of the revision (default: the previous one)")
	in.waitFlag(&wait)
	return in.Command
}

func appUninstallCommand() *cobra.Command {
	var at releaseFlags
	return at.define(&cobra.Command{
		Use:        "uninstall RELEASE",
		SuggestFor: []string{"delete", "remove", "rm"},
		Short:      "Delete a release, and its objects",
	}, func(ctx context.Context, in *invocation, client *remote.Client, found release) error {
		name := found.GetMetadata().GetName()
		return at.change(ctx, in, client, releaseChange{"Uninstall", "Uninstalled", name, &managementv1.TaskDefinition{Helm: at.helmTask("Delete", name)}})
	}).Command
}
