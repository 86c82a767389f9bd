package connector_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/garret-io/garret/cmd/garret/internal/connector"
)

const callers = `current-context: other
contexts: [{name: eks, context: {cluster: eks, user: me}}]
clusters:
- name: eks
  cluster: {server: "https://eks.example.org", certificate-authority: ca.pem, tls-server-name: inner, proxy-url: "http://laptop:3128"}
users:
- name: me
  user:
    as: someone
    exec: {apiVersion: client.authentication.k8s.io/v1, command: aws, interactiveMode: Never}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKubeconfigIsSelfContained(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(nil) // for its certificate
	server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "ca.pem"), append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), ca...), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "config"), []byte(callers), 0o600))
	caller, err := connector.LoadContext(filepath.Join(dir, "config"), "eks")
	must(t, err)

	for _, tc := range []struct{ server, name, wantServer, wantName string }{
		{"", "", "https://eks.example.org", "inner"},
		{"https://private.example.org:6443", "kubernetes", "https://private.example.org:6443", "kubernetes"},
	} {
		route, err := connector.NewRoute(caller, tc.server, tc.name)
		must(t, err)
		text, err := route.Kubeconfig("garrets-token")
		must(t, err)
		got, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
		must(t, err)
		want := &rest.Config{Host: tc.wantServer, BearerToken: "garrets-token", TLSClientConfig: rest.TLSClientConfig{CAData: ca, ServerName: tc.wantName}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTokenNeedsTLS(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"http://example.org:8001", "example.org:6443", "https://", "https://me:secret@example.org"} {
		if _, err := connector.NewRoute(&rest.Config{Host: server}, "", ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want a refusal that quotes nothing", server, err)
		}
	}
}
