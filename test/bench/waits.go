package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/garret-io/garret/test/internal/kube"
)

// This file times what budgets and sleep make people wait for.

const (
	stoppedLimit = 2 * time.Second
	wakeLimit    = time.Second
	// replicas is more than a slice has, unless it has just had them.
	replicas = podBudget - 2
)

func measureSavings(ctx context.Context, o options) (lines []fleetLine, err error) {
	err = withFleet(ctx, o, func(f *fleet) error {
		var measures []func(context.Context) ([]fleetLine, error)
		if slices.Contains(o.rows, "waits") {
			measures = append(measures, f.moveCost, f.stoppedDeployments, f.wakes)
		}
		if slices.Contains(o.rows, "idle") {
			measures = append(measures, f.idleCost)
		}
		lines, err = measureLines(ctx, measures...)
		return err
	}, kube.WithAudit())
	return lines, err
}

// A scene is an owner in one cluster, with connected clients and a watch on their pods.
type scene struct {
	*owner

	admin, user *restClient
	pods        *tally
}

func (f *fleet) newScene(ctx context.Context, name string, spaces, pods int) (*scene, error) {
	o, err := f.newOwner(ctx, name, spaces, pods)
	if err != nil {
		return nil, err
	}
	clients, err := dialAll(ctx, slices.Concat(o.straight, o.through))
	if err != nil {
		return nil, err
	}
	s := &scene{owner: o, admin: clients[0], user: clients[1]}
	s.pods, err = o.tally(ctx, podsPath, onePod)
	return s, err
}

func (s *scene) deployments(space int) string {
	return "/apis/apps/v1/namespaces/" + s.space(space) + "/deployments"
}

func (s *scene) deploy(ctx context.Context, space, replicas int) error {
	return s.admin.postText(ctx, s.deployments(space), fmt.Sprintf(`{"metadata":{"name":"web"},"spec":{"replicas":%d,
		"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":%s}}}`, replicas, podSpec))
}

func (s *scene) scale(ctx context.Context, space, replicas int) error {
	return s.admin.call(ctx, http.MethodPatch, s.deployments(space)+"/web", fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
}

// timed runs steps up to the first that fails.
func timed(steps ...func() error) (time.Duration, error) {
	began := time.Now()
	for _, step := range steps {
		if err := step(); err != nil {
			return 0, err
		}
	}
	return time.Since(began), nil
}

func waitLines(title string, took []time.Duration, afterBackOff, backOff, limit time.Duration) []fleetLine {
	slices.Sort(took)
	line := func(which string, wait time.Duration) fleetLine {
		return fleetLine{title: title + ", " + which, unit: milliseconds, through: figure{value: float64(wait)}, atMost: float64(limit)}
	}
	return []fleetLine{line("median", took[len(took)/2]), line("slowest", took[len(took)-1]), line(fmt.Sprintf("after %s of refusals", backOff), afterBackOff)}
}

// moveCost has a budget of one pod, which is created twice in one space and then twice in the other.
func (f *fleet) moveCost(ctx context.Context) ([]fleetLine, error) {
	s, err := f.newScene(ctx, "mover", 2, 1)
	if err != nil {
		return nil, err
	}
	charged, err := s.tally(ctx, quotasPath, podsCharged)
	if err != nil {
		return nil, err
	}
	var took [2][]time.Duration
	create := func(serial int) error {
		space := serial / 2
		wait, err := timed(func() error { return s.user.postText(ctx, s.podsIn(space), anyPod) })
		if err != nil {
			return err
		}
		took[serial%2] = append(took[serial%2], wait)
		return errors.Join(charged.await(ctx, atLeast(1)), s.admin.call(ctx, http.MethodDelete, s.podsIn(space), nil), charged.await(ctx, none))
	}
	if err := create(0); err != nil { // now it is known where the room lies
		return nil, err
	}
	took[0] = nil
	moved, err := f.movesDuring(ctx, func() (err error) {
		for serial := 0; serial < 2*f.samples && err == nil; serial++ {
			err = create(serial + 2)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if int(moved.count) < f.samples {
		return nil, fmt.Errorf("%d changes of space took only %.0f moves", f.samples, moved.count)
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	return []fleetLine{
		{title: "Create a pod whose slice has room, median", unit: milliseconds, through: percentile(took[1], 50), unlimited: true},
		{title: "Create a pod whose slice must grow first, median", unit: milliseconds, through: percentile(took[0], 50), unlimited: true},
		{title: "A move keeps its slices closed, mean", unit: milliseconds, through: figure{value: float64(moved.mean())}, unlimited: true},
	}, nil
}

// stoppedDeployments scales one space's Deployment after the other, straight at the cluster.
func (f *fleet) stoppedDeployments(ctx context.Context) ([]fleetLine, error) {
	s, err := f.newScene(ctx, "deployer", contestedSpaces, podBudget)
	for space := 0; space < contestedSpaces && err == nil; space++ {
		err = s.deploy(ctx, space, 0)
	}
	if err != nil {
		return nil, err
	}
	took := make([]time.Duration, f.samples)
	for i := range took {
		space := i + 1
		if took[i], err = timed(func() error { return s.scale(ctx, space, replicas) }, func() error { return s.pods.await(ctx, atLeast(replicas)) }); err != nil {
			return nil, err
		}
		if err := errors.Join(s.scale(ctx, space, 0), s.pods.await(ctx, none)); err != nil {
			return nil, err
		}
	}

	// One space takes the whole budget, so that another's controller backs off.
	waiting, err := newTally(ctx, s.straight, podsPath, s.space(1), onePod)
	if err == nil {
		err = errors.Join(s.scale(ctx, 0, podBudget), s.pods.await(ctx, atLeast(podBudget)), s.scale(ctx, 1, replicas), pause(ctx, f.backOff))
	}
	if err != nil {
		return nil, err
	}
	late, err := timed(func() error { return s.scale(ctx, 0, 0) }, func() error { return waiting.await(ctx, atLeast(replicas)) })
	return waitLines("A stopped Deployment has its pods", took, late, f.backOff, stoppedLimit), err
}

// wakes keeps the last sleep up for a while, with the replicas put back as GitOps would.
func (f *fleet) wakes(ctx context.Context) ([]fleetLine, error) {
	s, err := f.newScene(ctx, "sleeper", 1, 0)
	if err == nil {
		err = errors.Join(s.deploy(ctx, 0, 1), s.pods.await(ctx, atLeast(1)))
	}
	if err != nil {
		return nil, err
	}
	const asleep = `"sleepingSince"`
	configs := "/apis/cluster.loft.sh/v1/namespaces/" + s.space(0) + "/sleepmodeconfigs"
	took := make([]time.Duration, f.samples+1)
	for i := range took {
		err := errors.Join(s.user.postText(ctx, configs, `{"spec":{"forceSleep":true}}`), s.user.awaitText(ctx, configs, asleep, true), s.pods.await(ctx, none))
		if err == nil && i == f.samples {
			err = errors.Join(s.scale(ctx, 0, 1), pause(ctx, f.backOff), s.pods.await(ctx, none))
		}
		if err != nil {
			return nil, err
		}
		if took[i], err = timed(func() error { return s.user.postText(ctx, configs, `{"spec":{}}`) }, func() error { return s.pods.await(ctx, atLeast(1)) }); err != nil {
			return nil, err
		}
		if err := s.user.awaitText(ctx, configs, asleep, false); err != nil {
			return nil, err
		}
	}
	return waitLines("From a wake to the first pod", took[:f.samples], took[f.samples], f.backOff, wakeLimit), nil
}
