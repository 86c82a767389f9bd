package examples_test

import (
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestManifestsApplyOnce(t *testing.T) {
	t.Parallel()
	const manifests = examples + "manifests"
	admin := garrettest.Start(t).Admin()

	created := admin.Kubectl(t, "apply", "--recursive", "-f", manifests)
	for line := range strings.Lines(created) {
		if !strings.HasSuffix(line, " created\n") {
			t.Errorf("the first apply said %q", line)
		}
	}
	stored := admin.Kubectl(t, "get", "--recursive", "-f", manifests, "-o", "yaml")

	want := strings.ReplaceAll(created, " created\n", " unchanged\n")
	if got := admin.Kubectl(t, "apply", "--recursive", "-f", manifests); got != want {
		t.Errorf("the second apply said:\n%swant:\n%s", got, want)
	}
	if got := admin.Kubectl(t, "get", "--recursive", "-f", manifests, "-o", "yaml"); got != stored {
		t.Errorf("the second apply changed:\n%sinto:\n%s", stored, got)
	}
}
