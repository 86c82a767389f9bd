package authz

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// Complete implements [resource.Access]: it gives an object its owner.
func (c *Caller) Complete(write *resource.Write) {
	owner, _ := sharingOf(write.Next)
	if write.Old == nil {
		if owner == nil {
			setOwner(write.Next, &commonv1.UserOrTeam{User: c.User.GetMetadata().GetName(), Team: c.Team.GetMetadata().GetName()})
		}
		return
	}
	// A patch that names a team is merged with an owner who is a user, or the other way round.
	switch old, _ := sharingOf(write.Old.Message); {
	case owner == nil:
		setOwner(write.Next, proto.CloneOf(old))
	case owner.GetUser() == "" || owner.GetTeam() == "":
	case owner.GetUser() == old.GetUser():
		owner.User = ""
	case owner.GetTeam() == old.GetTeam():
		owner.Team = ""
	}
}

// Admit implements [resource.Access], with the rules that hold for every kind.
func (c *Caller) Admit(ctx context.Context, write *resource.Write) error {
	if write.Next == nil {
		return nil
	}
	if err := limitSharing(write); err != nil {
		return err
	}
	c.warnOfDeparted(ctx, write)
	owner, rules := sharingOf(write.Next)
	if write.Old == nil { // its creator could own it, and so may share it in any way
		return c.Require(ActionOn(schema.VerbCreate, write.Kind, write.Next.GetMetadata()), nil)
	}
	oldOwner, oldRules := sharingOf(write.Old.Message)
	if GroupOf(owner) != GroupOf(oldOwner) {
		if err := c.mayShare(ownership, write.Old, "spec.owner"); err != nil {
			return err
		}
	}
	for _, rule := range rules {
		if !slices.ContainsFunc(oldRules, func(old *commonv1.Access) bool { return accessWithin(rule, old) }) {
			if err := c.mayShare(rule, write.Old, "spec.access"); err != nil {
				return err
			}
		}
	}
	// An object goes with the last of its owners, so dropping one can delete it just as adding one can.
	before, after := write.Old.Meta().GetOwnerReferences(), write.Next.GetMetadata().GetOwnerReferences()
	if len(after) > 0 && (!each(after, before, equal) || !each(before, after, equal)) {
		return c.Allow(schema.VerbDelete, write.Old)
	}
	return nil
}

// limitSharing keeps the cost of every later decision on the object small.
func limitSharing(write *resource.Write) error {
	const maxRules, maxWords = 100, 32
	_, rules := sharingOf(write.Next)
	path, name := field.NewPath("spec", "access"), write.Next.GetMetadata().GetName()
	if len(rules) > maxRules {
		return write.Kind.Invalid(name, field.TooMany(path, len(rules), maxRules))
	}
	for i, rule := range rules {
		if count := max(len(rule.GetVerbs()), len(rule.GetSubresources())); count > maxWords {
			return write.Kind.Invalid(name, field.TooMany(path.Index(i), count, maxWords))
		}
	}
	return nil
}

func (c *Caller) mayShare(rule *commonv1.Access, object *resource.Object, through string) error {
	for action := range actionsOfAccess(rule, object) {
		if !c.Holds(action, object) {
			return Forbidden(action, "%s cannot change %s in this way: that takes the right to %s", c.Rights, through, DescribeAction(action))
		}
	}
	return nil
}

func accessWithin(inner, outer *commonv1.Access) bool {
	return len(added(outer.GetVerbs(), inner.GetVerbs()))+len(added(outer.GetSubresources(), inner.GetSubresources())) == 0 &&
		len(added(outer.GetUsers(), inner.GetUsers()))+len(added(outer.GetTeams(), inner.GetTeams())) == 0
}

func setOwner(object schema.Object, owner *commonv1.UserOrTeam) {
	if spec, ok := resource.SpecOf(object).(shared); ok && owner != nil {
		message := spec.ProtoReflect()
		message.Set(message.Descriptor().Fields().ByName("owner"), protoreflect.ValueOfMessage(owner.ProtoReflect()))
	}
}

func (c *Caller) warnOfDeparted(ctx context.Context, write *resource.Write) {
	name := write.Next.GetMetadata().GetName()
	for _, group := range mentions(write.Next) {
		itself := write.Kind == c.Directory.Users && group == UserGroup(name) || write.Kind == c.Directory.Teams && group == TeamGroup(name)
		if IsDerived(group) && !itself && c.Directory.Departed(group) {
			rpc.CallOf(ctx).Warn(fmt.Sprintf("%s has been deleted; whoever is next given that name gets what %s %q grants to it",
				Describe(group), write.Kind.Singular(), name))
		}
	}
}
