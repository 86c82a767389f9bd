package sleepmode

import (
	"errors"
	"slices"
	"strings"

	"github.com/garret-io/garret/server/internal/schema"
)

// IgnoreHeader keeps a request from counting as activity, if it is "true".
const IgnoreHeader = "X-Sleep-Mode-Ignore"

const (
	keyIgnoreAll           = Prefix + "ignore-all"
	keyIgnoreGroups        = Prefix + "ignore-groups"
	keyIgnoreVerbs         = Prefix + "ignore-verbs"
	keyIgnoreResources     = Prefix + "ignore-resources"
	keyIgnoreResourceVerbs = Prefix + "ignore-resource-verbs"
	keyIgnoreResourceNames = Prefix + "ignore-resource-names"
	keyIgnoreVClusters     = Prefix + "ignore-vclusters"
	keyIgnoreConnections   = Prefix + "ignore-active-connections"
	// Loft's manual spells it so.
	keyIgnoreConntections = Prefix + "ignore-active-conntections"
)

func (s *Settings) checkIgnores() {
	for _, key := range []string{keyIgnoreAll, keyIgnoreVClusters, keyIgnoreConnections, keyIgnoreConntections} {
		s.flag(key)
	}
	for _, key := range []string{keyIgnoreResourceVerbs, keyIgnoreResourceNames} {
		if slices.ContainsFunc(items(s.annotations[key]), func(item string) bool { return !strings.Contains(item, "=") }) {
			s.fault(key, errors.New("must be a list such as pods=a b,deployments.apps=c"))
		}
	}
}

// Ignores reports whether a space's annotations keep an action by someone in some groups from counting as activity.
func Ignores(annotations map[string]string, action schema.Action, groups []string) bool {
	s := Settings{annotations: annotations}
	names := func(key, value string) bool {
		return slices.ContainsFunc(items(annotations[key]), func(item string) bool {
			resource, values, _ := strings.Cut(item, "=")
			return namesResource(resource, action) && schema.Includes(strings.Fields(values), value)
		})
	}
	return s.flag(keyIgnoreAll) || action.InVirtualCluster() && s.flag(keyIgnoreVClusters) ||
		schema.Includes(items(annotations[keyIgnoreVerbs]), action.Verb) ||
		slices.ContainsFunc(items(annotations[keyIgnoreGroups]), func(group string) bool { return slices.Contains(groups, group) }) ||
		slices.ContainsFunc(items(annotations[keyIgnoreResources]), func(resource string) bool { return namesResource(resource, action) }) ||
		names(keyIgnoreResourceVerbs, action.Verb) || names(keyIgnoreResourceNames, action.Name)
}

// IgnoresConnections reports whether an open exec or port-forward counts only when it begins.
func IgnoresConnections(annotations map[string]string) bool {
	s := Settings{annotations: annotations}
	return s.flag(keyIgnoreConnections) || s.flag(keyIgnoreConntections)
}

func items(list string) []string {
	found := strings.FieldsFunc(list, func(char rune) bool { return char == ',' || char == '\n' })
	for i := range found {
		found[i] = strings.TrimSpace(found[i])
	}
	return slices.DeleteFunc(found, func(item string) bool { return item == "" })
}

// namesResource takes the core group's pods as "pods", "pods." or "pods.core".
func namesResource(text string, action schema.Action) bool {
	resource, group, _ := strings.Cut(strings.TrimSpace(text), ".")
	return resource == action.Resource && (group == action.Group || group == "core" && action.Group == "")
}
