// Package environments_test runs tasks, apps, virtual clusters and the Container
// API on one Garret and one real cluster.
package environments_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/garret-io/garret/server"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func TestMain(m *testing.M) { fleettest.Main(m) }

type object = garrettest.Object

var (
	garret = &fleettest.Shared[*garrettest.Server]{Make: func(t testing.TB) *garrettest.Server {
		return garrettest.Start(t, garrettest.WithHosted(t, "next"), garrettest.WithConfig(func(config *server.Config) {
			config.AllowOutbound = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
		}))
	}}
	dev = &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster {
		cluster := fleettest.Start(t, garret.Get(t).Admin(), "dev")
		chooseDriver(t, cluster, "hosted").Want(t, http.StatusOK)
		return cluster
	}}
	// second is for one test at a time, which may connect it to a server of its own. Only the last may be parallel.
	second = &fleettest.Shared[*kube.Cluster]{Make: func(t testing.TB) *kube.Cluster { return kubetest.Start(t, kube.WithControllers()) }}
)

// tenantWithSpace makes a user and a space of one name, and returns their client for the cluster.
func tenantWithSpace(t *testing.T, name string) *garrettest.Client {
	t.Helper()
	tenant := dev.Get(t).Tenant(t, name, "")
	fleettest.CreateSpace(t, tenant, name)
	return tenant
}

// task returns a Task for a namespace of the shared cluster. kind is a field of spec.task, such as "helm".
func task(namespace, kind string, work object) object {
	return garrettest.Manifest("Task", "").With("metadata.generateName", strings.ToLower(kind)+"-").
		With("spec.target.cluster", map[string]any{"cluster": "dev", "namespace": namespace}).With("spec.task."+kind, map[string]any(work))
}

// outcome follows a task's log to its end, and checks the phase and that the log holds some texts.
func outcome(t *testing.T, client *garrettest.Client, name, phase string, texts ...string) (log string) {
	t.Helper()
	log = client.Get(t, "tasks/"+name+"/log?follow=true").Want(t, http.StatusOK, texts...).Body
	if got := client.Get(t, "tasks/"+name).Want(t, http.StatusOK).Object(t).Text("status.podPhase"); got != phase {
		t.Fatalf("task %s is %s, want %s; its log:\n%s", name, got, phase, log)
	}
	return log
}

// run makes a task, and returns its [outcome].
func run(t *testing.T, client *garrettest.Client, manifest object, phase string, texts ...string) (log string) {
	t.Helper()
	return outcome(t, client, client.Post(t, "tasks", manifest).Want(t, http.StatusCreated).Object(t).Name(), phase, texts...)
}
