package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/garret-io/garret/cmd/garret/internal/connector"
	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// errNotReady is the one refusal after which the server keeps the token.
var errNotReady = errors.New("the cluster is not ready")

// connection holds the flags of a cluster to be connected.
type connection struct {
	kubeconfig, context   string
	server, tlsServerName string
	adminUser             string
	dryRun                bool
}

func clusterConnectCommand() *cobra.Command {
	var c connection
	in := define(&cobra.Command{
		Use:        "connect NAME --context CONTEXT",
		SuggestFor: []string{"add", "create"},
		Short:      "Connect a cluster, or replace its credentials",
		Long: `Connect a cluster, or replace its credentials. With a context of your own
kubeconfig, this makes the ServiceAccount kube-system/garret, binds it to
cluster-admin, and hands the server a token, which the server renews. Your own
credentials stay here.`,
		Example: `  garret cluster connect prod --context prod-admin --dry-run
  garret cluster connect dev --context kind-dev --server https://dev-control-plane:6443`,
		Args: takes(cobra.ExactArgs(1)),
	}, c.connect)
	flags := in.Flags()
	flags.StringVar(&c.context, "context", "", "`name` of the context in which you administer the cluster")
	flags.StringVar(&c.kubeconfig, "cluster-kubeconfig", "", "`file` with that context (default: $KUBECONFIG or ~/.kube/config)")
	flags.StringVar(&c.server, "server", "", "`URL` at which Garret reaches the cluster (default: the context's)")
	flags.StringVar(&c.tlsServerName, "tls-server-name", "", "`name` that Garret expects in the cluster's certificate (default: the context's, or the URL's host)")
	flags.StringVar(&c.adminUser, "admin-user", "", "`name` of a user who is to administer the cluster")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the objects, and change nothing")
	cobra.CheckErr(in.MarkFlagRequired("context")) // fails only for a flag that is not defined
	in.completeFlag("admin-user", in.fromServer(userNames))
	return in.Command
}

func (c *connection) connect(ctx context.Context, in *invocation, args []string) error {
	name := args[0]
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return errors.New("a cluster's name has lower-case letters, digits, dashes and dots, with a letter or digit at each end")
	}
	caller, err := connector.LoadContext(c.kubeconfig, c.context)
	if err != nil {
		return err
	}
	route, err := connector.NewRoute(caller, c.server, c.tlsServerName)
	if err != nil {
		return err
	}
	if caller.Insecure {
		in.notef("Warning: the context %s does not verify the cluster's certificate, so Garret cannot either.", c.context)
	}
	if c.dryRun {
		in.notef("These would be applied in the context %s, with the binding as the account's owner. Garret would dial %s.", c.context, route.Server())
		manifest, err := connector.Manifest()
		if err == nil {
			_, err = io.WriteString(in.OutOrStdout(), manifest)
		}
		return err
	}

	client, err := in.connectIfAllowed(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	identity, err := connector.New(in.dialer().Tune(caller))
	if err != nil {
		return err
	}
	earlier := statusOf(ctx, client, name)
	token, err := identity.Install(ctx)
	if err == nil {
		err = c.handOver(ctx, client, name, route, token)
	}
	if err != nil {
		c.cleanUp(ctx, in, identity, err)
		return err
	}
	in.notef("Connected the cluster %s at %s.", name, route.Server())
	if now := statusOf(ctx, client, name); now.GetLastError() != "" && now.GetLastError() != earlier.GetLastError() {
		in.notef("Warning: %s", describeTrouble(now))
	}
	in.notef("Try: garret cluster list")
	return nil
}

// statusOf returns nil if there is no such cluster, or the caller may not read it.
func statusOf(ctx context.Context, client *remote.Client, name string) *managementv1.ClusterStatus {
	cluster, _ := managementv1.NewClusterServiceClient(client).GetCluster(ctx, &commonv1.GetRequest{Name: name})
	return cluster.GetStatus()
}

// connectIfAllowed finds out before the cluster is touched.
func (in *invocation) connectIfAllowed(ctx context.Context) (*remote.Client, error) {
	explain := func(err error) error {
		if in.Flags().Changed("kubeconfig") {
			return display.WithHint(err, "--kubeconfig is for Garret's own API. The cluster's file goes with --cluster-kubeconfig.")
		}
		return err
	}
	client, err := in.connect()
	if err != nil {
		return nil, explain(err)
	}
	answer, err := reviewSelf(ctx, client, &commonv1.SelfAccessReviewSpec{
		ResourceAttributes: &commonv1.ResourceAttributes{Verb: "create", Group: "management.loft.sh", Resource: "clusterconnect"},
	})
	switch {
	case err != nil:
		err = explain(err)
	case !answer.GetStatus().GetAllowed():
		err = fmt.Errorf("you may not connect clusters: %s", answer.GetStatus().GetReason())
	default:
		return client, nil
	}
	client.Close()
	return nil, err
}

func (c *connection) handOver(ctx context.Context, client *remote.Client, name string, route connector.Route, token string) error {
	kubeconfig, err := route.Kubeconfig(token)
	if err != nil {
		return err
	}
	answer, err := managementv1.NewClusterConnectServiceClient(client).CreateClusterConnect(ctx, &managementv1.CreateClusterConnectRequest{
		ClusterConnect: &managementv1.ClusterConnect{
			Metadata: &commonv1.ObjectMeta{Name: name},
			Spec:     &managementv1.ClusterConnectSpec{Config: kubeconfig, AdminUser: c.adminUser},
		},
	})
	switch outcome := answer.GetStatus(); {
	case !outcome.GetFailed():
		return err
	case outcome.GetReason() == "NotReady":
		return display.WithHint(fmt.Errorf("%w: %s", errNotReady, outcome.GetMessage()), "The server goes on trying. To follow that, run: garret cluster list")
	default:
		return display.WithHint(fmt.Errorf("the server cannot use the cluster at %s: %s", route.Server(), outcome.GetMessage()),
			"If Garret reaches the cluster at another address than you do, give that with --server.")
	}
}

// cleanUp leaves no administrator's account behind, unless the server may have come to rely on it.
func (c *connection) cleanUp(ctx context.Context, in *invocation, identity *connector.Connector, cause error) {
	if errors.Is(cause, errNotReady) {
		return
	}
	switch status.Code(cause) {
	case codes.DeadlineExceeded, codes.Unavailable, codes.Canceled, codes.Internal:
		in.notef("The server may have stored the token, so the account stays.")
	default:
		err := identity.Undo(context.WithoutCancel(ctx))
		if err == nil {
			return
		}
		in.notef("Warning: %v", err)
	}
	in.notef("Try again, or remove the account with: %s --context %s", connector.RemoveCommand, display.ShellWord(c.context))
}
