package audit_test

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

const (
	marker      = "hush-hush-marker-31415"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// wantNoSecrets searches the listed events and the log, then stops the server and searches its files.
func wantNoSecrets(t *testing.T, srv *garrettest.Server, secrets ...string) {
	t.Helper()
	places := map[string]string{"the events": srv.Admin().Get(t, "events").Want(t, http.StatusOK, "responseObject").Body}
	srv.Stop(t)
	places["the log"] = srv.Logs.String()
	err := filepath.WalkDir(srv.Config.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "admin.kubeconfig" {
			return err
		}
		text, err := os.ReadFile(path)
		places[path] = strings.TrimRight(string(text), "\x00") // etcd's log is mostly room to grow
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range append(secrets, srv.AdminToken) {
		forms := []string{secret}
		for shift := range 3 { // base64 depends on where in a text the secret lies
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(secret[shift:shift+18])))
		}
		for place, text := range places {
			for _, form := range forms {
				if strings.Contains(text, form) {
					t.Errorf("%s holds %q", place, form)
				}
			}
		}
	}
}

func TestNoSecretReachesAnEvent(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin := srv.Admin()
	configure(t, admin, "audit: {level: 4}")
	config := configOf(fmt.Sprintf(`
audit: {level: 4, dataStoreEndpoint: "mysql://me:%[1]s@db"}
auth: {github: {clientId: id, clientSecret: %[1]s, redirectURI: "https://garret.example.org"}}
oidc: {clients: [{clientId: id, clientSecret: %[1]s, redirectURIs: ["https://app.example.org"]}]}
apps: {repositories: [{name: private, password: %[1]s}]}`, marker))

	for collection, manifest := range map[string]object{
		"configs":                        config,
		"namespaces/vault/sharedsecrets": garrettest.Manifest("SharedSecret", "db").With("spec.data.token", []byte(marker)),
		"apps":                           garrettest.Manifest("App", "shop").With("spec.config.chart", object{"name": "shop", "password": marker}),
	} {
		copied, _ := json.Marshal(manifest)
		manifest = manifest.With("metadata.annotations", object{lastApplied: string(copied)})
		path := collection + "/" + manifest.Name()
		admin.Post(t, collection, manifest).Want(t, http.StatusCreated)
		admin.Put(t, path, manifest).Want(t, http.StatusOK)
		admin.Put(t, path, manifest.With("metadata.labels", object{"not valid": ""})).Want(t, http.StatusUnprocessableEntity)
		admin.Patch(t, path, types.MergePatchType, manifest).Want(t, http.StatusOK)
		admin.Patch(t, path, types.JSONPatchType, []object{{"op": "replace", "path": "/spec", "value": manifest["spec"]}}).Want(t, http.StatusOK)
		admin.Patch(t, path+"?fieldManager=git&force=true", types.ApplyYAMLPatchType, manifest).Want(t, http.StatusOK)
		admin.Get(t, path).Want(t, http.StatusOK)
		admin.Get(t, collection).Want(t, http.StatusOK)
	}
	admin.Patch(t, "apps/shop", types.MergePatchType, `{"metadata":{"finalizers":["example.org/keep"]}}`).Want(t, http.StatusOK)
	admin.Delete(t, "apps/shop").Want(t, http.StatusOK, marker)

	if status := admin.Get(t, "configs/loft-config").Object(t).Text("status"); strings.Contains(status, marker) || !strings.Contains(status, "private") {
		t.Errorf("the status must be the document without its secrets, and is %s", status)
	}
	wantEvents(t, events(t, admin, "resource=apps,verb=create"), "requestObject.spec.config.chart responseObject.spec.config.chart",
		"map[name:shop] map[name:shop]")
	wantNoSecrets(t, srv, marker)
}
