package answers

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Read takes a YAML mapping of answers, or Loft's `apps: [{name, parameters}]`.
// Such a list may serve several commands, so other apps in it are only returned.
func (s *Sheet) Read(document string) (otherApps []string, err error) {
	root, err := parse(document)
	if err != nil {
		return nil, err
	}
	list := root["apps"]
	if len(root) != 1 || list.Kind != yaml.SequenceNode {
		return nil, s.read("", root, true)
	}
	var sections []struct {
		Name       string
		Parameters mapping
		Rest       map[string]yaml.Node `yaml:",inline"`
	}
	errShape := errors.New("each of apps must have a name and a mapping of parameters, and nothing else")
	if list.Decode(&sections) != nil {
		return nil, errShape
	}
	for _, section := range sections {
		if section.Name == "" || len(section.Rest) > 0 {
			return nil, errShape
		}
		if view := s.only(section.Name); view == nil {
			otherApps = append(otherApps, section.Name)
		} else if err := view.read("", section.Parameters, true); err != nil {
			return nil, fmt.Errorf("the app %s: %w", section.Name, err)
		}
	}
	return otherApps, nil
}

// mapping keeps its values as they were typed. YAML's own reading would make 1.1 of the version 1.10.
type mapping = map[string]yaml.Node

var lineNumber = regexp.MustCompile(`line \d+`)

func parse(document string) (root mapping, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(document)); ; {
		var next mapping
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil: // its text could quote a password
			problem := `it is not a YAML mapping, such as "size: 3"`
			if line := lineNumber.FindString(err.Error()); line != "" {
				problem += "; see " + line
			}
			return nil, errors.New(problem)
		case root != nil && next != nil:
			return nil, errors.New("it holds more than one YAML document")
		case next != nil:
			root = next
		}
	}
}

// read descends only towards variables, which bounds what aliases can expand to.
// Unless it is strict, it passes over whatever answers none.
func (s *Sheet) read(prefix string, values mapping, strict bool) error {
	variables := s.variables()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		variable, value := prefix+key, values[key]
		if value.Kind == yaml.AliasNode {
			value = *value.Alias
		}
		encloses := slices.ContainsFunc(variables, func(inner string) bool { return strings.HasPrefix(inner, variable+".") })
		var inner mapping
		var err error
		switch declared := slices.Contains(variables, variable); {
		case !declared && !encloses:
			err = s.errUnknown(variable)
		case value.ShortTag() == "!!null":
		case declared && value.Kind == yaml.ScalarNode:
			err = s.put(variable, value.Value)
		case !encloses:
			err = fmt.Errorf("%s must be a single value; quote one that begins with { or [", variable)
		case value.Decode(&inner) != nil:
			err = fmt.Errorf("%s must be a mapping that has no key twice", variable)
		default:
			err = s.read(variable+".", inner, strict)
		}
		if err != nil && strict {
			return err
		}
	}
	return nil
}
