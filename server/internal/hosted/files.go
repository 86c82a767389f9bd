package hosted

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The files in a control plane's folder. Its programs run there and name them
// so, which keeps this machine's paths out of their errors.
const (
	storeSocket     = "etcd.sock"
	servingFile     = "serving.pem" // with its key
	authorityFile   = "ca.crt"
	signingKeyFile  = "signing.key"
	tokensFile      = "tokens.csv"
	egressFile      = "egress.yaml"
	controllersFile = "controllers.kubeconfig"
)

const serverName = "kubernetes"

// noEgress sends every outbound call to a socket that does not exist. Its name
// is what a tenant reads in the error. Webhooks given by URL count as "controlplane".
const noEgress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: a-hosted-virtual-cluster-makes-no-outbound-calls}}}
- name: controlplane
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: a-hosted-virtual-cluster-makes-no-outbound-calls}}}
`

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: hosted
contexts: [{name: hosted, context: {cluster: hosted, user: hosted}}]
clusters: [{name: hosted, cluster: {server: %q, tls-server-name: %q, certificate-authority: %q}}]
users: [{name: hosted, user: {token: %q}}]
`

// writeFiles prepares one start. Keys last as long as the data, so that
// ServiceAccounts' tokens do; the two static tokens are new each time.
func writeFiles(dir, address string) (admin *rest.Config, err error) {
	if _, err := readOrMake(filepath.Join(dir, signingKeyFile), keyutil.MakeEllipticPrivateKeyPEM); err != nil {
		return nil, err
	}
	serving, err := readOrMake(filepath.Join(dir, servingFile), newServingPair)
	if err != nil {
		return nil, err
	}
	certificates, err := cert.ParseCertsPEM(serving)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", servingFile, err)
	}
	authority, err := cert.EncodeCertificates(certificates...)
	if err != nil {
		return nil, err
	}
	admin = &rest.Config{
		Host: "https://" + address, BearerToken: rand.Text(), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: authority, ServerName: serverName},
	}
	controllersToken := rand.Text()
	for name, content := range map[string][]byte{
		authorityFile:   authority,
		egressFile:      []byte(noEgress),
		controllersFile: fmt.Appendf(nil, kubeconfigFormat, admin.Host, serverName, authorityFile, controllersToken),
		tokensFile: fmt.Appendf(nil, "%s,garret,garret,system:masters\n%s,system:kube-controller-manager,controllers,system:masters\n",
			admin.BearerToken, controllersToken),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return admin, nil
}

func readOrMake(path string, create func() ([]byte, error)) ([]byte, error) {
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if content, err = create(); err != nil {
		return nil, err
	}
	return content, maybe.WriteFile(path, content, 0o600)
}

// newServingPair makes a certificate for ten years that is its own authority.
func newServingPair() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: serverName, NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return nil, err
	}
	public, err := cert.EncodeCertificates(certificate)
	if err != nil {
		return nil, err
	}
	private, err := keyutil.MarshalPrivateKeyToPEM(key)
	return slices.Concat(public, private), err
}
