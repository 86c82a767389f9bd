package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/test/internal/kube/daemon"
)

const (
	// retryPause is the mean time that a refused client waits. A straight one adds
	// some of its last latency, so that a slow machine has time left for controllers.
	retryPause = 50 * time.Millisecond
	// roundPatience only turns a round that never fills the budget into a failure.
	roundPatience = 5 * time.Minute
)

// loyalties say, for each round in turn, how many refusals the straight clients
// take in the first space before they try others. So they reach the slices that
// give up headroom never, after, during or before the move.
var loyalties = []int{math.MaxInt, 2, 4, 1, 8, 3, 6}

// A contest has clients compete for an owner's budget. The first half of them go through the proxy.
type contest struct {
	*owner

	refusal     string // what the first half must be told
	beforeRound func(ctx context.Context, round int) error

	admins             []*restClient   // by cluster
	clients            [][]*restClient // by contender, and then by cluster
	pods, slices       *tally
	refusals, failures atomic.Int64
}

// A race is the state of one round.
type race struct {
	first, loyalty    int
	created, finished atomic.Int64
}

func (c *contest) prepare(ctx context.Context, contenders int) (err error) {
	if c.admins, err = dialAll(ctx, c.straight); err != nil {
		return err
	}
	for i := range contenders {
		clients, err := dialAll(ctx, [][]*rest.Config{c.through, c.straight}[2*i/contenders])
		if err != nil {
			return err
		}
		c.clients = append(c.clients, clients)
	}
	if c.pods, err = c.tally(ctx, podsPath, onePod); err != nil {
		return err
	}
	if c.slices, err = c.tally(ctx, quotasPath, podsAllowed); err != nil {
		return err
	}
	// A new namespace lacks its ServiceAccount, and a quota limits nothing until it has a status.
	return c.inEachSpace(func(admin *restClient, space int) error {
		path := namespacesPath + "/" + c.space(space)
		return errors.Join(admin.awaitText(ctx, path+"/serviceaccounts", `"name":"default"`, true), admin.awaitText(ctx, path+"/resourcequotas", `"used":`, true))
	})
}

// dialAll returns clients that have connected, and that hang up when the context ends.
func dialAll(ctx context.Context, configs []*rest.Config) (clients []*restClient, err error) {
	for _, config := range configs {
		c, err := newRESTClient(config)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, c.close)
		if err := c.call(ctx, http.MethodGet, "/version", nil); err != nil {
			return nil, err
		}
		clients = append(clients, c)
	}
	return clients, nil
}

func (c *contest) inEachSpace(do func(admin *restClient, space int) error) (err error) {
	for space := 0; space < c.spaces && err == nil; space++ {
		err = do(c.admins[c.clusterOf(space)], space)
	}
	return err
}

// round begins just after the last one's pods were deleted, and returns the most
// that existed at once. None is deleted meanwhile, so that is exact over two clusters too.
func (c *contest) round(ctx context.Context, serial int) (most int, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundPatience)
	defer cancel()
	if c.beforeRound != nil {
		if err := c.beforeRound(ctx, serial); err != nil {
			return 0, err
		}
	}
	r := &race{first: serial + 1, loyalty: loyalties[serial%len(loyalties)]}
	clients, clientCtx := errgroup.WithContext(ctx)
	for i := range c.clients {
		clients.Go(func() error { return c.contend(clientCtx, r, i) })
	}
	if err := clients.Wait(); err != nil {
		return 0, fmt.Errorf("with %d of %d pods created: %w", r.created.Load(), podBudget, err)
	}
	if err := errors.Join(c.pods.await(ctx, atLeast(int(r.created.Load()))), c.checkSlices(ctx)); err != nil {
		return 0, err
	}
	if err := c.inEachSpace(func(admin *restClient, space int) error {
		return admin.call(ctx, http.MethodDelete, c.podsIn(space), nil)
	}); err != nil {
		return 0, err
	}
	if err := c.pods.await(ctx, none); err != nil {
		return 0, err
	}
	return c.pods.takePeak()
}

// contend creates pods until it has found the budget full. A straight client goes on until all have.
func (c *contest) contend(ctx context.Context, r *race, client int) error {
	space, refused, finished, proxied := r.first, 0, false, 2*client < len(c.clients)
	for int(r.finished.Load()) < len(c.clients) && (!proxied || !finished) {
		full, began := r.created.Load() >= podBudget, time.Now()
		err := c.clients[client][c.clusterOf(space)].postText(ctx, c.podsIn(space), anyPod)
		switch answer, answered := errors.AsType[*daemon.StatusError](err); {
		case err == nil:
			r.created.Add(1)
			continue
		case !answered:
			return err
		case answer.Code == http.StatusConflict, answer.Code == http.StatusTooManyRequests, answer.Code == http.StatusServiceUnavailable:
			c.failures.Add(1)
		case answer.Code != http.StatusForbidden, proxied && !strings.Contains(err.Error(), c.refusal):
			return fmt.Errorf("an answer is not the budget's refusal: %w", err)
		default:
			c.refusals.Add(1)
			if refused++; proxied || full || refused >= r.loyalty {
				space += 1 + rand.N(c.spaces-1)
			}
			if full && !finished {
				finished = true
				r.finished.Add(1)
			}
		}
		longest := 2 * retryPause
		if !proxied {
			longest += min(4*time.Since(began), 5*time.Second)
		}
		if err := pause(ctx, rand.N(longest)); err != nil {
			return err
		}
	}
	return nil
}

// checkSlices fails if they have added up to more than the budget. One cluster's
// watch may lag behind another's, so over two clusters the excess must still be there.
func (c *contest) checkSlices(ctx context.Context) error {
	most, err := c.slices.takePeak()
	if err == nil && most > podBudget && len(c.admins) > 1 {
		most, err = c.slicesAtOnce(ctx)
	}
	if err == nil && most > podBudget {
		err = fmt.Errorf("the slices have added up to %d pods", most)
	}
	return err
}

// slicesAtOnce reads the slices until two readings agree.
func (c *contest) slicesAtOnce(ctx context.Context) (int, error) {
	for last := []int(nil); ; {
		var each []int
		var sum int
		err := c.inEachSpace(func(admin *restClient, space int) error {
			if err := admin.call(ctx, http.MethodGet, namespacesPath+"/"+c.space(space)+"/resourcequotas/garret-budget", nil); err != nil {
				return err
			}
			var quota tallied
			err := json.Unmarshal(admin.answer.Bytes(), &quota)
			each, sum = append(each, podsAllowed(&quota)), sum+podsAllowed(&quota)
			return err
		})
		if err != nil || slices.Equal(each, last) {
			return sum, err
		}
		last = each
	}
}
