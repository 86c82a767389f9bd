package loftcli

import (
	"net/http"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// VirtualCluster is a row of `loft list vclusters`.
type VirtualCluster struct{ Name, Space, Cluster, Status string }

// ListVirtualClusters ends the test where the CLI would pass over a cluster.
func (l CLI) ListVirtualClusters() (rows []VirtualCluster) {
	l.t.Helper()
	for _, cluster := range l.ListClusters() {
		for _, item := range l.get("/kubernetes/cluster/" + cluster + "/apis/cluster.loft.sh/v1/virtualclusters").Objects("items") {
			row := VirtualCluster{item.Name(), item.Text("metadata.namespace"), cluster, "Active"}
			if item.At("status.helmRelease") != nil {
				row.Status = item.Text("status.helmRelease.phase")
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (l CLI) findVirtualCluster(name string) VirtualCluster {
	l.t.Helper()
	for _, row := range l.ListVirtualClusters() {
		if row.Name == name {
			return row
		}
	}
	l.t.Fatalf("the CLI finds no virtual cluster %q", name)
	return VirtualCluster{}
}

// UseVirtualCluster returns a client for the address that the CLI writes to the kubeconfig.
func (l CLI) UseVirtualCluster(name string) *garrettest.Client {
	l.t.Helper()
	l.checkVersion()
	found := l.findVirtualCluster(name)
	inside := l.client.InVirtual(l.get(Management+"clusters/"+found.Cluster).Name(), found.Space, name)
	fleettest.AwaitCode(l.t, inside, fleettest.Namespaces+"/default/serviceaccounts/default", http.StatusOK)
	return inside
}

// DeleteVirtualCluster has --delete-space and --wait.
func (l CLI) DeleteVirtualCluster(name string) {
	l.t.Helper()
	found := l.findVirtualCluster(name)
	l.delete("/kubernetes/cluster/"+found.Cluster+"/apis/storage.loft.sh/v1/namespaces/"+found.Space+"/virtualclusters/"+name,
		"storage.loft.sh", object{"gracePeriodSeconds": 0}).Want(l.t, http.StatusOK)
	l.removeSpace(found.Cluster, found.Space, nil).Want(l.t, http.StatusNotFound)
}
