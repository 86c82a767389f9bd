package fleettest

import (
	"fmt"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// Pod returns the least manifest of a pod.
func Pod(name string) garrettest.Object {
	return garrettest.Object{
		"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": name},
		"spec": map[string]any{"containers": []any{map[string]any{"name": "main", "image": "main"}}},
	}
}

// AwaitPods waits until a namespace has that many.
func AwaitPods(t testing.TB, client *garrettest.Client, namespace string, count int) {
	t.Helper()
	garrettest.Eventually(t, fmt.Sprintf("%s has %d pods", namespace, count), func() bool {
		return len(client.Get(t, Namespaces+"/"+namespace+"/pods").Object(t).Names()) == count
	})
}
