package resource

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/storage"
)

// reference names one incarnation of an object, which may be gone.
type reference struct {
	kind     *Kind
	key, uid string
}

func (r reference) String() string { return r.kind.GetPlural() + "/" + r.key }

func (o *Object) reference() reference { return reference{o.Kind, o.key, o.Meta().GetUid()} }

func (r reference) resolve() *Object {
	if object := r.kind.objects.Get(r.key); object != nil && object.Meta().GetUid() == r.uid {
		return object
	}
	return nil
}

// ownerOf reports false for an owner that Garret cannot look for, such as one of a kind it does not store.
func (e *Engine) ownerOf(dependent *Object, owner *commonv1.OwnerReference) (reference, bool) {
	kind := e.kindNamed(owner.GetApiVersion(), owner.GetKind())
	if kind == nil || kind.GetInCluster() || kind.GetNamespaced() && !dependent.Kind.GetNamespaced() {
		return reference{}, false
	}
	return reference{kind, kind.key(Address{Namespace: dependent.Meta().GetNamespace(), Name: owner.GetName()}), owner.GetUid()}, true
}

// dependents returns the objects whose references lead to a UID.
func (e *Engine) dependents(uid string) []*Object { return e.Find(ownerTerm(uid)) }

func (o *Object) mayBeGarbage() bool {
	return len(o.Meta().GetOwnerReferences()) > 0 || o.Meta().GetDeletionTimestamp() != nil
}

// seekGarbage queues whatever an earlier leader may have left undone.
func (e *Engine) seekGarbage() {
	for _, kind := range e.kinds {
		for object := range kind.All() {
			if object.mayBeGarbage() {
				e.garbage.Add(object.reference())
			}
		}
	}
}

// noticeGarbage queues whatever a change may have made collectable.
func (k *Kind) noticeGarbage(change storage.Change[*Object]) {
	if next := change.New; next != nil && next.mayBeGarbage() {
		k.engine.garbage.Add(next.reference())
	}
	old := change.Old
	if old == nil {
		return
	}
	if change.New == nil || change.New.Meta().GetUid() != old.Meta().GetUid() {
		k.engine.garbage.Add(old.reference())
	}
	for _, owner := range old.Meta().GetOwnerReferences() {
		if found, ok := k.engine.ownerOf(old, owner); ok {
			k.engine.garbage.Add(found)
		}
	}
}

// collect does what an object's state asks for, as an owner or as a dependent.
func (e *Engine) collect(ctx context.Context, subject reference) error {
	object := subject.resolve()
	switch {
	case object == nil:
		for _, dependent := range e.dependents(subject.uid) {
			e.garbage.Add(dependent.reference())
		}
	case object.awaits(metav1.FinalizerOrphanDependents):
		for _, dependent := range e.dependents(subject.uid) {
			if err := disown(ctx, dependent, []string{subject.uid}); err != nil {
				return err
			}
		}
		return release(ctx, object, metav1.FinalizerOrphanDependents)
	case object.awaits(metav1.FinalizerDeleteDependents):
		return e.collectInForeground(ctx, object)
	case object.Meta().GetDeletionTimestamp() == nil:
		return e.collectDependent(ctx, object)
	}
	return nil
}

func (e *Engine) collectInForeground(ctx context.Context, owner *Object) error {
	blocked := false
	for _, dependent := range e.dependents(owner.Meta().GetUid()) {
		if dependent.Meta().GetDeletionTimestamp() == nil {
			e.garbage.Add(dependent.reference())
		}
		blocked = blocked || e.blocks(dependent, owner) && !e.waitsFor(dependent, owner, map[*Object]bool{})
	}
	if blocked {
		return nil
	}
	return release(ctx, owner, metav1.FinalizerDeleteDependents)
}

func (e *Engine) blocks(dependent, owner *Object) bool {
	return slices.ContainsFunc(dependent.Meta().GetOwnerReferences(), func(named *commonv1.OwnerReference) bool {
		found, ok := e.ownerOf(dependent, named)
		return ok && found == owner.reference() && named.GetBlockOwnerDeletion()
	})
}

// waitsFor finds cycles of foreground deletions, whose members would wait for ever.
func (e *Engine) waitsFor(waiter, awaited *Object, seen map[*Object]bool) bool {
	if seen[waiter] || !waiter.awaits(metav1.FinalizerDeleteDependents) {
		return false
	}
	seen[waiter] = true
	return slices.ContainsFunc(e.dependents(waiter.Meta().GetUid()), func(dependent *Object) bool {
		return e.blocks(dependent, waiter) && (dependent.reference() == awaited.reference() || e.waitsFor(dependent, awaited, seen))
	})
}

// collectDependent deletes an object whose owners are all gone or going.
func (e *Engine) collectDependent(ctx context.Context, dependent *Object) error {
	meta := dependent.Meta()
	asked := deletion{verb: schema.VerbDelete, only: func(current *Object) bool { return current.Version == dependent.Version }}
	var lost []string
	for _, named := range meta.GetOwnerReferences() {
		found, ok := e.ownerOf(dependent, named)
		if !ok {
			continue
		}
		if owner := found.resolve(); owner == nil {
			lost = append(lost, found.uid)
		} else if owner.awaits(metav1.FinalizerDeleteDependents) {
			lost, asked.policy = append(lost, found.uid), metav1.DeletePropagationForeground
		}
	}
	switch len(lost) {
	case 0:
		return nil
	case len(meta.GetOwnerReferences()):
		_, _, err := dependent.Kind.delete(ctx, AddressOf(meta), asked)
		return apierror.IgnoreNotFound(err) // if it changed instead, it is in the queue again
	}
	return disown(ctx, dependent, lost)
}

func (o *Object) awaits(finalizer string) bool {
	return o.Meta().GetDeletionTimestamp() != nil && slices.Contains(o.Meta().GetFinalizers(), finalizer)
}

func disown(ctx context.Context, dependent *Object, owners []string) error {
	return dependent.Kind.Amend(ctx, dependent, func(next schema.Object) {
		meta := next.GetMetadata()
		meta.OwnerReferences = slices.DeleteFunc(meta.GetOwnerReferences(), func(owner *commonv1.OwnerReference) bool {
			return slices.Contains(owners, owner.GetUid())
		})
	})
}

func release(ctx context.Context, owner *Object, finalizer string) error {
	return owner.Kind.Amend(ctx, owner, func(next schema.Object) {
		meta := next.GetMetadata()
		meta.Finalizers = slices.DeleteFunc(meta.GetFinalizers(), func(name string) bool { return name == finalizer })
	})
}
