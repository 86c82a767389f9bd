package secrets_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

const (
	kedaAll     = "clustertriggerauthentications clustertriggerauthentications/resolve"
	kedaInVault = `hashiCorpVault: {address: "%s", authentication: token, credential: {token: "%s"}, secrets: [{parameter: p, path: legacy/%s, key: k}]}`
)

func kedaRole(name, resources string) object {
	return garrettest.Role(name, garrettest.Rule("*", resources).With("apiGroups", []string{"keda.sh"}))
}

// kedaUser makes one who may enter a cluster, and who holds a role of their name for some resources.
func kedaUser(t *testing.T, in *fleettest.Cluster, name, resources string) *garrettest.Client {
	t.Helper()
	admin := garret.Get(t).Admin()
	admin.Create(t, kedaRole(name, resources))
	user := admin.Enrol(t, garrettest.User(name, name))
	admin.Create(t, in.Access(name, name))
	return user
}

func kedaPatch(t *testing.T, client *garrettest.Client, path, patch string, values ...any) *garrettest.Response {
	t.Helper()
	return client.Patch(t, path, types.MergePatchType, fmt.Sprintf(patch, values...))
}

func TestKEDATokenIsWriteOnlyAndStaysWithItsAddress(t *testing.T) {
	t.Parallel()
	v, admin := vault.Get(t), garret.Get(t).Admin()
	v.Write(t, "legacy/keda-token", object{"k": "value"})
	token := v.Write(t, "auth/token/create", object{}).Text("auth.client_token")
	admin.Kubectl(t, "apply", "-f", garrettest.WriteFile(t, "cta.yaml", kedaManifest("keda-token", "keda", kedaInVault, v.URL, token, "keda-token")))
	const path = kedaAPI + "/keda-token"

	stored := admin.Get(t, path).Object(t)
	answers := []*garrettest.Response{
		admin.Get(t, path), admin.Get(t, kedaAPI), admin.Through(t, garrettest.GRPC).Get(t, path),
		admin.Put(t, path, stored.With("metadata.labels", object{"a": "b"})), kedaPatch(t, admin, path, `{"spec":{"hashiCorpVault":{"role":"r"}}}`),
	}
	for _, answer := range answers {
		if strings.Contains(answer.Want(t, http.StatusOK, "keda-token").Body, token) {
			t.Errorf("the token can be read: %s", answer.Body)
		}
	}
	kedaWant(t, kedaResolve(t, admin, path, object{}), map[string]string{"p": "value"})

	kedaPatch(t, admin, path, `{"spec":{"hashiCorpVault":{"address":"%s/other"}}}`, v.URL).Want(t, http.StatusUnprocessableEntity, "credential.token")
	kedaYAML(admin).Put(t, path, kedaManifest("keda-token", "keda", kedaInVault, v.URL+"/other", "", "keda-token")).Want(t, http.StatusUnprocessableEntity, "credential.token")
	kedaPatch(t, admin, path, `{"spec":{"hashiCorpVault":{"address":"%s/","credential":{"token":"wrong"}}}}`, v.URL).Want(t, http.StatusOK)
	kedaWant(t, kedaResolve(t, admin, path, object{}), map[string]string{"p": "!hashiCorpVault Failed…permission denied"})
}

func TestKEDAReadsWithTheRightsOfCallerAndAuthor(t *testing.T) {
	t.Parallel()
	const namespace = "keda-rights"
	v, az, cluster, admin := vault.Get(t), azure.Get(t), east.Get(t), garret.Get(t).Admin()
	kedaNamespace(t, cluster, namespace, "secrets", "{metadata: {name: login}, stringData: {k: secret, azure: "+storetest.AzureClientSecret+"}}")
	author, reader := kedaUser(t, cluster, "keda-author", kedaAll), kedaUser(t, cluster, "keda-reader", "clustertriggerauthentications")
	az.Set(namespace, "one", "azure")
	v.Write(t, "legacy/"+namespace, object{"k": "vault"})
	v.Write(t, "sys/auth/"+namespace, object{"type": "kubernetes"})
	v.Write(t, "sys/policy/"+namespace, object{"policy": `path "legacy/keda-rights" { capabilities = ["read"] }`})
	kedaYAML(cluster.Direct).Post(t, fleettest.RBAC+"/clusterrolebindings", `{metadata: {name: keda-rights}, roleRef: {kind: ClusterRole, name: "system:auth-delegator"},
  subjects: [{kind: ServiceAccount, namespace: keda-rights, name: default}]}`).Want(t, http.StatusCreated)
	v.Write(t, "auth/"+namespace+"/config", object{"kubernetes_host": cluster.Cluster.Admin.Host, "kubernetes_ca_cert": string(cluster.Cluster.Admin.CAData), "disable_local_ca_jwt": true})
	v.Write(t, "auth/"+namespace+"/role/scaler", object{"bound_service_account_names": "default", "bound_service_account_namespaces": namespace, "token_policies": namespace})
	path := kedaCreate(t, author, namespace, namespace, `
  secretTargetRef: [{parameter: secret, name: login, key: k}],
  hashiCorpVault: {address: "%s", authentication: kubernetes, mount: keda-rights, role: scaler, credential: {serviceAccountName: default},
    secrets: [{parameter: vault, path: legacy/keda-rights, key: k}]},
  azureKeyVault: {vaultUri: "%[2]s", cloud: {type: Private, activeDirectoryEndpoint: "%[2]s", keyVaultResourceURL: "%s"},
    credentials: {tenantId: "%s", clientId: "%s", clientSecret: %s}, secrets: [{parameter: azure, name: keda-rights}]}`,
		v.URL, az.URL, storetest.AzureResource, storetest.AzureTenantID, storetest.AzureClientID, kedaFrom("azure"))
	inEast := object{"cluster": "east"}
	refused := func() map[string]string {
		return map[string]string{"secret": "!secretTargetRef Forbidden", "vault": "!hashiCorpVault Forbidden", "azure": "!azureKeyVault Forbidden"}
	}

	reader.Get(t, path).Want(t, http.StatusOK)
	reader.Post(t, path+"/resolve", inEast).Want(t, http.StatusForbidden, "clustertriggerauthentications/resolve")
	kedaWant(t, kedaResolve(t, author, path, inEast), refused())

	// An administrator neither sends nor, by adding a label, lends what the author may not have.
	kedaPatch(t, admin, path, `{"metadata":{"labels":{"seen":"yes"}}}`).Want(t, http.StatusOK)
	authorless := func() map[string]string {
		return map[string]string{"secret": "secret", "vault": "!hashiCorpVault Forbidden…author", "azure": "!azureKeyVault Forbidden…author"}
	}
	kedaWant(t, kedaResolve(t, admin, path, inEast), authorless())
	if logins := v.Writes("auth/" + namespace + "/login"); logins > 0 {
		t.Errorf("Vault saw %d logins", logins)
	}

	fleettest.Share(t, cluster.Direct, namespace, "loft:user:keda-author", "edit")
	all := map[string]string{"secret": "secret", "vault": "vault", "azure": "azure"}
	garrettest.Eventually(t, "the author's grant counts", func() bool { return fmt.Sprint(kedaResolve(t, author, path, inEast)) == fmt.Sprint(all) })
	kedaWant(t, kedaResolve(t, kedaUser(t, cluster, "keda-caller", "clustertriggerauthentications/resolve"), path, inEast), refused())
	key := garrettest.Manifest("OwnedAccessKey", "keda-scoped").With("spec.user", "keda-author").
		With("spec.scope.rules", []object{{"resources": []object{{"group": "keda.sh", "resources": strings.Fields(kedaAll)}}}})
	kedaWant(t, kedaResolve(t, garret.Get(t).As(admin.Create(t, key).Text("spec.key")), path, inEast), refused())

	admin.Delete(t, "users/keda-author").Want(t, http.StatusOK)
	kedaWant(t, kedaResolve(t, admin, path, inEast), authorless())
}

func TestKEDAAddressesPassTheGuard(t *testing.T) {
	t.Parallel()
	const refusal = "…127.0.0.2 is not a public address"
	v, cluster, admin := vault.Get(t), east.Get(t), garret.Get(t).Admin()
	v.Write(t, "legacy/keda-guard", object{"k": "value"})
	private, connections := storeBeyondTheGuard(t)
	privateTLS := strings.Replace(private, "http:", "https:", 1)
	redirect := httptest.NewServer(http.RedirectHandler(private+"/v1/legacy/keda-guard", http.StatusTemporaryRedirect))
	defer redirect.Close()
	tenant := kedaUser(t, cluster, "keda-guard", kedaAll)
	scoped := garret.Get(t).As(admin.Create(t, garrettest.Manifest("OwnedAccessKey", "keda-guard").With("spec.user", "admin").
		With("spec.scope.rules", []object{{"resources": []object{{"group": "keda.sh", "resources": strings.Fields(kedaAll)}}}})).Text("spec.key"))
	kedaNamespace(t, cluster, "keda-guard", "secrets", fmt.Sprintf("{metadata: {name: login}, stringData: {k: x, gcp: %q}}", gcp.Get(t).Key(t, object{"token_uri": privateTLS})))
	fleettest.Share(t, cluster.Direct, "keda-guard", "loft:user:keda-guard", "edit")
	fleettest.AwaitCode(t, tenant.In("east"), fleettest.Namespaces+"/keda-guard/secrets/login", http.StatusOK)

	for i, tc := range []struct {
		author       *garrettest.Client
		source, spec string
	}{
		{tenant, "hashiCorpVault", fmt.Sprintf(kedaInVault, private, v.Token, "keda-guard")},
		{scoped, "hashiCorpVault", fmt.Sprintf(kedaInVault, private, v.Token, "keda-guard")},
		{tenant, "hashiCorpVault", fmt.Sprintf(kedaInVault, redirect.URL, v.Token, "keda-guard")},
		{admin, "gcpSecretManager", "gcpSecretManager: {credentials: {clientSecret: " + kedaFrom("gcp") + "}, secrets: [{parameter: p, id: s}]}"},
		{tenant, "azureKeyVault", fmt.Sprintf(`azureKeyVault: {vaultUri: "%s", cloud: {type: Private, activeDirectoryEndpoint: "%s", keyVaultResourceURL: "%[1]s"},
  credentials: {tenantId: t, clientId: c, clientSecret: %[3]s}, secrets: [{parameter: p, name: s}]}`, azure.Get(t).URL, privateTLS, kedaFrom("k"))},
	} {
		path := kedaCreate(t, tc.author, fmt.Sprint("keda-guard-", i), "keda-guard", "%s", tc.spec)
		kedaWant(t, kedaResolve(t, admin, path, object{"cluster": "east"}), map[string]string{"p": "!" + tc.source + " Failed" + refusal})
	}
	if connections.Load() > 0 {
		t.Error("the private address was dialled")
	}
	path := kedaCreate(t, admin, "keda-guard", "keda-guard", kedaInVault, private, v.Token, "keda-guard")
	kedaWant(t, kedaResolve(t, tenant, path, object{}), map[string]string{"p": "value"})
}

// It is not parallel, since it changes the server's environment.
func TestKEDAUsesNothingOfTheServers(t *testing.T) {
	v, az, admin := vault.Get(t), azure.Get(t), garret.Get(t).Admin()
	v.Write(t, "legacy/keda-ambient", object{"k": "value"})
	t.Setenv("VAULT_TOKEN", v.Token)
	for i, identity := range []string{"", "podIdentity: {provider: aws}, "} {
		path := kedaCreate(t, admin, fmt.Sprint("keda-ambient-", i), "keda", kedaInVault+`,
  awsSecretManager: {%[4]s region: eu-west-1, secrets: [{parameter: aws, name: s}]}, gcpSecretManager: {%[4]s secrets: [{parameter: gcp, id: s}]},
  azureKeyVault: {%[4]s vaultUri: "%[5]s", secrets: [{parameter: azure, name: s}]}`, v.URL, strings.Repeat("wrong", i), "keda-ambient", identity, az.URL)
		kedaWant(t, kedaResolve(t, admin, path, object{}), map[string]string{
			"p": "!hashiCorpVault Failed", "aws": "!awsSecretManager Forbidden…of its own", "gcp": "!gcpSecretManager Forbidden…of its own", "azure": "!azureKeyVault Forbidden…of its own",
		})
	}
}

// It is not parallel, since it changes the server's Config.
func TestKEDAResolutionIsAuditedWithoutValues(t *testing.T) {
	v, server := vault.Get(t), garret.Get(t)
	admin := server.Admin()
	configure := func(document string) {
		admin.Put(t, "configs/loft-config", garrettest.Manifest("Config", "loft-config").With("spec.raw", []byte(document))).Want(t, http.StatusOK)
	}
	defer configure("{}")
	configure("audit: {level: 4}")
	v.Write(t, "legacy/keda-audit", object{"k": "audited-value"})
	token := v.Write(t, "auth/token/create", object{}).Text("auth.client_token")
	path := kedaCreate(t, admin, "keda-audit", "keda", kedaInVault+", env: [{parameter: q, name: Q}]", v.URL, token, "keda-audit")
	for _, next := range []string{"audit: {policy: {rules: [{level: None}]}}", "{}"} {
		kedaWant(t, kedaResolve(t, admin, path, object{}), map[string]string{"p": "audited-value", "q": "!env Incomplete"})
		configure(next)
	}

	var events []object
	garrettest.Eventually(t, "the creation and both resolutions are recorded", func() bool {
		events = admin.Get(t, "events?fieldSelector="+url.QueryEscape("resource=clustertriggerauthentications,name=keda-audit")).Object(t).Objects("items")
		return len(events) == 3
	})
	recorded, _ := json.Marshal(events)
	if text := string(recorded); strings.Count(text, `"garret.io/parameters":"p"`) != 2 || strings.Count(text, `"garret.io/failed-parameters":"q"`) != 2 ||
		!strings.Contains(text, `"responseObject"`) {
		t.Errorf("the events lack the parameters' names, or any body: %s", text)
	}
	if all := string(recorded) + server.Logs.String(); strings.Contains(all, "audited-value") || strings.Contains(all, token) {
		t.Errorf("a secret is in the trail or the log: %s", all)
	}
}
