package provider

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// VaultConfig needs exactly one of Token, AppRole, UserPass and Kubernetes.
type VaultConfig struct {
	Dialer *net.Dialer `json:"-"`
	Retry  Retry

	Server, Namespace string
	CA                []byte
	// LoginNamespace, if set, replaces Namespace for the login and for what concerns its token.
	LoginNamespace        string
	ClientCert, ClientKey []byte
	Headers               map[string]string
	// Path is the KV mount for Push and Delete. Without it, a key starts with its mount.
	Path string
	// KVv1 is set for a mount without versions. With versions, every write is a check-and-set.
	KVv1 bool

	Token      string
	AppRole    *VaultAppRole
	UserPass   *VaultUserPass
	Kubernetes *VaultKubernetes
}

// Vault speaks Vault's HTTP API itself, because HashiCorp's client cannot be
// kept from reading VAULT_* variables and the files that they name.
type Vault struct {
	config VaultConfig
	trust  *tls.Config
	login  *vaultLogin // nil with a token
	pool   *Pool
	key    sessionKey
}

// Vault makes a client.
func (s Settings) Vault(config VaultConfig) (*Vault, error) {
	config.Token = strings.TrimSpace(config.Token)
	if !httpguts.ValidHeaderFieldValue(config.Token) || !httpguts.ValidHeaderFieldValue(config.Namespace+config.LoginNamespace) {
		return nil, errors.New("the Vault token or namespace has a control character")
	}
	var err error
	if config.Server, err = baseURL("Vault's address", config.Server, "https", "http"); err != nil {
		return nil, err
	}
	v := &Vault{config: config, pool: s.Pool}
	if v.trust, err = s.trust(config.CA); err != nil {
		return nil, err
	}
	if err := present(v.trust, config.ClientCert, config.ClientKey); err != nil {
		return nil, err
	}
	if v.login, err = config.login(); err != nil {
		return nil, err
	}
	v.key, err = keyOf(config.Dialer, config)
	return v, err
}

// Validate logs in and looks the token up.
func (v *Vault) Validate(ctx context.Context) error {
	reply, err := v.Call(ctx, http.MethodGet, vaultLookupSelf, nil)
	if err == nil && (reply == nil || reply.Data == nil) {
		return errStrange("Vault")
	}
	return err
}

// VaultReply has its numbers as json.Number.
type VaultReply struct {
	Data, Auth map[string]any
	Raw        map[string]any // the whole reply
}

// Call sends a request to a path below /v1/. The parameters of GET, LIST and
// DELETE go in the query. An answer without content gives a nil reply.
func (v *Vault) Call(ctx context.Context, method, path string, parameters map[string]any) (*VaultReply, error) {
	target, err := vaultPath(path)
	if err != nil {
		return nil, err
	}
	var body any
	query := url.Values{}
	switch method = strings.ToUpper(method); method {
	case "LIST":
		query.Set("list", "true")
		fallthrough
	case "", http.MethodGet:
		method = http.MethodGet
		fallthrough
	case http.MethodDelete:
		addParameters(query, parameters)
	case http.MethodPost, http.MethodPut:
		if parameters != nil {
			body = parameters
		}
	default:
		return nil, fmt.Errorf("the method %q is not one of GET, LIST, POST, PUT and DELETE", method)
	}
	if len(query) > 0 {
		target += "?" + query.Encode()
	}

	session, release := v.session()
	defer release()
	got, token, err := session.send(ctx, method, target, body)
	switch {
	case err != nil:
		return nil, err
	case !got.ok():
		return nil, vaultRefusal(got, method, path)
	case got.status == http.StatusNoContent:
		return nil, nil
	}
	reply := &VaultReply{}
	if !decodeJSON(got.body, &reply.Raw) {
		return nil, errStrange("Vault")
	}
	reply.Data, _ = reply.Raw["data"].(map[string]any)
	reply.Auth, _ = reply.Raw["auth"].(map[string]any)
	if lease, _ := reply.Raw["lease_id"].(string); lease != "" || reply.Auth != nil {
		token.hasLeases.Store(true)
	}
	return reply, nil
}

func addParameters(query url.Values, parameters map[string]any) {
	for name, value := range parameters {
		values, isList := value.([]any)
		if !isList {
			values = []any{value}
		}
		for _, item := range values {
			query.Add(name, fmt.Sprint(item))
		}
	}
}

// vaultPath escapes a path, and refuses one that would lead elsewhere than it seems to.
func vaultPath(path string) (string, error) {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	for i, segment := range segments {
		if segment == "" || segment == "." || segment == ".." {
			return "", fmt.Errorf(`the Vault path %q has a part that is empty, "." or ".."`, path)
		}
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/"), nil
}

const vaultCASMismatch = "the version changed"

var vaultPhrases = []known{
	{"did not match the current version", vaultCASMismatch},
	{"invalid token", "permission denied: the token is not valid"},
	{"permission denied", "permission denied"},
	{"invalid role or secret ID", "the role ID or secret ID is wrong"},
	{"invalid username or password", "the username or password is wrong"},
	{"invalid role name", "there is no such role"},
	{"unknown role", "there is no such role"},
	{"not authorized", "the role does not admit this service account"},
	{"not allowed by this role", "the role does not allow a name that was asked for"},
	{"no handler for route", "nothing is mounted there"},
	{"versioned K/V secrets engine", "the mount is KV version 2"},
	{"Vault is sealed", "it is sealed"},
	{"too large", "the value is too large"},
}

func vaultRefusal(got answer, method, path string) *refusalError {
	return got.refusal("Vault", fmt.Sprintf("%s %q", method, path), vaultPhrases)
}
