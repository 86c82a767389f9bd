package container

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// anyZone stands for every zone that the caller is let into.
const anyZone = "-"

// place is a project in a zone, as one caller sees it.
type place struct {
	*door

	caller *authz.Caller
	// projectID is as the request spelt it.
	projectID, zone string
	// owner is nil if there is no such project.
	owner *authz.Rights
	// foreign says that the caller must not learn whether the project exists, unless it has shared something with them.
	foreign bool
}

type addressed interface {
	GetProjectId() string
	GetZone() string
}

// enter finds the project and the one zone of a request.
func (d *door) enter(ctx context.Context, request addressed) (*place, error) {
	if request.GetZone() == anyZone {
		return nil, apierror.BadRequest("this method needs one zone; %q is for lists", anyZone)
	}
	return d.enterAny(ctx, request)
}

// enterToChange is for the methods that begin an operation.
func (d *door) enterToChange(ctx context.Context, request addressed) (*place, error) {
	if err := authz.CallerOf(ctx).Require(authz.ActionOn(schema.VerbCreate, d.Tasks.Tasks, nil), nil); err != nil {
		return nil, err
	}
	return d.enter(ctx, request)
}

// enterAny also takes [anyZone].
func (d *door) enterAny(ctx context.Context, request addressed) (*place, error) {
	p := &place{door: d, caller: authz.CallerOf(ctx), projectID: request.GetProjectId(), zone: request.GetZone()}
	if p.projectID == "" || p.projectID == anyZone {
		return nil, apierror.BadRequest("the project must be the name of a user or a team")
	}
	if p.zone != anyZone && (p.caller.Directory.Clusters.Lookup("", p.zone) == nil || !p.caller.Admitted(p.zone)) {
		return nil, apierror.BadRequest("zone %q is not a connected cluster that %s is let into", p.zone, p.caller.Rights)
	}
	candidates := p.namesakes()
	switch known := slices.DeleteFunc(slices.Clone(candidates), p.isStranger); {
	case len(known) > 1:
		return nil, apierror.BadRequest("project %q is both a user and a team; write user:%[1]s or team:%[1]s", p.projectID)
	case len(known) == 1:
		p.owner = known[0]
	case len(candidates) > 0:
		p.owner, p.foreign = candidates[0], true
	default:
		p.foreign = true
	}
	return p, nil
}

// namesakes returns the user and then the team that the project's id may mean.
func (p *place) namesakes() (found []*authz.Rights) {
	kind, name, explicit := strings.Cut(p.projectID, ":")
	if !explicit {
		name = kind
	}
	if user := p.caller.Directory.User(name); user != nil && (!explicit || kind == "user") {
		found = append(found, user)
	}
	if team := p.caller.Directory.Team(name); team != nil && (!explicit || kind == "team") {
		found = append(found, team)
	}
	return found
}

func (p *place) isStranger(owner *authz.Rights) bool {
	directory := p.caller.Directory
	kind := directory.Users
	if owner.Team != nil {
		kind = directory.Teams
	}
	return !directory.Review(p.caller.Rights, authz.ActionOn(schema.VerbGet, kind, owner.Meta())).Allowed()
}

// mayList asks what the guards would ask of a list of a kind.
func (p *place) mayList(ctx context.Context, kind *resource.Kind) error {
	action := authz.ActionOn(schema.VerbList, kind, nil)
	if kind.GetInCluster() && p.zone != anyZone {
		action.Cluster = p.zone
	}
	_, err := p.caller.Authorize(ctx, action)
	return err
}

// lists says whether an object belongs in a list that [place.mayList] has allowed.
func (p *place) lists(object *resource.Object) bool {
	return p.caller.Sight(object.Kind).Clearance(object) != resource.Hidden
}

// mayGet asks what the guards would ask of a read of an object, which need not exist.
func (p *place) mayGet(ctx context.Context, kind *resource.Kind, meta *commonv1.ObjectMeta) error {
	_, err := p.caller.Authorize(ctx, authz.ActionOn(schema.VerbGet, kind, meta))
	return err
}

// denied names the permission as Google would.
func (p *place) denied(permission string) error {
	return authz.Forbidden(schema.Action{}, "%s lacks container.%s for projects/%s, or there is no such project; a project is oneself or one's team",
		p.caller.Rights, permission, p.projectID)
}

// missing is the answer for something that is absent, or out of the caller's sight.
func (p *place) missing(collection, verb, name string) error {
	if p.foreign {
		return p.denied(collection + "." + verb)
	}
	return errNotFound(p.path(p.zone, collection, name))
}

func (p *place) path(zone, collection, name string) string {
	return fmt.Sprintf("projects/%s/zones/%s/%s/%s", p.projectID, zone, collection, name)
}

func (p *place) link(zone, collection, name string) string {
	return p.URL + prefix + "v1/" + p.path(zone, collection, name)
}

// zones returns the Clusters that the request is about, by name.
func (p *place) zones() (found []*resource.Object) {
	for cluster := range p.caller.Directory.Clusters.All() {
		if p.spans(cluster.Meta().GetName()) {
			found = append(found, cluster)
		}
	}
	return found
}

func (p *place) spans(zone string) bool {
	return zone == p.zone || p.zone == anyZone && p.caller.Admitted(zone)
}

// spaceFor names the space of a new cluster. The UID keeps a stranger from
// taking the name beforehand, and a later namesake of the project from meeting it.
func (p *place) spaceFor(name string) string {
	sum := sha256.Sum256([]byte(p.owner.Meta().GetUid() + "/" + name))
	return fmt.Sprintf("vcluster-%s-%x", name, sum[:5])
}
