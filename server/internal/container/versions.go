package container

import (
	"cmp"
	"context"
	"slices"
	"strings"

	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/vcluster"
)

// Google's aliases.
const defaultVersion, latestVersion = "-", "latest"

// offer is the versions of a driver in a zone, the latest first, as the driver spells them.
type offer struct {
	versions []string
	standard string
}

// shown spells a version as Google does.
func shown(version string) string { return strings.TrimPrefix(version, "v") }

func (d *door) offerIn(zone, driver string) (o offer) {
	o.versions, o.standard = d.Virtual.Versions(driver)
	switch templated := d.Virtual.DefaultVersion(zone); {
	case templated == "":
	case driver == vcluster.DriverHelm: // of its chart, Garret knows no other version
		o = offer{[]string{templated}, templated}
	default:
		o.standard = cmp.Or(o.named(templated), o.standard)
	}
	return o
}

func (o offer) named(version string) string {
	return o.first(func(offered string) bool { return offered == shown(version) })
}

func (o offer) first(matches func(string) bool) string {
	if i := slices.IndexFunc(o.versions, func(version string) bool { return matches(shown(version)) }); i >= 0 {
		return o.versions[i]
	}
	return ""
}

// resolve undoes an alias, which gives "" if nothing is offered. The driver must judge any other result.
func (o offer) resolve(asked string) string {
	switch asked {
	case "", defaultVersion:
		return o.standard
	case latestVersion:
		return o.first(func(string) bool { return true })
	}
	return cmp.Or(o.named(asked), o.first(func(offered string) bool { return strings.HasPrefix(offered, shown(asked)+".") }), asked)
}

func (d *door) getServerConfig(ctx context.Context, request *containerv1.GetServerConfigRequest) (*containerv1.ServerConfig, error) {
	p, err := d.enterAny(ctx, request)
	if err != nil {
		return nil, err
	}
	if p.foreign {
		return nil, p.denied("serverConfig.get")
	}
	config := &containerv1.ServerConfig{}
	for _, zone := range p.zones() {
		name := zone.Meta().GetName()
		offered := d.offerIn(name, d.Virtual.DriverIn(name))
		config.DefaultClusterVersion = cmp.Or(config.GetDefaultClusterVersion(), shown(offered.standard))
		for _, version := range offered.versions {
			if !slices.Contains(config.GetValidMasterVersions(), shown(version)) {
				config.ValidMasterVersions = append(config.ValidMasterVersions, shown(version))
			}
		}
	}
	config.ValidNodeVersions = config.GetValidMasterVersions()
	return config, nil
}

// chooseVersion returns "" for the chart's newest.
func (p *place) chooseVersion(asked string) (string, error) {
	version := p.offerIn(p.zone, p.Virtual.DriverIn(p.zone)).resolve(asked)
	if err := p.Virtual.CheckVersion(p.zone, nil, version); err != nil {
		return "", apierror.BadRequest("the cluster cannot be made in zone %q: %v", p.zone, err)
	}
	return version, nil
}

func (p *place) chooseUpgrade(f *found, asked string) (string, error) {
	const refusal = "cluster %q cannot move from version %q to %q: %v"
	virtual := f.virtual()
	driver := virtual.GetStatus().GetDriver()
	version := p.offerIn(f.Cluster, driver).resolve(asked)
	switch err := p.Virtual.CheckVersion(f.Cluster, virtual, version); {
	case err != nil:
		return "", apierror.BadRequest(refusal, f.id, p.versionOf(f), asked, err)
	case version == "":
		return "", apierror.BadRequest(refusal, f.id, p.versionOf(f), asked, "name a version of its chart")
	case driver == vcluster.DriverHelm && virtual.GetSpec().GetHelmRelease() == nil:
		return "", apierror.BadRequest(refusal, f.id, p.versionOf(f), asked, "Garret did not install it, and only routes to it")
	}
	return version, nil
}

// versionOf returns the version that a cluster runs, in the terms of its offer where it can.
func (p *place) versionOf(f *found) string {
	status := f.virtual().GetStatus()
	deployed := status.GetHelmRelease().GetRelease().GetChart().GetVersion()
	if status.GetDriver() == vcluster.DriverHosted { // which takes any other version for its standard one
		deployed = p.offerIn(f.Cluster, vcluster.DriverHosted).named(deployed)
	}
	return shown(cmp.Or(deployed, status.GetVersion()))
}
