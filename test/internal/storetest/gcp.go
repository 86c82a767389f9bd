package storetest

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"hash/crc32"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	"cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const gcpProject, gcpAccount = "garret-test", "reader@garret-test.iam.example"

// GCP is a fake of Secret Manager at Endpoint, and of Google's token service.
type GCP struct {
	secretmanagerpb.UnimplementedSecretManagerServiceServer

	Endpoint string
	CA       string // of the token service, in PEM

	tokenURL, token string
	private         func() (*rsa.PrivateKey, error)
	secrets         sync.Map
}

// StartGCP runs one until the test ends.
func StartGCP(t testing.TB) *GCP {
	t.Helper()
	g := &GCP{token: rand.Text(), private: sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })}
	g.tokenURL, g.CA = serveTLS(t, http.HandlerFunc(g.login))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g.Endpoint = "http://" + listener.Addr().String()
	server := grpc.NewServer()
	secretmanagerpb.RegisterSecretManagerServiceServer(server, g)
	go func() { _ = server.Serve(listener) }() // it ends at Stop
	t.Cleanup(server.Stop)
	return g
}

// Key returns a service account's key that the fake accepts, with some fields replaced.
func (g *GCP) Key(t testing.TB, replaced ...garrettest.Object) string {
	t.Helper()
	private, err := g.private()
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	key := garrettest.Object{
		"type": "service_account", "project_id": gcpProject, "client_email": gcpAccount, "token_uri": g.tokenURL,
		"private_key_id": "1", "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	}
	for _, fields := range replaced {
		maps.Copy(key, fields)
	}
	text, err := json.Marshal(key)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Set adds a version of a secret, which becomes its latest.
func (g *GCP) Set(id, version, value string) {
	g.store(id, version, value, crc32.Checksum([]byte(value), crc32.MakeTable(crc32.Castagnoli)))
}

// SetCorrupt is [GCP.Set] with a checksum of the wrong kind.
func (g *GCP) SetCorrupt(id, version, value string) {
	g.store(id, version, value, crc32.ChecksumIEEE([]byte(value)))
}

func (g *GCP) store(id, version, value string, checksum uint32) {
	for _, name := range []string{version, "latest"} {
		g.secrets.Store("projects/"+gcpProject+"/secrets/"+id+"/versions/"+name, &secretmanagerpb.SecretPayload{Data: []byte(value), DataCrc32C: new(int64(checksum))})
	}
}

func (g *GCP) login(w http.ResponseWriter, r *http.Request) {
	var claims jwt.Claims
	private, keyErr := g.private()
	assertion, err := jwt.ParseSigned(r.PostFormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256})
	if keyErr != nil || err != nil || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" ||
		assertion.Claims(&private.PublicKey, &claims) != nil ||
		claims.Validate(jwt.Expected{Issuer: gcpAccount, AnyAudience: jwt.Audience{"https://" + r.Host}}) != nil {
		reply(w, http.StatusBadRequest, garrettest.Object{"error": "invalid_grant"})
		return
	}
	reply(w, http.StatusOK, garrettest.Object{"token_type": "Bearer", "expires_in": 3599, "access_token": g.token})
}

// AccessSecretVersion is the one method that the fake has.
func (g *GCP) AccessSecretVersion(ctx context.Context, request *secretmanagerpb.AccessSecretVersionRequest) (*secretmanagerpb.AccessSecretVersionResponse, error) {
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), "Bearer "+g.token) {
		return nil, status.Error(codes.Unauthenticated, "no valid token")
	}
	stored, _ := g.secrets.Load(request.GetName())
	payload, found := stored.(*secretmanagerpb.SecretPayload)
	if !found {
		return nil, status.Error(codes.NotFound, "no such version")
	}
	return &secretmanagerpb.AccessSecretVersionResponse{Name: request.GetName(), Payload: payload}, nil
}
