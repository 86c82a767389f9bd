package remote

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"k8s.io/client-go/util/cert"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

const fingerprintPrefix = "sha256:"

// ReadCA returns the certificates in a PEM file, and nothing else that it holds.
func ReadCA(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("reading the CA: %w", err)
	}
	certificates, err := cert.ParseCertsPEM([]byte(strings.TrimPrefix(string(content), "\ufeff")))
	if err != nil {
		return "", fmt.Errorf("%s holds no certificate in PEM form; the server keeps its CA as ca.crt in its data folder", path)
	}
	encoded, err := cert.EncodeCertificates(certificates...)
	return string(encoded), err
}

// FetchCA returns, in PEM, the certificate in a server's chain that has a
// fingerprint. That proves nothing about the server yet: a connection with the
// result as its CA does.
func (d Dialer) FetchCA(ctx context.Context, server, fingerprint string) (string, error) {
	digits := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(fingerprint)), fingerprintPrefix), ":", "")
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
		return "", errors.New("a CA's fingerprint is sha256: and 64 hexadecimal digits")
	}
	// With no roots the handshake must fail, and its error holds the chain.
	client, err := d.dial(Target{Server: server}, &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12})
	if err != nil {
		return "", err
	}
	defer client.Close()
	_, err = grpc_health_v1.NewHealthClient(client).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	rejected := client.handshake.rejected.Load()
	if rejected == nil {
		return "", err
	}
	for _, certificate := range rejected.UnverifiedCertificates {
		if fingerprintOf(certificate) == fingerprintPrefix+digits {
			return string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate.Raw})), nil
		}
	}
	return "", display.WithHint(fmt.Errorf("the CA of %s is %s, not %s", server, topFingerprint(rejected), fingerprintPrefix+digits),
		"Nothing was sent. Ask the server's administrator before you go on.")
}

func fingerprintOf(certificate *x509.Certificate) string {
	return fmt.Sprintf("%s%x", fingerprintPrefix, sha256.Sum256(certificate.Raw))
}

// topFingerprint is that of the chain's last certificate, where Garret puts its CA.
func topFingerprint(rejected *tls.CertificateVerificationError) string {
	return fingerprintOf(rejected.UnverifiedCertificates[len(rejected.UnverifiedCertificates)-1])
}

// certPool returns nil, which stands for the system's roots, if there is no CA.
func certPool(ca string) (*x509.CertPool, error) {
	if ca == "" {
		return nil, nil
	}
	pool, err := cert.NewPoolFromBytes([]byte(ca))
	if err != nil {
		return nil, fmt.Errorf("reading the server's CA: %w", err)
	}
	return pool, nil
}

// handshake remembers why a certificate was rejected, of which gRPC keeps only the text.
type handshake struct {
	credentials.TransportCredentials

	rejected atomic.Pointer[tls.CertificateVerificationError]
}

func (h *handshake) ClientHandshake(ctx context.Context, authority string, raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := h.TransportCredentials.ClientHandshake(ctx, authority, raw)
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		h.rejected.Store(rejected)
	}
	return conn, info, err
}
