package garrettest

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"k8s.io/client-go/tools/clientcmd"
)

// Endpoint is what a client must know about a server.
type Endpoint struct {
	URL        string // such as https://127.0.0.1:8443
	CA         []byte // PEM
	AdminToken string

	once      sync.Once
	transport *http.Transport
}

// Admin returns a client with the token of admin.kubeconfig.
func (e *Endpoint) Admin() *Client { return e.As(e.AdminToken) }

// As returns a client that sends a bearer token, or no credentials if it is empty.
func (e *Endpoint) As(token string) *Client {
	return &Client{endpoint: e, transport: e.Transport(), token: token}
}

// TLSConfig trusts the server and nothing else.
func (e *Endpoint) TLSConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(e.CA)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

// Transport speaks HTTP/2 to the server, and neither asks for nor undoes compression.
func (e *Endpoint) Transport() *http.Transport {
	e.once.Do(func() { e.transport = e.newTransport() })
	return e.transport
}

func (e *Endpoint) newTransport() *http.Transport {
	return &http.Transport{TLSClientConfig: e.TLSConfig(), ForceAttemptHTTP2: true, DisableCompression: true}
}

// disconnect keeps the next request off connections to a server that is gone.
func (e *Endpoint) disconnect() { e.Transport().CloseIdleConnections() }

// load fills in what is still unknown from the files of a first start.
func (e *Endpoint) load(dataDir string) error {
	if e.CA == nil {
		ca, err := os.ReadFile(filepath.Join(dataDir, "ca.crt"))
		if err != nil {
			return err
		}
		if !x509.NewCertPool().AppendCertsFromPEM(ca) {
			return errors.New("ca.crt holds no certificate")
		}
		e.CA = ca
	}
	if e.AdminToken == "" {
		kubeconfig, err := os.ReadFile(filepath.Join(dataDir, "admin.kubeconfig"))
		if err != nil {
			return err
		}
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		if err != nil {
			return fmt.Errorf("read admin.kubeconfig: %w", err)
		}
		e.AdminToken = config.BearerToken
	}
	return nil
}
