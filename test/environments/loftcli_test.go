package environments_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/loftcli"
)

func TestLoftCLIMakesEnvironments(t *testing.T) {
	const user, note, badge = "loft-lea", "loft-note", "loft-badge"
	cluster := dev.Get(t)
	lea := loftcli.New(t, garret.Get(t), cluster.Tenant(t, user, ""))
	offerTo(t, user,
		noteApp(note), badgeApp(badge),
		garrettest.Manifest("SpaceTemplate", "loft-noted").With("spec.template", object{
			"metadata": object{"labels": object{"purpose": "notes"}}, "apps": []object{{"name": note, "releaseName": "memo"}},
		}),
		garrettest.Manifest("SpaceTemplate", "loft-badged").With("spec.template.apps", []object{{"name": badge}}),
		garrettest.Manifest("VirtualClusterTemplate", "loft-lab").With("spec.spaceTemplateRef.name", "loft-badged").
			With("spec.template.apps", []object{{"name": note, "namespace": "tools"}}))
	answers := loftcli.Answers{note: "key: open sesame\nnote:\n  colour: red\n  size: 2\n"}

	if log := lea.CreateSpaceWithApps("loft-shop", "loft-noted", answers); !strings.Contains(log, `"memo"`) || strings.Contains(log, "sesame") {
		t.Errorf("the log lacks the release, or shows the password:\n%s", log)
	}
	lea.UseSpace("loft-shop").Get(t, notePath("loft-shop", "memo")).Want(t, http.StatusOK, "red 2 open sesame")
	cluster.Direct.Get(t, fleettest.Namespaces+"/loft-shop").Want(t, http.StatusOK, `"purpose":"notes"`, "CET#3600")

	const space = "vcluster-loft-lab-x7k2p"
	makeDefault(t, "virtualcluster", "loft-lab")
	defer makeDefault(t, "virtualcluster", nil)
	lea.CreateVirtualCluster("loft-lab", space, answers)
	if got, want := lea.ListVirtualClusters(), []loftcli.VirtualCluster{{Name: "loft-lab", Space: space, Cluster: "dev", Status: "Deployed"}}; !slices.Equal(got, want) {
		t.Errorf("listed %v, want %v", got, want)
	}
	lea.UseVirtualCluster("loft-lab").Get(t, notePath("tools", note)).Want(t, http.StatusOK, "red 2 open sesame")
	cluster.Direct.Get(t, notePath(space, badge)).Want(t, http.StatusOK)

	lea.DeleteVirtualCluster("loft-lab")
	garrettest.Eventually(t, "the virtual cluster is gone", func() bool { return len(lea.ListVirtualClusters()) == 0 })
}
