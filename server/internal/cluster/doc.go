// Package cluster is Garret's client for one connected cluster. It knows
// Kubernetes, and nothing of Garret's kinds.
//
// A [Link] is credentials and the transports that use them. A [Connection] keeps
// asking the cluster whether it is there. While it is, there is a [Session],
// whose caches of namespaces and RBAC answer questions without a request. A
// session ends with the cluster's silence, so no stale cache lets anybody in.
package cluster
