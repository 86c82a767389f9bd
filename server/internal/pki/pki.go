// Package pki keeps Garret's certificate authority, and the certificate that
// its port presents. Clients check certificates against their own clocks, so
// this package uses real time.
package pki

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/garret-io/garret/storage"
)

const (
	year = 365 * 24 * time.Hour
	skew = time.Hour // allowed to a client's clock
)

// Authority is the CA that all replicas of a store share.
type Authority struct{ pair tls.Certificate }

// Load returns the store's authority, which it makes if there is none.
func Load(ctx context.Context, store *storage.Store) (*Authority, error) {
	stored, err := store.Singleton(ctx, "ca", func() ([]byte, error) {
		return issue(&x509.Certificate{
			Subject:  pkix.Name{CommonName: "Garret CA"},
			NotAfter: time.Now().Add(20 * year),
			KeyUsage: x509.KeyUsageCertSign,
			IsCA:     true, BasicConstraintsValid: true, MaxPathLenZero: true,
		}, nil)
	})
	if err != nil {
		return nil, fmt.Errorf("loading the certificate authority: %w", err)
	}
	pair, err := tls.X509KeyPair(stored, stored)
	return &Authority{pair}, err
}

// PEM returns the certificate that clients must trust.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.pair.Leaf.Raw})
}

// Fingerprint identifies the authority to a client that has no copy of it.
func (a *Authority) Fingerprint() string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(a.pair.Leaf.Raw))
}

// Issue returns a serving certificate for host names and addresses. The chain
// includes the authority, so that a client can trust it by its fingerprint.
func (a *Authority) Issue(hosts []string) (tls.Certificate, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Garret"},
		NotAfter:    time.Now().Add(year),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	issued, err := issue(template, &a.pair)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("issuing a certificate for %q: %w", hosts, err)
	}
	return tls.X509KeyPair(slices.Concat(issued, a.PEM()), issued)
}

// issue returns a certificate and its new key in PEM. Without a signer it signs itself.
func issue(template *x509.Certificate, signer *tls.Certificate) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-skew)
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	), err
}
