package fleet

import (
	"context"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/schema"
)

// gatePatience is how long a request waits for the steward to catch up.
const gatePatience = 5 * time.Second

// standing is how far a cluster's RBAC lags behind its plan.
type standing struct {
	session            *cluster.Session
	replanned, rebound <-chan struct{} // either makes it stale

	since           time.Time
	rolesLag        bool
	missing, excess sets.Set[string] // groups that lack a binding, or have one too many
	departed        map[string]*departure
}

func (f *Feature) standingOf(m *member, session *cluster.Session) *standing {
	if known := m.standing.Load(); known != nil && known.session == session && !isClosed(known.replanned) && !isClosed(known.rebound) {
		return known
	}
	s := &standing{
		session: session, replanned: f.replanned.Next(), rebound: session.GrantsChanged.Next(),
		since: time.Now(), missing: sets.New[string](), excess: sets.New[string](),
	}
	s.departed = f.departed(m)
	wanted := f.plan(m.name)
	s.rolesLag = rolesLag(session, wanted)
	bound := map[string]sets.Set[string]{}
	for _, binding := range session.BindingsIn("") {
		if cluster.IsManaged(binding) {
			bound[binding.Name] = sets.New(authz.GroupsAmong(binding.Subjects)...)
			s.excess.Insert(bound[binding.Name].Clone().Delete(wanted.subjects[binding.Name]...).UnsortedList()...)
		}
	}
	for name, groups := range wanted.subjects {
		s.missing.Insert(sets.New(groups...).Difference(bound[name]).UnsortedList()...)
	}
	m.standing.Store(s)
	return s
}

// rolesLag reports whether one of Garret's roles is missing, out of date or withdrawn.
func rolesLag(session *cluster.Session, wanted *plan) bool {
	planned := sets.New[string]()
	for _, object := range wanted.roles {
		planned.Insert(object.Content.GetName())
		if role := session.ClusterRole(object.Content.GetName()); role == nil || !isForeign(role) && !object.Matches(role) {
			return true
		}
	}
	return slices.ContainsFunc(session.ClusterRoles(), func(role *rbacv1.ClusterRole) bool { return cluster.IsManaged(role) && !planned.Has(role.Name) })
}

// objection says why someone would get more from the cluster than is theirs, or is "".
func (s *standing) objection(who cluster.Identity) string {
	for _, noted := range s.departed {
		if noted.Subject == who.User || slices.Contains(who.Groups, noted.Group) {
			return "it may still have bindings for the deleted " + authz.Describe(noted.Group)
		}
	}
	if s.excess.HasAny(who.Groups...) {
		return "it still has a binding that has been withdrawn"
	}
	return ""
}

// IdentityOf returns who a cluster is told that someone is.
func IdentityOf(rights *authz.Rights) cluster.Identity {
	return cluster.Identity{User: rights.Subject(), Groups: rights.ClusterGroups()}
}

// Enter returns the session through which someone may act in a cluster. It
// waits a moment for grants that are on their way, and lets nobody in while the
// cluster would give them more than they hold.
func (f *Feature) Enter(ctx context.Context, name string, rights *authz.Rights) (*cluster.Session, error) {
	m, err := f.memberNamed(name)
	if err != nil {
		return nil, err
	}
	session, err := m.Session(ctx)
	if err != nil {
		return nil, err
	}
	if statusOf(f.object(m)).GetId() == "" { // no steward has looked at what an earlier connection left
		if err := f.AwaitPolicies(ctx, name); err != nil {
			return nil, err
		}
	}
	for who, began := IdentityOf(rights), time.Now(); ; {
		now := f.standingOf(m, session)
		objection, patience := now.objection(who), gatePatience-time.Since(began)
		if objection == "" {
			// What has not come by then may never come, and must not slow every request.
			if patience = min(patience, gatePatience-time.Since(now.since)); patience <= 0 || !now.rolesLag && !now.missing.HasAny(who.Groups...) {
				return session, nil
			}
		} else if patience <= 0 {
			return nil, authz.Forbidden(schema.Action{}, "%s cannot use cluster %q yet: %s", rights, name, objection)
		}
		select {
		case <-now.replanned:
		case <-now.rebound:
		case <-time.After(patience):
		case <-session.Context().Done():
			return nil, context.Cause(session.Context())
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// AwaitPolicies returns once a cluster is known to enforce Garret's admission policies, without which it gets no space.
func (f *Feature) AwaitPolicies(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 4*gatePatience)
	defer cancel()
	if f.changed.Await(ctx, func() bool { return statusOf(f.clusters.Lookup("", name)).GetPhase() == phaseInitialized }) != nil {
		return cluster.Fail("", "Garret has not finished setting it up; see the status of its Cluster").Of(name)
	}
	return nil
}
