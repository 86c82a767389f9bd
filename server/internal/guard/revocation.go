package guard

import (
	"context"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authn"
	"github.com/garret-io/garret/server/internal/authz"
)

// sweepInterval bounds how long an idle stream outlives its credential. A busy one is checked before each message.
const sweepInterval = 250 * time.Millisecond

var (
	errRescoped    = apierrors.NewResourceExpired("your access has changed; list again")
	errRegenerated = apierror.Unavailable("the user's tokenGeneration has been raised; resume from the last version received")
)

// Run ends the streams whose credentials have ended, until the context ends.
func (g *Guard) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			now := g.Clock.Now()
			for key := range g.open.Range {
				stream, _ := key.(*guardedStream)
				stream.recheck(now)
			}
		case <-ctx.Done():
			return
		}
	}
}

// recheck costs a few loads unless something that the caller rests on has changed.
func (s *guardedStream) recheck(now time.Time) {
	earlier := s.latest.Load()
	if !earlier.Stale(now) {
		return
	}
	current, err := s.guard.renew(s.call.Request.Header, earlier)
	if err != nil {
		s.end(err)
		return
	}
	s.latest.CompareAndSwap(earlier, current)
}

func (g *Guard) renew(header http.Header, earlier *authz.Caller) (*authz.Caller, error) {
	current, err := g.Authenticator.Authenticate(header)
	if err == nil {
		current, err = authn.Impersonate(current, header)
	}
	regenerated := func(now, then *authz.Rights) bool {
		return now.User.GetSpec().GetTokenGeneration() != then.User.GetSpec().GetTokenGeneration()
	}
	switch {
	case err != nil:
		return nil, err
	case regenerated(current.Real, earlier.Real), regenerated(current.Rights, earlier.Rights):
		return nil, errRegenerated
	case !current.Follows(earlier):
		return nil, errRescoped
	}
	return current, nil
}
