package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/session"
	authv1 "github.com/garret-io/garret/gen/garret/auth/v1"
)

// loginKey is the type of the keys that signing in makes.
const loginKey = "Login"

func logoutCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:   "logout",
		Short: "End the session",
		Long: `End the session, here and on the server. An access key that you signed in with
is only forgotten, and goes on working.`,
		Args: takes(cobra.NoArgs),
	}, logout).Command
}

func logout(ctx context.Context, in *invocation, _ []string) error {
	if in.Flags().Changed("kubeconfig") {
		return display.WithHint(errors.New("a kubeconfig is not a session"), "To end its key, run: garret key revoke NAME")
	}
	path, current, err := in.loadSession()
	if err != nil {
		return err
	}
	if current.Key == "" {
		in.notef("You were not signed in.")
		return nil
	}
	// First, so that the secret leaves this machine even if the server is down.
	if err := os.Remove(path); err != nil {
		return err
	}
	if err := in.endSession(ctx, current); err != nil {
		return display.WithHint(err, "It is gone from this machine. To end it, sign in and run: garret key revoke "+display.ShellWord(current.KeyName))
	}
	in.notef("Signed out of %s.", current.Server)
	if current.KeyType != loginKey {
		in.notef("The access key %s has not been revoked.", current.KeyName)
	}
	return nil
}

// endSession has the server delete a key that signing in made.
func (in *invocation) endSession(ctx context.Context, ended session.Session) error {
	if ended.KeyType != loginKey {
		return nil
	}
	client, err := in.dialer().Dial(ended.Target)
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = authv1.NewAuthServiceClient(client).Logout(ctx, &authv1.LogoutRequest{})
	if err != nil && status.Code(err) != codes.Unauthenticated { // which means that it has ended already
		return fmt.Errorf("the session's key %s may still work: %w", ended.KeyName, err)
	}
	return nil
}
