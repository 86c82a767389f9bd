package environments_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/charttest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// paperCluster starts a Garret that allows no private address, with the cluster
// "paper", which is not connected. It returns a user who is let into it, and one who is not.
func paperCluster(t *testing.T) (srv *garrettest.Server, member, stranger *garrettest.Client) {
	t.Helper()
	srv = garrettest.Start(t, garrettest.WithFakeClock())
	admin := srv.Admin()
	admin.Create(t, garrettest.Manifest("Cluster", "paper"))
	member, stranger = admin.Enrol(t, garrettest.User("member")), admin.Enrol(t, garrettest.User("stranger"))
	admin.Create(t, garrettest.Manifest("ClusterAccess", "member").With("spec.clusters", []string{"paper"}).
		With("spec.localClusterAccessTemplate.spec.users", []object{{"user": "member"}}))
	return srv, member, stranger
}

func writeSettings(t *testing.T, admin *garrettest.Client, document string) {
	t.Helper()
	admin.Patch(t, "configs/loft-config", types.MergePatchType, object{"spec": object{"raw": []byte(document)}}).Want(t, http.StatusOK)
}

func TestChartsOnOffer(t *testing.T) {
	const path, password = "clusters/paper/charts", "open-sesame"
	t.Setenv("CHARTS_PASSWORD", password)
	srv, member, stranger := paperCluster(t)
	admin := srv.Admin()
	member.Get(t, path).Want(t, http.StatusOK, `"charts":[]`)
	stranger.Get(t, path).Want(t, http.StatusForbidden)
	member.Post(t, path, object{}).Want(t, http.StatusForbidden)
	admin.Get(t, "clusters/absent/charts").Want(t, http.StatusNotFound)

	private := charttest.NewRepository(t, charttest.Greeter("web", "1.9.0"), charttest.Greeter("web", "1.10.0"))
	private.RequireLogin("robot", password)
	held := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-held
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer slow.Close()
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	writeSettings(t, admin, fmt.Sprintf(`apps: {noDefault: true, repositories: [
	  {name: slow, url: %q}, {name: own, url: %q, username: robot, password: $CHARTS_PASSWORD}]}`, slow.URL, private.URL))
	await := func(text string) (answer *garrettest.Response) {
		t.Helper()
		garrettest.Eventually(t, "the charts hold "+text, func() bool {
			answer = member.Get(t, path).Want(t, http.StatusOK)
			return strings.Contains(answer.Body, text)
		})
		return answer
	}
	listed := await(`"versions":["1.10.0","1.9.0"]`).Want(t, http.StatusOK, `"busy":true`, `"repository":{"name":"own","url":"`+private.URL+`"}`)
	wantTexts(t, listed.Object(t), "charts.0.metadata.version", "1.10.0", "charts.0.metadata.description", "The chart web")
	release()

	private.Add(t, charttest.Greeter("api", "1.0.0"))
	if cached := member.Through(t, garrettest.GRPC).Get(t, path).Object(t); len(cached.Objects("charts")) != 1 {
		t.Errorf("before a refresh: %v", cached)
	}
	refreshed := admin.Post(t, path, object{}).Want(t, http.StatusCreated, `"name":"api"`)
	if warning := refreshed.Header.Get("Warning"); !strings.Contains(warning, "slow") || !strings.Contains(warning, "502") {
		t.Errorf("the broken repository got the warning %q", warning)
	}
	private.Add(t, charttest.Greeter("later", "1.0.0"))
	srv.Clock.Step(11 * time.Minute)
	await(`"name":"later"`)

	unlisted := charttest.NewRegistry(t, charttest.Greeter("db", "2.0.0"))
	const created, refused = http.StatusCreated, http.StatusUnprocessableEntity
	for _, tc := range []struct {
		client *garrettest.Client
		chart  object
		code   int
		texts  []string
	}{
		{member, object{"name": "own/web", "version": "~1.9"}, created, []string{`"readme":"# A greeter\n"`, `"values":"greeting: hello\n"`, `"version":"1.9.0"`}},
		{member.Through(t, garrettest.GRPC), object{"name": "web", "repoURL": private.URL + "/"}, created, []string{`"1.10.0"`}},
		{member, object{"name": "web", "repoURL": private.URL, "username": "robot", "password": password}, created, []string{`"username":"robot"`}},
		{member, object{"name": "own/absent"}, refused, []string{"no chart of that name"}},
		{member, object{"name": "db", "repoURL": unlisted.URL}, refused, []string{"--allow-outbound"}},
		{member, object{"name": "../db", "repoURL": private.URL}, refused, []string{"--allow-outbound"}},
		{admin, object{"name": "db", "repoURL": unlisted.URL}, created, []string{`"version":"2.0.0"`}},
		{member, object{}, refused, []string{"spec.chart.name"}},
		{stranger, object{"name": "own/web"}, http.StatusForbidden, nil},
	} {
		answer := tc.client.Post(t, "/apis/cluster.loft.sh/v1/chartinfos?cluster=paper", object{"spec": object{"chart": tc.chart}}).Want(t, tc.code, tc.texts...)
		if strings.Contains(answer.Body, password) {
			t.Errorf("the answer holds the password: %s", answer.Body)
		}
	}
	if all := refreshed.Body + admin.Get(t, "events").Body + srv.Logs.String(); strings.Contains(all, password) {
		t.Error("the charts, the audit trail or the log hold the repository's password")
	}
	writeSettings(t, admin, "{}")
	member.In("paper").Post(t, "/apis/cluster.loft.sh/v1/chartinfos", object{"spec": object{"chart": object{"name": "web", "repoURL": private.URL}}}).
		Want(t, refused, "--allow-outbound")
	member.Get(t, path).Want(t, http.StatusOK, `"charts":[]`)
}

func TestVirtualClusterDefaults(t *testing.T) {
	t.Parallel()
	const path = "clusters/paper/virtualclusterdefaults"
	srv, member, stranger := paperCluster(t)
	admin := srv.Admin()
	choose := func(client *garrettest.Client, template string) *garrettest.Response {
		t.Helper()
		return client.Patch(t, "clusters/paper", types.MergePatchType,
			object{"metadata": object{"annotations": object{"virtualcluster.loft.sh/default-template": template}}})
	}
	wantTexts(t, member.Get(t, path).Object(t), "kind", "ClusterVirtualClusterDefaults", "latestVersion", "", "defaultTemplate", "", "warning", "")
	stranger.Get(t, path).Want(t, http.StatusForbidden)
	admin.Get(t, "clusters/absent/virtualclusterdefaults").Want(t, http.StatusNotFound)
	choose(admin, "small").Want(t, http.StatusOK)
	member.Get(t, path).Want(t, http.StatusOK, `"warning":"The default template \"small\"`)

	admin.Create(t, garrettest.Manifest("App", "ingress").With("spec.displayName", "Ingress"))
	apps := []object{{"name": "ingress"}, {"name": "not-yet-made"}}
	small := garrettest.Manifest("VirtualClusterTemplate", "small").With("spec.spaceTemplateRef.name", "host").With("spec.template.apps", apps).
		With("spec.template.helmRelease", object{"chart": object{"version": "0.20.1"}, "values": "a: b"})
	for _, template := range []object{small, garrettest.Manifest("SpaceTemplate", "host").With("spec.template.apps", apps)} {
		wantTexts(t, admin.Create(t, template), "status.apps.0.displayName", "Ingress", "status.apps.1", "")
	}
	for _, door := range []garrettest.Door{garrettest.REST, garrettest.GRPC} {
		wantTexts(t, member.Through(t, door).Get(t, path).Object(t), "latestVersion", "0.20.1", "values", "a: b", "warning", "",
			"defaultTemplate.metadata.name", "small", "defaultTemplate.spec.spaceTemplateRef.name", "host",
			"defaultTemplate.spec.template.apps.0.name", "ingress", "defaultTemplate.spec.owner", "")
	}

	admin.Create(t, small.With("metadata.name", "hidden"))
	admin.Create(t, garrettest.Role("editor", garrettest.Rule("get patch", "clusters"), garrettest.Rule("create", "spacetemplates")))
	editor := admin.Enrol(t, garrettest.User("editor", "editor"))
	choose(editor, "hidden").Want(t, http.StatusForbidden, "virtualclustertemplates")
	wantTexts(t, editor.Create(t, garrettest.Manifest("SpaceTemplate", "nosy").With("spec.template.apps", apps)), "status.apps", "")
}
