package cli

import "cmp"

// userOrTeam is a pair of flags, of which at most one is given.
type userOrTeam struct{ user, team string }

func (u *userOrTeam) addFlags(in *invocation, userUsage, teamUsage string) {
	in.Flags().StringVar(&u.user, "user", "", userUsage)
	in.Flags().StringVar(&u.team, "team", "", teamUsage)
	in.MarkFlagsMutuallyExclusive("user", "team")
	in.completeFlag("user", in.fromServer(userNames))
	in.completeFlag("team", in.fromServer(teamNames))
}

func (u *userOrTeam) kind() string {
	if u.team != "" {
		return "team"
	}
	return "user"
}

func (u *userOrTeam) name() string { return cmp.Or(u.team, u.user) }

func (u *userOrTeam) String() string { return u.kind() + " " + u.name() }
