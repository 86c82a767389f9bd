package container

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/validate"
)

// annotationSettings holds, as JSON, the fields of a creation that are only shown again.
const annotationSettings = "garret.io/container-settings"

const (
	maxDescription, maxText = 1 << 10, 256
	maxNodes, maxScopes     = 15_000, 64
	minDiskGB, maxDiskGB    = 10, 65_536

	logging, monitoring = "logging.googleapis.com", "monitoring.googleapis.com"
)

var clusterName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)

// settingsOf copies the fields that are shown again, with their defaults. No credential is among them.
func settingsOf(asked *containerv1.Cluster) *containerv1.Cluster {
	nodes := asked.GetNodeConfig()
	return &containerv1.Cluster{
		Description: asked.GetDescription(), InitialNodeCount: asked.GetInitialNodeCount(), InitialClusterVersion: asked.GetInitialClusterVersion(),
		NodeConfig: &containerv1.NodeConfig{
			MachineType: cmp.Or(nodes.GetMachineType(), "n1-standard-1"), DiskSizeGb: cmp.Or(nodes.GetDiskSizeGb(), 100), OauthScopes: nodes.GetOauthScopes(),
		},
		LoggingService: cmp.Or(asked.GetLoggingService(), logging), MonitoringService: cmp.Or(asked.GetMonitoringService(), monitoring),
		Network: cmp.Or(asked.GetNetwork(), "default"), ClusterIpv4Cidr: asked.GetClusterIpv4Cidr(),
	}
}

// storedSettings trusts the annotation no further than a request, since the cluster's owner can write it.
func storedSettings(meta *commonv1.ObjectMeta) *containerv1.Cluster {
	var stored containerv1.Cluster
	if _, err := kubejson.Unmarshal([]byte(meta.GetAnnotations()[annotationSettings]), &stored); err != nil {
		return &containerv1.Cluster{}
	}
	return settingsOf(&stored)
}

func validateNew(name string, settings *containerv1.Cluster) error {
	var faults field.ErrorList
	root, nodes := field.NewPath("cluster"), settings.GetNodeConfig()
	check := func(valid bool, path string, value any, rule string) {
		if !valid {
			faults = append(faults, field.Invalid(root.Child(path), value, rule))
		}
	}
	check(clusterName.MatchString(name), "name", name,
		"must have 1 to 40 lower-case letters, digits and hyphens, begin with a letter and not end in a hyphen")
	count, disk := settings.GetInitialNodeCount(), nodes.GetDiskSizeGb()
	check(count >= 0 && count <= maxNodes, "initialNodeCount", count, validation.InclusiveRangeError(0, maxNodes))
	check(disk >= minDiskGB && disk <= maxDiskGB, "nodeConfig.diskSizeGb", disk, validation.InclusiveRangeError(minDiskGB, maxDiskGB))
	check(isRange(settings.GetClusterIpv4Cidr()), "clusterIpv4Cidr", settings.GetClusterIpv4Cidr(), "must be an IPv4 range such as 10.96.0.0/14, or a size such as /14")
	faults = append(faults, validate.Text(root.Child("nodeConfig", "machineType"), commonv1.Format_FORMAT_DNS_LABEL, nodes.GetMachineType())...)

	choose := func(path, value, service string) {
		if allowed := []string{service, service + "/kubernetes", "none"}; !slices.Contains(allowed, value) {
			faults = append(faults, field.NotSupported(root.Child(path), value, allowed))
		}
	}
	choose("loggingService", settings.GetLoggingService(), logging)
	choose("monitoringService", settings.GetMonitoringService(), monitoring)

	bound := func(path *field.Path, text string, limit int) {
		if len(text) > limit {
			faults = append(faults, field.TooLong(path, "", limit))
		}
	}
	bound(root.Child("description"), settings.GetDescription(), maxDescription)
	bound(root.Child("network"), settings.GetNetwork(), maxText)
	if scopes, path := nodes.GetOauthScopes(), root.Child("nodeConfig", "oauthScopes"); len(scopes) > maxScopes {
		faults = append(faults, field.TooMany(path, len(scopes), maxScopes))
	} else {
		for i, scope := range scopes {
			bound(path.Index(i), scope, maxText)
		}
	}
	if len(faults) > 0 {
		return apierror.BadRequest("%v", validate.Abridge(faults).ToAggregate())
	}
	return nil
}

func isRange(text string) bool {
	if strings.HasPrefix(text, "/") {
		text = "10.0.0.0" + text
	}
	network, err := netip.ParsePrefix(text)
	return text == "" || err == nil && network.Addr().Is4()
}
