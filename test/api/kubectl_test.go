package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const teamYAML = `apiVersion: management.loft.sh/v1
kind: Team
metadata:
  name: ops
  labels: {set: manifests}
spec:
  displayName: Operations
  description: |
    Keeps things
    running.
  users: [ada]
`

const secretYAML = `apiVersion: management.loft.sh/v1
kind: SharedSecret
metadata: {name: pager, namespace: ops}
spec:
  data: {token: c2VjcmV0}
`

// asSaved returns a text as an editor on Windows leaves it, with a comment on top.
func asSaved(text string) string {
	return "\ufeff" + strings.ReplaceAll("# Ours.\n---\n"+text, "\n", "\r\n")
}

func TestKubectlApply(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	applyText := func(t *testing.T, text string, flags ...string) string {
		t.Helper()
		return admin.Kubectl(t, append([]string{"apply", "-f", garrettest.WriteFile(t, "manifest.yaml", text)}, flags...)...)
	}
	both := teamYAML + "---\n# Nothing here.\n---\n" + secretYAML

	wantText(t, applyText(t, asSaved(both)), "team.management.loft.sh/ops created", "sharedsecret.management.loft.sh/pager created")
	wantText(t, applyText(t, both), "ops unchanged", "pager unchanged")
	wantText(t, admin.Kubectl(t, "get", "teams,sharedsecrets", "--all-namespaces"), "DISPLAY NAME", "Operations", "pager", "token")

	t.Run("merges finalizers on the client's side", func(t *testing.T) {
		admin.Patch(t, "teams/ops", mergePatch, held(object{})).Want(t, http.StatusOK)
		output := applyText(t, strings.Replace(teamYAML, "metadata:", "metadata:\n  finalizers: [example.com/mine]", 1))
		if output != "team.management.loft.sh/ops configured\n" {
			t.Errorf("got %q, want one line and no warning", output)
		}
		admin.Get(t, "teams/ops").Want(t, http.StatusOK, `["example.com/mine","example.com/hold"]`)
		release(t, admin, team("ops"))
	})

	t.Run("moves to the server's side without conflict", func(t *testing.T) {
		changed := strings.NewReplacer("Operations", "Platform", "  users: [ada]\n", "").Replace(teamYAML)
		wantText(t, applyText(t, changed, "--server-side"), "ops serverside-applied")
		wantFields(t, admin.Get(t, "teams/ops").Object(t), "spec.displayName", "Platform", "spec.users", "", "metadata.finalizers", "")
	})

	t.Run("deletes in the foreground", func(t *testing.T) {
		dependent := create(t, admin, ownedBy(team("on-call"), true, admin.Get(t, "teams/ops").Object(t)))
		admin.Kubectl(t, "delete", "team", "ops", "--cascade=foreground")
		admin.Get(t, urlOf(dependent)).Want(t, http.StatusNotFound)
	})
}

func TestKubectlLearnsTheAPI(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	resources := admin.Kubectl(t, "api-resources", "--api-group=management.loft.sh", "--verbs=get,list,watch,create,update,patch,delete,deletecollection")
	for _, kind := range storedKinds {
		wantText(t, resources, " "+kind.name+"\n")
	}
	for _, output := range []string{"plaintext", "plaintext-openapiv2"} {
		wantText(t, admin.Kubectl(t, "explain", "vct.spec.template.helmRelease.chart", "--output", output), "repo", "<string>", "vcluster")
	}
	wantFields(t, admin.Get(t, "/version").Object(t), "major", "2")
	wantFields(t, admin.Get(t, "/kubernetes/management/version").Object(t), "major", "1")
}
