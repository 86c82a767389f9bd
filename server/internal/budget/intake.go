package budget

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/garret-io/garret/server/internal/cluster"
)

// settled is how long a slice must have admitted nothing for a move not to wait for creates in flight.
const settled = 5 * time.Second

// intake knows when each slice of a cluster last admitted something, since each admission raises its use.
type intake struct {
	last sync.Map // from a namespace to its admission
}

type admission struct {
	used amounts
	seen time.Time
}

// note is given each version of each slice, in order and before the cache has it.
func (i *intake) note(content *unstructured.Unstructured) (*corev1.ResourceQuota, error) {
	quota, err := cluster.Whole[corev1.ResourceQuota](content)
	if err != nil {
		return nil, err
	}
	next := admission{amountsIn(quota.Status.Used), time.Now()}
	if before, known := i.of(quota.Namespace); known && before.used.covers(next.used) {
		next.seen = before.seen
	}
	i.last.Store(quota.Namespace, next)
	return quota, nil
}

func (i *intake) of(namespace string) (admission, bool) {
	stored, _ := i.last.Load(namespace)
	last, known := stored.(admission)
	return last, known
}

func (i *intake) isSettled(namespace string) bool {
	last, known := i.of(namespace)
	return known && time.Since(last.seen) >= settled
}
