package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

// This file sets up the contests for a budget. contest.go runs them.

const (
	podBudget       = 10
	contestedSpaces = 5
)

// An outcome is what all the rounds of a contest came to.
type outcome struct {
	title              string
	overruns, mostPods int // the first counts rounds
	refusals, failures int64
	moves              moves
	took               time.Duration
}

// measureContention returns the control first. The second cluster starts last, so that it disturbs no other contest.
func measureContention(ctx context.Context, o options) (outcomes []outcome, err error) {
	err = withFleet(ctx, o, func(f *fleet) error {
		for _, measure := range []func(context.Context) (outcome, error){f.control, f.oneCluster, f.twoClusters} {
			got, err := measure(ctx)
			if err != nil {
				return err
			}
			log.Printf("Contention: %s: %d of %d rounds over, %.0f moves, in %s", got.title, got.overruns, o.contests, got.moves.count, got.took.Round(time.Second))
			outcomes = append(outcomes, got)
		}
		return nil
	})
	return outcomes, err
}

// control has plain namespaces with equal quotas. Their specs change in each round, in a key that limits nothing.
func (f *fleet) control(ctx context.Context) (outcome, error) {
	cluster := []*rest.Config{f.cluster.Admin}
	native := &owner{name: "native", spaces: contestedSpaces, straight: cluster, through: cluster}
	quotas := func(space int) string { return namespacesPath + "/" + native.space(space) + "/resourcequotas" }
	slice := fmt.Sprintf(`{"metadata":{"name":"slice"},"spec":{"hard":{"pods":"%d"}}}`, podBudget/contestedSpaces)
	for i := range contestedSpaces {
		if err := errors.Join(
			native.ask(ctx, i, http.MethodPost, namespacesPath, nameOnly(native.space(i))),
			native.ask(ctx, i, http.MethodPost, quotas(i), slice),
		); err != nil {
			return outcome{}, err
		}
	}
	c := &contest{owner: native, refusal: "exceeded quota: slice"}
	c.beforeRound = func(ctx context.Context, round int) error {
		patch := fmt.Appendf(nil, `{"spec":{"hard":{"count/marks.garret.io":"%d"}}}`, round+1)
		return c.inEachSpace(func(admin *restClient, space int) error {
			return admin.call(ctx, http.MethodPatch, quotas(space)+"/slice", patch)
		})
	}
	return f.hold(ctx, "Native quotas alone", c)
}

func (f *fleet) oneCluster(ctx context.Context) (outcome, error) {
	o, err := f.newOwner(ctx, "single", contestedSpaces, podBudget)
	if err != nil {
		return outcome{}, err
	}
	return f.hold(ctx, "One cluster", &contest{owner: o, refusal: fmt.Sprintf("budget: pods=%d,", podBudget)})
}

func (f *fleet) twoClusters(ctx context.Context) (outcome, error) {
	second, err := f.addCluster(ctx, "second")
	if err != nil {
		return outcome{}, err
	}
	defer second.Stop()
	o := &owner{name: "double", spaces: contestedSpaces, straight: []*rest.Config{f.cluster.Admin, second.Admin}}
	budget := fmt.Sprintf(`---
{apiVersion: garret.io/v1, kind: Budget, metadata: {name: both}, spec: {user: double, clusters: [bench, second], quota: {hard: {pods: "%d"}}}}
`, podBudget)
	if err := f.settle(ctx, o, userManifests(o.name, 0)+budget, "bench", "second"); err != nil {
		return outcome{}, err
	}
	return f.hold(ctx, "Two clusters", &contest{owner: o, refusal: fmt.Sprintf("budget: pods=%d,", podBudget)})
}

func (f *fleet) hold(ctx context.Context, title string, c *contest) (outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := c.prepare(ctx, f.contenders); err != nil {
		return outcome{}, fmt.Errorf("%s: %w", title, err)
	}
	got, began := outcome{title: title}, time.Now()
	moves, err := f.movesDuring(ctx, func() error {
		for round := range f.contests {
			most, err := c.round(ctx, round)
			if err != nil {
				return fmt.Errorf("%s, round %d: %w", title, round+1, err)
			}
			if got.mostPods = max(got.mostPods, most); most > podBudget {
				log.Printf("Contention: %s: round %d had %d pods", title, round+1, most)
				got.overruns++
			}
		}
		return nil
	})
	got.moves, got.took, got.refusals, got.failures = moves, time.Since(began), c.refusals.Load(), c.failures.Load()
	return got, err
}
