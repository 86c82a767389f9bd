package render

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/garret-io/garret/server/internal/sandbox"
)

const (
	// A child takes no more orders once it has waited, worked or lived this long.
	// So each order has most of the limits, and other tenants get their turn.
	childIdle = time.Second
	childBusy = time.Second
	childAge  = 10 * time.Second

	// patience is how long an order waits for a tenant's first child before it starts a second.
	patience = 500 * time.Millisecond
	// runawayPause is how long an order that ran into a limit is not tried again.
	runawayPause = time.Minute
)

var limits = sandbox.Limits{Time: time.Minute, CPU: 5 * time.Second, Memory: 512 << 20, Output: 1 << 10}

// lane leads one tenant's orders to its children.
type lane struct {
	calls         chan *call
	first, second chan struct{} // each is full while a child runs
	users         int
}

type call struct {
	order
	digest digest
	done   chan outcome
}

type outcome struct {
	outputs [][]byte
	err     error
}

func (r *Runner) run(ctx context.Context, tenant string, given order) ([][]byte, error) {
	if given.isLiteral() {
		return given.Templates, nil
	}
	own := &call{order: given, digest: given.digest(tenant), done: make(chan outcome, 1)}
	if err := r.runaway(own); err != nil {
		return nil, err
	}
	if err := r.submit(ctx, tenant, own); err != nil {
		return nil, err
	}
	select {
	case result := <-own.done:
		return result.outputs, result.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (r *Runner) runaway(c *call) error {
	remembered, _ := r.runaways.Get(c.digest)
	err, _ := remembered.(error)
	return err
}

// submit hands a call to a waiting child, or starts one for it.
func (r *Runner) submit(ctx context.Context, tenant string, own *call) error {
	way := r.use(tenant, 1)
	defer r.use(tenant, -1)
	start := func(place chan struct{}) {
		r.use(tenant, 1)
		go func() { // not under the caller's context, since the child goes on to serve others
			defer r.use(tenant, -1)
			r.serve(context.WithoutCancel(ctx), tenant, way, own)
			<-place
		}()
	}
	var second chan struct{}
	impatient := time.After(patience)
	for {
		select {
		case way.calls <- own:
		case way.first <- struct{}{}:
			start(way.first)
		case second <- struct{}{}:
			start(second)
		case <-impatient:
			second = way.second
			continue
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		return nil
	}
}

func (r *Runner) use(tenant string, users int) *lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	way := r.lanes[tenant]
	if way == nil {
		way = &lane{calls: make(chan *call), first: make(chan struct{}, 1), second: make(chan struct{}, 1)}
		r.lanes[tenant] = way
	}
	if way.users += users; way.users == 0 {
		delete(r.lanes, tenant)
	}
	return way
}

// serve runs one child, which has one call at a time. So a limit is the fault of that call alone.
func (r *Runner) serve(ctx context.Context, tenant string, way *lane, first *call) {
	if err := r.runaway(first); err != nil {
		first.done <- outcome{err: err}
		return
	}
	child := &feeder{calls: way.calls, current: first}
	_, err := renderJob.Run(ctx, r.pool, sandbox.Call{Tenant: tenant, Limits: limits, Handler: child}, struct{}{})
	if child.current == nil {
		return
	}
	err = fmt.Errorf("rendering the templates: %w", err)
	if !child.began.IsZero() {
		r.runaways.Add(child.current.digest, err, runawayPause)
	}
	child.current.done <- outcome{err: err}
}

// feeder takes a child's answer to one order, and replies with the next.
type feeder struct {
	mu            sync.Mutex
	calls         <-chan *call
	current       *call
	began, handed time.Time
	busy          time.Duration
}

func (f *feeder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.began.IsZero() {
		f.began = time.Now()
	} else {
		var given answer
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4*maxOutput)).Decode(&given); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		f.current.done <- given.outcome()
		f.busy += time.Since(f.handed)
		if f.current = f.next(r.Context()); f.current == nil {
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	f.handed = time.Now()
	if err := json.NewEncoder(w).Encode(f.current.order); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func (f *feeder) next(ctx context.Context) *call {
	if f.busy > childBusy || time.Since(f.began) > childAge {
		return nil
	}
	select {
	case next := <-f.calls:
		return next
	case <-time.After(childIdle):
	case <-ctx.Done():
	}
	return nil
}
