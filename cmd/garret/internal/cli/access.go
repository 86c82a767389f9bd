package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/metadata"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
	"github.com/garret-io/garret/cmd/garret/internal/terms"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const resourceHelp = `RESOURCE is a plural, singular or short name, with an optional group and
subresource: teams, crt, users/profile, teams.management.loft.sh. It may also be
a path, such as /metrics. Without NAME, the question is about every object.`

type review func(context.Context, *invocation, *remote.Client, *commonv1.SelfAccessReviewSpec) error

// defineReview defines a command whose arguments describe a request.
func defineReview(command *cobra.Command, ask review) *invocation {
	var namespace string
	command.Args = takes(cobra.RangeArgs(2, 3))
	in := defineCall(command, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		request, err := parseRequest(namespace, args[0], args[1], strings.Join(args[2:], ""))
		if err != nil {
			return err
		}
		return ask(ctx, in, client, request)
	}).withOutput()
	in.Flags().StringVarP(&namespace, "namespace", "n", "", "`name` of the objects' namespace (default: all)")
	in.completeArgs(words(terms.Verbs()...), resourceWords)
	return in
}

func parseRequest(namespace, verb, target, name string) (*commonv1.SelfAccessReviewSpec, error) {
	verb = strings.ToLower(verb)
	if strings.HasPrefix(target, "/") {
		if name != "" || namespace != "" {
			return nil, errors.New("a path has no name and no namespace")
		}
		return &commonv1.SelfAccessReviewSpec{NonResourceAttributes: &commonv1.NonResourceAttributes{Verb: verb, Path: target}}, nil
	}
	if err := terms.CheckVerbs(verb); err != nil {
		return nil, err
	}
	resource, err := terms.ParseResource(target)
	return &commonv1.SelfAccessReviewSpec{ResourceAttributes: &commonv1.ResourceAttributes{
		Verb: verb, Group: resource.Group, Resource: resource.Plural, Subresource: resource.Subresource, Namespace: namespace, Name: name,
	}}, err
}

func canICommand() *cobra.Command {
	var as string
	in := defineReview(&cobra.Command{
		Use:     "can-i VERB RESOURCE [NAME]",
		Short:   "Say whether you may do something, and why",
		Long:    "Say whether you may do something, and why. The exit code is 1 for no.\n\n" + resourceHelp,
		Example: "  garret access can-i delete team ops\n  garret access can-i create users --as ines",
	}, func(ctx context.Context, in *invocation, client *remote.Client, request *commonv1.SelfAccessReviewSpec) error {
		if as != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "impersonate-user", as)
		}
		return canI(ctx, in, client, request)
	})
	in.Flags().StringVar(&as, "as", "", "ask as the user of this `name`, whom you must be allowed to impersonate")
	in.completeFlag("as", in.fromServer(userNames))
	return in.Command
}

func canI(ctx context.Context, in *invocation, client *remote.Client, request *commonv1.SelfAccessReviewSpec) error {
	answer, err := managementv1.NewSelfSubjectAccessReviewServiceClient(client).CreateSelfSubjectAccessReview(ctx,
		&managementv1.CreateSelfSubjectAccessReviewRequest{SelfSubjectAccessReview: &managementv1.SelfSubjectAccessReview{Spec: request}})
	if err != nil {
		return err
	}
	verdict, outcome := "no", ErrReported
	if answer.GetStatus().GetAllowed() {
		verdict, outcome = "yes", nil
	}
	if err := in.print(answer, []string{verdict + ": " + answer.GetStatus().GetReason()}); err != nil {
		return err
	}
	return outcome
}

func whoCanCommand() *cobra.Command {
	return defineReview(&cobra.Command{
		Use:     "who-can VERB RESOURCE [NAME]",
		Short:   "List everyone who may do something, and why",
		Long:    "List everyone who may do something, and why. A team stands for its own keys;\nits members are listed as users.\n\n" + resourceHelp,
		Example: "  garret access who-can delete team ops\n  garret access who-can get sharedsecrets pager --namespace ops",
	}, whoCan).Command
}

func whoCan(ctx context.Context, in *invocation, client *remote.Client, request *commonv1.SelfAccessReviewSpec) error {
	answer, err := corev1.NewResourceAccessReviewServiceClient(client).CreateResourceAccessReview(ctx,
		&corev1.CreateResourceAccessReviewRequest{ResourceAccessReview: &corev1.ResourceAccessReview{Spec: &corev1.ResourceAccessReviewSpec{
			ResourceAttributes: request.GetResourceAttributes(), NonResourceAttributes: request.GetNonResourceAttributes(),
		}}})
	if err != nil {
		return err
	}
	rows := [][]string{{"KIND", "NAME", "REASON"}}
	for _, grantee := range answer.GetStatus().GetGrantees() {
		if grantee.GetTeam() != "" {
			rows = append(rows, []string{"team", grantee.GetTeam(), grantee.GetReason()})
		} else {
			rows = append(rows, []string{"user", grantee.GetUser(), grantee.GetReason()})
		}
	}
	return in.print(answer, rows...)
}
