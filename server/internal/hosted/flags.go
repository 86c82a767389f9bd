package hosted

import (
	"net"
	"slices"
	"strings"
)

func apiServerFlags(address string) []string {
	host, port, _ := net.SplitHostPort(address) // a listener gave it
	return []string{
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--secure-port=" + port,
		"--endpoint-reconciler-type=none", // it refuses a loopback address
		"--etcd-servers=unix://" + storeSocket,
		"--tls-cert-file=" + servingFile,
		"--tls-private-key-file=" + servingFile,
		"--token-auth-file=" + tokensFile,
		"--anonymous-auth=false",
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile,
		"--service-cluster-ip-range=10.96.0.0/16",
		"--egress-selector-config-file=" + egressFile,
		"--profiling=false",
		"--allow-privileged", // no pod ever runs
	}
}

// controllers lists, by the minor version from which they run, those that act
// on API objects alone. The volume controllers do not: they delete a hostPath
// from this machine and call storage servers, and no egress rule binds them.
// The rest serve nodes, clouds, metrics or certificate requests.
var controllers = map[uint][]string{
	31: {
		"clusterrole-aggregation", "cronjob", "daemonset", "deployment", "disruption", "endpoints", "endpointslice",
		"endpointslice-mirroring", "ephemeral-volume", "garbage-collector", "job", "namespace", "persistentvolume-protection",
		"persistentvolumeclaim-protection", "pod-garbage-collector", "replicaset", "replicationcontroller", "resourcequota",
		"root-ca-certificate-publisher", "serviceaccount", "serviceaccount-token", "statefulset", "ttl-after-finished",
		"validatingadmissionpolicy-status",
	},
	34: {"resourceclaim", "service-cidr", "volumeattributesclass-protection"},
}

func controllerFlags(version Version) []string {
	var names []string
	for since, some := range controllers {
		if version.number.Minor() >= since {
			names = append(names, some...)
		}
	}
	slices.Sort(names)
	return []string{
		"--kubeconfig=" + controllersFile,
		"--controllers=" + strings.Join(names, "-controller,") + "-controller",
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=100",
		"--kube-api-burst=200",
		"--service-account-private-key-file=" + signingKeyFile,
		"--root-ca-file=" + authorityFile,
	}
}
