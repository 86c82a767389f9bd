package kube

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const certifiedAdmin = "certified-admin"

// AdminCertificate returns, as PEM, a client certificate of a member of system:masters and its key.
func (c *Cluster) AdminCertificate() (certificate, key []byte, err error) {
	if certificate, err = os.ReadFile(c.path(certifiedAdmin + ".crt")); err == nil {
		key, err = os.ReadFile(c.path(certifiedAdmin + ".key"))
	}
	return certificate, key, err
}

// addCertificates adds NAME.crt and NAME.key for each party, and returns the
// kubelet's side. Each certificate is its own authority, so to trust one is to
// trust nobody else.
func addCertificates(files map[string][]byte) (kubelet *tls.Config, err error) {
	for _, name := range []string{"apiserver", "front-proxy", "kubelet", "kubelet-client", certifiedAdmin} {
		if files[name+".crt"], files[name+".key"], err = selfSigned(name); err != nil {
			return nil, err
		}
	}
	serving, err := tls.X509KeyPair(files["kubelet.crt"], files["kubelet.key"])
	if err != nil {
		return nil, err
	}
	clients, err := cert.NewPoolFromBytes(files["kubelet-client.crt"])
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{serving}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}, nil
}

func (c *Cluster) certificateFlags() []string {
	return []string{
		"--tls-cert-file=" + c.path("apiserver.crt"),
		"--tls-private-key-file=" + c.path("apiserver.key"),
		"--client-ca-file=" + c.path(certifiedAdmin+".crt"),
		"--kubelet-certificate-authority=" + c.path("kubelet.crt"),
		"--kubelet-client-certificate=" + c.path("kubelet-client.crt"),
		"--kubelet-client-key=" + c.path("kubelet-client.key"),
		"--proxy-client-cert-file=" + c.path("front-proxy.crt"),
		"--proxy-client-key-file=" + c.path("front-proxy.key"),
		"--requestheader-client-ca-file=" + c.path("front-proxy.crt"),
		"--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
}

// selfSigned makes a certificate for a client or a loopback server. client-go's
// function for this makes RSA keys, which is slow.
func selfSigned(name string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	if name == certifiedAdmin {
		template.Subject.Organization = []string{"system:masters"}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	if certPEM, err = cert.EncodeCertificates(&x509.Certificate{Raw: der}); err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, err
}
