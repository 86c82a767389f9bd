// Package answers gathers the answers to apps' parameters from flags, a file and
// the terminal. They stay text as it was typed, for the server to convert and
// check. Any of them may be a password, so no error quotes one.
package answers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/prompt"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const typePassword = "password"

// Sheet holds the answers for the apps of one command. A later answer replaces an earlier one.
type Sheet struct {
	apps      []*managementv1.App
	given     map[string]map[string]string // by app and variable
	upgrading bool
}

// New returns a sheet without answers.
func New(apps ...*managementv1.App) *Sheet {
	s := &Sheet{given: map[string]map[string]string{}}
	for _, app := range apps {
		if s.given[nameOf(app)] == nil {
			s.apps, s.given[nameOf(app)] = append(s.apps, app), map[string]string{}
		}
	}
	return s
}

func nameOf(app *managementv1.App) string { return app.GetMetadata().GetName() }

// only returns a view of the sheet for one of its apps, or nil.
func (s *Sheet) only(name string) *Sheet {
	at := slices.IndexFunc(s.apps, func(app *managementv1.App) bool { return nameOf(app) == name })
	if at < 0 {
		return nil
	}
	return &Sheet{apps: s.apps[at : at+1], given: s.given}
}

func (s *Sheet) parameters(yield func(app string, parameter *managementv1.AppParameter) bool) {
	for _, app := range s.apps {
		for _, parameter := range app.GetSpec().GetParameters() {
			if !yield(nameOf(app), parameter) {
				return
			}
		}
	}
}

func (s *Sheet) variables() (variables []string) {
	for _, parameter := range s.parameters {
		variables = append(variables, parameter.GetVariable())
	}
	return slices.Compact(slices.Sorted(slices.Values(variables)))
}

// put answers every app that has the variable.
func (s *Sheet) put(variable, answer string) error {
	if !slices.Contains(s.variables(), variable) {
		return s.errUnknown(variable)
	}
	for app, parameter := range s.parameters {
		if parameter.GetVariable() == variable {
			s.given[app][variable] = answer
		}
	}
	return nil
}

// plainName stops where a name would, since {password:secret} makes the secret part of a key.
var plainName = regexp.MustCompile(`^[\w.-]*`)

func (s *Sheet) errUnknown(variable string) error {
	return display.WithHint(fmt.Errorf("there is no parameter %q", plainName.FindString(variable)),
		"The parameters are: "+cmp.Or(strings.Join(s.variables(), ", "), "none"))
}

// Set takes VARIABLE=ANSWER, or APP:VARIABLE=ANSWER for one app alone.
func (s *Sheet) Set(assignment string) error {
	variable, answer, found := strings.Cut(assignment, "=")
	if !found || !utf8.ValidString(assignment) {
		return errors.New("it takes VARIABLE=ANSWER, in UTF-8")
	}
	if app, rest, found := strings.Cut(variable, ":"); found && s.only(app) != nil {
		return s.only(app).put(rest, answer)
	}
	return s.put(variable, answer)
}

// Keep starts from the answers of a release, as far as its app still asks for them.
// Passwords are left to the server, which alone knows them.
func (s *Sheet) Keep(earlier string) error {
	s.upgrading = true
	root, err := parse(earlier)
	if err == nil {
		err = s.read("", root, false)
	}
	for app, parameter := range s.parameters {
		if parameter.GetType() == typePassword {
			delete(s.given[app], parameter.GetVariable())
		}
	}
	return err
}

// Complete asks at the terminal for the answers that are required and have no default.
func (s *Sheet) Complete(ctx context.Context) error {
	var missing []string
	for app, parameter := range s.parameters {
		variable := parameter.GetVariable()
		if !parameter.GetRequired() || cmp.Or(s.given[app][variable], parameter.GetDefaultValue()) != "" ||
			s.upgrading && parameter.GetType() == typePassword {
			continue
		}
		answer, err := ask(ctx, app, parameter)
		if errors.Is(err, prompt.ErrNoTerminal) {
			missing = append(missing, variable+" of "+app)
		} else if err != nil {
			return err
		}
		s.given[app][variable] = answer
	}
	if len(missing) > 0 {
		return display.WithHint(fmt.Errorf("required parameters have no answer: %s", strings.Join(missing, ", ")),
			"Give them with --set VARIABLE=ANSWER or --parameters FILE, or run this at a terminal.")
	}
	return nil
}

func ask(ctx context.Context, app string, parameter *managementv1.AppParameter) (answer string, err error) {
	read, question := prompt.Visible, cmp.Or(parameter.GetLabel(), parameter.GetVariable())+" for "+app
	switch {
	case parameter.GetType() == typePassword:
		read = prompt.Hidden
	case parameter.GetType() == "boolean":
		question += " (true, false)"
	case len(parameter.GetOptions()) > 0:
		question += " (" + strings.Join(parameter.GetOptions(), ", ") + ")"
	}
	for answer == "" && err == nil {
		answer, err = read(ctx, display.Plain(question))
	}
	return answer, err
}

// For returns an app's answers in the form that a task takes.
func (s *Sheet) For(app string) string {
	given := maps.Clone(s.given[app])
	maps.DeleteFunc(given, func(_, answer string) bool { return answer == "" })
	if len(given) == 0 {
		return ""
	}
	text, _ := json.Marshal(given) //nolint:errchkjson // strings cannot fail
	return string(text)
}
