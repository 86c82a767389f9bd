package provider

import (
	"cmp"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	"cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	grpcmetadata "google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// GCPConfig holds a service account's key, whose project is the one that is read.
type GCPConfig struct {
	// Dialer is not used for the administrator's [Settings.GCPSecretManagerEndpoint].
	Dialer *net.Dialer `json:"-"`
	Key    []byte      // in JSON
}

// GCP reads Secret Manager through the gRPC stubs of Google's SDK. The SDK's
// client around them would link its whole search for ambient credentials.
type GCP struct {
	dialer   *net.Dialer
	account  serviceAccount
	signer   jose.Signer
	settings Settings
	key      sessionKey
}

type serviceAccount struct {
	Type       string `json:"type"`
	Project    string `json:"project_id"`
	Email      string `json:"client_email"`
	KeyID      string `json:"private_key_id"`
	PrivateKey string `json:"private_key"`
	TokenURL   string `json:"token_uri"`
}

var (
	gcpProject = shapeOf(`[a-z0-9][a-z0-9.:-]*`, 128)
	gcpName    = shapeOf(`[\w-]+`, 255)
)

// GCP makes a client.
func (s Settings) GCP(config GCPConfig) (*GCP, error) {
	const maxKeySize = 16 << 10
	g := &GCP{dialer: config.Dialer, settings: s}
	switch {
	case len(config.Key) > maxKeySize || !decodeJSON(config.Key, &g.account):
		return nil, errors.New("the GCP key is not a JSON object of at most 16 KiB")
	case g.account.Type != "service_account":
		return nil, errors.New("the GCP key must have the type service_account; other types read files, run programs or use Garret's own identity")
	case !gcpProject.fits(g.account.Project) || g.account.Email == "":
		return nil, errors.New("the GCP key lacks a valid project_id or client_email")
	}
	var err error
	if g.account.TokenURL, err = baseURL("the GCP key's token_uri", cmp.Or(g.account.TokenURL, "https://oauth2.googleapis.com/token"), "https"); err != nil {
		return nil, err
	}
	private := rsaKeyIn(g.account.PrivateKey)
	if private == nil || private.N.BitLen() > 4096 {
		return nil, errors.New("the GCP key's private_key is not an RSA key in PEM of at most 4096 bits")
	}
	signing := jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: private, KeyID: g.account.KeyID}}
	if g.signer, err = jose.NewSigner(signing, (&jose.SignerOptions{}).WithType("JWT")); err != nil {
		return nil, err
	}
	g.key, err = keyOf(config.Dialer, config)
	return g, err
}

func rsaKeyIn(text string) *rsa.PrivateKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, _ := parsed.(*rsa.PrivateKey)
	return key
}

type gcpSession struct {
	login      *wire
	token      atomic.Pointer[string]
	connection *grpc.ClientConn
	broken     error
}

func (g *GCP) open() *gcpSession {
	s := &gcpSession{login: newWire("GCP", g.dialer, g.settings.defaultTrust())}
	target, dialer, security := "secretmanager.googleapis.com:443", orUnguarded(g.dialer), credentials.NewTLS(g.settings.defaultTrust())
	if g.settings.GCPSecretManagerEndpoint != "" {
		endpoint, err := url.Parse(g.settings.GCPSecretManagerEndpoint)
		if err != nil {
			s.broken = err
			return s
		}
		target, dialer = net.JoinHostPort(endpoint.Hostname(), cmp.Or(endpoint.Port(), endpoint.Scheme)), orUnguarded(nil)
		if endpoint.Scheme == "http" {
			security = insecure.NewCredentials()
		}
	}
	s.connection, s.broken = grpc.NewClient("passthrough:///"+target, grpc.WithTransportCredentials(security), grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			return dialer.DialContext(ctx, "tcp", address)
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswer)),
		grpc.WithDefaultServiceConfig(fmt.Sprintf(`{"methodConfig": [{"name": [{}], "timeout": "%gs", "retryPolicy": {
			"maxAttempts": %d, "initialBackoff": "%gs", "maxBackoff": "5s", "backoffMultiplier": 2,
			"retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"]}}]}`, requestTimeout.Seconds(), cloudRetry.Max+1, cloudRetry.Interval.Seconds())))
	return s
}

func (s *gcpSession) close() {
	s.login.close()
	if s.connection != nil {
		s.connection.Close()
	}
}

func (g *GCP) token(ctx context.Context, session *gcpSession) (string, error) {
	if token := session.token.Load(); token != nil {
		return *token, nil
	}
	issued := time.Now().Add(-10 * time.Second) // Google refuses one from its future
	assertion, err := jwt.Signed(g.signer).Claims(map[string]any{
		"iss": g.account.Email, "aud": g.account.TokenURL, "scope": "https://www.googleapis.com/auth/cloud-platform",
		"iat": issued.Unix(), "exp": issued.Add(time.Hour).Unix(),
	}).Serialize()
	if err != nil {
		return "", errors.New("the GCP key cannot sign")
	}
	token, err := session.login.accessToken(ctx, g.account.TokenURL, url.Values{
		"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {assertion},
	})
	if err == nil {
		session.token.Store(&token)
	}
	return token, err
}

// SecretValue reads a version of a secret, or with an empty one the latest.
func (g *GCP) SecretValue(ctx context.Context, id, version string) ([]byte, error) {
	version = cmp.Or(version, "latest")
	if !gcpName.fits(id) || !gcpName.fits(version) {
		return nil, errors.New("the ID and version of a secret in Secret Manager have up to 255 letters, digits, dashes and underscores")
	}
	session, release := borrow(g.settings.Pool, g.key, g.open)
	defer release()
	if session.broken != nil {
		return nil, session.broken
	}
	token, err := g.token(ctx, session)
	if err != nil {
		return nil, err
	}
	name := "projects/" + g.account.Project + "/secrets/" + id + "/versions/" + version
	ctx = grpcmetadata.NewOutgoingContext(ctx, grpcmetadata.Pairs("authorization", "Bearer "+token, "x-goog-request-params", "name="+url.QueryEscape(name)))
	reply, err := secretmanagerpb.NewSecretManagerServiceClient(session.connection).AccessSecretVersion(ctx, &secretmanagerpb.AccessSecretVersionRequest{Name: name})
	payload := reply.GetPayload()
	switch code := status.Code(err); {
	case code == codes.NotFound:
		return nil, fmt.Errorf("the version %s of the secret %q in GCP was %w", version, id, ErrNotFound)
	case err != nil:
		return nil, fmt.Errorf("a read of %q from GCP ended with %s", id, code)
	case payload == nil:
		return nil, errStrange("Secret Manager")
	case payload.DataCrc32C != nil && payload.GetDataCrc32C() != int64(crc32.Checksum(payload.GetData(), crc32.MakeTable(crc32.Castagnoli))):
		return nil, fmt.Errorf("the secret %q from GCP does not match its CRC32C checksum", id)
	}
	return payload.GetData(), nil
}
