package storetest

import (
	"encoding/base64"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// AWSRegion is where the helpers look. moto accepts any access key.
const AWSRegion = "eu-west-1"

// AWS is moto, at URL.
type AWS struct{ *front }

// NewAWS only takes an address, since moto is slow to start.
func NewAWS(t testing.TB) *AWS { return &AWS{newFront(t)} }

// Start runs moto until the test ends.
func (a *AWS) Start(t testing.TB) *AWS {
	t.Helper()
	a.launch(t, "moto_server", "/moto-api/data.json", func(address string) []string {
		host, port, _ := net.SplitHostPort(address)
		return []string{"--host", host, "--port", port}
	})
	a.Try(t, "ListSecrets", garrettest.Object{}) // moto loads a service when it is first called
	return a
}

// Try calls an action of Secrets Manager.
func (a *AWS) Try(t testing.TB, action string, body garrettest.Object) (status int, reply garrettest.Object) {
	t.Helper()
	return a.call(t, http.MethodPost, "/", http.Header{
		"X-Amz-Target": {"secretsmanager." + action}, "Content-Type": {"application/x-amz-json-1.1"},
		// moto finds the service and the region here, and checks no signature.
		"Authorization": {"AWS4-HMAC-SHA256 Credential=test/20260101/" + AWSRegion + "/secretsmanager/aws4_request, SignedHeaders=host, Signature=0"},
	}, body)
}

// Call is [AWS.Try] for an action that must succeed.
func (a *AWS) Call(t testing.TB, action string, body garrettest.Object) garrettest.Object {
	t.Helper()
	status, reply := a.Try(t, action, body)
	if status != http.StatusOK {
		t.Fatalf("%s: %d %v", action, status, reply)
	}
	return reply
}

// Value returns a secret's string or bytes, or "" if it is absent or deleted.
func (a *AWS) Value(t testing.TB, name string) string {
	t.Helper()
	status, reply := a.Try(t, "GetSecretValue", garrettest.Object{"SecretId": name})
	binary, err := base64.StdEncoding.DecodeString(reply.Text("SecretBinary"))
	if err != nil || status >= http.StatusInternalServerError {
		t.Fatalf("reading %s: %d %v", name, status, reply)
	}
	return reply.Text("SecretString") + string(binary)
}

// Writes counts the requests to Secrets Manager at URL, other than reads, that have a text in them.
func (a *AWS) Writes(text string) int {
	return len(a.Requests(func(r Request) bool { return r.WritesToAWS() && strings.Contains(r.Body, text) }))
}

// WritesToAWS tells whether a request is to Secrets Manager, and is not a read.
func (r Request) WritesToAWS() bool {
	action, ok := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "secretsmanager.")
	return ok && !strings.HasPrefix(action, "Get") && action != "DescribeSecret"
}
