package audit_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"testing"
	"time"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestSelectors(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithFakeClock())
	admin := srv.Admin()
	createTeam(t, admin, "ops")
	srv.Clock.Step(time.Hour + 200*time.Millisecond)
	admin.Get(t, "namespaces/vault/sharedsecrets/db").Want(t, http.StatusNotFound)
	srv.Clock.Step(200 * time.Millisecond)
	between := srv.Clock.Now().Format(time.RFC3339Nano)
	srv.Clock.Step(200 * time.Millisecond)
	admin.Delete(t, "clusters/east").Want(t, http.StatusNotFound)

	for selector, want := range map[string][]string{
		"user=admin":                 {"ops", "db", "east"},
		"user=nobody":                nil,
		"verb=create":                {"ops"},
		"verb!=create":               {"db", "east"},
		"resource=sharedsecrets":     {"db"},
		"resource=teams/members":     nil,
		"cluster=east":               {"east"},
		"namespace=vault":            {"db"},
		"name=ops":                   {"ops"},
		"code=404,verb=delete":       {"east"},
		"since=30m":                  {"db", "east"},
		"until=30m":                  {"ops"},
		"since=" + between:           {"east"},
		"since=30m,until=" + between: {"db"},
	} {
		t.Run(selector, func(t *testing.T) { wantEvents(t, events(t, admin, selector), "objectRef.name", want...) })
	}
	for query, text := range map[string]string{
		"fieldSelector=colour%3Dred":      "only by cluster, code",
		"fieldSelector=since%3Dyesterday": "since must be a time",
		"fieldSelector=until!%3D1h":       "give until once",
		"labelSelector=a%3Db":             "no labels",
		"continue=made-up":                "continue token",
	} {
		admin.Get(t, "events?"+query).Want(t, http.StatusBadRequest, text)
	}
}

func TestPagesHoldEveryEventOnceWhileMoreArrive(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	var want, got []string
	for i := range 20 {
		want = slices.Insert(want, 0, fmt.Sprint("team-", i))
		createTeam(t, admin, want[0])
		if i%7 == 0 {
			admin.Get(t, "events") // ends a batch
		}
	}
	for token := ""; ; {
		page := admin.Get(t, "events?limit=3&continue="+url.QueryEscape(token)).Object(t)
		for _, item := range page.Objects("items") {
			got = append(got, item.Text("status.objectRef.name"))
		}
		if token = page.Text("metadata.continue"); token == "" {
			break
		} else if len(page.Objects("items")) != 3 {
			t.Fatalf("a page has %d events, want 3", len(page.Objects("items")))
		}
		createTeam(t, admin, fmt.Sprint("late-", len(got)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPagesAreBoundedInSizeAndInWork(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	configure(t, admin, "audit: {level: 4}")
	const count = 150 // more than one page may read
	createBulky(t, admin, count)
	client := v1.NewEventServiceClient(admin.Conn(t))
	for selector, want := range map[string]int{"resource=teams": count, "resource=configs": 1} {
		pages, found := 0, 0
		for request := (&commonv1.ListRequest{FieldSelector: selector}); pages == 0 || request.GetContinueToken() != ""; pages++ {
			page, err := client.ListEvents(garrettest.Context(t), request)
			if err != nil {
				t.Fatal(err)
			}
			found, request.ContinueToken = found+len(page.GetItems()), page.GetMetadata().GetContinueToken()
		}
		if found != want || pages < 2 {
			t.Errorf("%s: got %d events in %d pages, want %d in several", selector, found, pages, want)
		}
	}
}

func TestEventsExpire(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithFakeClock())
	admin := srv.Admin()
	createTeam(t, admin, "old")
	srv.Clock.Step(6 * 24 * time.Hour)
	createTeam(t, admin, "new")
	wantEvents(t, events(t, admin, "resource=teams"), "objectRef.name", "old", "new")
	srv.Clock.Step(25 * time.Hour)
	wantEvents(t, events(t, admin, "resource=teams"), "objectRef.name", "new")
	configure(t, admin, "audit: {dataStoreTTL: 24}")
	wantEvents(t, events(t, admin, ""), "objectRef.name", "loft-config")
}

func TestKubectlShowsATable(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	createTeam(t, admin, "ops")
	output := admin.Kubectl(t, "get", "events", "--field-selector", "verb=create")
	table := regexp.MustCompile(`^NAME +USER +AS +VERB +RESOURCE +OBJECT +CODE +AGE\n[0-9a-f-]{36} +admin +<none> +create +teams +ops +201 +\w+\n$`)
	if !table.MatchString(output) {
		t.Errorf("kubectl printed:\n%s", output)
	}
}
