package secrets_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

const storesAPI = "/apis/external-secrets.io/v1"

// storesIn returns the path of a namespace's SecretStores, or for "" that of the ClusterSecretStores.
func storesIn(namespace string) string {
	if namespace == "" {
		return storesAPI + "/clustersecretstores"
	}
	return storesAPI + "/namespaces/" + namespace + "/secretstores"
}

// storeManifest returns a ClusterSecretStore for the empty namespace.
func storeManifest(namespace, name string, provider object) object {
	store := object{"apiVersion": "external-secrets.io/v1", "kind": "ClusterSecretStore"}.With("metadata.name", name).With("spec.provider", provider)
	if namespace != "" {
		return store.With("kind", "SecretStore").With("metadata.namespace", namespace)
	}
	return store
}

// storeCreate returns the new store's path.
func storeCreate(t *testing.T, client *garrettest.Client, store object) string {
	t.Helper()
	collection := storesIn(store.Text("metadata.namespace"))
	client.Post(t, collection, store).Want(t, http.StatusCreated)
	return collection + "/" + store.Name()
}

func storeRef(name, key string) object { return object{"name": name, "key": key} }

func storeInVault(server string, auth object) object {
	return object{}.With("vault.server", server).With("vault.path", "secret").With("vault.auth", auth)
}

func storeLabel(store object, cluster string) object {
	return store.With("metadata.labels", map[string]any{"garret.io/cluster": cluster})
}

func storeCredential(t *testing.T, client *garrettest.Client, namespace, name string, data object) {
	t.Helper()
	client.Patch(t, fleettest.Namespaces+"/"+namespace+"/secrets/"+name+"?fieldManager=test", types.ApplyYAMLPatchType,
		object{"apiVersion": "v1", "kind": "Secret", "stringData": data}.With("metadata.name", name)).Object(t)
}

// storeAwait waits until an object's first condition has a reason, and a text in its message.
func storeAwait(t *testing.T, client *garrettest.Client, path, reason, text string) (found object) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("%s was last seen with %v", path, found.At("status"))
		}
	}()
	garrettest.Eventually(t, path+" is "+reason+": "+text, func() bool {
		found = client.Get(t, path).Object(t)
		return found.Text("status.conditions.0.reason") == reason && strings.Contains(found.Text("status.conditions.0.message"), text)
	})
	return found
}

// storeTenant makes a user with a space, and returns their clients for the management API and for the cluster.
func storeTenant(t *testing.T, cluster *fleettest.Cluster, user, space string) (managing, inCluster *garrettest.Client) {
	t.Helper()
	inCluster = cluster.Tenant(t, user, "")
	if space != "" {
		fleettest.CreateSpace(t, inCluster, space)
	}
	return garret.Get(t).As(inCluster.Token()), inCluster
}

func TestANamespaceHoldsOnlySoManyOfAKind(t *testing.T) {
	t.Parallel()
	tenant, _ := storeTenant(t, east.Get(t), "store-many", "store-many")
	const uuids = "/apis/generators.external-secrets.io/v1alpha1/namespaces/store-many/uuids"
	uuid := object{}.With("metadata.generateName", "id-")
	for range 100 {
		tenant.Post(t, uuids, uuid).Want(t, http.StatusCreated)
	}
	tenant.Post(t, uuids, uuid).Want(t, http.StatusForbidden, "100 uuids, which is the limit")
}

func TestStoreBelongsToOneNamespaceOfOneCluster(t *testing.T) {
	t.Parallel()
	const space = "store-twin"
	admin, stores := garret.Get(t).Admin(), storesIn(space)
	ana, anaEast := storeTenant(t, east.Get(t), "store-ana", space)
	bo, _ := storeTenant(t, west.Get(t), "store-bo", space)
	cy, _ := storeTenant(t, east.Get(t), "store-cy", "")
	storeCredential(t, anaEast, space, "vault", object{"token": vault.Get(t).Token})
	store := storeManifest(space, "anas", storeInVault(vault.Get(t).URL, object{"tokenSecretRef": storeRef("vault", "token")}))
	path, seenByCy := stores+"/anas", cy.Watch(t, storesAPI+"/secretstores")

	manifest, err := json.Marshal(store)
	if err != nil {
		t.Fatal(err)
	}
	ana.Kubectl(t, "apply", "-f", garrettest.WriteFile(t, "store.json", string(manifest)))
	if got := storeAwait(t, ana, path, "Valid", ""); got.Text("metadata.labels") != "map[garret.io/cluster:east]" || got.Text("spec.provider.vault.version") != "v2" {
		t.Errorf("it lacks its label or its defaults: %v", got)
	}
	if table := strings.Join(strings.Fields(ana.Kubectl(t, "get", "ss", "-A")), " "); !strings.Contains(table, "anas Valid ReadWrite True east") {
		t.Errorf("kubectl shows %s", table)
	}

	// The namesake in the other cluster shares nothing.
	storeAwait(t, bo, storeCreate(t, bo, store.With("metadata.name", "bos")), "InvalidProviderConfig", `of cluster "west": secrets "vault" not found`)
	for client, want := range map[*garrettest.Client][]string{ana: {"anas"}, bo: {"bos"}, cy: nil, admin: {"anas", "bos"}} {
		if got := client.Get(t, stores).Object(t).Names(); !slices.Equal(got, want) {
			t.Errorf("got the list %v, want %v", got, want)
		}
	}
	bo.Get(t, path).Want(t, http.StatusForbidden)
	bo.Put(t, path, store).Want(t, http.StatusForbidden)
	bo.Delete(t, path).Want(t, http.StatusForbidden)
	bo.Delete(t, stores).Want(t, http.StatusOK)
	bo.Get(t, stores+"/bos").Want(t, http.StatusNotFound)

	other := store.With("metadata.name", "other")
	admin.Post(t, stores, other).Want(t, http.StatusUnprocessableEntity, "several clusters", "east, west")
	cy.Post(t, stores, other).Want(t, http.StatusUnprocessableEntity, "in no connected cluster")
	cy.Post(t, stores, storeLabel(other, "east")).Want(t, http.StatusForbidden, "does not administer")
	bo.Post(t, stores, storeLabel(other, "east")).Want(t, http.StatusForbidden, "no ClusterAccess")
	admin.Post(t, stores, storeLabel(other, "north")).Want(t, http.StatusUnprocessableEntity, "no cluster of that name")
	admin.Put(t, path, storeLabel(store, "west")).Want(t, http.StatusUnprocessableEntity, "cannot change")
	key := ana.Create(t, garrettest.Manifest("OwnedAccessKey", "store-ana-scoped").With("spec.user", "store-ana").
		With("spec.scope.rules", []object{{"requestTargets": []string{"Management"}}}))
	garret.Get(t).As(key.Text("spec.key")).Post(t, stores, other).Want(t, http.StatusForbidden, "scope", "secrets")

	// It follows the namespace's administrators, of whom an editor is none.
	fleettest.Share(t, anaEast, space, "loft:user:store-cy", "edit")
	cy.Post(t, stores, storeLabel(other, "east")).Want(t, http.StatusForbidden, "does not administer")
	share := fleettest.Share(t, anaEast, space, "loft:user:store-cy", "admin")
	seenByCy.Want(t, "ADDED", "anas")
	cys := storeCreate(t, cy, other)
	storeAwait(t, cy, cys, "Valid", "")
	anaEast.Delete(t, share).Want(t, http.StatusOK)
	for event := seenByCy.Next(t); event.Type != "DELETED" || event.Object.Name() != "anas"; {
		event = seenByCy.Next(t)
	}
	cy.Get(t, path).Want(t, http.StatusForbidden)

	// What has a finalizer goes first, and a namesake gets neither.
	ana.Patch(t, cys, types.MergePatchType, `{"metadata":{"finalizers":["example.com/hold"]}}`).Want(t, http.StatusOK)
	anaEast.Delete(t, fleettest.Spaces+"/"+space).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, ana, path, http.StatusForbidden)
	garrettest.Eventually(t, "the held store is being deleted", func() bool { return admin.Get(t, cys).Object(t).At("metadata.deletionTimestamp") != nil })
	east.Get(t).Direct.Put(t, fleettest.Namespaces+"/"+space+"/finalize", object{"apiVersion": "v1", "kind": "Namespace"}.With("metadata.name", space))
	fleettest.AwaitCode(t, east.Get(t).Admin, fleettest.Spaces+"/"+space, http.StatusNotFound)
	heir, _ := storeTenant(t, east.Get(t), "store-heir", space)
	storeCreate(t, heir, store.With("metadata.name", "heirs"))
	if got := heir.Get(t, stores).Object(t).Names(); !slices.Equal(got, []string{"heirs"}) {
		t.Errorf("the next owner of the name sees %v", got)
	}
	admin.Get(t, path).Want(t, http.StatusOK)
	admin.Patch(t, cys, types.MergePatchType, `{"metadata":{"finalizers":null}}`).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, admin, path, http.StatusNotFound)
	heir.Get(t, stores+"/heirs").Want(t, http.StatusOK)
}

func TestStoreSignsInInEveryWay(t *testing.T) {
	t.Parallel()
	const space = "store-auth"
	cluster, v := east.Get(t), vault.Get(t)
	tenant, inCluster := storeTenant(t, cluster, space, space)
	moto.Get(t)
	for _, method := range []string{"approle", "userpass", "kubernetes"} {
		v.Write(t, "sys/auth/store-"+method, object{"type": method})
	}
	v.Write(t, "auth/store-approle/role/r", object{"role_id": "the-role"})
	v.Write(t, "auth/store-userpass/users/u", object{"password": " the password"})
	v.Write(t, "auth/store-kubernetes/config", object{"kubernetes_host": cluster.Cluster.Admin.Host, "kubernetes_ca_cert": string(cluster.Cluster.Admin.CAData), "disable_local_ca_jwt": true})
	v.Write(t, "auth/store-kubernetes/role/r", object{"bound_service_account_names": "pusher", "bound_service_account_namespaces": space})
	accounts, account := fleettest.Namespaces+"/"+space+"/serviceaccounts", []object{{"kind": "ServiceAccount", "name": "pusher", "namespace": space}}
	inCluster.Post(t, accounts, object{}.With("metadata.name", "pusher")).Want(t, http.StatusCreated)
	binding := func(role string) object {
		return object{"subjects": account, "roleRef": object{"kind": "ClusterRole", "name": role}}.With("metadata.name", space)
	}
	cluster.Direct.Post(t, fleettest.RBAC+"/clusterrolebindings", binding("system:auth-delegator")).Want(t, http.StatusCreated)
	inCluster.Post(t, fleettest.RBAC+"/namespaces/"+space+"/rolebindings", binding("edit")).Want(t, http.StatusCreated)
	certificate, key, err := cluster.AdminCertificate()
	if err != nil {
		t.Fatal(err)
	}
	token := v.Write(t, "auth/token/create", object{"policies": []string{"default"}}).Text("auth.client_token")
	storeCredential(t, inCluster, space, "keys", object{
		"vault": token + "\n", "role": "the-role", "password": " the password", "aws": "made-up",
		"secret": v.Write(t, "auth/store-approle/role/r/secret-id", object{}).Text("data.secret_id"),
		"token":  inCluster.Post(t, accounts+"/pusher/token", object{"spec": object{}}).Object(t).Text("status.token"),
		"crt":    string(certificate), "key": string(key), "ca": string(cluster.Cluster.Admin.CAData), "config": cluster.Kubeconfig(),
		"exec": strings.Replace(cluster.Kubeconfig(), "{token:", `{exec: {apiVersion: client.authentication.k8s.io/v1, command: "true"}, token:`, 1),
		"file": strings.Replace(cluster.Kubeconfig(), "{token:", "{tokenFile: /nonexistent, token:", 1),
	})
	keys := func(key string) object { return storeRef("keys", key) }
	kube := object{}.With("kubernetes.remoteNamespace", space)
	aws := object{}.With("aws.service", "SecretsManager").With("aws.region", storetest.AWSRegion).
		With("aws.auth.secretRef", object{"accessKeyIDSecretRef": keys("aws"), "secretAccessKeySecretRef": keys("aws")})
	const roles = "arn:aws:iam::123456789012:role/store-"
	cases := map[string]struct {
		provider        object
		reason, message string
	}{
		"token":        {storeInVault(v.URL, object{"tokenSecretRef": keys("vault"), "namespace": "parent"}).With("vault.headers", object{"X-Store": space}), "Valid", ""},
		"approle":      {storeInVault(v.URL, object{"appRole": object{"path": "store-approle", "roleRef": keys("role"), "secretRef": keys("secret")}}), "Valid", ""},
		"userpass":     {storeInVault(v.URL, object{"userPass": object{"path": "store-userpass", "username": "u", "secretRef": keys("password")}}), "Valid", ""},
		"account":      {storeInVault(v.URL, object{"kubernetes": object{"mountPath": "store-kubernetes", "role": "r", "serviceAccountRef": object{"name": "pusher"}}}), "Valid", ""},
		"jwt":          {storeInVault(v.URL, object{"kubernetes": object{"mountPath": "store-kubernetes", "role": "r", "secretRef": object{"name": "keys"}}}), "Valid", ""},
		"no-key":       {storeInVault(v.URL, object{"tokenSecretRef": keys("absent")}), "InvalidProviderConfig", `no value for the key "absent"`},
		"kube-account": {kube.With("kubernetes.auth.serviceAccount.name", "pusher"), "Valid", ""},
		// Nothing of Garret's own goes with a request to a connected cluster.
		"kube-wrong": {kube.With("kubernetes.auth.token.bearerToken", keys("aws")), "ValidationFailed", "401"},
		"kube-token": {kube.With("kubernetes.auth.token.bearerToken", keys("token")).
			With("kubernetes.server", object{"url": cluster.Cluster.Admin.Host, "caBundle": cluster.Cluster.Admin.CAData}), "Valid", ""},
		"kube-cert": {kube.With("kubernetes.auth.cert", object{"clientCert": keys("crt"), "clientKey": keys("key")}).
			With("kubernetes.server.caProvider", keys("ca").With("type", "Secret")), "Valid", ""},
		"kube-config": {kube.With("kubernetes.authRef", keys("config")), "Valid", ""},
		"kube-exec":   {kube.With("kubernetes.authRef", keys("exec")), "InvalidProviderConfig", "exec plugin"},
		"kube-file":   {kube.With("kubernetes.authRef", keys("file")), "InvalidProviderConfig", "file path"},
		"aws": {aws.With("aws.role", roles+"last").With("aws.additionalRoles", []string{roles + "first"}).
			With("aws.sessionTags", []object{{"key": "team", "value": "store-tag"}}), "Valid", ""},
	}
	for name, tc := range cases {
		storeCreate(t, tenant, storeManifest(space, name, tc.provider))
	}
	for name, tc := range cases {
		storeAwait(t, tenant, storesIn(space)+"/"+name, tc.reason, tc.message)
	}
	for _, texts := range [][2]string{{"store-first", "AssumeRole"}, {"store-last", "store-tag"}} {
		if len(moto.Get(t).Requests(func(r storetest.Request) bool {
			return strings.Contains(r.Body, texts[0]) && strings.Contains(r.Body, texts[1])
		})) == 0 {
			t.Errorf("AWS got no request with %q", texts)
		}
	}

	// A changed Secret is tried at once, and the same verdict writes nothing.
	path := storeCreate(t, tenant, storeManifest(space, "rotated", storeInVault(v.URL, object{"tokenSecretRef": storeRef("rotated", "token")})))
	storeAwait(t, tenant, path, "InvalidProviderConfig", "not found")
	storeCredential(t, inCluster, space, "rotated", object{"token": token})
	ready := storeAwait(t, tenant, path, "Valid", "")
	changes := tenant.Watch(t, storesIn(space)+"?fieldSelector=metadata.name=rotated&resourceVersion="+ready.Version())
	second := v.Write(t, "auth/token/create", object{"policies": []string{"default"}}).Text("auth.client_token")
	storeCredential(t, inCluster, space, "rotated", object{"token": second})
	garrettest.Eventually(t, "Vault gets the second token", func() bool {
		return len(v.Requests(func(r storetest.Request) bool { return r.Header.Get("X-Vault-Token") == second })) > 0
	})
	storeCredential(t, inCluster, space, "rotated", object{"token": "not-a-store-token"})
	if next := changes.Want(t, "MODIFIED", "rotated"); next.Text("status.conditions.0.reason") != "ValidationFailed" || next.Text("status.conditions.0.status") != "False" {
		t.Errorf("the next status is %v", next.At("status"))
	}

	if len(v.Requests(func(r storetest.Request) bool {
		return r.Header.Get("X-Store") == space && r.Header.Get("X-Vault-Namespace") == "parent"
	})) == 0 {
		t.Error("Vault did not get the store's header and namespace")
	}
	shown := tenant.Get(t, storesIn(space)).Body + garret.Get(t).Logs.String()
	for _, secret := range []string{token, second, "not-a-store-token", "the password"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%q is in a status or in the log", secret)
		}
	}
}

func TestStoreIsRefusedWhenWritten(t *testing.T) {
	t.Parallel()
	admin, ref := garret.Get(t).Admin(), storeRef("keys", "key")
	signingIn := func(auth object) object { return storeInVault(vault.Get(t).URL, auth) }
	valid := signingIn(object{"tokenSecretRef": ref})
	aws := object{}.With("aws.service", "SecretsManager").With("aws.region", storetest.AWSRegion)
	keyed := aws.With("aws.auth.secretRef", object{"accessKeyIDSecretRef": ref, "secretAccessKeySecretRef": ref})
	for want, provider := range map[string]object{
		"does not support azurekv":          {"azurekv": object{"vaultUrl": "x"}},
		"does not support fake":             valid.With("fake", object{}),
		"exactly one of vault":              keyed.With("vault", valid["vault"]),
		"does not support jwt":              signingIn(object{"jwt": object{"role": "r"}, "tokenSecretRef": ref}),
		"does not support iam":              signingIn(object{"iam": object{}}),
		"does not support readYourWrites":   valid.With("vault.readYourWrites", true),
		"no Vault token of its own":         signingIn(object{}),
		"never sends its own token":         signingIn(object{"kubernetes": object{"role": "r"}}),
		"needs roleId or roleRef":           signingIn(object{"appRole": object{"secretRef": ref}}),
		"tokenSecretRef.key: Required":      signingIn(object{"tokenSecretRef": object{"name": "keys"}}),
		"must be the object's own":          signingIn(object{"tokenSecretRef": ref.With("namespace", "kube-system")}),
		"must be an https or http URL":      valid.With("vault.server", "unix://host/vault.sock"),
		"must hold a PEM certificate":       valid.With("vault.caBundle", []byte("text")),
		"must be an HTTP header":            valid.With("vault.headers", object{"X-A": "a\r\nb"}),
		"never uses its own cloud identity": aws,
		"aws.auth.jwt: Forbidden":           aws.With("aws.auth.jwt.serviceAccountRef.name", "a"),
		"ParameterStore":                    keyed.With("aws.service", "ParameterStore"),
		"must be 7 to 30":                   keyed.With("aws.secretsManager.recoveryWindowInDays", 3),
		"never uses its own credentials":    {"kubernetes": object{}},
		"cannot go with authRef":            object{}.With("kubernetes.authRef", ref).With("kubernetes.auth.token.bearerToken", ref),
	} {
		admin.Post(t, storesIn("default"), storeManifest("default", "refused", provider)).Want(t, http.StatusUnprocessableEntity, want)
	}
	store := storeManifest("", "store-refused", valid)
	admin.Post(t, storesIn(""), store.With("spec.refreshInterval", "soon")).Want(t, http.StatusUnprocessableEntity, "refreshInterval")
	admin.Post(t, storesIn(""), store.With("spec.conditions", []object{{"namespaceRegexes": []string{"("}}})).Want(t, http.StatusUnprocessableEntity, "namespaceRegexes")
	for _, interval := range []any{60, "1h"} {
		admin.Post(t, storesIn("")+"?dryRun=All&fieldValidation=Strict", store.With("spec.refreshInterval", interval)).Want(t, http.StatusCreated)
	}
}

// storeBeyondTheGuard serves Vault at an address of the test's own that tenants may not reach.
func storeBeyondTheGuard(t *testing.T) (address string, requests *atomic.Int32) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	target, err := url.Parse(vault.Get(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	requests = &atomic.Int32{}
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: httputil.NewSingleHostReverseProxy(target), ConnState: func(net.Conn, http.ConnState) { requests.Add(1) },
	}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestStoreReachesPrivateAddressesOnlyForAnAdministrator(t *testing.T) {
	t.Parallel()
	const space, refusal = "store-guard", "127.0.0.2 is not a public address"
	admin := garret.Get(t).Admin()
	tenant, inCluster := storeTenant(t, east.Get(t), space, space)
	address, requests := storeBeyondTheGuard(t)
	redirecting := httptest.NewServer(http.RedirectHandler(address+"/v1/auth/token/lookup-self", http.StatusTemporaryRedirect))
	t.Cleanup(redirecting.Close)
	storeCredential(t, inCluster, space, "keys", object{
		"token":  vault.Get(t).Token,
		"config": strings.Replace(east.Get(t).Kubeconfig(), east.Get(t).Cluster.Admin.Host, strings.Replace(address, "http", "https", 1), 1),
	})
	auth := object{"tokenSecretRef": storeRef("keys", "token")}
	store := storeManifest(space, "direct", storeInVault(address, auth))
	key := admin.Create(t, garrettest.Manifest("OwnedAccessKey", space).With("spec.user", "admin").With("spec.scope.rules", []object{{"verbs": []string{"get", "create"}}}))

	path := storeCreate(t, tenant, store)
	for _, refused := range []string{
		path,
		storeCreate(t, tenant, storeManifest(space, "redirected", storeInVault(redirecting.URL, auth))),
		storeCreate(t, garret.Get(t).As(key.Text("spec.key")), store.With("metadata.name", "scoped")),
		// The address in this kubeconfig is the tenant's.
		storeCreate(t, admin, storeManifest(space, "kubeconfig", object{}.With("kubernetes.authRef", storeRef("keys", "config")))),
	} {
		storeAwait(t, admin, refused, "ValidationFailed", refusal)
	}
	// An administrator's label lends no rights, as the next check shows.
	admin.Patch(t, path, types.MergePatchType, `{"metadata":{"labels":{"seen":"yes"},"annotations":{"garret.io/cluster-selector":"a=b"}}}`).Want(t, http.StatusOK)
	inCluster.Delete(t, fleettest.Namespaces+"/"+space+"/secrets/keys").Want(t, http.StatusOK)
	storeAwait(t, admin, path, "InvalidProviderConfig", "not found")
	storeCredential(t, inCluster, space, "keys", object{"token": vault.Get(t).Token})
	storeAwait(t, admin, path, "ValidationFailed", refusal)
	if requests.Load() != 0 {
		t.Error("Garret connected to the private address")
	}
	admin.Patch(t, path, types.MergePatchType, `{"metadata":{"annotations":{"garret.io/adopted":"1"}}}`).Want(t, http.StatusOK)
	storeAwait(t, admin, path, "Valid", "")
	admin.Delete(t, storesIn(space)).Want(t, http.StatusOK)
}
