package garrettest

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is far
// longer than anything takes on a busy machine.
const Patience = 90 * time.Second

// Context ends with the test, or when its [Patience] runs out.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits until a condition holds, and ends the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextCancel(Context(t), 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return holds(), nil
	})
	if err != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}
