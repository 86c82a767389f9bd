package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

var errEmptyName = errors.New("the name is empty")

// Group returns a command that only holds others, and fails on any other word.
func Group(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:                        name,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		Args:                       cobra.ArbitraryArgs,
		// A mistyped command matters more than the flags that were meant for it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(group *cobra.Command, args []string) error {
			if len(args) == 0 {
				return group.Help()
			}
			err := fmt.Errorf("%s has no command %q", group.CommandPath(), args[0])
			if near := group.SuggestionsFor(args[0]); len(near) > 0 {
				return display.WithHint(err, "Did you mean "+strings.Join(near, " or ")+"?")
			}
			return UsageError(group, err)
		},
	}
	group.AddCommand(members...)
	return group
}

// UsageError points from a mistake in the command line to the command's help.
func UsageError(command *cobra.Command, err error) error {
	return display.WithHint(err, "For help, run: "+command.CommandPath()+" --help")
}

// takes words a wrong number of arguments without quoting them, since one may be a secret.
func takes(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if check(command, args) != nil {
			return UsageError(command, errors.New("usage: "+command.UseLine()))
		}
		return nil
	}
}

// refuseEmptyFlags catches a shell variable that was not set. With the default
// in its place, --resource "$X" would make a key with no limit.
func refuseEmptyFlags(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if value := flag.Value.String(); value == "" || value == "[]" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
