package keda

import (
	"context"
	"slices"
	"strings"
	"time"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
)

// The fields of a spec that give parameters.
const (
	sourceEnv         = "env"
	sourceConfigMap   = "configMapTargetRef"
	sourceSecret      = "secretTargetRef"
	sourceVault       = "hashiCorpVault"
	sourceAzure       = "azureKeyVault"
	sourceGCP         = "gcpSecretManager"
	sourceAWS         = "awsSecretManager"
	sourceToken       = "boundServiceAccountToken"
	sourcePodIdentity = "podIdentity"
)

// value is what a source gave.
type value struct {
	text string
	// expires is set for what was issued for this very read, such as a token or a certificate.
	expires time.Time
}

// entry is one way to one parameter.
type entry struct {
	parameter, source string
	item              any // its part of the spec
	read              func(context.Context, *resolver) (value, error)
}

func entriesFor[Item interface{ GetParameter() string }](source string, items []Item, read func(*resolver, context.Context, Item) (value, error)) []entry {
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{item.GetParameter(), source, item, func(ctx context.Context, r *resolver) (value, error) { return read(r, ctx, item) }}
	}
	return entries
}

// entriesOf lists all in KEDA's order, in which the later overrides the earlier.
func entriesOf(spec *kedav1.TriggerAuthenticationSpec) []entry {
	return slices.Concat(
		entriesFor(sourceEnv, spec.GetEnv(), (*resolver).fromEnv),
		entriesFor(sourceConfigMap, spec.GetConfigMapTargetRef(), (*resolver).fromConfigMap),
		entriesFor(sourceSecret, spec.GetSecretTargetRef(), (*resolver).fromSecret),
		entriesFor(sourceVault, spec.GetHashiCorpVault().GetSecrets(), (*resolver).fromVault),
		entriesFor(sourceAzure, spec.GetAzureKeyVault().GetSecrets(), (*resolver).fromAzure),
		entriesFor(sourceGCP, spec.GetGcpSecretManager().GetSecrets(), (*resolver).fromGCP),
		entriesFor(sourceAWS, spec.GetAwsSecretManager().GetSecrets(), (*resolver).fromAWS),
		entriesFor(sourceToken, spec.GetBoundServiceAccountToken(), (*resolver).fromServiceAccount),
		entriesFor(sourcePodIdentity, rolesOf(spec.GetPodIdentity()), (*resolver).fromPodIdentity),
	)
}

// decisive returns the last entry of each parameter, by name. The others are
// never read, so none of them can stand in for one that fails.
func decisive(spec *kedav1.TriggerAuthenticationSpec) []entry {
	entries := entriesOf(spec)
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.parameter, b.parameter) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.parameter == b.parameter })
}
