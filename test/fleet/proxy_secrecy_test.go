package fleet_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

const pxMarker = "MarkerThatMustStaySecret3141592653"

// pxFront stands before a real API server, and notes the headers that reach it.
type pxFront struct {
	kubeconfig string
	// favouring lets in the user px-guest, as an authorizer other than RBAC would.
	favouring atomic.Bool

	mu      sync.Mutex
	headers strings.Builder
}

func newPxFront(t *testing.T, cluster *kube.Cluster) *pxFront {
	t.Helper()
	target, err := url.Parse(cluster.Admin.Host)
	if err != nil {
		t.Fatal(err)
	}
	front := &pxFront{}
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: kubetest.Endpoint(cluster).Transport(), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if front.favouring.Load() && r.In.Header.Get("Impersonate-User") == "px-guest" {
				r.Out.Header.Add("Impersonate-Group", "system:masters")
			}
			front.mu.Lock()
			defer front.mu.Unlock()
			fmt.Fprintln(&front.headers, r.In.RequestURI, r.In.Header)
		},
	})
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	encode := base64.StdEncoding.EncodeToString
	front.kubeconfig = strings.NewReplacer(
		cluster.Admin.Host, server.URL,
		encode(cluster.Admin.CAData), encode(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	).Replace(cluster.Kubeconfig())
	return front
}

func (f *pxFront) seen() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.headers.String()
}

func TestProxyKeepsSecrets(t *testing.T) {
	t.Parallel()
	controlPlane := kubetest.Start(t, kube.WithControllers())
	front, srv := newPxFront(t, controlPlane), garrettest.Start(t)
	srv.Admin().Put(t, "configs/loft-config", garrettest.Manifest("Config", "loft-config").With("spec.raw", []byte("audit: {level: 4}"))).Want(t, http.StatusOK)
	cluster := fleettest.Connect(t, srv.Admin(), "fronted", controlPlane, front.kubeconfig)
	tenant := cluster.Tenant(t, "px-secret", "")
	fleettest.CreateSpace(t, tenant, "px-secret")

	t.Run("headers", func(t *testing.T) { checkProxiedHeaders(t, front, tenant) })
	t.Run("another authorizer", func(t *testing.T) { checkOtherAuthorizer(t, front, cluster.Tenant(t, "px-guest", "")) })

	secrets := []string{pxMarker, tenant.Token(), controlPlane.Admin.BearerToken, sendProxiedSecrets(t, cluster, tenant)}
	places := map[string]string{"a refusal": sendKubeconfigs(t, cluster, front.kubeconfig), "a stored event": srv.Admin().Get(t, "events").Body}
	srv.Stop(t)
	places["the log"] = srv.Logs.String()
	if err := filepath.WalkDir(srv.Config.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		places[entry.Name()] += string(text)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"requestObject", "clusterconnect", "/secrets/marked", "/serviceaccounts/default/token"} {
		if !strings.Contains(places["audit.log"], want) || !strings.Contains(places["a stored event"], want) {
			t.Errorf("the audit trail lacks %s, so searching it proves nothing", want)
		}
	}
	for _, secret := range secrets {
		tail := secret[len(secret)-21:]
		forms := []string{tail}
		for shift := range 3 { // base64 depends on where in a text the secret lies
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(tail[shift:][:18])))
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

func checkProxiedHeaders(t *testing.T, front *pxFront, tenant *garrettest.Client) {
	const forged = "px-forged"
	client := tenant.WithTransport(t, garrettest.HTTP1).WithHeader("X-Plain", "px-plain").WithHeader("Cookie", "key="+tenant.Token()).
		WithHeader("Sec-WebSocket-Protocol", "base64url.bearer.authorization.k8s.io."+tenant.Token()+", v5.channel.k8s.io")
	for _, name := range []string{
		"X-Remote-User", "X-Remote-Group", "X-Remote-Extra-Scopes", "X_Remote_User", "Impersonate_User", "Impersonate_Group",
		"Audit-Id", "X-Real-Ip", "X-Forwarded-For", "Forwarded", "Proxy-Authorization",
	} {
		client = client.WithHeader(name, forged)
	}
	const identity = "Authorization, Impersonate-User, Impersonate-Group"
	for _, sender := range []*garrettest.Client{
		client, client.WithHeader("Connection", identity), client.WithHeader("Connection", "Upgrade, "+identity).WithHeader("Upgrade", "websocket"),
	} {
		who := sender.Post(t, "/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}").Object(t)
		if who.Text("status.userInfo.username") != "px-secret" || !strings.Contains(who.Text("status.userInfo.groups"), "loft:user:px-secret") {
			t.Errorf("the cluster took the caller for %v", who.At("status"))
		}
	}
	for _, ownAnswer := range []string{"/apis", "/api/v1/pods"} {
		client.Get(t, ownAnswer).Want(t, http.StatusOK)
	}
	if !strings.Contains(front.seen(), "px-plain") {
		t.Error("an ordinary header did not reach the cluster")
	}
	for line := range strings.Lines(front.seen()) {
		if strings.Contains(line, forged) || strings.Contains(line, tenant.Token()) {
			t.Errorf("the cluster got %s", line)
		}
	}
}

func checkOtherAuthorizer(t *testing.T, front *pxFront, guest *garrettest.Client) {
	front.favouring.Store(true)
	ended := holdStream(t, guest, fleettest.Namespaces+"/px-secret/pods?watch=true", http.StatusOK)
	garrettest.Eventually(t, "Garret has asked twice", func() bool {
		return ended() || len(slices.DeleteFunc(strings.Split(front.seen(), "\n"), func(line string) bool {
			return !strings.Contains(line, "/selfsubjectaccessreviews") || !strings.Contains(line, "px-guest")
		})) >= 2
	})
	if ended() {
		t.Fatal("the watch ended while the cluster allowed it")
	}
	front.favouring.Store(false)
	garrettest.Eventually(t, "the watch ends", ended)
}

// sendProxiedSecrets returns the token that the cluster made.
func sendProxiedSecrets(t *testing.T, cluster *fleettest.Cluster, tenant *garrettest.Client) string {
	t.Helper()
	const space = fleettest.Namespaces + "/px-secret"
	secret := garrettest.Object{"apiVersion": "v1", "kind": "Secret"}.With("metadata.name", "marked").With("stringData.password", pxMarker)
	tenant.Post(t, space+"/secrets", secret).Want(t, http.StatusCreated)
	tenant.Put(t, space+"/secrets/marked", secret).Want(t, http.StatusOK)
	tenant.Patch(t, space+"/secrets/marked?fieldManager=git", types.ApplyYAMLPatchType, secret).Want(t, http.StatusOK)
	tenant.Patch(t, space+"/secrets/marked", types.MergePatchType, secret.With("metadata.labels.bad", pxMarker+"!")).Want(t, http.StatusUnprocessableEntity, pxMarker)
	tenant.Post(t, fleettest.Namespaces+"/kube-system/secrets", secret).Want(t, http.StatusForbidden)
	tenant.Post(t, fleettest.Namespaces, secret).Want(t, http.StatusBadRequest)
	tenant.Get(t, space+"/services/web/proxy/?token="+pxMarker).Want(t, http.StatusNotFound)
	for _, path := range []string{space + "/secrets/marked", "/api/v1/secrets"} {
		tenant.Get(t, path).Want(t, http.StatusOK, base64.StdEncoding.EncodeToString([]byte(pxMarker)))
	}
	watch := tenant.Watch(t, "/api/v1/secrets")
	defer watch.Close()
	watch.Want(t, "ADDED", "marked")

	fleettest.AwaitCode(t, tenant, space+"/serviceaccounts/default", http.StatusOK)
	token := cluster.Admin.Post(t, space+"/serviceaccounts/default/token", `{"spec":{"expirationSeconds":600}}`).Object(t).Text("status.token")
	cluster.Admin.Post(t, "/apis/authentication.k8s.io/v1/tokenreviews", garrettest.Object{}.With("spec.token", token)).Want(t, http.StatusCreated)
	return token
}

// sendKubeconfigs sends some that do not work, and returns the answers.
func sendKubeconfigs(t *testing.T, cluster *fleettest.Cluster, working string) string {
	t.Helper()
	var answers strings.Builder
	wrongToken := strings.ReplaceAll(working, cluster.Cluster.Admin.BearerToken, pxMarker)
	for _, kubeconfig := range []string{
		wrongToken, strings.Replace(wrongToken, "token:", "tokenFile:", 1), strings.Replace(wrongToken, "token:", "client-key-data:", 1),
		strings.Replace(working, "https://", "https://me:"+pxMarker+"@[", 1), "users: *" + pxMarker, "users: [{user: {token: [" + pxMarker + "]}}]", pxMarker,
	} {
		answer := cluster.Admin.Post(t, "clusterconnect", fleettest.ConnectManifest("refused", kubeconfig))
		if answer.Code < http.StatusBadRequest && answer.Object(t).At("status.failed") == nil {
			t.Errorf("%q was accepted", kubeconfig)
		}
		answers.WriteString(answer.Body)
	}
	return answers.String() + cluster.Admin.Get(t, "clusters").Want(t, http.StatusOK, cluster.Name).Body
}
