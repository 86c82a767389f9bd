package vcluster

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
)

// Versions returns the chart versions that mean something to a driver, newest
// first, and the one that an empty version stands for. It returns none for the
// helm driver, whose versions are those of a chart's repository.
func (f *Feature) Versions(driver string) (offered []string, standard string) {
	if driver != DriverHosted || f.hosted.absence != nil {
		return nil, ""
	}
	all, base := f.hosted.host.Versions()
	for _, each := range all {
		offered = append(offered, each.Name)
	}
	return offered, base.Name
}

// CheckVersion is for callers who must get the very version that they ask for.
// The virtual cluster is nil if one is to be made in the cluster.
func (f *Feature) CheckVersion(cluster string, virtual *clusterv1.VirtualCluster, wanted string) error {
	driver := virtual.GetStatus().GetDriver()
	if virtual == nil {
		driver = f.DriverIn(cluster)
	}
	if driver != DriverHosted {
		if _, err := version.ParseSemantic(wanted); wanted != "" && err != nil {
			return fmt.Errorf("%q is not the version of a chart, such as 0.30.1", wanted)
		}
		return nil
	}
	if f.hosted.absence != nil {
		return f.hosted.absence
	}
	found, bare := f.hosted.host.Resolve(wanted), strings.TrimPrefix(wanted, "v")
	if !slices.Contains([]string{"", strings.TrimPrefix(found.Name, "v"), found.Kubernetes}, bare) {
		offered, _ := f.Versions(driver)
		return fmt.Errorf("version %q is not offered; choose among %s", wanted, strings.Join(offered, ", "))
	}
	if virtual == nil {
		return nil
	}
	return f.hosted.host.CheckVersion(virtual.GetMetadata().GetUid(), wanted)
}
