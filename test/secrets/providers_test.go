package secrets_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

func TestProvidersKeepOwnersApart(t *testing.T) {
	t.Parallel()
	for name, store := range map[string]struct {
		start       func(t *testing.T, space string) *providerRig
		conditional bool // whether it can refuse to create what exists
		peculiar    func(*testing.T, *providerRig)
	}{
		"vault-v2":   {func(t *testing.T, space string) *providerRig { return providerVault(t, space, "v2") }, true, providerVersionsInVault},
		"vault-v1":   {func(t *testing.T, space string) *providerRig { return providerVault(t, space, "v1") }, false, providerObjectsInVault},
		"aws":        {providerAWS, true, providerSettingsInAWS},
		"kubernetes": {providerKubernetes, true, providerMergesInKubernetes},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := store.start(t, "provider-"+name)
			providerOwnership(t, b)
			providerRace(t, b)
			if store.conditional {
				providerRaceWithStranger(t, b)
			}
			store.peculiar(t, b)
		})
	}
}

// countWrites counts from now on those that concern a key.
func (b *providerRig) countWrites(name string) *atomic.Int32 {
	var count atomic.Int32
	b.beforeWrite.Store(new(func(request string) {
		if strings.Contains(request, b.key(name)) {
			count.Add(1)
		}
	}))
	return &count
}

// wantStable pushes some entries again, with a new one after them, and fails if a key is written.
func (b *providerRig) wantStable(t *testing.T, path, name string, data ...object) {
	t.Helper()
	writes := b.countWrites(name)
	b.repush(t, path, append(data, b.entry("a", "after-"+name, "x"))...)
	b.want(t, "after-"+name, "x:1")
	if writes.Load() != 0 {
		t.Errorf("%s was written %d times without a change", name, writes.Load())
	}
}

func providerOwnership(t *testing.T, b *providerRig) {
	t.Helper()
	writes := b.countWrites("mine")
	x, y := b.entry("a", "mine", "x"), b.entry("c", "mine", "y")
	first := b.push(t, "first", "Replace", x, y)
	storeAwait(t, b.tenant, first, "Synced", "")
	if b.want(t, "mine", "x:1 y:<3>") == "" || writes.Load() == 0 {
		t.Errorf("the value has no owner, or none of its writes was seen (%d)", writes.Load())
	}

	b.plant(b.key("foreign"))
	for key, tc := range map[string]struct{ message, fields string }{
		"mine": {"belongs to another PushSecret", "x:1 y:<3>"}, "foreign": {"not managed by Garret", "x:foreign"},
	} {
		writes = b.countWrites(key)
		rival := b.push(t, "rival-"+key, "Replace", b.entry("b", key, "x"))
		adder := b.push(t, "adder-"+key, "IfNotExists", b.entry("b", key, "z"))
		keeper := b.push(t, "keeper-"+key, "IfNotExists", b.entry("b", key, "x"))
		storeAwait(t, b.tenant, rival, "Collision", tc.message)
		storeAwait(t, b.tenant, adder, "Collision", tc.message)
		storeAwait(t, b.tenant, keeper, "Synced", "")
		b.remove(t, rival, adder, keeper)
		if b.want(t, key, tc.fields); writes.Load() != 0 {
			t.Errorf("others wrote to %s %d times", key, writes.Load())
		}
	}

	b.wantStable(t, first, "mine", x, y)
	b.repush(t, first, b.entry("b", "mine", "x"))
	b.want(t, "mine", "x:2")
	b.remove(t, first)
	if owner := b.want(t, "mine", ""); owner != "" {
		t.Errorf("the mark %q outlasted the value", owner)
	}
}

// providerRace holds the first write back until every pusher exists.
func providerRace(t *testing.T, b *providerRig) {
	t.Helper()
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	defer start()
	b.beforeWrite.Store(new(func(request string) {
		if strings.Contains(request, b.key("prize")) {
			<-started
		}
	}))
	racers := map[string]string{}
	for _, name := range []string{"p", "q", "r"} {
		racers[name] = b.push(t, "racer-"+name, "Replace", b.entry("a", "prize", name))
	}
	start()
	var winner string
	garrettest.Eventually(t, "one pusher has won and two have collided", func() bool {
		reasons := map[string]int{}
		for name, path := range racers {
			reason := b.tenant.Get(t, path).Object(t).Text("status.conditions.0.reason")
			if reasons[reason]++; reason == "Synced" {
				winner = name
			}
		}
		return reasons["Synced"] == 1 && reasons["Collision"] == 2
	})
	b.want(t, "prize", winner+":1")
	for name, path := range racers {
		if name != winner {
			b.remove(t, path)
		}
	}
	b.want(t, "prize", winner+":1")
}

// providerRaceWithStranger makes a foreign value between Garret's read and its write.
func providerRaceWithStranger(t *testing.T, b *providerRig) {
	t.Helper()
	var once sync.Once
	b.beforeWrite.Store(new(func(request string) {
		if strings.Contains(request, b.key("snatched")) {
			once.Do(func() { b.plant(b.key("snatched")) })
		}
	}))
	late := b.push(t, "late", "Replace", b.entry("a", "snatched", "x"))
	storeAwait(t, b.tenant, late, "Collision", "not managed by Garret")
	b.remove(t, late)
	if owner := b.want(t, "snatched", "x:foreign"); owner != "" {
		t.Errorf("the stranger's value was marked as %q's", owner)
	}
}

func providerObjectsInVault(t *testing.T, b *providerRig) {
	t.Helper()
	whole := b.push(t, "whole", "Replace", b.entry("json", "object", ""))
	storeAwait(t, b.tenant, whole, "Synced", "")
	b.want(t, "object", "big:1.2345678901234567e+19 list:[1]")
	b.wantStable(t, whole, "object", b.entry("json", "object", ""))
	storeAwait(t, b.tenant, b.push(t, "plain", "Replace", b.entry("c", "plain", "")), "Errored", "must be a JSON object")
}

func providerVersionsInVault(t *testing.T, b *providerRig) {
	t.Helper()
	providerObjectsInVault(t, b)
	v := vault.Get(t)
	if marks := v.Read(t, "secret/metadata/"+b.key("object")); marks.Text("custom_metadata.managed-by") != "external-secrets" {
		t.Errorf("the metadata is %v", marks)
	}
	b.plant(b.key("hidden"))
	v.Try(t, http.MethodDelete, "secret/data/"+b.key("hidden"), nil)
	storeAwait(t, b.tenant, b.push(t, "hidden", "Replace", b.entry("a", "hidden", "x")), "Collision", "not managed by Garret")

	// A value that cannot be marked is not left behind.
	v.Write(t, "sys/policies/acl/"+b.space, object{"policy": `path "secret/data/*" { capabilities = ["create", "read", "update"] }
		path "secret/metadata/*" { capabilities = ["read", "delete"] }`})
	storeCredential(t, b.inCluster, b.space, "weak", object{"token": v.Write(t, "auth/token/create", object{"policies": []string{b.space}}).Text("auth.client_token")})
	store := storesIn(b.space) + "/store"
	b.tenant.Patch(t, store, types.MergePatchType, object{}.With("spec.provider.vault.auth.tokenSecretRef.name", "weak")).Want(t, http.StatusOK)
	unmarked := b.push(t, "unmarked", "Replace", b.entry("a", "unmarked", "x"))
	storeAwait(t, b.tenant, unmarked, "Errored", "permission denied")
	b.remove(t, unmarked)
	b.want(t, "unmarked", "")
}

func providerSettingsInAWS(t *testing.T, b *providerRig) {
	t.Helper()
	aws, id := moto.Get(t), object{"SecretId": "team/" + b.key("rich")}
	const policy = `{"Version": "2012-10-17", "Statement": []}`
	storeCredential(t, b.inCluster, b.space, "policy", object{"json": policy})
	path := b.push(t, "rich", "Replace", providerMetadata(b.entry("c", "rich", ""), object{"tags": object{"old": "1", "kept": "1"}}))
	storeAwait(t, b.tenant, path, "Synced", "")
	if got := aws.Call(t, "GetSecretValue", id); got.Text("SecretBinary") != "PDM+" {
		t.Errorf("by default the value is %v", got)
	}

	rich := providerMetadata(b.entry("c", "rich", ""), object{
		"secretPushFormat": "string", "tags": object{"kept": "2"}, "description": "pushed", "kmsKeyId": "alias/team", "replicationLocations": []string{"eu-north-1"},
		"resourcePolicy": object{"policySourceRef": storeRef("policy", "json").With("kind", "Secret")},
	})
	b.repush(t, path, rich)
	described := aws.Call(t, "DescribeSecret", id)
	tags := providerTags(described)
	delete(tags, "garret-owner")
	got := fmt.Sprintln(aws.Call(t, "GetSecretValue", id)["SecretString"], tags, described["Description"], described["KmsKeyId"],
		described.At("ReplicationStatus.0.Region"), aws.Call(t, "GetResourcePolicy", id)["ResourcePolicy"])
	if want := "<3> map[kept:2 managed-by:external-secrets] pushed alias/team eu-north-1 " + policy + "\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	b.wantStable(t, path, "rich", rich)

	// In its recovery window, a name is still its owner's, who gets it back without the old content.
	b.repush(t, path, b.entry("a", "nested", `db.user\.name`))
	b.want(t, "nested", "db:map[user.name:1]")
	if len(aws.Requests(func(r storetest.Request) bool {
		return strings.Contains(r.Body, b.key("rich")) && strings.Contains(r.Body, `"RecoveryWindowInDays":7`)
	})) != 1 {
		t.Error("the secret was not deleted once, with the store's recovery window")
	}
	heir := b.push(t, "heir", "IfNotExists", b.entry("a", "rich", "x"))
	storeAwait(t, b.tenant, heir, "Collision", "recovery window")
	b.remove(t, heir)
	b.repush(t, path, b.entry("b", "rich", "x"))
	b.want(t, "rich", "x:2")
	b.want(t, "nested", "")
}

func providerMergesInKubernetes(t *testing.T, b *providerRig) {
	t.Helper()
	secrets := fleettest.Namespaces + "/" + b.space + "/secrets/"
	b.inCluster.Patch(t, secrets+"source", types.MergePatchType, `{"metadata": {"labels": {"source": "1", "both": "source"},
		"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}", "garret.io/push-owner": "forged"}}}`).Want(t, http.StatusOK)
	path := b.push(t, "copy", "Replace", b.entry("", "copy", ""))
	storeAwait(t, b.tenant, path, "Synced", "")
	if owner := b.want(t, "copy", `a:1 b:2 c:<3> json:{"big":12345678901234567890,"list":[1.0]}`); owner == "forged" {
		t.Error("the source chose the owner")
	}
	b.inCluster.Patch(t, secrets+b.key("copy"), types.MergePatchType, `{"metadata": {"labels": {"target": "1"}}}`).Want(t, http.StatusOK)
	for _, tc := range []struct{ source, target, given, want string }{
		{"Merge", "Merge", "first", "map[both:first source:1 target:1]"},
		{"Merge", "Ignore", "second", "map[both:first source:1 target:1]"},
		{"Merge", "Replace", "third", "map[both:third source:1]"},
		{"Replace", "Replace", "fourth", "map[both:fourth]"},
	} {
		b.repush(t, path, providerMetadata(b.entry("", "copy", ""), object{"sourceMergePolicy": tc.source, "targetMergePolicy": tc.target, "labels": object{"both": tc.given}}))
		got := b.inCluster.Get(t, secrets+b.key("copy")).Object(t)
		if got.Text("metadata.labels") != tc.want || strings.Contains(got.Text("metadata.annotations"), "last-applied") {
			t.Errorf("%v: got %v", tc, got["metadata"])
		}
	}
	storeAwait(t, b.tenant, b.push(t, "keyed", "Replace", b.entry("a", "keyed", "")), "Errored", "needs a remoteRef.property")
	storeAwait(t, b.tenant, b.push(t, "astray", "Replace", providerMetadata(b.entry("a", "astray", "x"), object{"remoteNamespace": "default"})),
		"Errored", "only a ClusterSecretStore")

	joining := b.push(t, "joining", "Replace")
	b.tenant.Patch(t, joining, types.MergePatchType, object{}.With("spec.template.type", "bootstrap.kubernetes.io/token").
		With("spec.data", []object{b.entry("", "joining", "")})).Want(t, http.StatusOK)
	storeAwait(t, b.tenant, joining, "Errored", "a way into the remote cluster")

	// A whole Secret keeps its type. A part that cannot have it is Opaque.
	b.inCluster.Post(t, strings.TrimSuffix(secrets, "/"), object{"type": "kubernetes.io/tls", "stringData": object{"tls.crt": "c", "tls.key": "k"}}.With("metadata.name", "tls")).Want(t, http.StatusCreated)
	b.tenant.Patch(t, path, types.MergePatchType, object{}.With("spec.selector.secret.name", "tls")).Want(t, http.StatusOK)
	b.repush(t, path, b.entry("", "pair", ""), b.entry("tls.crt", "half", "tls.crt"))
	for name, want := range map[string]string{"pair": "kubernetes.io/tls", "half": "Opaque"} {
		if got := b.inCluster.Get(t, secrets+b.key(name)).Object(t).Text("type"); got != want {
			t.Errorf("%s has the type %s", name, got)
		}
	}
}
