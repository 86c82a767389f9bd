package cli

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/prompt"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	authv1 "github.com/garret-io/garret/gen/garret/auth/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const newLinkHint = "An administrator can make a new link with: garret user invite NAME"

// withPassword returns the key of a new session.
func (l *login) withPassword(ctx context.Context, target remote.Target) (string, error) {
	target.Key = ""
	client, err := l.dialer().Dial(target)
	if err != nil {
		return "", err
	}
	defer client.Close()
	// Nobody should type a password only to learn that the server is down or not trusted.
	if _, err := grpc_health_v1.NewHealthClient(client).Check(ctx, &grpc_health_v1.HealthCheckRequest{}); err != nil {
		return "", err
	}
	if l.username == "" {
		return "", UsageError(l.Command, errors.New("say who you are with --username or --access-key-stdin"))
	}
	password, err := l.readPassword(ctx, "Password for "+display.Plain(l.username))
	if err != nil {
		return "", err
	}
	return l.signIn(ctx, target, l.username, password)
}

func (l *login) signIn(ctx context.Context, target remote.Target, username, password string) (string, error) {
	target.Key = ""
	client, err := l.dialer().Dial(target)
	if err != nil {
		return "", err
	}
	defer client.Close()
	answer, err := authv1.NewAuthServiceClient(client).PasswordLogin(ctx, &authv1.PasswordLoginRequest{Username: username, Password: password})
	return answer.GetAccessKey(), hintIfUnauthenticated(err, "Forgotten your password? "+newLinkHint)
}

// redeem sets a password with the key of a link, and returns the key of a new session.
func (l *login) redeem(ctx context.Context, target remote.Target) (string, error) {
	client, err := l.dialer().Dial(target)
	if err != nil {
		return "", err
	}
	defer client.Close()
	self, err := askSelf(ctx, client)
	if err != nil {
		return "", hintIfUnauthenticated(err, "A link works once, and only until it expires. "+newLinkHint)
	}
	user := self.GetStatus().GetUser()
	password, err := l.choosePassword(ctx, user.GetUsername())
	if err != nil {
		return "", err
	}
	_, err = managementv1.NewUserServiceClient(client).UpdateUserProfile(ctx, &managementv1.UpdateUserProfileRequest{
		Name: user.GetName(), Profile: &managementv1.UserProfile{Metadata: &commonv1.ObjectMeta{Name: user.GetName()}, Password: password},
	})
	if status.Code(err) == codes.InvalidArgument {
		return "", display.WithHint(err, "The link still works: run the command again, with another password.")
	} else if err != nil {
		return "", hintIfUnauthenticated(err, newLinkHint)
	}
	key, err := l.signIn(ctx, target, user.GetUsername(), password)
	if err != nil {
		return "", display.WithHint(fmt.Errorf("your password is set, but signing in failed: %w", err),
			"To try again, run: garret login "+display.ShellWord(target.Server)+" --username "+display.ShellWord(user.GetUsername()))
	}
	return key, nil
}

func (l *login) choosePassword(ctx context.Context, username string) (string, error) {
	password, err := l.readPassword(ctx, "New password for "+display.Plain(username))
	if err != nil || l.passwordStdin {
		return password, err
	}
	again, err := l.readPassword(ctx, "The same again")
	if err == nil && again != password {
		err = display.WithHint(errors.New("the passwords differ"), "The link still works: run the command again.")
	}
	return password, err
}

func (l *login) readPassword(ctx context.Context, question string) (string, error) {
	read := prompt.Hidden
	if l.passwordStdin {
		read = prompt.Piped
	}
	password, err := read(ctx, question)
	switch {
	case errors.Is(err, prompt.ErrNoTerminal):
		err = display.WithHint(fmt.Errorf("cannot ask for a password: %w", err), "Pipe it in, and add --password-stdin.")
	case err == nil && password == "":
		err = errors.New("the password is empty")
	}
	return password, err
}

func hintIfUnauthenticated(err error, hint string) error {
	if status.Code(err) == codes.Unauthenticated {
		return display.WithHint(err, hint)
	}
	return err
}
