package sandbox

import (
	"context"
	"log/slog"
	"sync"
)

// Pool bounds how many children run at once, in all and for one tenant.
type Pool struct {
	logger    *slog.Logger
	running   chan struct{}
	perTenant int

	mu     sync.Mutex
	shares map[string]*share
}

type share struct {
	running chan struct{}
	callers int
}

// NewPool returns a pool. The logger is told of children that crash.
func NewPool(total, perTenant int, logger *slog.Logger) *Pool {
	return &Pool{logger: logger, running: make(chan struct{}, total), perTenant: perTenant, shares: map[string]*share{}}
}

// enter takes the tenant's own place first, so that its backlog never stands in the common queue.
func (p *Pool) enter(ctx context.Context, tenant string) (leave func(), err error) {
	own := p.count(tenant, 1)
	select {
	case own <- struct{}{}:
		select {
		case p.running <- struct{}{}:
			return func() {
				<-p.running
				<-own
				p.count(tenant, -1)
			}, nil
		case <-ctx.Done():
			<-own
		}
	case <-ctx.Done():
	}
	p.count(tenant, -1)
	return nil, context.Cause(ctx)
}

func (p *Pool) count(tenant string, callers int) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	own := p.shares[tenant]
	if own == nil {
		own = &share{running: make(chan struct{}, p.perTenant)}
		p.shares[tenant] = own
	}
	if own.callers += callers; own.callers == 0 {
		delete(p.shares, tenant)
	}
	return own.running
}
