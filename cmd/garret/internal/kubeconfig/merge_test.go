package kubeconfig_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/garret-io/garret/cmd/garret/internal/kubeconfig"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
)

const theirs = `current-context: eks
contexts: [{name: eks, context: {cluster: eks, user: eks, namespace: web, extensions: [{name: lens, extension: {icon: cat}}]}}]
clusters: [{name: eks, cluster: {server: "https://eks.example.org", certificate-authority: certs/ca.crt}}]
users: [{name: eks, user: {token: their-secret}}]
`

// spaces returns contexts named "g", the last of which is current. A space is CLUSTER/NAME.
func spaces(names ...string) *kubeconfig.Contexts {
	contexts := kubeconfig.New("g", remote.Target{Server: "https://garret.example.org"}, "/bin/garret", "--config", "session.yaml")
	for _, name := range names {
		cluster, space, _ := strings.Cut(name, "/")
		contexts.CurrentContext = contexts.AddSpace(cluster, space)
	}
	return contexts
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// load is what kubectl would see.
func load(t *testing.T, files ...string) *clientcmdapi.Config {
	t.Helper()
	config, err := (&clientcmd.ClientConfigLoadingRules{Precedence: files, DoNotResolvePaths: true}).Load()
	must(t, err)
	return config
}

func merge(t *testing.T, contexts *kubeconfig.Contexts, files ...string) *clientcmdapi.Config {
	t.Helper()
	_, err := contexts.Merge(files)
	must(t, err)
	return load(t, files...)
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has the mode %v, want %v", path, info.Mode(), want)
	}
}

func wantNames[V any](t *testing.T, entries map[string]V, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(entries)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherEntriesStay(t *testing.T) {
	t.Parallel()
	path := newFile(t, theirs)
	before, after := load(t, path), merge(t, spaces("prod/shop"), path)
	wantNames(t, after.Contexts, "eks", "g_prod", "g_prod_shop")
	current := after.Contexts[after.CurrentContext]
	if server := after.Clusters[current.Cluster].Server; server != "https://garret.example.org/kubernetes/cluster/prod" || current.Namespace != "shop" {
		t.Errorf("kubectl would go to %q in %s", current.Namespace, server)
	}
	entries := func(c *clientcmdapi.Config) []any {
		return []any{c.Contexts["eks"], c.Clusters["eks"], c.AuthInfos["eks"]}
	}
	if diff := cmp.Diff(entries(before), entries(after)); diff != "" {
		t.Error(diff)
	}
}

func TestListOfFiles(t *testing.T) {
	t.Parallel()
	missing, first, second := filepath.Join(t.TempDir(), "missing"), newFile(t, ""), newFile(t, theirs)
	merged := merge(t, spaces("prod/shop"), "", missing, first, second)
	if merged.CurrentContext != "g_prod_shop" {
		t.Errorf("the current context is %q", merged.CurrentContext)
	}
	wantNames(t, load(t, first).Contexts, "g_prod", "g_prod_shop")
	wantContent(t, second, theirs)
	if _, err := os.Stat(missing); err == nil {
		t.Error("a missing file was created, though another exists")
	}
}

func TestModesAndLinks(t *testing.T) {
	t.Parallel()
	fresh := filepath.Join(t.TempDir(), ".kube", "config")
	merge(t, spaces("prod/shop"), fresh)
	wantMode(t, fresh, 0o600)

	shared, absent := newFile(t, theirs), filepath.Join(t.TempDir(), "absent")
	must(t, os.Chmod(shared, 0o640))
	for target, mode := range map[string]fs.FileMode{shared: 0o640, absent: 0o600} {
		link := filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(target, link))
		merge(t, spaces("prod/shop"), link)
		if load(t, target).CurrentContext != "g_prod_shop" {
			t.Errorf("the link to %s was not followed", target)
		}
		wantMode(t, link, mode)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ first, second, want string }{
		"broken":           {theirs + "\t[their-secret", "", "not a valid kubeconfig"},
		"broken later":     {theirs, "users: their-secret", "not a valid kubeconfig"},
		"other YAML":       {"accessKey: their-secret", "", "would be lost"},
		"their context":    {"contexts: [{name: g_prod, context: {user: eks}}]", "", `a context "g_prod"`},
		"their cluster":    {"clusters: [{name: g_prod, cluster: {server: 'https://eks'}}]", "", `a cluster "g_prod"`},
		"their later user": {theirs, "users: [{name: g, user: {token: their-secret}}]", `a user "g"`},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := newFile(t, tc.first), newFile(t, tc.second)
			_, err := spaces("prod/shop").Merge([]string{first, second})
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "their-secret") {
				t.Errorf("got %v, want %q and no secret", err, tc.want)
			}
			wantContent(t, first, tc.first)
			wantContent(t, second, tc.second)
		})
	}
}

func TestSourceOfTheKeyStays(t *testing.T) {
	t.Parallel()
	path := newFile(t, theirs)
	if _, err := kubeconfig.New("g", remote.Target{}, "/bin/garret", "--kubeconfig", path).Merge([]string{path}); err == nil {
		t.Error("the file that kubectl gets its token from was changed")
	}
	wantContent(t, path, theirs)
}

func TestKubectlsLock(t *testing.T) {
	t.Parallel()
	path := newFile(t, theirs)
	must(t, os.WriteFile(path+".lock", nil, 0o600))
	if _, err := spaces("prod/shop").Merge([]string{path}); err == nil {
		t.Error("the lock was ignored")
	}
	wantContent(t, path, theirs)
	must(t, os.Remove(path+".lock"))
}

func TestMergingAgain(t *testing.T) {
	t.Parallel()
	path := newFile(t, theirs)
	edited := merge(t, spaces("dev/old", "lab/old", "prod/old", "prod/shop"), path)
	edited.Contexts["g_prod"].Namespace = "favourite"
	edited.Contexts["renamed"] = edited.Contexts["g_lab_old"]
	must(t, clientcmd.WriteToFile(*edited, path))

	now := spaces("prod/shop")
	if got := merge(t, now, path).Contexts; len(got) != len(edited.Contexts) {
		t.Errorf("a merge of one space left %d contexts of %d", len(got), len(edited.Contexts))
	}
	now.Complete = true
	merged := merge(t, now, path)
	wantNames(t, merged.Contexts, "eks", "g_prod", "g_prod_shop", "renamed")
	wantNames(t, merged.Clusters, "eks", "g_lab", "g_prod")
	if got := merged.Contexts["g_prod"].Namespace; got != "favourite" {
		t.Errorf("the namespace chosen for the cluster's context became %q", got)
	}
}
