package keda

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/provider"
)

const typeKVv2, typePKI = "secretV2", "pki"

func (r *resolver) vault(ctx context.Context) (*provider.Vault, error) {
	spec := r.spec.GetHashiCorpVault()
	config := provider.VaultConfig{Dialer: r.dialer(), Server: spec.GetAddress(), Namespace: spec.GetNamespace()}
	if spec.GetAuthentication() == methodToken {
		if config.Token = spec.GetCredential().GetToken(); config.Token == "" {
			return nil, fail(reasonFailed, "credential.token is needed; Garret has no Vault token of its own")
		}
		return r.Providers.Vault(config)
	}
	if spec.GetMount() == "" || spec.GetRole() == "" {
		return nil, fail(reasonFailed, "the method kubernetes needs a mount and a role")
	}
	account := spec.GetCredential().GetServiceAccountName()
	if err := r.authorMay(ctx, r.minting(account)); err != nil {
		return nil, err
	}
	token, err := r.reader().Token(ctx, r.namespace, account, nil, loginLife)
	if err != nil {
		return nil, err
	}
	config.Kubernetes = &provider.VaultKubernetes{Mount: spec.GetMount(), Role: spec.GetRole(), JWT: token}
	return r.Providers.Vault(config)
}

func (r *resolver) fromVault(ctx context.Context, secret *kedav1.VaultSecret) (value, error) {
	vault, err := once(r, func() (*provider.Vault, error) { return r.vault(ctx) })
	if err != nil {
		return value{}, err
	}
	method, parameters := http.MethodGet, map[string]any(nil)
	if secret.GetType() == typePKI {
		method, parameters = http.MethodPut, certificateRequest(secret.GetPkiData())
	}
	reply, err := once(r, func() (*provider.VaultReply, error) { return vault.Call(ctx, method, secret.GetPath(), parameters) },
		secret.GetPath(), cluster.Digest(parameters))
	if err != nil {
		return value{}, err
	}
	if reply == nil {
		return value{}, fail(reasonNotFound, "Vault has nothing at %q", secret.GetPath())
	}
	text, err := fieldOf(reply.Data, secret)
	if err != nil {
		return value{}, err
	}
	return value{text, expiryOf(reply, secret.GetType())}, nil
}

func certificateRequest(data *kedav1.VaultPKIData) map[string]any {
	request := map[string]any{
		"common_name": data.GetCommonName(), "alt_names": data.GetAltNames(), "ip_sans": data.GetIpSans(), "uri_sans": data.GetUriSans(),
		"other_sans": data.GetOtherSans(), "ttl": data.GetTtl(), "format": data.GetFormat(),
	}
	maps.DeleteFunc(request, func(_ string, given any) bool { return given == "" })
	return request
}

func fieldOf(fields map[string]any, secret *kedav1.VaultSecret) (string, error) {
	if inner, nested := fields["data"].(map[string]any); secret.GetType() == typeKVv2 || secret.GetType() == "" && nested {
		fields = inner
	}
	switch found := fields[secret.GetKey()].(type) {
	case nil:
		return "", fail(reasonNotFound, "Vault has no key %q at %q", secret.GetKey(), secret.GetPath())
	case string:
		return found, nil
	case []any:
		if secret.GetType() == typePKI && secret.GetKey() == "ca_chain" {
			chain := make([]string, len(found))
			for i := range found {
				chain[i], _ = found[i].(string)
			}
			return strings.Join(chain, "\n"), nil
		}
	}
	return "", fail(reasonFailed, "the key %q at %q in Vault is not a string", secret.GetKey(), secret.GetPath())
}

// expiryOf returns the end of a certificate or a lease, or zero. KV version 1 has a duration, but no lease.
func expiryOf(reply *provider.VaultReply, kind string) time.Time {
	whole := func(field any) int64 {
		text, _ := field.(json.Number)
		number, _ := text.Int64()
		return number
	}
	if end := whole(reply.Data["expiration"]); kind == typePKI && end > 0 {
		return time.Unix(end, 0)
	}
	if lease, _ := reply.Raw["lease_id"].(string); lease != "" {
		return time.Unix(time.Now().Unix()+whole(reply.Raw["lease_duration"]), 0)
	}
	return time.Time{}
}
