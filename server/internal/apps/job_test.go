package apps

import (
	"testing"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
)

func TestOnlyAChangeOfTheChartChangesItsAuthor(t *testing.T) {
	t.Parallel()
	app := func(description, repository string) *v1.App {
		return &v1.App{Spec: &v1.AppSpec{Description: description, Config: &commonv1.HelmReleaseSpec{Chart: &commonv1.Chart{Name: "web", RepoUrl: repository}}}}
	}
	old := app("", "https://a.example")
	for next, wantKept := range map[*v1.App]bool{app("shared", "https://a.example"): true, app("", "https://b.example"): false} {
		write := &resource.Write{Old: &resource.Object{Message: old}}
		if err := keepChartsAuthor(t.Context(), old, next, write); err != nil || (write.Author == &write.Old.Author) != wantKept {
			t.Errorf("a change to %v gave the author %v (%v), want it kept: %t", next, write.Author, err, wantKept)
		}
	}
}
