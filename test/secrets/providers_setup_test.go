package secrets_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

// providerRig is a space with the Secrets "source" and "keys", and one store.
type providerRig struct {
	space             string
	tenant, inCluster *garrettest.Client

	// read returns a key's fields, or nil, and its owner.
	read func(key string) (fields object, owner string)
	// plant makes a value with the field x that Garret did not push.
	plant func(key string)

	// beforeWrite, if set, gets the path and the body of each write that is on its way to the store.
	beforeWrite atomic.Pointer[func(request string)]
}

func newProviderRig(t *testing.T, space string, keys object) *providerRig {
	t.Helper()
	b := &providerRig{space: space}
	b.tenant, b.inCluster = storeTenant(t, east.Get(t), space, space)
	storeCredential(t, b.inCluster, space, "source", object{"a": "1", "b": "2", "c": "<3>", "json": `{"big":12345678901234567890,"list":[1.0]}`})
	storeCredential(t, b.inCluster, space, "keys", keys)
	return b
}

func (b *providerRig) sawWrite(request string) {
	if hook := b.beforeWrite.Load(); hook != nil {
		(*hook)(request)
	}
}

// key keeps the rigs' values apart.
func (b *providerRig) key(name string) string { return b.space + "-" + name }

func (b *providerRig) entry(secretKey, name, property string) object {
	return object{}.With("match.secretKey", secretKey).With("match.remoteRef", object{"remoteKey": b.key(name), "property": property})
}

func providerMetadata(entry, spec object) object {
	return entry.With("metadata", object{"apiVersion": "kubernetes.external-secrets.io/v1alpha1", "kind": "PushSecretMetadata", "spec": spec})
}

// push returns the path of a new PushSecret that deletes what it pushed.
func (b *providerRig) push(t *testing.T, name, updatePolicy string, data ...object) string {
	t.Helper()
	pushes := "/apis/external-secrets.io/v1alpha1/namespaces/" + b.space + "/pushsecrets"
	b.tenant.Post(t, pushes, object{}.With("metadata.name", name).With("spec", object{
		"secretStoreRefs": []object{{"name": "store"}}, "updatePolicy": updatePolicy, "deletionPolicy": "Delete", "data": data,
	}).With("spec.selector.secret.name", "source")).Want(t, http.StatusCreated)
	return pushes + "/" + name
}

// repush replaces a PushSecret's data, and waits until that has been pushed.
func (b *providerRig) repush(t *testing.T, path string, data ...object) {
	t.Helper()
	generation := b.tenant.Patch(t, path, types.MergePatchType, object{}.With("spec.data", data)).Want(t, http.StatusOK).Object(t).Text("metadata.generation")
	garrettest.Eventually(t, path+" is pushed again", func() bool {
		return strings.HasPrefix(b.tenant.Get(t, path).Object(t).Text("status.syncedResourceVersion"), generation+"-")
	})
	storeAwait(t, b.tenant, path, "Synced", "")
}

func (b *providerRig) remove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		b.tenant.Delete(t, path).Want(t, http.StatusOK)
		fleettest.AwaitCode(t, b.tenant, path, http.StatusNotFound)
	}
}

// want compares a key's fields as fmt prints them, and returns its owner.
func (b *providerRig) want(t *testing.T, name, fields string) string {
	t.Helper()
	got, owner := b.read(b.key(name))
	if text := fmt.Sprint(got); text != "map["+fields+"]" {
		t.Fatalf("%s holds %s, want map[%s]", name, text, fields)
	}
	return owner
}

func providerVault(t *testing.T, space, version string) *providerRig {
	t.Helper()
	v := vault.Get(t)
	b := newProviderRig(t, space, object{"token": v.Token})
	store := storeInVault(v.URL, object{"tokenSecretRef": storeRef("keys", "token")})
	b.read = func(key string) (object, string) {
		fields, _ := v.Read(t, "secret/data/"+key)["data"].(map[string]any)
		return fields, v.Read(t, "secret/metadata/"+key).Text("custom_metadata.garret-owner")
	}
	b.plant = func(key string) { v.Write(t, "secret/data/"+key, object{}.With("data.x", "foreign")) }
	if version == "v1" {
		store = store.With("vault.path", "legacy").With("vault.version", "v1")
		b.read = func(key string) (object, string) {
			fields := v.Read(t, "legacy/"+key)
			owner := fields.Text("custom_metadata.garret-owner")
			delete(fields, "custom_metadata")
			return fields, owner
		}
		b.plant = func(key string) { v.Write(t, "legacy/"+key, object{"x": "foreign"}) }
	}
	v.Before(func(r storetest.Request) {
		if r.Method != http.MethodGet {
			b.sawWrite(r.Path)
		}
	})
	storeCreate(t, b.tenant, storeManifest(space, "store", store))
	return b
}

func providerAWS(t *testing.T, space string) *providerRig {
	t.Helper()
	aws := moto.Get(t)
	b := newProviderRig(t, space, object{"key": "made-up"})
	b.read = func(key string) (fields object, owner string) {
		if value := aws.Value(t, "team/"+key); value != "" {
			if err := json.Unmarshal([]byte(value), &fields); err != nil {
				t.Fatalf("%s holds %q", key, value)
			}
			owner = providerTags(aws.Call(t, "DescribeSecret", object{"SecretId": "team/" + key})).Text("garret-owner")
		}
		return fields, owner
	}
	b.plant = func(key string) {
		aws.Call(t, "CreateSecret", object{"Name": "team/" + key, "SecretString": `{"x":"foreign"}`})
	}
	aws.Before(func(r storetest.Request) {
		if r.WritesToAWS() {
			b.sawWrite(r.Body)
		}
	})
	storeCreate(t, b.tenant, storeManifest(space, "store", object{"aws": object{
		"service": "SecretsManager", "region": storetest.AWSRegion, "prefix": "team/", "secretsManager": object{"recoveryWindowInDays": 7},
	}}.With("aws.auth.secretRef", object{"accessKeyIDSecretRef": storeRef("keys", "key"), "secretAccessKeySecretRef": storeRef("keys", "key")})))
	return b
}

func providerTags(description object) object {
	tags := object{}
	for _, tag := range description.Objects("Tags") {
		tags[tag.Text("Key")] = tag.Text("Value")
	}
	return tags
}

// providerKubernetes pushes to the rig's own space, through a proxy that signs in for it.
func providerKubernetes(t *testing.T, space string) *providerRig {
	t.Helper()
	cluster, secrets := east.Get(t), fleettest.Namespaces+"/"+space+"/secrets"
	b := newProviderRig(t, space, object{"token": "made-up"})
	b.read = func(key string) (object, string) {
		answer := cluster.Direct.Get(t, secrets+"/"+key)
		if answer.Code == http.StatusNotFound {
			return nil, ""
		}
		secret, fields := answer.Object(t), object{}
		data, _ := secret["data"].(map[string]any)
		for name, value := range data {
			text, _ := base64.StdEncoding.DecodeString(value.(string))
			fields[name] = string(text)
		}
		annotations, _ := secret.At("metadata.annotations").(map[string]any)
		owner, _ := annotations["garret.io/push-owner"].(string)
		return fields, owner
	}
	b.plant = func(key string) { storeCredential(t, cluster.Direct, space, key, object{"x": "foreign"}) }

	transport, err := rest.TransportFor(cluster.Cluster.Admin)
	target, badURL := url.Parse(cluster.Cluster.Admin.Host)
	if err != nil || badURL != nil {
		t.Fatal(err, badURL)
	}
	front := httptest.NewTLSServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Authorization")
		if r.In.Method != http.MethodGet {
			body, _ := io.ReadAll(r.In.Body)
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
			b.sawWrite(r.In.URL.Path + string(body))
		}
	}})
	t.Cleanup(front.Close)
	storeCreate(t, b.tenant, storeManifest(space, "store", object{"kubernetes": object{
		"remoteNamespace": space, "server": object{"url": front.URL, "caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})},
	}}.With("kubernetes.auth.token.bearerToken", storeRef("keys", "token"))))
	return b
}
