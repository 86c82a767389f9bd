// Package secrets_test syncs, pushes and resolves secrets with one Garret, two
// real clusters, and real stores.
package secrets_test

import (
	"net/netip"
	"testing"

	"github.com/garret-io/garret/server"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/storetest"
)

func TestMain(m *testing.M) { fleettest.Main(m) }

type object = garrettest.Object

var (
	// Tenants' addresses may lie on 127.0.0.1 alone.
	garret = &fleettest.Shared[*garrettest.Server]{Make: func(t testing.TB) *garrettest.Server {
		return garrettest.Start(t, garrettest.WithConfig(func(config *server.Config) {
			config.AllowOutbound = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
			config.AWSEndpoint, config.GCPSecretManagerEndpoint = motoAddress.Get(t).URL, gcp.Get(t).Endpoint
			config.ProviderCAFile = garrettest.WriteFile(t, "ca.crt", azure.Get(t).CA+gcp.Get(t).CA)
		}))
	}}
	east, west = sharedCluster("east"), sharedCluster("west")

	vault = &fleettest.Shared[*storetest.Vault]{Make: storetest.StartVault}
	azure = &fleettest.Shared[*storetest.Azure]{Make: storetest.StartAzure}
	gcp   = &fleettest.Shared[*storetest.GCP]{Make: storetest.StartGCP}
	// A test gets moto before it has Garret call AWS.
	moto        = &fleettest.Shared[*storetest.AWS]{Make: func(t testing.TB) *storetest.AWS { return motoAddress.Get(t).Start(t) }}
	motoAddress = &fleettest.Shared[*storetest.AWS]{Make: storetest.NewAWS}
)

func sharedCluster(name string) *fleettest.Shared[*fleettest.Cluster] {
	return &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster {
		return fleettest.Start(t, garret.Get(t).Admin(), name, kube.WithAudit())
	}}
}

// tenantWithSpace makes a user and a space of one name in the cluster "east", and returns their client for it.
func tenantWithSpace(t *testing.T, name string) *garrettest.Client {
	t.Helper()
	tenant := east.Get(t).Tenant(t, name, "")
	fleettest.CreateSpace(t, tenant, name)
	return tenant
}
