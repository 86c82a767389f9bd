package cli_test

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestTrust(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	right, wrong := fingerprint(s.CA), "sha256:"+strings.Repeat("0", 64)
	asSaved := garrettest.WriteFile(t, "ca.crt", "\ufeff"+strings.ReplaceAll(string(s.CA), "\n", "\r\n"))
	for name, tc := range map[string]struct{ args, refusal []string }{
		"by fingerprint":         {[]string{s.URL, "--ca-fingerprint", right}, nil},
		"by capitals":            {[]string{s.URL + "/", "--ca-fingerprint", strings.ToUpper(right)}, nil},
		"by a file from Windows": {[]string{strings.TrimPrefix(s.URL, "https://"), "--ca-file", asSaved}, nil},
		"an unknown CA":          {[]string{s.URL}, []string{"unknown CA", "--ca-fingerprint " + right}},
		"another fingerprint":    {[]string{s.URL, "--ca-fingerprint", wrong}, []string{right + ", not " + wrong}},
		"half a fingerprint":     {[]string{s.URL, "--ca-fingerprint", right[:39]}, []string{"64 hexadecimal digits"}},
		"a file with no CA":      {[]string{s.URL, "--ca-file", s.kubeconfig}, []string{"holds no certificate"}},
		"plain HTTP":             {[]string{strings.Replace(s.URL, "https", "http", 1)}, []string{"https://HOST"}},
		"a link cut at the &":    {[]string{s.URL + "/reset#ca=" + right}, []string{"single quotes"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := newShell(t).piping(s.AdminToken).garret(t, append([]string{"login", "--access-key-stdin"}, tc.args...)...)
			if got.lacks(t, s.AdminToken); tc.refusal == nil {
				got.succeeds(t, "as admin")
			} else {
				got.fails(t, tc.refusal...)
			}
		})
	}
}

// A CA's certificate is public, so anybody can put it at the end of a chain.
func TestFingerprintInAForeignChain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var requests atomic.Int64
	foreign := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	chain, err := tls.X509KeyPair(append(certificate, s.CA...), key)
	must(t, err)
	foreign.EnableHTTP2, foreign.TLS = true, &tls.Config{Certificates: []tls.Certificate{chain}}
	foreign.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // it would report each failed handshake
	foreign.StartTLS()
	t.Cleanup(foreign.Close)

	newShell(t).piping(s.AdminToken).garret(t, "login", foreign.URL, "--access-key-stdin", "--ca-fingerprint", fingerprint(s.CA)).
		fails(t, "not signed by").lacks(t, "--ca-fingerprint")
	s.admin.garret(t, "login", foreign.URL).fails(t, "unknown CA")
	s.admin.garret(t, "login", foreign.URL, "--ca-file", s.caFile).fails(t, "not signed by")
	if requests.Load() > 0 {
		t.Error("the foreign server was sent a request")
	}
}

func TestKubeconfigCannotTurnChecksOff(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	newShell(t).garret(t, "whoami", "--kubeconfig", garrettest.WriteFile(t, "kubeconfig", `
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "`+s.URL+`", insecure-skip-tls-verify: true}}]
users: [{name: a, user: {token: "`+s.AdminToken+`"}}]`)).fails(t, "unknown CA")
}

func TestNeverHangs(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { silent.Close() })
	newShell(t).with("GARRET_TIMEOUT=200ms").garret(t, "login", silent.Addr().String(), "--username", "ines").fails(t, "did not answer within 200ms", "--timeout")
	silent.Close()
	newShell(t).garret(t, "login", silent.Addr().String(), "--username", "ines").fails(t, "cannot reach", "that the server is running")
}

func TestTokenGoesToItsOwnServer(t *testing.T) {
	t.Parallel()
	first, second, admin := newSite(t), newSite(t), newShell(t)
	own := garrettest.WriteFile(t, "config", "{current-context: mine, contexts: [{name: mine, context: {cluster: mine}}]}")
	admin = admin.with("KUBECONFIG=" + own)
	admin.garret(t, "login", "--kubeconfig", first.kubeconfig).succeeds(t)
	admin.garret(t, "kubeconfig").succeeds(t, "client.authentication.k8s.io/v1").lacks(t, first.AdminToken)
	admin.garret(t, "kubeconfig", "--merge", "--context", "first").succeeds(t, own)
	admin.kubectl(t, "config", "get-contexts").succeeds(t, "mine", "first")
	admin.kubectl(t, "get", "users").succeeds(t, "admin")
	admin.garret(t, "whoami", "--kubeconfig", own).fails(t, "has no token")

	admin.garret(t, "login", "--kubeconfig", second.kubeconfig).succeeds(t)
	admin.kubectl(t, "get", "users").fails(t, "signed in to "+second.URL+", not to "+first.URL)

	printed := garrettest.WriteFile(t, "printed", first.admin.garret(t, "kubeconfig").succeeds(t).stdout)
	admin.kubectl(t, "get", "users", "--kubeconfig", printed).succeeds(t, "admin")
}
