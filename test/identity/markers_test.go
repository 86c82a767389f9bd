package identity_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const marker = "MarkerThatMustStaySecret2718281828"

// traces stops a server, and returns its log and its files by name.
func traces(t *testing.T, srv *garrettest.Server) map[string]string {
	t.Helper()
	srv.Stop(t)
	places := map[string]string{"the log": srv.Logs.String()}
	err := filepath.WalkDir(srv.Config.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		places[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return places
}

func wantNowhere(t *testing.T, places map[string]string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		forms := []string{secret[8:26]}
		for shift := range 3 { // base64 depends on where in a text the secret lies
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(secret[8+shift:][:18])))
		}
		for place, text := range places {
			for _, form := range forms {
				if at := strings.Index(text, form); at >= 0 {
					t.Errorf("%s holds a secret: %q", place, text[max(at-300, 0):at+len(form)])
				}
			}
		}
	}
}

// leaks collects what must hold no secret, and the secrets that the server has made.
type leaks struct {
	errors  strings.Builder
	secrets []string
}

func (l *leaks) refused(t *testing.T, answer *response) {
	t.Helper()
	if answer.Code < http.StatusBadRequest || answer.Code >= http.StatusInternalServerError {
		t.Errorf("got %d, want a refusal: %s", answer.Code, answer.Body)
	}
	fmt.Fprintln(&l.errors, answer.Header, answer.Body)
}

func (l *leaks) accepted(t *testing.T, answer *response) object {
	t.Helper()
	fmt.Fprintln(&l.errors, answer.Header)
	return answer.Object(t)
}

func (l *leaks) shown(secret string) { l.secrets = append(l.secrets, secret) }

// carrier is a manifest with the marker in one field, and a value that makes it invalid.
type carrier struct {
	manifest object
	field    string
	invalid  any
}

func carriers() []carrier {
	const settings = "audit: {level: 4, path: audit.log}\nauth: {github: {clientId: id, redirectURI: 'https://garret.example.org', clientSecret: %s}}"
	return []carrier{
		{newKey(object{"key": unique(marker)}), "spec.key", marker + " with a space"},
		{secretOf(unique("secret"), marker), "spec.data", object{"not a key!": []byte(marker)}},
		{garrettest.Manifest("App", unique("app")).With("spec.config.chart.name", "shop").With("spec.config.chart.password", marker), "spec.config.chart.repoURL", "::"},
		{configOf(fmt.Sprintf(settings, marker)), "spec.raw", fmt.Appendf(nil, settings, "["+marker+"]")},
		{configOf(fmt.Sprintf(settings, marker)), "spec.raw", fmt.Appendf(nil, settings, "*"+marker)},
	}
}

func (l *leaks) sendObjects(t *testing.T, s site) {
	_, stranger := s.enrol(t)
	for _, c := range carriers() {
		mislabelled := c.manifest.With("metadata.labels", object{"not valid": ""})
		l.refused(t, create(t, s.admin, mislabelled))
		l.refused(t, create(t, s.admin, c.manifest.With(c.field, c.invalid)))
		l.accepted(t, create(t, s.admin, c.manifest))
		for _, edit := range edits {
			l.accepted(t, edit(t, s.admin, c.manifest))
			l.refused(t, edit(t, s.admin, c.manifest.With(c.field, c.invalid)))
			l.refused(t, edit(t, stranger, c.manifest))
		}
		l.refused(t, s.admin.Put(t, c.manifest.Path(), c.manifest.With("metadata.resourceVersion", "1")))
		l.refused(t, s.admin.Patch(t, c.manifest.Path(), types.JSONPatchType, []object{{"op": "test", "path": "/spec", "value": marker}}))
		l.refused(t, s.admin.Patch(t, c.manifest.Path(), types.JSONPatchType, []object{{"op": "bad", "path": "/spec", "value": c.manifest["spec"]}}))
		l.sendMalformed(t, s, c)
		l.accepted(t, s.admin.Get(t, c.manifest.Path()))
	}
}

// sendMalformed sends bodies that fit no message. gRPC can carry those only as patches.
func (l *leaks) sendMalformed(t *testing.T, s site, c carrier) {
	whole, _ := json.Marshal(c.manifest)
	mistyped, _ := json.Marshal(c.manifest.With(c.field, []string{marker}))
	wrapped, _ := json.Marshal(c.manifest.With("spec", []any{c.manifest["spec"]}))
	for _, body := range [][]byte{whole[:len(whole)-2], mistyped, wrapped} {
		l.refused(t, s.Admin().Post(t, c.manifest.Collection(), body))
		l.refused(t, s.Admin().Put(t, c.manifest.Path(), body))
		for _, patchType := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType, types.JSONPatchType, types.ApplyYAMLPatchType} {
			l.refused(t, s.admin.Patch(t, c.manifest.Path()+"?fieldManager=git", patchType, body))
		}
	}
}

func (l *leaks) sendCredentials(t *testing.T, s site) {
	name, user := s.enrol(t)
	l.shown(user.Token())
	l.shown(l.accepted(t, apply(t, user, newKey(object{"ttl": 60}))).Text("spec.key"))
	l.refused(t, create(t, s.admin, newLink("nobody").With("spec.key", unique(marker))))
	l.accepted(t, create(t, s.admin, newLink(name).With("spec.key", unique(marker))))
	link := s.invite(t, name)
	l.shown(link.Token())
	l.refused(t, link.Get(t, "teams"))
	l.refused(t, setPassword(t, link, name, strings.Repeat(marker, 40)))
	l.refused(t, setPassword(t, link, "admin", marker))
	l.accepted(t, setPassword(t, link, name, marker))
	l.refused(t, setPassword(t, link, name, marker))
	l.refused(t, s.login(t, marker, marker)) // typed into the wrong field
	l.refused(t, s.As("").Post(t, loginPath, object{"username": name, "password": []string{marker}}))
	session := s.signIn(t, name, marker)
	l.shown(session.Token())
	l.shown(strings.Split(s.tokenFor(t, session).Token(), ".")[2])
	l.refused(t, s.trade(t, s.as(t, marker)))
	l.refused(t, self(t, s.as(t, marker)))
}

func TestMarkersLeaveNoTrace(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	configure(t, srv.Admin(), "audit: {level: 4, path: audit.log}")
	l := &leaks{secrets: []string{marker}}
	for _, door := range []garrettest.Door{garrettest.REST, garrettest.GRPC} {
		l.sendObjects(t, siteOf(t, srv, door))
		l.sendCredentials(t, siteOf(t, srv, door))
	}
	args := []string{"apply"}
	for _, c := range carriers()[:4] {
		args = append(args, "-f", fileOf(t, c.manifest))
	}
	srv.Admin().Kubectl(t, args...)
	srv.Admin().Kubectl(t, args...)

	var events strings.Builder
	for page := ""; ; {
		list := srv.Admin().Get(t, "events?continue="+page)
		events.WriteString(list.Body)
		if page = list.Object(t).Text("metadata.continue"); page == "" {
			break
		}
	}
	places := traces(t, srv)
	places["an error"], places["a stored event"] = l.errors.String(), events.String()
	for _, place := range []string{"a stored event", filepath.Join(srv.Config.DataDir, "audit.log")} {
		if !strings.Contains(places[place], "requestObject") || !strings.Contains(places[place], "resetaccesskeys") {
			t.Errorf("%s lacks the requests, so searching it proves nothing", place)
		}
	}
	wantNowhere(t, places, l.secrets...)
}
