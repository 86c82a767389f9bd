package secrets_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	generatorAPI      = "/apis/generators.external-secrets.io/v1alpha1"
	clusterGenerators = generatorAPI + "/clustergenerators"
	generatorSecret   = "gen-hunter2"
)

// workshop is a tenant's space with a SecretStore for Vault.
type workshop struct {
	space  string
	tenant *garrettest.Client // for the management API
	inside *garrettest.Client
}

func newWorkshop(t *testing.T, space string) *workshop {
	t.Helper()
	admin := garret.Get(t).Admin()
	w := &workshop{space: space, tenant: admin.Enrol(t, garrettest.User(space))}
	admin.Create(t, east.Get(t).Access(space, space))
	w.inside = w.tenant.In("east")
	fleettest.CreateSpace(t, w.inside, space)
	w.secret(t, "keys", "", object{"vault": vault.Get(t).Token, "aws": "testing", "seed": "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"})
	w.tenant.Post(t, "/apis/external-secrets.io/v1/namespaces/"+space+"/secretstores",
		object{}.With("metadata.name", "vault").With("spec.provider.vault", generatorVault(t, ""))).Want(t, http.StatusCreated)
	return w
}

func generatorVault(t *testing.T, namespace string) object {
	return object{"server": vault.Get(t).URL, "path": "secret"}.With("auth.tokenSecretRef", object{"namespace": namespace, "name": "keys", "key": "vault"})
}

func (w *workshop) secret(t *testing.T, name, label string, data object) {
	t.Helper()
	w.inside.Post(t, fleettest.Namespaces+"/"+w.space+"/secrets", object{"stringData": data}.With("metadata.name", name).
		With("metadata.labels", object{"external-secrets.io/type": label})).Want(t, http.StatusCreated)
}

func (w *workshop) write(t *testing.T, author *garrettest.Client, kind, name string, spec object) *garrettest.Response {
	t.Helper()
	path := generatorAPI + "/namespaces/" + w.space + "/" + strings.ToLower(kind) + "s"
	if kind == "ClusterGenerator" {
		path = clusterGenerators
	}
	return author.Post(t, path, object{"apiVersion": "generators.external-secrets.io/v1alpha1", "kind": kind, "spec": spec}.With("metadata.name", name))
}

func (w *workshop) push(t *testing.T, name string, spec object) *garrettest.Response {
	t.Helper()
	spec = spec.With("secretStoreRefs", []object{{"name": "vault"}}).With("data", []object{object{}.With("match.remoteRef.remoteKey", w.space+"/"+name)})
	return w.tenant.Post(t, w.pushers(), object{"spec": spec}.With("metadata.name", name))
}

func (w *workshop) pushers() string {
	return "/apis/external-secrets.io/v1alpha1/namespaces/" + w.space + "/pushsecrets"
}

func fromGenerator(kind, name string) object {
	return object{}.With("selector.generatorRef", object{"kind": kind, "name": name})
}

// outcome returns the JSON that a pusher has put in Vault, or else its failure.
func (w *workshop) outcome(t *testing.T, name string) string {
	t.Helper()
	var status object
	garrettest.Eventually(t, "the PushSecret "+name+" has run", func() bool {
		status = w.tenant.Get(t, w.pushers()+"/"+name).Want(t, http.StatusOK).Object(t)
		return status.Text("status.conditions.0.status") == "True" || status.Text("status.conditions.0.reason") == "Errored"
	})
	if strings.Contains(status.Text("status"), generatorSecret) {
		t.Errorf("%s has a secret in its status: %v", name, status.At("status"))
	}
	if status.Text("status.conditions.0.status") != "True" {
		return "failed: " + status.Text("status.conditions.0.message")
	}
	text, _ := json.Marshal(vault.Get(t).Read(t, "secret/data/"+w.space+"/"+name).At("data"))
	return string(text)
}

// generation is a generator, and a pattern for the outcome of the tenant's pusher.
type generation struct {
	author *garrettest.Client
	kind   string
	spec   object
	want   string
}

func (w *workshop) check(t *testing.T, cases map[string]generation) {
	t.Helper()
	for name, tc := range cases {
		w.write(t, tc.author, tc.kind, w.space+"-"+name, tc.spec).Want(t, http.StatusCreated)
		w.push(t, name, fromGenerator(tc.kind, w.space+"-"+name)).Want(t, http.StatusCreated)
	}
	for name, tc := range cases {
		if got := w.outcome(t, name); !regexp.MustCompile(tc.want).MatchString(got) {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func wrapping(kind, field string, spec object) object {
	return object{"kind": kind, "generator": object{field: spec}}
}

func TestGeneratorsFeedPushSecrets(t *testing.T) {
	t.Parallel()
	moto.Get(t)
	w, admin := newWorkshop(t, "gen-kinds"), garret.Get(t).Admin()
	ana, key := w.tenant, object{"name": "keys", "key": "aws"}
	aws := object{"region": "eu-west-1"}.With("auth.secretRef", object{"accessKeyIDSecretRef": key, "secretAccessKeySecretRef": key})
	ask := func(method, path string) object {
		return object{"provider": generatorVault(t, ""), "method": method, "path": path}
	}
	vault.Get(t).Write(t, "secret/data/gen-versions", object{"data": object{"n": 1}})
	vault.Get(t).Write(t, "secret/data/gen-versions", object{"data": object{"n": 2}})
	w.check(t, map[string]generation{
		"password": {ana, "Password", object{"symbolCharacters": "-_.,:;"}, `^{"password":"[\w.,:;-]{24}"}$`},
		"uuid":     {ana, "UUID", nil, `^{"uuid":"[0-9a-f-]{36}"}$`},
		"ssh":      {ana, "SSHKey", object{"keySize": 2056, "comment": "ana"}, `^{"privateKey":"-----BEGIN OPENSSH .*"publicKey":"ssh-rsa \S{372,} ana\\n"}$`},
		"fake":     {ana, "Fake", object{"data": object{"a": "b"}}, `^{"a":"b"}$`},
		"other":    {ana, "Fake", object{"controller": "dev"}, `failed: .*for the controller "dev"`},
		"mfa":      {ana, "MFA", object{"secret": object{"name": "keys", "key": "seed"}, "when": "1970-01-01T00:00:59Z"}, `^{"timeLeft":"1","token":"287082"}$`},
		"cluster":  {admin, "ClusterGenerator", wrapping("Password", "passwordSpec", object{"encoding": "hex"}), `^{"password":"[0-9a-f]{48}"}$`},
		"sts": {
			ana, "STSSessionToken", aws.With("requestParameters.sessionDuration", 900),
			`^{"access_key_id":"\w+","expiration":"\d{10}","secret_access_key":".+","session_token":".+"}$`,
		},
		"ecr":         {ana, "ECRAuthorizationToken", aws, `^{"expires_at":"\d{10}","password":".+","proxy_endpoint":"https://.*eu-west-1.*","username":"AWS"}$`},
		"vault-data":  {ana, "VaultDynamicSecret", ask("", "secret/data/gen-versions").With("getParameters.version", []string{"1"}), `^{"data":"{\\"n\\":1}"`},
		"vault-raw":   {ana, "VaultDynamicSecret", ask("GET", "secret/data/gen-versions").With("resultType", "Raw"), `"lease_duration":"0"`},
		"vault-auth":  {ana, "VaultDynamicSecret", ask("POST", "auth/token/create").With("parameters.ttl", "1m").With("resultType", "Auth"), `"client_token":"hvs\..*"lease_duration":"60"`},
		"vault-empty": {ana, "VaultDynamicSecret", ask("GET", "secret/data/gen-nothing"), `failed: VaultDynamicSecret .*(404|not found)`},
	})
}

func TestGeneratorsLendNoRights(t *testing.T) {
	t.Parallel()
	w, neighbour, admin := newWorkshop(t, "gen-rights"), newWorkshop(t, "gen-neighbour"), garret.Get(t).Admin()
	// This author may write ClusterGenerators, and read no Secret.
	stranger := admin.Enrol(t, garrettest.User("gen-stranger", "loft-management-secret-admin"))
	seed := func(namespace string) object {
		return wrapping("MFA", "mfaSpec", object{"secret": object{"namespace": namespace, "name": "keys", "key": "seed"}})
	}
	w.check(t, map[string]generation{
		"own":      {admin, "ClusterGenerator", seed(""), `"token":"\d{6}"`},
		"borrowed": {stranger, "ClusterGenerator", seed(""), `failed: .*gen-stranger`},
		"pinned":   {admin, "ClusterGenerator", seed("gen-neighbour"), `failed: .*permission to use it`},
		"fixed":    {admin, "ClusterGenerator", wrapping("Fake", "fakeSpec", object{"data": object{"a": generatorSecret}}), `failed: .*permission to use it`},
	})

	role := func(name, verb string) {
		admin.Create(t, garrettest.Role(name, garrettest.Rule(verb, "clustergenerators", "gen-rights-fixed").With("apiGroups", []string{"generators.external-secrets.io"})))
	}
	role("gen-user", "use")
	role("gen-reader", "get")
	admin.Patch(t, "users/gen-rights", "application/merge-patch+json", object{}.With("spec.clusterRoles", garrettest.RoleRefs("gen-user", "gen-reader"))).Want(t, http.StatusOK)
	w.push(t, "granted", fromGenerator("ClusterGenerator", "gen-rights-fixed")).Want(t, http.StatusCreated)
	if got := w.outcome(t, "granted"); got != `{"a":"`+generatorSecret+`"}` {
		t.Errorf("with the permission: got %s", got)
	}
	if seen := w.tenant.Get(t, clusterGenerators+"/gen-rights-fixed").Want(t, http.StatusOK).Object(t); strings.Contains(fmt.Sprint(seen), generatorSecret) {
		t.Errorf("a reader sees the data: %v", seen)
	}

	fake := generatorAPI + "/namespaces/gen-neighbour/fakes/theirs"
	neighbour.write(t, neighbour.tenant, "Fake", "theirs", object{"data": object{"a": generatorSecret}}).Want(t, http.StatusCreated)
	neighbour.tenant.Get(t, fake).Want(t, http.StatusOK, generatorSecret)
	w.tenant.Get(t, fake).Want(t, http.StatusForbidden)
	w.push(t, "theirs", fromGenerator("Fake", "theirs")).Want(t, http.StatusCreated)
	if got := w.outcome(t, "theirs"); !strings.Contains(got, `there is no Fake "theirs"`) {
		t.Errorf("with another namespace's generator: got %s", got)
	}
}

func TestGeneratorsCallWebhooks(t *testing.T) {
	t.Parallel()
	w, admin := newWorkshop(t, "gen-hooks"), garret.Get(t).Admin()
	var calledInside atomic.Int32
	// This server is the test's own, at an address that tenants may not reach.
	inside := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calledInside.Add(1)
		fmt.Fprint(w, `{"from": "inside"}`)
	}))
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	inside.Listener.Close()
	inside.Listener = listener
	inside.Start()
	defer inside.Close()

	hook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			_ = json.NewEncoder(w).Encode(object{"items": []object{{"got": fmt.Sprint(r.Method, " ", r.URL.RawQuery, " ", r.Header.Get("X-Key"), " ", string(body)), "n": 1}}})
		case "/moved":
			http.Redirect(w, r, "/echo?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		case "/away":
			http.Redirect(w, r, inside.URL, http.StatusFound)
		case "/huge":
			fmt.Fprint(w, strings.Repeat(" ", 1<<20), "{}")
		case "/slow":
			<-r.Context().Done()
		default:
			http.Error(w, r.URL.String(), http.StatusForbidden)
		}
	}))
	defer hook.Close()
	w.secret(t, "hook", "webhook", object{"key": generatorSecret, "inside": inside.URL})
	call := func(url string) object {
		return object{
			"url": url, "caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw}),
			"secrets": []object{{"name": "auth", "secretRef": object{"name": "hook"}}},
		}
	}
	const query = "?key={{ .auth.key }}"
	ana := w.tenant
	w.check(t, map[string]generation{
		"echo": {
			ana, "Webhook", call(hook.URL+"/moved"+query).With("method", "POST").With("headers.X-Key", "{{ .auth.key | upper }}").
				With("body", "{{ len .auth }}").With("result.jsonPath", "$.items[0]"),
			`^{"got":"POST key=gen-hunter2 GEN-HUNTER2 2","n":"1"}$`,
		},
		"unlabelled": {ana, "Webhook", call(hook.URL).With("secrets", []object{{"name": "a", "secretRef": object{"name": "keys"}}}), `lacks the label`},
		"template":   {ana, "Webhook", call(hook.URL).With("headers.A", "{{ fail .auth.key }}"), `headers\[A\]: line 1: the function fail`},
		"address":    {ana, "Webhook", call("{{ .auth.key }}"), `not an http or https URL`},
		"untrusted":  {ana, "Webhook", call(hook.URL+query).With("caBundle", admin.RESTConfig().CAData), `not from a trusted CA`},
		"refused":    {ana, "Webhook", call(hook.URL + query), `answered 403`},
		"no-object":  {ana, "Webhook", call(hook.URL+"/echo").With("result.jsonPath", "$.items"), `no JSON object at \$.items`},
		"huge":       {ana, "Webhook", call(hook.URL + "/huge"), `more than 1 MiB`},
		"slow":       {ana, "Webhook", call(hook.URL+"/slow"+query).With("timeout", "50ms"), `did not answer in time`},
		"away":       {admin, "Webhook", call(hook.URL + "/away"), `answered 302`},
		"guarded":    {ana, "Webhook", call(inside.URL + query), `--allow-outbound`},
		"steered":    {admin, "Webhook", call("{{ .auth.inside }}"), `--allow-outbound`},
	})
	if calledInside.Load() > 0 {
		t.Error("a tenant's address or a redirect led past the guard")
	}
	w.check(t, map[string]generation{"trusted": {admin, "Webhook", call(inside.URL + query), `^{"from":"inside"}$`}})
}

func TestGeneratorsRefuseWhatCannotWork(t *testing.T) {
	t.Parallel()
	w, admin := newWorkshop(t, "gen-refusals"), garret.Get(t).Admin()
	for kind, field := range map[string]string{
		"ACRAccessToken": "acrAccessTokenSpec", "CloudsmithAccessToken": "cloudsmithAccessTokenSpec", "GCRAccessToken": "gcrAccessTokenSpec",
		"GithubAccessToken": "githubAccessTokenSpec", "Grafana": "grafanaSpec", "QuayAccessToken": "quayAccessTokenSpec",
	} {
		want := "does not support the generator " + kind
		w.push(t, "refused", fromGenerator(kind, "a")).Want(t, http.StatusUnprocessableEntity, want)
		w.write(t, admin, "ClusterGenerator", "gen-refused", wrapping(kind, field, object{"a": "b"})).Want(t, http.StatusUnprocessableEntity, want)
	}
	hook := object{"url": "https://127.0.0.1"}
	for _, tc := range []generation{
		{admin, "ClusterGenerator", wrapping("UUID", "fakeSpec", object{}), "the spec for the kind UUID"},
		{admin, "ClusterGenerator", wrapping("Password", "passwordSpec", object{"length": 1025}), "spec.generator.passwordSpec.length"},
		{w.tenant, "Password", object{"length": 64}, "not enough different digits"},
		{w.tenant, "Password", object{"digits": 20}, "at least the number of digits and symbols"},
		{w.tenant, "Password", object{"secretKeys": []string{"a", "a"}}, "must differ"},
		{w.tenant, "SSHKey", object{"keySize": 16384}, "1024 to 8192"},
		{w.tenant, "SSHKey", object{"comment": "a\nssh-rsa"}, "one line"},
		{w.tenant, "MFA", object{"secret": object{"namespace": "kube-system", "name": "a", "key": "b"}}, "own namespace"},
		{w.tenant, "STSSessionToken", object{"region": "eu-west-1"}, "never uses its own cloud identity"},
		{w.tenant, "ECRAuthorizationToken", object{"region": "eu-west-1"}.With("auth.jwt.serviceAccountRef.name", "a"), "does not support jwt"},
		{w.tenant, "VaultDynamicSecret", object{"path": "a", "provider": generatorVault(t, "").With("auth", object{}.With("kubernetes.role", "a"))}, "never sends its own token"},
		{w.tenant, "Webhook", hook.With("url", "ftp://127.0.0.1"), "http or https"},
		{w.tenant, "Webhook", hook.With("body", `{{ env "HOME" }}`), "no function env"},
		{w.tenant, "Webhook", hook.With("result.jsonPath", "$..a"), "names and indexes"},
		{w.tenant, "Webhook", hook.With("auth.ntlm", object{}), "ntlm"},
	} {
		w.write(t, tc.author, tc.kind, "gen-refused", tc.spec).Want(t, http.StatusUnprocessableEntity, tc.want)
	}

	// What only a run can find fails that pusher alone.
	w.write(t, w.tenant, "Fake", "fixed", object{"data": object{"a": generatorSecret}}).Want(t, http.StatusCreated)
	templates := map[string][2]string{
		"loop": {`{{ range 100000 }}{{ range 1000000 }}{{ end }}{{ end }}`, "limit of (5s of processor time|1m0s)"},
		"huge": {`{{ range 1000000 }}{{ $.a }}{{ end }}`, `template.data\[b\]: the output is longer than the limit of 2 MiB`},
		"fine": {`{{ .a | upper }}`, `"b":"GEN-HUNTER2"`},
	}
	for name, tc := range templates {
		w.push(t, name, fromGenerator("Fake", "fixed").With("template.data.b", tc[0])).Want(t, http.StatusCreated)
	}
	for name, tc := range templates {
		if got := w.outcome(t, name); !regexp.MustCompile(tc[1]).MatchString(got) {
			t.Errorf("%s: got %s, want %s", name, got, tc[1])
		}
	}
}
