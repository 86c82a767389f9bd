package resource

import (
	"context"
	"errors"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/storage"
)

// Access is what the caller of a request may do. The guards have checked the
// request as a whole; the engine asks again about the very objects it touches.
type Access interface {
	// Allow refuses a verb on an object, unless the caller holds it.
	Allow(verb string, object *Object) error
	// Admit has the last word on what a write changes.
	Admit(ctx context.Context, write *Write) error
	// Author is recorded with the caller's changes.
	Author() storage.Author
	// Sight says which objects of a kind the caller may get.
	Sight(kind *Kind) Sight
}

// Write is a change that is about to be stored.
type Write struct {
	Kind *Kind
	Old  *Object       // nil for a creation
	Next schema.Object // nil for a deletion
}

// Sight is one caller's view of one kind.
type Sight interface {
	Clearance(object *Object) Clearance
}

// Clearance says how much of an object a caller may read.
type Clearance int

// Each clearance includes those before it. None reaches write-only fields.
const (
	Hidden Clearance = iota - 1
	Public           // no secret
	Reader = Clearance(commonv1.Secrecy_SECRECY_READERS)
	Editor = Clearance(commonv1.Secrecy_SECRECY_EDITORS)
)

type accessKey struct{}

// WithAccess returns a context whose requests have the given rights.
func WithAccess(ctx context.Context, access Access) context.Context {
	return context.WithValue(ctx, accessKey{}, access)
}

// AsServer returns a context for Garret's own writes, which need no permission
// and leave an object's author as it is.
func AsServer(ctx context.Context) context.Context { return WithAccess(ctx, serverAccess{}) }

func accessOf(ctx context.Context) (Access, error) {
	if access, ok := ctx.Value(accessKey{}).(Access); ok {
		return access, nil
	}
	return nil, errors.New("a request reached the engine without passing the guards")
}

type serverAccess struct{}

func (serverAccess) Allow(string, *Object) error         { return nil }
func (serverAccess) Admit(context.Context, *Write) error { return nil }
func (serverAccess) Author() storage.Author              { return storage.Author{} }
func (serverAccess) Sight(*Kind) Sight                   { return serverAccess{} }
func (serverAccess) Clearance(*Object) Clearance         { return Editor }
