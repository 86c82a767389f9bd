package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/test/internal/kube/daemon"
)

// A tally adds up objects from the clusters' own watches, and so sees every
// state that a cluster has been in. Nothing orders two clusters' events.
type tally struct {
	prefix string // of the namespaces that count
	weigh  func(*tallied) int

	mu        sync.Mutex
	weights   map[string]int
	sum, peak int
	failure   error
	changed   chan struct{}
}

// tallied is as much of a pod, a ResourceQuota or a Secret as a tally needs.
type tallied struct {
	Metadata     struct{ Namespace, Name string }
	Spec, Status struct{ Hard, Used corev1.ResourceList }
	Data         map[string][]byte
}

const quotasPath = "/api/v1/resourcequotas"

func onePod(*tallied) int { return 1 }

// podsAllowed takes the larger, since admission reads the status and the controller copies the spec there.
func podsAllowed(quota *tallied) int {
	return int(max(quota.Spec.Hard.Pods().Value(), quota.Status.Hard.Pods().Value()))
}

func podsCharged(quota *tallied) int { return int(quota.Status.Used.Pods().Value()) }

// newTally watches until the context ends.
func newTally(ctx context.Context, clusters []*rest.Config, path, prefix string, weigh func(*tallied) int) (*tally, error) {
	t := &tally{prefix: prefix, weigh: weigh, weights: map[string]int{}, changed: make(chan struct{})}
	for _, cluster := range clusters {
		c, err := daemon.NewClient(cluster)
		if err != nil {
			return nil, err
		}
		stream, err := c.Open(ctx, http.MethodGet, path+"?watch=true", nil)
		if err != nil {
			return nil, err
		}
		go func() {
			defer c.Close()
			defer stream.Close()
			err := t.follow(stream)
			t.change(func() { t.failure = fmt.Errorf("the watch of %s ended: %w", path, err) })
		}()
	}
	return t, nil
}

func (t *tally) follow(stream io.Reader) error {
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object tallied
		}
		if err := events.Decode(&event); err != nil { // also for an ERROR, whose status is a string
			return err
		}
		key, weight := event.Object.Metadata.Namespace+"/"+event.Object.Metadata.Name, 0
		if event.Type != "DELETED" && strings.HasPrefix(key, t.prefix) {
			weight = t.weigh(&event.Object)
		}
		t.change(func() {
			t.sum += weight - t.weights[key]
			t.weights[key], t.peak = weight, max(t.peak, t.sum)
		})
	}
}

func (t *tally) change(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
	close(t.changed)
	t.changed = make(chan struct{})
}

// await returns once a condition holds for the sum.
func (t *tally) await(ctx context.Context, holds func(sum int) bool) error {
	for {
		t.mu.Lock()
		sum, failure, changed := t.sum, t.failure, t.changed
		t.mu.Unlock()
		if failure != nil || holds(sum) {
			return failure
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("the count in %s* stays at %d: %w", t.prefix, sum, ctx.Err())
		}
	}
}

func atLeast(count int) func(int) bool { return func(sum int) bool { return sum >= count } }

func none(sum int) bool { return sum == 0 }

// takePeak returns the largest sum since the last call.
func (t *tally) takePeak() (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	peak := t.peak
	t.peak = 0
	return peak, t.failure
}
