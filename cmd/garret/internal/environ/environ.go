// Package environ lets variables stand in for flags: --data-dir is
// GARRET_DATA_DIR. A flag that was given wins, and an empty variable is unset.
package environ

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// Fill sets those of the named flags that the command has and was not given.
func Fill(flags *pflag.FlagSet, names ...string) (err error) {
	for _, name := range names {
		variable := "GARRET_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if flag, value := flags.Lookup(name), os.Getenv(variable); flag != nil && !flag.Changed && value != "" {
			if bad := flag.Value.Set(value); bad != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, bad))
			}
		}
	}
	return err
}

// FillAll is [Fill] for every flag.
func FillAll(flags *pflag.FlagSet) error {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return Fill(flags, names...)
}
