package environments_test

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
)

const releaseConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n"

func badgeApp(name string) object {
	return garrettest.Manifest("App", name).With("spec.config.manifests", releaseConfigMap)
}

// noteApp writes its answers to a ConfigMap, as "COLOUR SIZE KEY".
func noteApp(name string) object {
	return garrettest.Manifest("App", name).With("spec.parameters", []object{
		{"variable": "note.colour", "label": "Colour", "required": true, "options": []string{"red", "blue"}},
		{"variable": "note.size", "type": "number", "defaultValue": "1", "min": 1},
		{"variable": "key", "label": "Key", "type": "password", "required": true},
	}).With("spec.config.manifests", releaseConfigMap+`data: {text: {{ list .Values.note.colour (int .Values.note.size) .Values.key | join " " | quote }} }`)
}

func notePath(namespace, release string) string {
	return fleettest.Namespaces + "/" + namespace + "/configmaps/" + release
}

func offerTo(t *testing.T, user string, objects ...object) {
	t.Helper()
	for _, offered := range objects {
		dev.Get(t).Admin.Create(t, offered.With("spec.access", []object{{"verbs": []string{"get"}, "users": []string{user}}}))
	}
}

func printedField(t *testing.T, printed, field string) string {
	t.Helper()
	var found object
	if err := json.Unmarshal([]byte(printed), &found); err != nil {
		t.Fatalf("%v in %q", err, printed)
	}
	return found.Text(field)
}

func TestCommandsManageAnAppInASpace(t *testing.T) {
	t.Parallel()
	const user, space = "cli-ada", "cli-shop"
	client := dev.Get(t).Tenant(t, user, "")
	ada := garrettest.SignedInShell(t, client)
	offerTo(t, user, noteApp("cli-note"),
		garrettest.Manifest("App", "cli-greedy").With("spec.config.manifests", releaseConfigMap+"  namespace: kube-system\n"),
		garrettest.Manifest("SpaceTemplate", "cli-noted").With("spec.template.apps", []object{{"name": "cli-note", "releaseName": "memo"}}))
	wantNote := func(release, text string) {
		t.Helper()
		client.Get(t, notePath(space, release)).Want(t, http.StatusOK, `"text":"`+text+`"`)
	}

	const create = "garret space create cli-shop --template cli-noted"
	ada.Fails(t, create, "note.colour of cli-note, key of cli-note", "--set")
	ada.Fails(t, create+" --set color=red", `no parameter "color"`, "key, note.colour, note.size")
	ada.Fails(t, create+" --set note.colour=red --set key=k --set note.size=0", "must be at least 1")
	made := ada.Run(t, create+" -o json --set note.size=5000000 --parameters - <<< 'apps: [{name: cli-note, parameters: {note: {colour: 1.10}, key: 012345678}}]'",
		`Installing release "memo"`, "Made the space cli-shop in the cluster dev for user cli-ada", "Try: kubectl get pods")
	if got := printedField(t, made, "spec.user"); got != user {
		t.Errorf("the printed space belongs to %q", got)
	}
	wantNote("memo", "1.10 5000000 012345678")

	ada.Fails(t, "garret app rollback memo --space cli-shop", "no earlier revision")
	ada.Run(t, "garret app upgrade memo --space cli-shop", "Upgraded the release memo", "garret app list --space cli-shop --cluster dev")
	wantNote("memo", "1.10 5000000 012345678")
	if got := printedField(t, ada.Run(t, "garret app upgrade memo --space cli-shop --set note.size= --set 'note.colour={{ a }},b' -o json"), "status.version"); got != "3" {
		t.Errorf("the printed release has the revision %q", got)
	}
	wantNote("memo", "{{ a }},b 1 012345678")
	ada.Run(t, "garret app rollback memo --space cli-shop --revision 1", "Rolled back")
	wantNote("memo", "1.10 5000000 012345678")

	at := garrettest.AtTerminal(t, ada.Command(t, "garret app install cli-note --space cli-shop"))
	at.Answer(t, "Colour for cli-note (red, blue): ", "blue")
	at.AnswerHidden(t, "Key for cli-note: ", "open sesame")
	at.Ends(t, 0, "Installed the release cli-note in the space cli-shop")
	wantNote("cli-note", "blue 1 open sesame")
	ada.Fails(t, "garret app install cli-note --space cli-shop", "garret app upgrade cli-note --space cli-shop")
	ada.Run(t, "garret app list", "cli-note note.colour,note.size,key")
	ada.Run(t, "garret app list --space cli-shop", "cli-note cli-shop cli-note 1 deployed", "memo cli-shop cli-note 4 deployed")
	ada.Run(t, "garret __complete app uninstall --space cli-shop ''", "cli-note memo :4")
	ada.Run(t, "garret app uninstall memo --space cli-shop", "Uninstalled")
	client.Get(t, notePath(space, "memo")).Want(t, http.StatusNotFound)
	ada.Fails(t, "garret app upgrade memo --space cli-shop", "not found", "garret app list --space cli-shop")
	ada.Fails(t, "garret app install cli-note", "--space", "--vcluster")

	ada.Fails(t, "garret app install cli-greedy --space cli-shop", "kube-system", "has failed")
	failed := strings.TrimSpace(ada.Run(t, `garret task list --cluster dev | awk '$1 ~ /^install/ && $3 == "Failed" {print $1}'`))
	if log := ada.Run(t, "garret task logs "+failed); !strings.Contains(log, "Failed: ") {
		t.Errorf("standard output has %q, want the log", log)
	}
	ada.Fails(t, "garret task logs --follow "+failed, "has failed")
	ada.Fails(t, "garret task cancel "+failed, "has already failed")
}

func TestCommandsManageAVirtualCluster(t *testing.T) {
	t.Parallel()
	const user = "cli-bo"
	bo := garrettest.SignedInShell(t, dev.Get(t).Tenant(t, user, ""))
	offerTo(t, user, noteApp("cli-inner"),
		garrettest.Manifest("SpaceTemplate", "cli-host").With("spec.template.apps", []object{{"name": "cli-inner"}}),
		garrettest.Manifest("VirtualClusterTemplate", "cli-lab").With("spec.spaceTemplateRef.name", "cli-host").
			With("spec.template.apps", []object{{"name": "cli-inner", "namespace": "tools"}}))

	made := bo.Run(t, "garret vcluster create cli-lab --template cli-lab --set note.colour=red --set key=sesame -o json",
		"Waiting for virtual cluster", "Made the virtual cluster cli-lab in the space vcluster-cli-lab-", "Try: kubectl get namespaces")
	space := printedField(t, made, "metadata.namespace")
	dev.Get(t).Direct.Get(t, notePath(space, "cli-inner")).Want(t, http.StatusOK, "red 1 sesame")
	bo.Fails(t, "garret vcluster create cli-lab", "exists already", "--space")
	bo.Fails(t, "garret vcluster create cli-lab --space "+space, "already exists")
	bo.Run(t, "garret vcluster list", "cli-lab "+space+" dev hosted Ready v1.")

	bo.Run(t, "garret app upgrade cli-inner --vcluster cli-lab -n tools --set note.size=2 && kubectl get configmap cli-inner -n tools -o yaml", "red 2 sesame")
	bo.Run(t, "garret app list --vcluster cli-lab", "cli-inner tools cli-inner 2 deployed")
	bo.Run(t, "garret app uninstall cli-inner --vcluster cli-lab -n tools", "Uninstalled the release cli-inner in the virtual cluster cli-lab")
	bo.Run(t, "garret kubeconfig --merge && kubectl config get-contexts", "_dev_"+space+"_cli-lab")
	bo.Run(t, "garret vcluster use cli-lab && kubectl get namespaces", "tools Active")

	bo.Run(t, "garret vcluster delete cli-lab --delete-space", "Deleted the virtual cluster cli-lab")
	dev.Get(t).Direct.Get(t, fleettest.Namespaces+"/"+space).Want(t, http.StatusNotFound)
	bo.Fails(t, "garret vcluster use cli-lab", `you have no virtual cluster "cli-lab"`, "garret vcluster list")
	if contexts := bo.Run(t, "garret kubeconfig --merge && kubectl config get-contexts"); strings.Contains(contexts, "cli-lab") {
		t.Errorf("its context stays:\n%s", contexts)
	}
}

func TestCommandsFollowATaskThroughTrouble(t *testing.T) {
	t.Parallel()
	const user, claims = "cli-cy", fleettest.Namespaces + "/cli-cy/persistentvolumeclaims/"
	client := tenantWithSpace(t, user)
	// Nothing binds its claim, so it is not ready until the test says so.
	offerTo(t, user, garrettest.Manifest("App", "cli-disk").With("spec.config.manifests", strings.Replace(releaseConfigMap, "ConfigMap", "PersistentVolumeClaim", 1)+
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"))
	relay, err := kube.NewRelay(garret.Get(t).URL, t.Cleanup)
	if err != nil {
		t.Fatal(err)
	}
	restore := func() {
		if err := relay.Restore(); err != nil {
			t.Fatal(err)
		}
	}
	cy := garrettest.SignedInShell(t, client)
	cy.Run(t, "garret login "+relay.URL()+` --ca-file "$CA" --access-key-stdin <<< "$KEY"`)
	const step = "Installing release"
	begin := func(script string) *garrettest.Terminal {
		at := garrettest.AtTerminal(t, cy.Command(t, "exec garret "+script))
		at.Await(t, step)
		return at
	}
	taskOf := func(at *garrettest.Terminal) string {
		return regexp.MustCompile(`install-app-\w+`).FindString(at.Screen.String())
	}

	at := begin("app install cli-disk --space cli-cy --wait")
	name := taskOf(at)
	if err := at.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	at.Ends(t, 1, "the task "+name+" goes on")
	at.Await(t, "`garret task logs "+name+" --follow`, or stop it with `garret task cancel "+name+"`")

	// A connection that dies in silence.
	at = begin("task logs --follow --timeout 3s " + name)
	relay.Hang()
	at.Ends(t, 1, "lost sight of the task "+name)
	restore()

	at = begin("task logs --follow " + name)
	relay.Cut()
	at.Await(t, "trying to resume")
	restore()
	fleettest.AwaitCode(t, client, claims+"cli-disk", http.StatusOK)
	dev.Get(t).Direct.Patch(t, claims+"cli-disk/status", types.MergePatchType, `{"status":{"phase":"Bound"}}`).Want(t, http.StatusOK)
	at.Ends(t, 0, "Done.")
	if count := strings.Count(at.Screen.String(), step); count != 1 {
		t.Errorf("a line was printed %d times", count)
	}

	at = begin("app install cli-disk --release second --space cli-cy --wait")
	cy.Run(t, "garret task cancel "+taskOf(at), "Cancelled")
	at.Ends(t, 1, "has been cancelled")
}
