package main

import (
	"fmt"
	"strconv"
)

const (
	apiVersion = "management.loft.sh/v1"
	teamsPath  = "/apis/" + apiVersion + "/teams"
	namePrefix = "crew-" // sorts before the default team, which lists do not count
	shardLabel = "shard"
	// shards is how many values of the label the first -teams teams share, so that each selects 1%.
	shards = 100
)

// team holds what every client puts in a Team.
type team struct {
	name, shard              string
	displayName, description string
	owner                    string
	users, groups            []string
}

// team makes up the nth team. It is about 1 KB as the server returns it.
func (o options) team(n int) team {
	t := team{
		name:        teamName(n),
		shard:       o.shardOf(n),
		displayName: fmt.Sprint("Product group ", n),
		description: fmt.Sprintf("Builds and runs service %d, answers its pager, and keeps its preview and staging spaces within budget.", n),
		owner:       fmt.Sprint("lead-", n),
		groups:      []string{"engineering", fmt.Sprint("product-group-", n)},
	}
	for i := range 8 {
		t.users = append(t.users, fmt.Sprintf("developer-%d-%d", n, i))
	}
	return t
}

func teamName(n int) string { return fmt.Sprintf("%s%06d", namePrefix, n) }

// shardOf scatters a shard over the names. Teams past the first -teams go into
// new shards, so that a shard's size stays the same.
func (o options) shardOf(n int) string { return "s" + strconv.Itoa(n/o.teams*shards+n%shards) }

// displayNamePatch is the merge patch that watchers see the effect of.
func displayNamePatch(text string) []byte {
	return fmt.Appendf(nil, `{"spec":{"displayName":%q}}`, text)
}
