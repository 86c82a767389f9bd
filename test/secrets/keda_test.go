package secrets_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

const kedaAPI = "/apis/keda.sh/v1alpha1/clustertriggerauthentications"

// kedaManifest takes a spec in YAML, and has its sources in a namespace.
func kedaManifest(name, namespace, spec string, values ...any) string {
	return fmt.Sprintf("apiVersion: keda.sh/v1alpha1\nkind: ClusterTriggerAuthentication\nmetadata: {name: %s, annotations: {garret.io/source-namespace: %s}}\nspec: {%s}",
		name, namespace, fmt.Sprintf(spec, values...))
}

func kedaYAML(client *garrettest.Client) *garrettest.Client {
	return client.WithHeader("Content-Type", "application/yaml")
}

func kedaCreate(t *testing.T, author *garrettest.Client, name, namespace, spec string, values ...any) string {
	t.Helper()
	kedaYAML(author).Post(t, kedaAPI, kedaManifest(name, namespace, spec, values...)).Want(t, http.StatusCreated)
	return kedaAPI + "/" + name
}

// kedaNamespace makes one with objects in YAML, by the path of their collection below it.
func kedaNamespace(t *testing.T, in *fleettest.Cluster, name string, resourcesAndObjects ...string) string {
	t.Helper()
	in.Direct.Post(t, fleettest.Namespaces, object{}.With("metadata.name", name)).Want(t, http.StatusCreated)
	path := fleettest.Namespaces + "/" + name
	fleettest.AwaitCode(t, in.Direct, path+"/serviceaccounts/default", http.StatusOK)
	for i := 0; i < len(resourcesAndObjects); i += 2 {
		kedaYAML(in.Direct).Post(t, path+"/"+resourcesAndObjects[i], resourcesAndObjects[i+1]).Want(t, http.StatusCreated)
	}
	return path
}

// kedaResolve returns each parameter's value, or else "!SOURCE REASON: MESSAGE".
func kedaResolve(t *testing.T, caller *garrettest.Client, path string, body object) map[string]string {
	t.Helper()
	answer := caller.Post(t, path+"/resolve", body).Object(t)
	found := map[string]string{}
	parameters, _ := answer["parameters"].(map[string]any)
	for name, value := range parameters {
		found[name] = value.(string)
	}
	for _, failure := range answer.Objects("failures") {
		found[failure.Text("parameter")] += fmt.Sprintf("!%s %s: %s", failure.Text("source"), failure.Text("reason"), failure.Text("message"))
	}
	return found
}

// kedaWant compares all parameters. In what is wanted of a failure, "…" stands for any text, and so does the end.
func kedaWant(t *testing.T, got, want map[string]string) {
	t.Helper()
	for name, pattern := range want {
		if start, later, _ := strings.Cut(pattern, "…"); strings.HasPrefix(start, "!") && strings.HasPrefix(got[name], start) && strings.Contains(got[name], later) {
			want[name] = got[name]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("parameters (-want +got):\n%s", diff)
	}
}

func kedaFrom(key string) string {
	return "{valueFrom: {secretKeyRef: {name: login, key: " + key + "}}}"
}

// kedaPKI is the path at which Vault issues certificates for any name.
var kedaPKI = &fleettest.Shared[string]{Make: func(t testing.TB) string {
	v := vault.Get(t)
	v.Write(t, "sys/mounts/keda-pki", object{"type": "pki"})
	v.Write(t, "keda-pki/root/generate/internal", object{"common_name": "root", "key_type": "ec", "ttl": "24h"})
	v.Write(t, "keda-pki/roles/any", object{"allow_any_name": true, "key_type": "ec", "ttl": "1h"})
	return "keda-pki/issue/any"
}}

func kedaWantPair(t *testing.T, certificate, key, name string) {
	t.Helper()
	if pair, err := tls.X509KeyPair([]byte(certificate), []byte(key)); err != nil || pair.Leaf.Subject.CommonName != name {
		t.Errorf("no certificate for %s with its key: %v: %s", name, err, certificate)
	}
}

func TestKEDAExample(t *testing.T) {
	t.Parallel()
	admin := garret.Get(t).Admin()
	kedaNamespace(t, east.Get(t), "keda",
		"secrets", "{metadata: {name: orders-queue}, stringData: {password: hunter2}}", "configmaps", "{metadata: {name: orders-queue}, data: {host: mq}}")
	admin.Kubectl(t, "apply", "-f", "../../examples/trigger-authentication/trigger-authentication.yaml")
	if table := admin.Kubectl(t, "get", "cta/orders-queue", "clustertriggerauth/orders-queue"); strings.Count(table, " aws ") != 2 {
		t.Errorf("the table lacks the pod identity:\n%s", table)
	}
	const path, role = kedaAPI + "/orders-queue", "arn:aws:iam::123456789012:role/orders-scaler"
	for _, door := range []garrettest.Door{garrettest.REST, garrettest.GRPC} {
		client := admin.Through(t, door)
		kedaWant(t, kedaResolve(t, client, path, object{"cluster": "east"}), map[string]string{"host": "mq", "password": "hunter2", "awsRoleArn": role})
		kedaWant(t, kedaResolve(t, client, path, object{}), map[string]string{"host": "!configMapTargetRef Incomplete", "password": "!secretTargetRef Incomplete", "awsRoleArn": role})
		if answer := client.Post(t, path+"/resolve", object{}).Object(t); answer.Text("podIdentity.provider") != "aws" {
			t.Errorf("the answer lacks the pod identity: %v", answer)
		}
		client.Post(t, path+"-absent/resolve", object{}).Want(t, http.StatusNotFound)
		client.Post(t, path+"/resolve", object{"workload": object{"name": "../x", "namespace": "n"}}).Want(t, http.StatusUnprocessableEntity, "workload.name")
	}
}

func TestKEDAReadsEverySourceInOrder(t *testing.T) {
	t.Parallel()
	v, az, google, aws, admin := vault.Get(t), azure.Get(t), gcp.Get(t), moto.Get(t), garret.Get(t).Admin()
	kedaNamespace(t, east.Get(t), "keda-all",
		"secrets", fmt.Sprintf("{metadata: {name: login}, data: {binary: /w==}, stringData: {k: secret, id: AKIAKEDA, session: keda-session, azure: %s, gcp: %q}}", storetest.AzureClientSecret, google.Key(t)),
		"configmaps", "{metadata: {name: plain}, data: {k: configMap}}",
		"pods", "{metadata: {name: consumer}, spec: {containers: [{name: c, image: none, env: [{name: K, value: env}]}]}}")
	v.Write(t, "secret/data/keda-all", object{"data": object{"k": "vault", "number": 1}})
	v.Write(t, "legacy/keda-all", object{"k": "legacy"})
	az.Set("keda-all", "one", "old azure")
	az.Set("keda-all", "two", "azure")
	google.Set("keda-all", "1", "old gcp")
	google.Set("keda-all", "2", "gcp")
	google.SetCorrupt("keda-corrupt", "1", "x")
	first := aws.Call(t, "CreateSecret", object{"Name": "keda-all", "SecretString": `{"k":"old aws"}`, "ClientRequestToken": strings.Repeat("1", 32)}).Text("VersionId")
	aws.Call(t, "PutSecretValue", object{"SecretId": "keda-all", "SecretString": `{"k":"aws"}`, "ClientRequestToken": strings.Repeat("2", 32)})
	aws.Call(t, "CreateSecret", object{"Name": "keda-binary", "SecretBinary": []byte("bytes"), "ClientRequestToken": strings.Repeat("3", 32)})

	// Each number is offered by two neighbours in the order.
	path := kedaCreate(t, admin, "keda-all", "keda-all", `
  boundServiceAccountToken: [{parameter: "8", serviceAccountName: default}, {parameter: noAccount, serviceAccountName: absent}],
  awsSecretManager: {region: %[1]s, credentials: {accessKey: %[2]s, accessSecretKey: %[2]s, accessToken: %[3]s}, secrets: [
    {parameter: "7", name: keda-all, secretKey: k}, {parameter: "8", name: keda-all}, {parameter: awsBinary, name: keda-binary}, {parameter: awsAbsent, name: keda-absent},
    {parameter: awsByID, name: keda-all, versionId: "%[4]s"}, {parameter: awsByStage, name: keda-all, versionStage: AWSPREVIOUS, secretKey: k},
    {parameter: awsNoKey, name: keda-all, secretKey: absent}, {parameter: awsNoJSON, name: keda-binary, secretKey: k}]},
  gcpSecretManager: {credentials: {clientSecret: %[5]s}, secrets: [
    {parameter: "6", id: keda-all}, {parameter: "7", id: keda-all}, {parameter: gcpOld, id: keda-all, version: "1"},
    {parameter: gcpAbsent, id: keda-absent}, {parameter: gcpCorrupt, id: keda-corrupt}]},
  azureKeyVault: {vaultUri: "%[6]s", cloud: {type: private, activeDirectoryEndpoint: "%[6]s", keyVaultResourceURL: "%[7]s"}, podIdentity: {provider: none},
    credentials: {tenantId: "%[8]s", clientId: "%[9]s", clientSecret: %[10]s}, secrets: [
    {parameter: "5", name: keda-all}, {parameter: "6", name: keda-all}, {parameter: azureOld, name: keda-all, version: one}, {parameter: azureAbsent, name: keda-absent}]},
  hashiCorpVault: {address: "%[11]s", namespace: keda-all, authentication: token, credential: {token: "%[12]s"}, secrets: [
    {parameter: "4", path: secret/data/keda-all, key: k}, {parameter: "5", path: secret/data/keda-all, key: k},
    {parameter: v2, path: secret/data/keda-all, key: k, type: secretV2}, {parameter: v1, path: legacy/keda-all, key: k, type: secret},
    {parameter: guessedV1, path: legacy/keda-all, key: k}, {parameter: notV2, path: legacy/keda-all, key: k, type: secretV2},
    {parameter: number, path: secret/data/keda-all, key: number}, {parameter: noStandIn, path: secret/data/keda-absent, key: k},
    {parameter: cert, path: %[13]s, type: pki, key: certificate, pkiData: {commonName: a.test, altNames: c.test, ipSans: 127.0.0.1, ttl: 5m, format: pem}},
    {parameter: key, path: %[13]s, type: pki, key: private_key, pkiData: {commonName: a.test, altNames: c.test, ipSans: 127.0.0.1, ttl: 5m, format: pem}},
    {parameter: cert2, path: %[13]s, type: pki, key: certificate, pkiData: {commonName: b.test}},
    {parameter: key2, path: %[13]s, type: pki, key: private_key, pkiData: {commonName: b.test}},
    {parameter: chain, path: %[13]s, type: pki, key: ca_chain, pkiData: {commonName: b.test}}]},
  secretTargetRef: [{parameter: "3", name: login, key: k}, {parameter: "4", name: login, key: k}, {parameter: noStandIn, name: login, key: k},
    {parameter: noKey, name: login, key: absent}, {parameter: noSecret, name: absent, key: k}, {parameter: binary, name: login, key: binary}],
  configMapTargetRef: [{parameter: "2", name: plain, key: absent}, {parameter: "2", name: plain, key: k}, {parameter: "3", name: plain, key: k}],
  env: [{parameter: "1", name: K}, {parameter: "2", name: K}]`,
		storetest.AWSRegion, kedaFrom("id"), kedaFrom("session"), first, kedaFrom("gcp"),
		az.URL, storetest.AzureResource, storetest.AzureTenantID, storetest.AzureClientID, kedaFrom("azure"), v.URL, v.Token, kedaPKI.Get(t))

	got := kedaResolve(t, admin, path, object{"cluster": "east", "workload": object{"apiVersion": "v1", "kind": "Pod", "namespace": "keda-all", "name": "consumer"}})
	kedaWantPair(t, got["cert"], got["key"], "a.test")
	kedaWantPair(t, got["cert2"], got["key2"], "b.test")
	review := east.Get(t).Direct.Post(t, "/apis/authentication.k8s.io/v1/tokenreviews", object{}.With("spec.token", got["8"])).Object(t)
	got["8"] = review.Text("status.user.username")
	for _, checked := range []string{"cert", "key", "cert2", "key2"} {
		delete(got, checked)
	}
	kedaWant(t, got, map[string]string{
		"1": "env", "2": "configMap", "3": "secret", "4": "vault", "5": "azure", "6": "gcp", "7": "aws", "8": "system:serviceaccount:keda-all:default",
		"v2": "vault", "v1": "legacy", "guessedV1": "legacy", "chain": v.Read(t, "keda-pki/cert/ca").Text("certificate"),
		"azureOld": "old azure", "gcpOld": "old gcp", "awsByID": `{"k":"old aws"}`, "awsByStage": "old aws", "awsBinary": "bytes",
		"noKey": `!secretTargetRef NotFound…no key "absent"`, "noSecret": `!secretTargetRef NotFound…"absent"`, "binary": "!secretTargetRef Failed…UTF-8",
		"notV2": "!hashiCorpVault NotFound", "number": "!hashiCorpVault Failed…not a string", "noStandIn": "!hashiCorpVault NotFound",
		"azureAbsent": "!azureKeyVault NotFound", "gcpAbsent": "!gcpSecretManager NotFound", "gcpCorrupt": "!gcpSecretManager Failed",
		"awsAbsent": "!awsSecretManager NotFound", "awsNoKey": "!awsSecretManager NotFound", "awsNoJSON": "!awsSecretManager Failed…not a JSON object",
		"noAccount": "!boundServiceAccountToken NotFound",
	})
	if sent := v.Requests(func(r storetest.Request) bool { return r.Header.Get("X-Vault-Namespace") == "keda-all" }); len(sent) != 5 {
		t.Errorf("Vault got %d requests in its namespace, want one for each of three paths and two certificates", len(sent))
	}
	if len(aws.Requests(func(r storetest.Request) bool { return r.Header.Get("X-Amz-Security-Token") == "keda-session" })) == 0 {
		t.Error("AWS did not get the access token")
	}
}

func TestKEDAReadsTheWorkload(t *testing.T) {
	t.Parallel()
	cluster, admin := east.Get(t), garret.Get(t).Admin()
	kedaNamespace(t, cluster, "keda-work",
		"secrets", "{metadata: {name: s}, stringData: {PASS: secret, BOTH: secret}}", "configmaps", "{metadata: {name: c}, data: {HOST: mq, BOTH: configMap, OWN: imported}}",
		"serviceaccounts", "{metadata: {name: worker, annotations: {eks.amazonaws.com/role-arn: worker-role}}}")
	template := `{metadata: {labels: {a: b}}, spec: {serviceAccountName: worker, restartPolicy: %s, containers: [
  {name: first, image: none, envFrom: [{configMapRef: {name: c}}, {secretRef: {name: s}}, {prefix: DB_, secretRef: {name: s}}, {secretRef: {name: absent, optional: true}}], env: [
    {name: OWN, value: own}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: KEY, valueFrom: {secretKeyRef: {name: s, key: PASS}}},
    {name: URL, value: "$(KEY)@$(HOST) $$(HOST) $(LATER) $(POD)"}, {name: LATER, valueFrom: {configMapKeyRef: {name: c, key: HOST}}},
    {name: GONE, valueFrom: {secretKeyRef: {name: absent, key: k}}}, {name: USES, value: $(GONE)}, {name: HUGE, value: x}` +
		strings.Repeat(", {name: HUGE, value: $(HUGE)$(HUGE)}", 40) + `]},
  {name: second, image: none, env: [{name: OWN, value: second}]}]}}`
	kedaYAML(cluster.Direct).Post(t, "/apis/apps/v1/namespaces/keda-work/deployments",
		"{metadata: {name: w}, spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: "+fmt.Sprintf(template, "Always")+"}}").Want(t, http.StatusCreated)
	kedaYAML(cluster.Direct).Post(t, "/apis/batch/v1/namespaces/keda-work/cronjobs",
		"{metadata: {name: w}, spec: {suspend: true, schedule: '@daily', jobTemplate: {spec: {template: "+fmt.Sprintf(template, "Never")+"}}}}").Want(t, http.StatusCreated)
	var variables string
	for name := range strings.FieldsSeq("OWN BOTH DB_PASS URL LATER POD USES HUGE PATH") {
		variables += fmt.Sprintf("{parameter: %[1]s, name: %[1]s}, ", name)
	}
	path := kedaCreate(t, admin, "keda-work", "keda-elsewhere", `podIdentity: {provider: aws, identityOwner: workload},
  env: [%s {parameter: second, name: OWN, containerName: second}, {parameter: third, name: OWN, containerName: third}]`, variables)

	deployment := object{"namespace": "keda-work", "name": "w"}
	for _, workload := range []object{deployment, deployment.With("apiVersion", "batch/v1").With("kind", "CronJob")} {
		kedaWant(t, kedaResolve(t, admin, path, object{"cluster": "east", "workload": workload}), map[string]string{
			"OWN": "own", "BOTH": "secret", "DB_PASS": "secret", "URL": "secret@mq $(HOST) $(LATER) $(POD)", "LATER": "mq", "second": "second", "awsRoleArn": "worker-role",
			"POD": "!env Failed…running pod", "USES": `!env NotFound…"absent"`, "HUGE": "!env Failed…1000 references", "third": `!env NotFound…container "third"`,
			"PATH": `!env NotFound…no variable "PATH"`, // which the server has
		})
	}
	for want, body := range map[string]object{
		"!env Incomplete": {"cluster": "east"}, "!env NotFound": {"cluster": "east", "workload": deployment.With("kind", "Nothing")},
		`!env Failed: the cluster "north" is not connected`: {"cluster": "north", "workload": deployment},
	} {
		if got := kedaResolve(t, admin, path, body)["OWN"]; !strings.HasPrefix(got, want) {
			t.Errorf("%v gave %q, want %q", body, got, want)
		}
	}
}

func TestKEDAAdmission(t *testing.T) {
	t.Parallel()
	admin := kedaYAML(garret.Get(t).Admin())
	const inVault = `hashiCorpVault: {address: "http://127.0.0.1:1", secrets: [{parameter: p, key: id, path: %s}], %s}`
	for spec, fault := range map[string]string{
		"": "",
		"podIdentity: {provider: azure-workload, identityId: a, identityTenantId: b, identityAuthorityHost: c}": "",
		"podIdentity: {provider: aws, identityOwner: keda, roleArn: r}":                                         "",
		"podIdentity: {provider: aws, identityOwner: workload, roleArn: r}":                                     "spec.podIdentity.roleArn",
		"podIdentity: {provider: aws, identityOwner: nobody}":                                                   "spec.podIdentity.identityOwner",
		"podIdentity: {provider: aws-kiam}":                                                                     "spec.podIdentity.provider",
		"podIdentity: {provider: azure-workload, identityId: ''}":                                               "spec.podIdentity.identityId",
		"podIdentity: {provider: azure-workload, identityTenantId: ''}":                                         "spec.podIdentity.identityTenantId",
		"podIdentity: {provider: azure-workload, identityAuthorityHost: h}":                                     "spec.podIdentity.identityTenantId",
		"secretTargetRef: [{parameter: p, name: s}]":                                                            "spec.secretTargetRef[0].key",
		"env: [" + strings.Repeat("{parameter: p, name: v},", 101) + "]":                                        "at most 100",
		fmt.Sprintf(inVault, "a", "authentication: kubernetes, credential: {serviceAccount: /a/file}"):          "none of its own files",
		fmt.Sprintf(inVault, "a", "authentication: kubernetes"):                                                 "a token of its own",
		fmt.Sprintf(inVault, "/auth/token/lookup-self", "authentication: token"):                                "secrets[0].path",
		fmt.Sprintf(inVault, "token/lookup-self", "authentication: token, namespace: auth"):                     "secrets[0].path",
	} {
		answer := admin.Post(t, kedaAPI+"?dryRun=All&fieldValidation=Strict", kedaManifest("keda-tried", "keda", "%s", spec))
		if fault == "" {
			answer.Want(t, http.StatusCreated)
		} else {
			answer.Want(t, http.StatusUnprocessableEntity, fault)
		}
	}
	for _, name := range []string{"source-namespace", "deliver-to", "refresh-interval"} {
		admin.Post(t, kedaAPI, "{metadata: {name: keda-tried, annotations: {garret.io/"+name+": no_such}}}").Want(t, http.StatusUnprocessableEntity, name)
	}
	if created := admin.Post(t, kedaAPI+"?dryRun=All", "{metadata: {name: keda-tried, namespace: any}}").Object(t); created.At("metadata.namespace") != nil {
		t.Errorf("the namespace was kept: %v", created)
	}
}
