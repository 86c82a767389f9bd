package fleet_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube/kubelet"
)

var proxyNode = &fleettest.Shared[*kubelet.Kubelet]{Make: func(t testing.TB) *kubelet.Kubelet { return kubelet.Start(t, dev.Get(t).Cluster) }}

// spaceForPods makes a tenant with a space of the same name.
func spaceForPods(t *testing.T, name string) *garrettest.Client {
	t.Helper()
	tenant := dev.Get(t).Tenant(t, name, "")
	fleettest.CreateSpace(t, tenant, name)
	fleettest.AwaitCode(t, tenant, fleettest.Namespaces+"/"+name+"/serviceaccounts/default", http.StatusOK)
	return tenant
}

// spaceWithPod also returns the name of a pod that has printed "started" and stays.
func spaceWithPod(t *testing.T, name string) (tenant *garrettest.Client, pod string) {
	t.Helper()
	tenant = spaceForPods(t, name)
	return tenant, proxyNode.Get(t).RunPod(t, kubelet.Kubectl{Kubeconfig: tenant.Kubeconfig(t), Namespace: name}, "echo started; exec cat")
}

func overWebSocket(t *testing.T, client *garrettest.Client) *garrettest.Client {
	t.Helper()
	return client.WithTransport(t, garrettest.HTTP1).WithHeader("Connection", "Upgrade").WithHeader("Upgrade", "websocket").
		WithHeader("Sec-WebSocket-Version", "13").WithHeader("Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==").
		WithHeader("Sec-WebSocket-Protocol", "v5.channel.k8s.io")
}

func overSPDY(t *testing.T, client *garrettest.Client) *garrettest.Client {
	t.Helper()
	return client.WithTransport(t, garrettest.HTTP1).WithHeader("Connection", "Upgrade").WithHeader("Upgrade", "SPDY/3.1").
		WithHeader("X-Stream-Protocol-Version", "v4.channel.k8s.io")
}

// holdStream opens a stream and never hangs up. It returns whether the other side has.
func holdStream(t *testing.T, client *garrettest.Client, path string, code int) (ended func() bool) {
	t.Helper()
	answer, err := client.Open(t.Context(), http.MethodGet, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { answer.Body.Close() })
	if answer.StatusCode != code {
		refusal, _ := io.ReadAll(answer.Body)
		t.Fatalf("%s: got %d, want %d: %s", path, answer.StatusCode, code, refusal)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(io.Discard, answer.Body) // a reset ends it too
	}()
	return func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
}

// awaitAudited waits for an event that a field selector matches, and returns its status.
func awaitAudited(t *testing.T, admin *garrettest.Client, selector, stage string) (event garrettest.Object) {
	t.Helper()
	garrettest.Eventually(t, "the audit trail has "+stage+" for "+selector, func() bool {
		return slices.ContainsFunc(admin.Get(t, "events?fieldSelector="+selector).Object(t).Objects("items"), func(item garrettest.Object) bool {
			event, _ = item.At("status").(map[string]any)
			return event.Text("stage") == stage
		})
	})
	return event
}

func TestTheTrailNamesANamespaceThatBecomesASpace(t *testing.T) {
	t.Parallel()
	const name = "px-named"
	cluster := dev.Get(t)
	cluster.Tenant(t, name, "").Post(t, fleettest.Namespaces, garrettest.Object{}.With("metadata.name", name)).Want(t, http.StatusCreated)
	if event := awaitAudited(t, cluster.Admin, "user="+name+",verb=create,resource=namespaces", "ResponseComplete"); event.Text("objectRef.name") != name {
		t.Errorf("the event is about %v", event.At("objectRef"))
	}
}

func TestProxyCarriesKubectlsStreams(t *testing.T) {
	t.Parallel()
	proxyNode.Get(t).Check(t, spaceForPods(t, "px-streams").Kubeconfig(t), "px-streams")
}

// pxGrant is a user who is let into the cluster by a team, and into a space by a share with another.
type pxGrant struct {
	name, key, share string
	client           *garrettest.Client
}

func newPxGrant(t *testing.T, owner *garrettest.Client, space, name string) pxGrant {
	t.Helper()
	cluster := dev.Get(t)
	cluster.Admin.Create(t, garrettest.User(name))
	key := garrettest.Manifest("OwnedAccessKey", name).With("spec.user", name)
	for _, team := range []string{name + "-cluster", name + "-space"} {
		cluster.Admin.Create(t, garrettest.Team(team).With("spec.users", []string{name}))
	}
	cluster.Admin.Create(t, cluster.Access(name).With(fleettest.Terms+".teams", []string{name + "-cluster"}))
	g := pxGrant{
		name: name, key: key.Path(), share: fleettest.Share(t, owner, space, "loft:team:"+name+"-space", "loft-cluster-space-admin"),
		client: garret.Get(t).As(cluster.Admin.Create(t, key).Text("spec.key")).In(cluster.Name),
	}
	fleettest.AwaitCode(t, g.client, fleettest.Spaces+"/"+space, http.StatusOK)
	fleettest.AwaitCode(t, g.client, fleettest.Namespaces+"/"+space+"/pods", http.StatusOK)
	return g
}

func TestProxyEndsStreamsWithTheirGrant(t *testing.T) {
	t.Parallel()
	const space = "px-revoked"
	admin := dev.Get(t).Admin
	owner, pod := spaceWithPod(t, space)
	pods := fleettest.Namespaces + "/" + space + "/pods"
	exec := pods + "/" + pod + "/exec?command=cat&stdin=true&stdout=true"
	bystander := kubelet.Kubectl{Kubeconfig: owner.Kubeconfig(t), Namespace: space}.Start(t, "exec", "--stdin", pod, "--", "cat")

	type revocation = func(pxGrant) *garrettest.Response
	patch := func(path, patch string) *garrettest.Response {
		return admin.Patch(t, path, types.MergePatchType, patch)
	}
	for name, revoke := range map[string]revocation{
		"key-deleted":  func(g pxGrant) *garrettest.Response { return admin.Delete(t, g.key) },
		"key-disabled": func(g pxGrant) *garrettest.Response { return patch(g.key, `{"spec":{"disabled":true}}`) },
		"key-narrowed": func(g pxGrant) *garrettest.Response {
			return patch(g.key, `{"spec":{"scope":{"rules":[{"verbs":["list"]}]}}}`)
		},
		"user-disabled": func(g pxGrant) *garrettest.Response { return patch("users/"+g.name, `{"spec":{"disabled":true}}`) },
		"user-deleted":  func(g pxGrant) *garrettest.Response { return admin.Delete(t, "users/"+g.name) },
		"left-cluster": func(g pxGrant) *garrettest.Response {
			return patch("teams/"+g.name+"-cluster", `{"spec":{"users":null}}`)
		},
		"left-space": func(g pxGrant) *garrettest.Response {
			return patch("teams/"+g.name+"-space", `{"spec":{"users":null}}`)
		},
		"access": func(g pxGrant) *garrettest.Response { return admin.Delete(t, "clusteraccesses/"+g.name) },
		"share":  func(g pxGrant) *garrettest.Response { return owner.Delete(t, g.share) },
	} {
		g := newPxGrant(t, owner, space, "px-"+name)
		streams := map[string]func() bool{
			"watch":                    holdStream(t, g.client, pods+"?watch=true", http.StatusOK),
			"watch over HTTP/1.1":      holdStream(t, g.client.WithTransport(t, garrettest.HTTP1), pods+"?watch=true", http.StatusOK),
			"log":                      holdStream(t, g.client, pods+"/"+pod+"/log?follow=true", http.StatusOK),
			"exec over WebSocket":      holdStream(t, overWebSocket(t, g.client), exec, http.StatusSwitchingProtocols),
			"port-forward over SPDY":   holdStream(t, overSPDY(t, g.client).WithHeader("X-Stream-Protocol-Version", "portforward.k8s.io"), pods+"/"+pod+"/portforward", http.StatusSwitchingProtocols),
			"watch as service account": holdStream(t, g.client.WithHeader("Impersonate-User", pxWatcher(t, owner, space)), pods+"?watch=true", http.StatusOK),
		}
		across := g.client.Watch(t, "/api/v1/pods")
		across.Want(t, "ADDED", pod)
		for stream, ended := range streams {
			if ended() {
				t.Fatalf("%s: the %s ended by itself", name, stream)
			}
		}

		revoke(g).Want(t, http.StatusOK)
		for stream, ended := range streams {
			garrettest.Eventually(t, name+" ends the "+stream, ended)
		}
		if name == "share" || name == "left-space" {
			across.Want(t, "DELETED", pod)
			continue
		}
		// A deleted user may first lose their teams.
		if event := across.Next(t); event.Type != "ERROR" && (event.Type != "DELETED" || across.Next(t).Type != "ERROR") {
			t.Errorf("%s: the watch across namespaces got %v", name, event)
		}
	}
	awaitAudited(t, admin, "user=px-share,resource=pods/exec,verb=create,code=403", "ResponseComplete")
	bystander.Say(t, "still here")
	bystander.Await(t, "still here")
}

// pxWatcher returns the name of a ServiceAccount that may view a space.
func pxWatcher(t *testing.T, owner *garrettest.Client, space string) string {
	t.Helper()
	account := "system:serviceaccount:" + space + ":default"
	owner.Patch(t, fleettest.RBAC+"/namespaces/"+space+"/rolebindings/watcher?fieldManager=test", types.ApplyYAMLPatchType, `{
		apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: watcher},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view},
		subjects: [{kind: ServiceAccount, name: default, namespace: `+space+`}]}`).Object(t)
	fleettest.AwaitCode(t, owner.WithHeader("Impersonate-User", account), fleettest.Namespaces+"/"+space+"/pods", http.StatusOK)
	return account
}

func TestProxyHoldsKeysToTheirScopes(t *testing.T) {
	t.Parallel()
	const name = "px-scoped"
	admin := dev.Get(t).Admin
	owner, pod := spaceWithPod(t, name)
	fleettest.CreateSpace(t, owner, name+"-2")
	type rule = garrettest.Object
	keyOf := func(user string, only rule) *garrettest.Client {
		key := garrettest.Manifest("OwnedAccessKey", "").With("metadata.generateName", name).With("spec.user", user).With("spec.scope.rules", []rule{only})
		return garret.Get(t).As(admin.Create(t, key).Text("spec.key")).In("dev")
	}
	const refusal = "the scope of the access key"
	pods, reads := fleettest.Namespaces+"/"+name+"/pods", []string{"get", "list", "watch"}

	reader := keyOf(name, rule{"verbs": reads})
	reader.Get(t, pods+"/"+pod+"/log").Want(t, http.StatusOK, "started")
	reader.Get(t, "/api/v1/pods").Want(t, http.StatusOK, pod)
	reader.Delete(t, pods+"/"+pod).Want(t, http.StatusForbidden, refusal)
	reader.Delete(t, fleettest.Namespaces+"/"+name).Want(t, http.StatusForbidden, refusal)
	reader.WithHeader("Impersonate-User", pxWatcher(t, owner, name)).Get(t, pods).Want(t, http.StatusForbidden, "impersonate", refusal)
	for _, channel := range []string{"exec", "attach", "portforward"} {
		overWebSocket(t, reader).Get(t, pods+"/"+pod+"/"+channel).Want(t, http.StatusForbidden, "cannot create", refusal)
		awaitAudited(t, admin, "user="+name+",verb=create,code=403,cluster=dev,resource=pods/"+channel, "ResponseComplete")
	}
	overWebSocket(t, keyOf("admin", rule{"verbs": reads})).Get(t, "/api/v1/nodes/"+proxyNode.Get(t).Node+"/proxy/exec").
		Want(t, http.StatusForbidden, "cannot create", refusal)
	if answer, _ := reader.TryKubectl(t, "auth", "can-i", "-n", name, "create", "pods", "--subresource=exec"); !strings.HasPrefix(answer, "no") {
		t.Errorf("can-i exec: %s", answer)
	}

	runner := keyOf(name, rule{"verbs": []string{"create"}, "resources": []rule{{"resources": []string{"pods/exec"}}}})
	holdStream(t, overWebSocket(t, runner), pods+"/"+pod+"/exec?command=true&stdout=true", http.StatusSwitchingProtocols)
	awaitAudited(t, admin, "user="+name+",verb=create,code=101,resource=pods/exec,name="+pod, "ResponseStarted")

	local := keyOf(name, rule{"cluster": "dev", "namespaces": []string{name, ""}})
	if listed := local.Kubectl(t, "-n", name, "get", "pods"); !strings.Contains(listed, pod) {
		t.Errorf("kubectl printed %s", listed)
	}
	for _, path := range []string{fleettest.Namespaces + "/" + name + "-2/pods", "/api/v1/pods", "/api/v1/watch/pods", "users/" + name} {
		local.Get(t, path).Want(t, http.StatusForbidden, refusal)
	}
	for _, elsewhere := range []rule{{"cluster": "prod"}, {"requestTargets": []string{"Management"}}} {
		for _, path := range []string{pods, "/apis", fleettest.Spaces} {
			keyOf(name, elsewhere).Get(t, path).Want(t, http.StatusForbidden, refusal)
		}
	}

	// A tenant's write to a namespace is one to a space too.
	half := keyOf(name, rule{"resources": []rule{{"resources": []string{"namespaces"}}}})
	whole := keyOf(name, rule{"resources": []rule{{"group": "*", "resources": []string{"namespaces", "spaces"}}}})
	half.Post(t, fleettest.Namespaces, rule{}.With("metadata.name", name+"-3")).Want(t, http.StatusForbidden, refusal)
	half.Delete(t, fleettest.Namespaces+"/"+name+"-2").Want(t, http.StatusForbidden, refusal)
	half.Post(t, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", `{"spec":{"resourceAttributes":{"verb":"create","resource":"namespaces"}}}`).
		Want(t, http.StatusCreated, `"allowed":false`, refusal)
	whole.Post(t, fleettest.Namespaces, rule{}.With("metadata.name", name+"-3")).Want(t, http.StatusCreated)
	whole.Delete(t, fleettest.Namespaces+"/"+name+"-3").Want(t, http.StatusOK)

	named := keyOf(name, rule{"resources": []rule{{"resources": []string{"pods"}, "resourceNames": []string{pod}}}})
	named.Get(t, pods+"?fieldSelector=metadata.name="+pod).Want(t, http.StatusOK, pod)
	named.Get(t, pods).Want(t, http.StatusForbidden, refusal)
	named.Get(t, "/api/v1/watch/namespaces/"+name+"/pods?fieldSelector=metadata.name="+pod).Want(t, http.StatusForbidden, refusal)
}

func TestProxyImpersonates(t *testing.T) {
	t.Parallel()
	const name = "px-as"
	cluster := dev.Get(t)
	tenant, other := spaceForPods(t, name), cluster.Tenant(t, name+"-other", "")
	account := pxWatcher(t, tenant, name)
	for _, tc := range []struct {
		who        *garrettest.Client
		args, want string
	}{
		{cluster.Admin, "--as px-as get namespaces -o jsonpath=[{.items[*].metadata.name}]", "[px-as]"},
		{cluster.Admin, "--as px-as get spaces -o jsonpath=[{.items[*].metadata.name}]", "[px-as]"},
		{cluster.Admin, "--as px-as auth whoami -o json", `"garret.io/impersonator"`},
		{cluster.Admin, "--as px-as get nodes", "Forbidden"},
		{cluster.Admin, "--as px-outsider --as-group px-visitors auth whoami", "px-visitors"},
		{tenant, "--as " + account + " auth whoami", "system:serviceaccounts:px-as"},
		{tenant, "--as " + account + " -n px-as get secrets", `User "` + account + `" cannot list`},
	} {
		if got, _ := tc.who.TryKubectl(t, strings.Fields(tc.args)...); !strings.Contains(got, tc.want) {
			t.Errorf("kubectl %s printed %q, want %q", tc.args, got, tc.want)
		}
	}
	as := func(who *garrettest.Client, user string) *garrettest.Client {
		return who.WithHeader("Impersonate-User", user)
	}
	for _, refused := range []*garrettest.Client{
		as(other, name), as(other, account), as(tenant, "admin"), as(tenant, "system:admin"),
		as(tenant, "system:serviceaccount:kube-system:default"), as(tenant, account+":more"),
		as(tenant, account).WithHeader("Impersonate-Group", "system:masters"),
		as(tenant, account).WithHeader("Impersonate-Extra-Scopes", "all"), as(tenant, account).WithHeader("Impersonate-Uid", "1"),
	} {
		refused.Get(t, fleettest.Namespaces+"/"+name+"/pods").Want(t, http.StatusForbidden, "impersonate")
	}
	for sender, selector := range map[string]string{"admin": "resource=nodes", name: "resource=secrets"} {
		event := awaitAudited(t, cluster.Admin, "code=403,user="+name+","+selector, "ResponseComplete")
		if event.Text("user.username") != sender || !strings.Contains(event.Text("impersonatedUser.username"), name) {
			t.Errorf("the event does not name both: %v", event)
		}
	}
}

func TestProxyRefusesCrookedPaths(t *testing.T) {
	t.Parallel()
	const name = "px-paths"
	tenant := garret.Get(t).As(spaceForPods(t, name).Token())
	prod.Get(t)
	const own = "/kubernetes/cluster/dev/api/v1/namespaces/" + name
	for _, path := range []string{
		"/kubernetes/cluster/dev/../prod/api", "/kubernetes/cluster/dev/%2e%2e/prod/api", "/kubernetes/cluster/dev/.%2E%2fprod/api",
		"/kubernetes/cluster/dev%2f..%2fprod/api", "/kubernetes/cluster/dev/%252e%252e/prod/api", "/kubernetes/cluster/dev/..%5cprod/api",
		"/kubernetes/cluster/dev/..;/prod/api", "/kubernetes/cluster//prod/api", "/kubernetes/cluster/%70rod/api", "/kubernetes/%63luster/prod/api",
		"/kubernetes/cluster/../management/apis", "/kubernetes/cluster/dev//api", "/kubernetes/cluster/dev/./api",
		"/kubernetes/cluster/dev/apis/cluster.loft.sh/../management.loft.sh/v1/users",
		own + "/../kube-system/secrets", own + "%2f..%2fkube-system/secrets", own + "/pods/web%2fexec", own + "/pods/web/proxy/../exec",
	} {
		for _, client := range []*garrettest.Client{tenant, tenant.WithTransport(t, garrettest.HTTP1)} {
			client.Get(t, path).Want(t, http.StatusBadRequest, "the path must name a cluster")
		}
	}
	tenant.Get(t, "/kubernetes/cluster/prod/api").Want(t, http.StatusForbidden, "no ClusterAccess")
	tenant.Get(t, "/kubernetes/cluster/prod"+fleettest.Spaces+"?cluster=dev").Want(t, http.StatusForbidden, "no ClusterAccess")
	tenant.Get(t, own+"/services/web/proxy/a%2Fb//c").Want(t, http.StatusNotFound, `services \"web\" not found`)
	tenant.Get(t, "/kubernetes/cluster/dev"+fleettest.RBAC+"/namespaces/"+name+"/roles/a%3Ab%20c").Want(t, http.StatusNotFound, "a:b c")
}
