package identity_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestKeys(t *testing.T) {
	t.Parallel()
	stories{
		"types":              keyTypes,
		"shown once":         keyIsShownOnce,
		"chosen secrets":     chosenSecrets,
		"disabling":          disablingKey,
		"fixed fields":       fixedFields,
		"team keys":          teamKeys,
		"listed by owner":    keysAreListedByOwner,
		"scope":              scopeFields,
		"invalid scope":      invalidScopes,
		"scope cannot widen": scopedKeyCannotWiden,
		"self":               selfDescribesUser,
		"profile":            profile,
		"status.teams":       statusTeams,
	}.together(t, garrettest.Start(t, garrettest.WithFakeClock()))
}

func keyTypes(t *testing.T, s site) {
	name, user := s.enrol(t)
	for asked, want := range map[string]string{"": "User", "User": "User", "Login": "Login"} {
		_, bearer := s.issue(t, user, object{"type": asked})
		wantFields(t, self(t, bearer).Object(t), map[string]string{"status.accessKeyType": want, "status.user.name": name})
	}
	for _, asked := range []string{"Reset", "OIDCRefreshToken", "Master"} {
		create(t, s.admin, newKey(object{"type": asked})).Want(t, http.StatusUnprocessableEntity, "spec.type")
	}
	create(t, s.admin, newKey(object{"user": "nobody"})).Want(t, http.StatusUnprocessableEntity, "spec.user")
	create(t, s.admin, newKey(object{"team": "nobody"})).Want(t, http.StatusUnprocessableEntity, "spec.team")
	create(t, s.admin, newKey(object{"user": name, "team": "loft-admins"})).Want(t, http.StatusUnprocessableEntity, "not to both")
	create(t, s.admin, newKey(object{"ttl": -1})).Want(t, http.StatusUnprocessableEntity, "spec.ttl")
}

func keyIsShownOnce(t *testing.T, s site) {
	_, user := s.enrol(t)
	for _, write := range []func(*testing.T, *client, object) *response{create, apply} {
		key := newKey(object{"displayName": "Pipeline"})
		bearer := s.as(t, write(t, user, key).Object(t).Text("spec.key"))
		for how, edit := range edits {
			if shown := edit(t, user, key.With("spec.displayName", how)).Object(t).Text("spec.key"); shown != "" {
				t.Errorf("%s shows %q", how, shown)
			}
		}
		wantFields(t, s.admin.Get(t, key.Path()).Object(t), map[string]string{"spec.key": ""})
		wantValid(t, bearer)
	}
	key := newKey(object{})
	wantFields(t, user.Post(t, "ownedaccesskeys?dryRun=All", key).Object(t), map[string]string{"spec.key": ""})
	user.Get(t, key.Path()).Want(t, http.StatusNotFound)
}

func chosenSecrets(t *testing.T, s site) {
	_, user := s.enrol(t)
	for _, prefix := range []string{"", "sha256~"} {
		secret := chosenSecret()
		wantFields(t, user.Create(t, newKey(object{"key": prefix + secret})), map[string]string{"spec.key": prefix + secret})
		wantValid(t, s.as(t, secret), s.as(t, "sha256~"+secret))
		wantRevoked(t, s.as(t, secret+"x"), s.as(t, strings.ToUpper(secret)))
		create(t, s.admin, newKey(object{"key": secret})).Want(t, http.StatusUnprocessableEntity, "another key has it")
	}
	x := func(count int) string { return strings.Repeat("x", count) }
	for _, unfit := range []string{x(31), "sha256~" + x(31), x(513), x(32) + " x", x(32) + "\n", x(32) + "é"} {
		create(t, user, newKey(object{"key": unfit})).Want(t, http.StatusUnprocessableEntity, "32 to 512")
	}
}

func disablingKey(t *testing.T, s site) {
	_, user := s.enrol(t)
	path, bearer := s.issue(t, user, object{})
	change(t, user, path, "spec.disabled", true)
	self(t, bearer).Want(t, http.StatusUnauthorized, "is disabled")
	change(t, user, path, "spec.disabled", false)
	wantValid(t, bearer)
	user.Delete(t, path).Want(t, http.StatusOK)
	wantRevoked(t, bearer)
}

func fixedFields(t *testing.T, s site) {
	name, _ := s.enrol(t)
	key := newKey(object{"user": name, "key": chosenSecret()})
	s.admin.Create(t, key)
	for _, edit := range edits {
		for field, value := range map[string]string{"key": chosenSecret(), "type": "Login", "user": "admin", "team": "loft-admins"} {
			edit(t, s.admin, key.With("spec."+field, value)).Want(t, http.StatusUnprocessableEntity, "spec."+field)
		}
		edit(t, s.admin, key.With("status.ownerUID", "another")).Want(t, http.StatusOK)
	}
	wantFields(t, self(t, s.as(t, key.Text("spec.key"))).Object(t), map[string]string{"status.user.name": name})
}

func teamKeys(t *testing.T, s site) {
	name, member := s.enrol(t)
	team := s.admin.Create(t, garrettest.Team(unique("team"), "loft-management-app-creator").With("spec.users", []string{name})).Name()
	create(t, member, newKey(object{"team": team})).Want(t, http.StatusForbidden, "teams/accesskeys")
	_, pipeline := s.issue(t, s.admin, object{"team": team})
	wantFields(t, self(t, pipeline).Object(t), map[string]string{"status.team.name": team, "status.user": ""})
	wantFields(t, pipeline.Create(t, garrettest.Manifest("App", unique("app"))), map[string]string{"spec.owner.team": team})
	wantFields(t, pipeline.Create(t, newKey(object{})), map[string]string{"spec.team": team, "spec.user": ""})
	pipeline.Get(t, "teams/"+team).Want(t, http.StatusOK)
	pipeline.Get(t, "users/"+name).Want(t, http.StatusForbidden)
}

func keysAreListedByOwner(t *testing.T, s site) {
	_, stranger := s.enrol(t)
	for _, manifest := range []object{garrettest.User(unique("user")), garrettest.Team(unique("team"))} {
		owner, path := s.admin.Enrol(t, manifest), manifest.Path()+"/accesskeys"
		name := self(t, owner).Object(t).Text("status.accessKey")
		for _, reader := range []*client{owner, s.admin} {
			wantFields(t, reader.Get(t, path).Object(t), map[string]string{
				"accessKeys.0.metadata.name": name, "accessKeys.0.status.lastActivity": stamp(s.Clock.Now()),
				"accessKeys.0.spec.key": "", "accessKeys.1": "",
			})
		}
		stranger.Get(t, path).Want(t, http.StatusForbidden)
		stranger.Get(t, "ownedaccesskeys/"+name).Want(t, http.StatusForbidden)
		stranger.Delete(t, "ownedaccesskeys/"+name).Want(t, http.StatusForbidden)
		s.admin.Get(t, manifest.Collection()+"/nobody/accesskeys").Want(t, http.StatusNotFound)
	}
}

func fileOf(t *testing.T, manifest object) string {
	t.Helper()
	text, err := json.Marshal(manifest)
	if err != nil {
		t.Fatal(err)
	}
	return garrettest.WriteFile(t, "manifest.json", string(text))
}

func TestKubectlAppliesKeyTwice(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	for _, spec := range []object{{"ttl": 3600}, {"ttl": 3600, "key": chosenSecret()}} {
		key := newKey(spec)
		args := []string{"apply", "-f", fileOf(t, key), "-o", "jsonpath={.spec.key}"}
		secret := srv.Admin().Kubectl(t, args...)
		before := srv.Admin().Get(t, key.Path()).Object(t)
		again := srv.Admin().Kubectl(t, args...)
		after := srv.Admin().Get(t, key.Path())
		if strings.Contains(again+after.Body, secret) {
			t.Errorf("the secret is shown again in %s%s", again, after.Body)
		}
		wantFields(t, after.Object(t), map[string]string{"metadata.resourceVersion": before.Version()})
		wantValid(t, srv.As(secret))
	}
}

// The apply that loses has made a secret too, before it starts again as an update.
func TestRacingAppliesShowOnlyTheStoredSecret(t *testing.T) {
	t.Parallel()
	first := garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	replicas := []*garrettest.Server{first, garrettest.Start(t, garrettest.ReplicaOf(first))}
	for range 20 {
		key, shown := newKey(object{"ttl": 3600}), []string{}
		for _, answer := range race(t, len(replicas), func(i int) (*response, error) {
			return replicas[i].Admin().WithHeader("Content-Type", string(types.ApplyYAMLPatchType)).
				Try(t.Context(), http.MethodPatch, key.Path()+"?fieldManager=git", key)
		}) {
			if secret := answer.Object(t).Text("spec.key"); secret != "" {
				shown = append(shown, secret)
			}
		}
		if len(shown) != 1 {
			t.Fatalf("%d secrets were shown for one key", len(shown))
		}
		wantValid(t, first.As(shown[0]))
	}
}
