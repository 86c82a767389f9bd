package fleet_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func wantPrintedWords(t *testing.T, shell *garrettest.Shell, script string, want ...string) {
	t.Helper()
	if got := strings.Fields(shell.Run(t, script)); !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", script, got, want)
	}
}

func TestCommandsMakeShareAndDeleteASpace(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	benClient := cluster.Tenant(t, "cmd-ben", "")
	ana, ben := garrettest.SignedInShell(t, cluster.Tenant(t, "cmd-ana", "isolated")), garrettest.SignedInShell(t, benClient)
	cluster.Admin.Create(t, garrettest.User("cmd-outsider"))
	const notes = fleettest.Namespaces + "/cmd-shop/configmaps/notes"

	ana.Run(t, "garret space create cmd-shop", "Made the space cmd-shop in the cluster dev for user cmd-ana", "kubectl get pods")
	ana.Run(t, "kubectl create configmap notes")
	cluster.Direct.Get(t, notes).Want(t, http.StatusOK)
	ana.Run(t, "garret space list", "cmd-shop dev user cmd-ana Active")
	ana.Fails(t, "garret space create cmd-shop", "already exists")
	ana.Fails(t, "garret space create Cmd_Shop", "metadata.name")
	ana.Fails(t, "garret space create cmd-gift --user cmd-ben", "only an administrator")
	ana.Fails(t, "garret space create cmd-far --cluster cmd-nowhere", "cmd-nowhere")
	ben.Fails(t, "garret space use cmd-shop", `you have no space "cmd-shop"`)
	ben.Fails(t, "garret space delete cmd-shop --cluster dev", "cannot get")

	ana.Fails(t, "garret space share cmd-shop --user cmd-outsider", "has access to the cluster dev")
	ana.Run(t, "garret space share cmd-shop --user cmd-ben", "Shared the space")
	ana.Run(t, "garret space share cmd-shop --user cmd-ben", "already shares")
	ana.Fails(t, "garret space share cmd-shop --user cmd-ben --role cluster-admin", "forbidden")
	fleettest.AwaitCode(t, benClient, fleettest.Spaces+"/cmd-shop", http.StatusOK)
	ben.Run(t, "garret space use cmd-shop && kubectl label configmap notes read=yes")
	ana.Run(t, "garret space share cmd-shop --user cmd-ben --role loft-cluster-space-viewer")
	fleettest.AwaitCode(t, benClient, fleettest.Namespaces+"/cmd-shop/secrets", http.StatusForbidden)
	fleettest.AwaitCode(t, benClient, notes, http.StatusOK)

	admin := garrettest.SignedInShell(t, cluster.Admin)
	for _, who := range []*garrettest.Shell{ana, admin} {
		who.Fails(t, "garret space share cmd-shop --user cmd-ben --role typo", `no ClusterRole "typo"`)
	}
	admin.Run(t, "garret access who-can get cm notes --cluster dev --namespace cmd-shop", "user cmd-ana", "user cmd-ben", "user admin")
	if writers := admin.Run(t, "garret access who-can create pods/exec --cluster dev -n cmd-shop", "user cmd-ana"); strings.Contains(writers, "cmd-ben") {
		t.Errorf("a viewer is said to be able to exec:\n%s", writers)
	}
	admin.Fails(t, "garret access who-can get podz --cluster dev", "pods")
	admin.Fails(t, "garret access who-can get pods --cluster cmd-nowhere", "cmd-nowhere")
	ben.Fails(t, "garret access who-can get pods --cluster dev -n cmd-shop", "cannot")

	ana.Run(t, "garret space share cmd-shop --user cmd-ben --revoke", "Revoked")
	fleettest.AwaitCode(t, benClient, notes, http.StatusForbidden)
	ana.Run(t, "garret space share cmd-shop --user cmd-ana --revoke", "had no share", "garret-owner")
	ana.Run(t, `kubectl patch configmap notes -p '{"metadata":{"finalizers":["example.com/hold"]}}'`)
	ana.Run(t, "garret space delete cmd-shop", "Deleted the space cmd-shop")
	ana.Fails(t, "garret space use cmd-shop --cluster dev", "the space cmd-shop in the cluster dev is being deleted")
	if contexts := ana.Run(t, "garret kubeconfig --merge && kubectl config get-contexts", "_dev"); strings.Contains(contexts, "cmd-shop") {
		t.Errorf("a deleted space keeps its context:\n%s", contexts)
	}
	cluster.Direct.Patch(t, notes, types.MergePatchType, `{"metadata":{"finalizers":null}}`).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, cluster.Direct, fleettest.Namespaces+"/cmd-shop", http.StatusNotFound)
}

func TestCommandsRevokeAShareOfTheLoftCLI(t *testing.T) {
	t.Parallel()
	cluster, longName := dev.Get(t), "cmd-"+strings.Repeat("long", 12)
	owner, guest := cluster.Tenant(t, "cmd-gus", ""), cluster.Tenant(t, longName, "")
	fleettest.CreateSpace(t, owner, "cmd-mixed")
	newLoftCLI(t, owner).ShareSpace("cmd-mixed", "user:"+longName)
	fleettest.AwaitCode(t, guest, fleettest.Spaces+"/cmd-mixed", http.StatusOK)
	garrettest.SignedInShell(t, owner).Run(t, "garret space share cmd-mixed --revoke --user "+longName, "Revoked")
	fleettest.AwaitCode(t, guest, fleettest.Spaces+"/cmd-mixed", http.StatusForbidden)
}

func TestCommandsKeepContextsForTwoClusters(t *testing.T) {
	t.Parallel()
	first, second := dev.Get(t), prod.Get(t)
	client := first.Tenant(t, "cmd-cleo", "")
	first.Admin.Create(t, garrettest.Team("cmd-ops").With("spec.users", []string{"cmd-cleo"}))
	access := first.Admin.Create(t, second.Access("cmd-ops").With(fleettest.Terms+".teams", []string{"cmd-ops"}))
	cleo := garrettest.SignedInShell(t, client)
	const contexts = "kubectl config get-contexts -o name"

	cleo.Run(t, "kubectl config set-context mine --namespace kept && kubectl config use-context mine")
	cleo.Run(t, "garret cluster list", "dev Initialized v1.", "prod Initialized v1.")
	cleo.Fails(t, "garret space create cmd-twin", "several clusters: dev, prod")
	cleo.Run(t, "garret space create cmd-twin --cluster dev --no-use -o json", `"kind": "Space"`)
	cleo.Run(t, "garret space create cmd-twin --cluster prod --team cmd-ops --no-use", "for team cmd-ops")
	wantPrintedWords(t, cleo, "kubectl config current-context", "mine")
	cleo.Run(t, "garret space list", "cmd-twin dev user cmd-cleo", "cmd-twin prod team cmd-ops")
	wantPrintedWords(t, cleo, "garret space list --cluster prod | awk '{print $2}'", "CLUSTER", "prod")
	cleo.Fails(t, "garret space delete cmd-twin", `several clusters have a space "cmd-twin"`)

	cleo.Run(t, "garret kubeconfig --merge --context g && kubectl auth whoami", "cmd-cleo")
	wantPrintedWords(t, cleo, contexts, "g", "g_dev", "g_dev_cmd-twin", "g_prod", "g_prod_cmd-twin", "mine")
	cleo.Run(t, "kubectl --context g_prod_cmd-twin create configmap where")
	second.Direct.Get(t, fleettest.Namespaces+"/cmd-twin/configmaps/where").Want(t, http.StatusOK)
	first.Direct.Get(t, fleettest.Namespaces+"/cmd-twin/configmaps/where").Want(t, http.StatusNotFound)

	first.Admin.Delete(t, access.Path()).Want(t, http.StatusOK)
	cleo.Run(t, "garret kubeconfig --merge --context g")
	wantPrintedWords(t, cleo, contexts, "g", "g_dev", "g_dev_cmd-twin", "mine")
	cleo.Run(t, "kubectl config get-contexts mine", "kept")
}

func TestCommandsAdoptANamespace(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	dora, admin := garrettest.SignedInShell(t, cluster.Tenant(t, "cmd-dora", "isolated")), garrettest.SignedInShell(t, cluster.Admin)
	cluster.Direct.Post(t, fleettest.Namespaces, `{"metadata":{"name":"cmd-old"}}`).Want(t, http.StatusCreated)
	cluster.Direct.Post(t, fleettest.Namespaces+"/cmd-old/configmaps", `{"metadata":{"name":"ledger"}}`).Want(t, http.StatusCreated)

	dora.Fails(t, "garret space adopt cmd-old", "only an administrator")
	admin.Fails(t, "garret space adopt cmd-missing --cluster dev", "not found")
	admin.Run(t, "garret space adopt cmd-old --cluster dev --user cmd-dora --dry-run", "Nothing was changed", "garret-isolation")
	dora.Fails(t, "garret space use cmd-old", "you have no space")
	admin.Run(t, "garret space adopt cmd-old --cluster dev --user cmd-dora", "Adopted the space cmd-old in the cluster dev for user cmd-dora")
	dora.Run(t, "garret space use cmd-old && kubectl get configmap/ledger networkpolicy/garret-isolation")
}

const noViewerRole = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-viewers}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [clusterroles]}]
  validations: [{expression: "object.metadata.name != 'loft-cluster-space-viewer'", message: no viewers here}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-viewers}
spec: {policyName: no-viewers, validationActions: [Deny]}
`

func TestCommandsConnectAndDisconnect(t *testing.T) {
	t.Parallel()
	server, cluster := garrettest.Start(t), kubetest.Start(t, kube.WithControllers())
	relay, err := cluster.Relay()
	if err != nil {
		t.Fatal(err)
	}
	direct := kubetest.Endpoint(cluster).Admin()
	own := garrettest.WriteFile(t, "config", cluster.Kubeconfig())
	admin := garrettest.SignedInShell(t, server.Admin(), "KUBECONFIG="+own, "RELAYED="+garrettest.WriteFile(t, "relayed", relay.Kubeconfig()))
	const (
		account = fleettest.Namespaces + "/kube-system/serviceaccounts/garret"
		added   = "kubectl --context kube get clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings -o name"
	)
	before := strings.Fields(admin.Run(t, added))

	admin.Fails(t, "garret space create early", "you have access to no cluster")
	admin.Fails(t, "garret cluster connect edge --context kube --admin-user nobody", "adminUser")
	direct.Get(t, account).Want(t, http.StatusNotFound)
	eva := server.Admin().Enrol(t, garrettest.User("eva")).In("edge")
	admin.Run(t, "garret cluster connect edge --context kube --admin-user eva", "Connected the cluster edge")
	admin.Run(t, "garret cluster list", "edge Initialized v1.")
	fleettest.AwaitCode(t, eva, fleettest.Namespaces+"/kube-system/secrets", http.StatusOK)
	admin.Run(t, "garret space create shop && kubectl create configmap notes")

	// The same cluster under a second name is refused, and the first keeps its account.
	admin.Fails(t, "garret cluster connect twin --context kube", "edge")
	admin.Run(t, "kubectl get configmap notes")

	// A new account voids the token that the server has.
	direct.Delete(t, account).Want(t, http.StatusOK)
	admin.Run(t, "garret cluster connect edge --context kube && kubectl get configmap notes")

	admin.Fails(t, "garret cluster disconnect typo", "not found")
	if left := admin.Run(t, "garret cluster disconnect edge", "plain namespaces: shop"); left != "" {
		t.Errorf("a cluster that answers was left with:\n%s", left)
	}
	fleettest.AwaitCode(t, direct, account, http.StatusNotFound)
	wantPrintedWords(t, admin, added, before...)
	direct.Get(t, fleettest.Namespaces+"/shop/configmaps/notes").Want(t, http.StatusOK)

	admin.Run(t, "kubectl --context kube apply -f "+garrettest.WriteFile(t, "policy.yaml", noViewerRole))
	garrettest.Eventually(t, "the cluster's policy holds", func() bool {
		return direct.Post(t, fleettest.RBAC+"/clusterroles?dryRun=All", `{"metadata":{"name":"loft-cluster-space-viewer"}}`).Code != http.StatusCreated
	})
	admin.Run(t, `garret cluster connect edge --context kube --cluster-kubeconfig "$RELAYED"`, "Warning: last error", "no viewers here")
	admin.Run(t, "garret cluster list", "edge Initialized", "no viewers here")
	admin.Run(t, "kubectl --context kube delete validatingadmissionpolicy,validatingadmissionpolicybinding no-viewers && garret space create lab")
	relay.Cut()
	garrettest.Eventually(t, "the cluster is shown as unreachable", func() bool {
		return server.Admin().Get(t, "clusters/edge").Object(t).At("status.reachable") == false
	})
	admin.Run(t, "garret cluster list", "edge Unreachable")
	admin.Run(t, "garret space list", "the cluster edge does not answer", "lab edge")
	admin.Fails(t, "garret cluster disconnect edge", "force")
	admin.Run(t, "garret cluster disconnect edge --force > left", "could not be removed")
	server.Admin().Get(t, "clusters/edge").Want(t, http.StatusNotFound)
	admin.Run(t, "xargs -L 1 -P 4 kubectl --context kube delete --ignore-not-found < left")
	wantPrintedWords(t, admin, added, before...)
}
