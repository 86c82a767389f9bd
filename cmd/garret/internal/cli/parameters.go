package cli

import (
	"context"
	"fmt"

	"github.com/garret-io/garret/cmd/garret/internal/answers"
	"github.com/garret-io/garret/cmd/garret/internal/prompt"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// parameterFlags answer the parameters of apps.
type parameterFlags struct {
	assignments []string
	file        string
}

func (f *parameterFlags) addFlags(in *invocation) {
	in.Flags().StringArrayVar(&f.assignments, "set", nil, "answer a parameter, as `VARIABLE=ANSWER`; it may be repeated")
	in.Flags().StringVar(&f.file, "parameters", "", "YAML `file` with answers, or - for standard input")
}

func (f *parameterFlags) given() bool { return len(f.assignments) > 0 || f.file != "" }

// fill takes the file, then the flags, and asks for what is still missing.
func (f *parameterFlags) fill(ctx context.Context, in *invocation, sheet *answers.Sheet) error {
	if f.file != "" {
		document, err := prompt.Document(ctx, f.file)
		var otherApps []string
		if err == nil {
			otherApps, err = sheet.Read(document)
		}
		if err != nil {
			return fmt.Errorf("--parameters: %w", err)
		}
		for _, app := range otherApps {
			in.notef("Warning: the answers for the app %s are not used, since it is not being installed.", app)
		}
	}
	for _, assignment := range f.assignments {
		if err := sheet.Set(assignment); err != nil {
			return fmt.Errorf("--set: %w", err)
		}
	}
	return sheet.Complete(ctx)
}

// answer gives each app its parameters.
func (f *parameterFlags) answer(ctx context.Context, in *invocation, client *remote.Client, wanted []*managementv1.TaskApp) error {
	var apps []*managementv1.App
	for _, reference := range wanted {
		app, err := getApp(ctx, client, reference.GetName())
		if err != nil {
			return err
		}
		apps = append(apps, app)
	}
	sheet := answers.New(apps...)
	err := f.fill(ctx, in, sheet)
	for _, reference := range wanted {
		reference.Parameters = sheet.For(reference.GetName())
	}
	return err
}

func getApp(ctx context.Context, client *remote.Client, name string) (*managementv1.App, error) {
	app, err := managementv1.NewAppServiceClient(client).GetApp(ctx, &commonv1.GetRequest{Name: name})
	return app, hintIfHidden(err, "To see the apps that you may install, run: garret app list")
}
