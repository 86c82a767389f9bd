// Package secrets owns shared secrets.
package secrets

import (
	"context"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Declare adds the package's kinds to an engine.
// admit judges each write for the features that refer to secrets.
func Declare(engine *resource.Engine, admit func(ctx context.Context, old, next *v1.SharedSecret, write *resource.Write) error) *resource.Kind {
	return resource.Declare(engine, resource.Rules[*v1.SharedSecret]{
		Routes: rpc.Gateway(v1.RegisterSharedSecretServiceHandlerClient, v1.NewSharedSecretServiceClient),
		Admit:  admit,
	})
}
