package secrets_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

type syncData = fleettest.SecretData

const noSyncGrant = `holds the verb "sync"`

func syncRule(usersOrTeams, name string) []object {
	return []object{{"verbs": []string{"sync"}, usersOrTeams: []string{name}}}
}

// syncSpace is a space, as a client sees it who may write its Secrets.
type syncSpace struct {
	*garrettest.Client

	name string
}

func (s syncSpace) secret(name string) string {
	return fleettest.Namespaces + "/" + s.name + "/secrets/" + name
}

func (s syncSpace) add(t *testing.T, secret object) object {
	t.Helper()
	return s.Post(t, fleettest.Namespaces+"/"+s.name+"/secrets", secret).Want(t, http.StatusCreated).Object(t)
}

func (s syncSpace) await(t *testing.T, name string, want syncData) {
	t.Helper()
	fleettest.AwaitSecret(t, s.Client, s.secret(name), want)
}

func (s syncSpace) refusals(t *testing.T, name string) (messages []string) {
	t.Helper()
	var events corev1.EventList
	s.Get(t, fleettest.Namespaces+"/"+s.name+"/events?fieldSelector=reason=SyncRefused,type=Warning,involvedObject.kind=Secret,involvedObject.name="+name).Decode(t, &events)
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages
}

func (s syncSpace) awaitRefusal(t *testing.T, name, text string) {
	t.Helper()
	garrettest.Eventually(t, name+" has an Event that says "+text, func() bool { return strings.Contains(strings.Join(s.refusals(t, name), "\n"), text) })
}

func syncPatch(t *testing.T, client *garrettest.Client, path, field string, value any) object {
	t.Helper()
	return client.Patch(t, path, types.MergePatchType, object{}.With(field, value)).Want(t, http.StatusOK).Object(t)
}

func TestSyncKeepsGarretsOwnCredentials(t *testing.T) {
	t.Parallel()
	admin, space := garret.Get(t).Admin(), syncSpace{tenantWithSpace(t, "sync-own"), "sync-own"}
	data := syncData{"password": strings.Repeat("0", 64)}
	source := admin.Create(t, fleettest.SharedSecret("sync-own", data).With("spec.access", syncRule("users", "sync-own")))
	space.add(t, fleettest.CopyOf(source, "hash"))
	space.await(t, "hash", data)
	admin.Create(t, garrettest.User("sync-own-other").With("spec.passwordRef", object{"secretName": source.Name(), "secretNamespace": source.Text("metadata.namespace")}))
	space.await(t, "hash", nil)
	space.awaitRefusal(t, "hash", "never leaves Garret")
}

func TestSyncFollowsItsSource(t *testing.T) {
	t.Parallel()
	admin, space := garret.Get(t).Admin(), syncSpace{tenantWithSpace(t, "sync-ana"), "sync-ana"}
	data := syncData{"password": "first\x00\xff", "blank": "", "old": "soon gone"}
	source := admin.Create(t, fleettest.SharedSecret("sync-db", data).With("spec.access", syncRule("users", "sync-ana")))
	own := syncData{"own": "kept"}
	untouched := []object{
		space.add(t, object{"stringData": own}.With("metadata.name", "plain").With("metadata.annotations", object{"garret.io/synced": "true"})),
		space.add(t, fleettest.CopyOf(source, "half").With("stringData", own).With("metadata.labels", object{"loft.sh/sharedsecret-name": "sync-db"})),
		space.add(t, fleettest.CopyOf(source, "immutable").With("stringData", own).With("immutable", true)),
		space.add(t, fleettest.CopyOf(source, "tls").With("type", "kubernetes.io/tls").With("stringData", syncData{"tls.crt": "", "tls.key": ""})),
	}
	for _, name := range []string{"follows", "paused", "frozen", "let-go"} {
		space.add(t, fleettest.CopyOf(source, name).With("stringData", own))
		space.await(t, name, data)
	}
	space.awaitRefusal(t, "immutable", "immutable")
	space.awaitRefusal(t, "tls", "kubernetes.io/tls; check its keys")
	space.Get(t, source.Path()).Want(t, http.StatusForbidden) // sync is not get

	disable := func(client *garrettest.Client, path string, value any) {
		t.Helper()
		syncPatch(t, client, path, "metadata.annotations", object{"loft.sh/disable-sync": value})
	}
	disable(space.Client, space.secret("paused"), "true")
	syncPatch(t, space.Client, space.secret("frozen"), "immutable", true)
	untouched = append(untouched, syncPatch(t, space.Client, space.secret("let-go"), "metadata.labels", nil))
	syncPatch(t, space.Client, space.secret("follows"), "stringData", syncData{"password": "the tenant's", "more": "too"})
	space.await(t, "follows", data)

	first := maps.Clone(data)
	data["password"] = "second"
	delete(data, "old")
	syncPatch(t, admin, source.Path(), "spec.data", object{"password": []byte("second"), "old": nil})
	space.await(t, "follows", data)
	space.awaitRefusal(t, "frozen", "immutable")

	disable(admin, source.Path(), "true")
	syncPatch(t, admin, source.Path(), "spec.data.password", []byte("third"))
	space.add(t, fleettest.CopyOf(source, "late"))
	space.awaitRefusal(t, "follows", "loft.sh/disable-sync")
	space.awaitRefusal(t, "late", "loft.sh/disable-sync")
	space.await(t, "follows", data)
	space.await(t, "late", nil)
	disable(admin, source.Path(), nil)
	data["password"] = "third"
	space.await(t, "follows", data)
	space.await(t, "late", data)
	space.await(t, "paused", first)

	admin.Delete(t, source.Path()).Want(t, http.StatusOK)
	for _, name := range []string{"follows", "late", "paused"} {
		space.await(t, name, nil)
	}
	fleettest.AwaitCode(t, space.Client, space.secret("frozen"), http.StatusNotFound)
	space.awaitRefusal(t, "frozen", noSyncGrant)
	space.awaitRefusal(t, "tls", noSyncGrant)
	for _, secret := range untouched {
		if now := space.Get(t, space.secret(secret.Name())).Object(t); now.Version() != secret.Version() {
			t.Errorf("%s has been written: %v", secret.Name(), now)
		}
	}
}

func TestSyncTakesTypedSecretsBack(t *testing.T) {
	t.Parallel()
	admin, space := garret.Get(t).Admin(), syncSpace{tenantWithSpace(t, "sync-typed"), "sync-typed"}
	data := syncData{"tls.crt": "c", "tls.key": "k", "username": "u", "ssh-privatekey": "s", ".dockercfg": `{"a":{}}`, ".dockerconfigjson": `{"auths":{}}`}
	source := admin.Create(t, fleettest.SharedSecret("sync-typed", data).With("spec.access", syncRule("users", "sync-typed")))
	least := map[string]syncData{
		"tls": {"tls.crt": "", "tls.key": ""}, "basic-auth": {"username": ""}, "ssh-auth": {"ssh-privatekey": "withdrawn"},
		"dockercfg": {".dockercfg": "{}"}, "dockerconfigjson": {".dockerconfigjson": "{}"},
	}
	for name, blank := range least {
		space.add(t, fleettest.CopyOf(source, name).With("type", "kubernetes.io/"+name).With("stringData", blank))
		space.await(t, name, data)
	}
	fleettest.AwaitCode(t, space.Client, fleettest.Namespaces+"/sync-typed/serviceaccounts/default", http.StatusOK)
	syncSpace{east.Get(t).Direct, space.name}.add(t, fleettest.CopyOf(source, "token").With("type", "kubernetes.io/service-account-token").
		With("metadata.annotations", object{"kubernetes.io/service-account.name": "default"}))
	space.awaitRefusal(t, "token", "the cluster itself")
	syncPatch(t, admin, source.Path(), "spec.access", nil)
	for name, blank := range least {
		space.await(t, name, blank)
	}
}

func TestSyncNeedsTheOwnersGrant(t *testing.T) {
	t.Parallel()
	admin, cluster := garret.Get(t).Admin(), east.Get(t)
	data := syncData{"token": "granted"}
	source := admin.Create(t, fleettest.SharedSecret("sync-hidden", data))
	admin.Create(t, garrettest.Role("sync-role", garrettest.Rule("sync", "sharedsecrets", "sync-hidden")))
	bo := tenantWithSpace(t, "sync-bo")
	admin.Create(t, garrettest.Team("sync-crew").With("spec.users", []string{"sync-bo"}))
	admin.Create(t, cluster.Access("sync-crew").With(fleettest.Terms+".teams", []string{"sync-crew"}))
	bo.Post(t, fleettest.Spaces, fleettest.Space("sync-crew").With("spec.team", "sync-crew")).Want(t, http.StatusCreated)
	users, teams := syncSpace{cluster.Direct, "sync-bo"}, syncSpace{cluster.Direct, "sync-crew"}

	users.add(t, fleettest.CopyOf(source.With("metadata.name", "sync-absent"), "absent"))
	for _, space := range []syncSpace{users, teams} {
		space.add(t, fleettest.CopyOf(source, "copy"))
		space.awaitRefusal(t, "copy", noSyncGrant)
	}
	users.awaitRefusal(t, "absent", noSyncGrant)
	if hidden, absent := users.refusals(t, "copy")[0], users.refusals(t, "absent")[0]; strings.Replace(hidden, "sync-hidden", "sync-absent", 1) != absent {
		t.Errorf("a hidden SharedSecret gets %q, and a missing one %q", hidden, absent)
	}

	for _, step := range []struct {
		path, field  string
		value        any
		users, teams syncData
	}{
		{source.Path(), "spec.access", syncRule("users", "sync-bo"), data, nil},
		{source.Path(), "spec.access", []object{{"verbs": []string{"get", "update"}, "users": []string{"sync-bo"}}}, nil, nil},
		{source.Path(), "spec.access", syncRule("teams", "sync-crew"), data, data},
		{"teams/sync-crew", "spec.users", nil, nil, data},
		{source.Path(), "spec.access", nil, nil, nil},
		{"users/sync-bo", "spec.clusterRoles", garrettest.RoleRefs("sync-role"), data, nil},
		{"teams/sync-crew", "spec.clusterRoles", garrettest.RoleRefs("sync-role"), data, data},
		{"users/sync-bo", "spec.disabled", true, nil, data},
		{"users/sync-bo", "spec.disabled", false, data, data},
		{"clusterroletemplates/sync-role", garrettest.RoleTemplate + ".rules", []object{garrettest.Rule("sync", "sharedsecrets", "another")}, nil, nil},
		{source.Path(), "spec.owner", object{"user": "sync-bo"}, data, nil},
		{fleettest.Spaces + "/sync-crew", "spec", object{"user": "sync-bo", "team": nil}, data, data},
	} {
		t.Logf("%s of %s becomes %v", step.field, step.path, step.value)
		syncPatch(t, cluster.Admin, step.path, step.field, step.value)
		users.await(t, "copy", step.users)
		teams.await(t, "copy", step.teams)
	}
	if got := users.refusals(t, "absent"); len(got) != 1 {
		t.Errorf("one refusal has the Events %q", got)
	}

	admin.Delete(t, "users/sync-bo").Want(t, http.StatusOK)
	users.await(t, "copy", nil)
	users.awaitRefusal(t, "copy", "no owner")
}

// It reads the cluster's audit log, which other tests' work would fill.
func TestSyncAsksOnlyForLabelledSecretsAndWritesOnlyChanges(t *testing.T) {
	admin, cluster, space := garret.Get(t).Admin(), east.Get(t), syncSpace{tenantWithSpace(t, "sync-calm"), "sync-calm"}
	data := syncData{"token": "steady"}
	source := admin.Create(t, fleettest.SharedSecret("sync-calm", data).With("spec.access", syncRule("users", "sync-calm")))
	space.add(t, object{}.With("metadata.name", "plain"))
	space.add(t, fleettest.CopyOf(source, "steady"))
	space.add(t, fleettest.CopyOf(source.With("metadata.name", "sync-absent"), "refused"))
	space.add(t, fleettest.CopyOf(source, "unfit").With("type", "kubernetes.io/basic-auth").With("stringData", syncData{"username": ""}))
	space.await(t, "steady", data)
	space.awaitRefusal(t, "refused", noSyncGrant)
	space.awaitRefusal(t, "unfit", "check its keys")
	// One worker has a namespace at a time, so the fill of a second new copy follows a whole round.
	round := func(name string) {
		space.add(t, fleettest.CopyOf(source, "new-"+name))
		space.await(t, "new-"+name, data)
	}
	round("a")
	mark, err := cluster.AuditMark()
	if err != nil {
		t.Fatal(err)
	}
	syncPatch(t, admin, source.Path(), "spec.displayName", "The same data")
	round("b")
	round("c")

	since, err := cluster.AuditSince(garrettest.Context(t), mark)
	if err != nil {
		t.Fatal(err)
	}
	fills := 0
	for _, event := range since {
		switch ref := event.ObjectRef; {
		case event.UserAgent != "garret" || ref.Namespace != space.name || !slices.Contains([]string{"secrets", "events"}, ref.Resource):
		case event.Verb == "patch" && strings.HasPrefix(ref.Name, "new-"):
			fills++
		default:
			t.Errorf("Garret sent %s", event)
		}
	}
	all, err := cluster.AuditSince(garrettest.Context(t), 0)
	if err != nil {
		t.Fatal(err)
	}
	watches := 0
	for _, event := range all {
		switch ref := event.ObjectRef; {
		case event.UserAgent != "garret" || ref.Resource != "secrets" || event.IsWrite():
		case strings.Contains(event.RequestURI, "labelSelector=loft.sh%2Fsharedsecret-name%2Cloft.sh%2Fsharedsecret-namespace"):
			watches++
		case ref.Namespace == space.name, ref.Namespace == "" && !strings.Contains(event.RequestURI, "Selector="):
			t.Errorf("Garret sent %s", event)
		}
	}
	if fills < 2 || watches == 0 {
		t.Errorf("the audit log has %d fills and %d watches, and so proves nothing", fills, watches)
	}
}
