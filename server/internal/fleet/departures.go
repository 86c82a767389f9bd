package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
)

// departure is kept by the UID of a deleted user or team, until no cluster has
// a binding for them. It is stored before the deletion, so no crash loses it.
type departure struct {
	Group   string `json:"group"`
	Subject string `json:"subject,omitempty"`
	// Clusters has the UIDs of those that have yet to be searched.
	Clusters []string `json:"clusters"`
}

func (f *Feature) noteDeparture(ctx context.Context, leaver *resource.Object) error {
	noted := &departure{Group: authz.TeamGroup(leaver.Meta().GetName())}
	if user := resource.As[*v1.User](leaver); user != nil {
		noted.Group, noted.Subject = authz.UserGroup(leaver.Meta().GetName()), user.GetSpec().GetSubject()
	}
	for object := range f.clusters.All() {
		if statusOf(object).GetId() != "" {
			noted.Clusters = append(noted.Clusters, object.Meta().GetUid())
		}
	}
	if len(noted.Clusters) == 0 {
		return nil
	}
	return f.departures.Change(ctx, leaver.Meta().GetUid(), func(*departure) *departure { return noted })
}

// departed returns those who have gone, and whom a cluster's bindings may still name.
func (f *Feature) departed(m *member) (found map[string]*departure) {
	for uid, noted := range f.departures.All() {
		if namesake := f.Directory.Namesake(noted.Group); slices.Contains(noted.Clusters, m.uid) && (namesake == nil || namesake.Meta().GetUid() != uid) {
			if found == nil {
				found = map[string]*departure{}
			}
			found[uid] = noted
		}
	}
	return found
}

// Departed returns the groups whose bindings in a cluster were meant for someone who has been deleted.
func (f *Feature) Departed(name string) (groups []string) {
	if m := f.current()[name]; m != nil {
		for _, noted := range f.departed(m) {
			groups = append(groups, noted.Group)
		}
	}
	return groups
}

func (s *steward) unbindDeparted(ctx context.Context) error {
	gone := s.departed(s.member)
	if len(gone) == 0 {
		return nil
	}
	groups, subjects := map[string]bool{}, map[string]bool{}
	for _, noted := range gone {
		groups[noted.Group], subjects[noted.Subject] = true, true
	}
	err := s.session.Unbind(ctx, func(binding *rbacv1.RoleBinding, subject rbacv1.Subject) bool {
		switch {
		case binding.Namespace == "" && cluster.IsManaged(binding): // the plan decides those
			return false
		case subject.Kind == rbacv1.UserKind: // outside spaces, the same name may come from the cluster's own sign-in
			return subjects[subject.Name] && cluster.IsSpace(s.session.Namespace(binding.Namespace))
		}
		return subject.Kind == rbacv1.GroupKind && groups[subject.Name]
	})
	if err != nil {
		return s.mention(ctx, "removing the bindings of deleted users and teams", err)
	}
	for uid := range gone {
		err = errors.Join(err, s.settle(ctx, uid, func(searched string) bool { return searched == s.member.uid }))
	}
	return err
}

// unbindStrangers is for a cluster that is new to Garret. If it was once forced
// out, its spaces are still shared, and nobody has noted who left since.
func (s *steward) unbindStrangers(ctx context.Context) error {
	ctx, cancel := s.session.Bound(ctx)
	defer cancel()
	if !slices.ContainsFunc(s.session.Namespaces(), cluster.IsSpace) {
		return nil
	}
	return s.mention(ctx, "removing the bindings of deleted users and teams", s.session.Unbind(ctx, func(binding *rbacv1.RoleBinding, subject rbacv1.Subject) bool {
		if subject.Kind != rbacv1.GroupKind || !authz.IsDerived(subject.Name) || strings.HasSuffix(subject.Name, ":*") || !cluster.IsSpace(s.session.Namespace(binding.Namespace)) {
			return false
		}
		namesake := s.Directory.Namesake(subject.Name)
		return namesake == nil || namesake.Meta().GetCreationTimestamp().GetSeconds() > binding.CreationTimestamp.Unix()
	}))
}

// settle takes clusters out of a departure.
func (f *Feature) settle(ctx context.Context, uid string, done func(cluster string) bool) error {
	return f.departures.Change(ctx, uid, func(current *departure) *departure {
		if current == nil || !slices.ContainsFunc(current.Clusters, done) {
			return current
		}
		next := *current
		if next.Clusters = slices.DeleteFunc(slices.Clone(current.Clusters), done); len(next.Clusters) == 0 {
			return nil
		}
		return &next
	})
}
