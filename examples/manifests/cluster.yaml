# A shared cluster, and the terms on which the team "search" uses it.
apiVersion: management.loft.sh/v1
kind: Cluster
metadata:
  name: staging
  labels:
    region: eu-north
spec:
  displayName: Staging
  # Where the cluster's kubeconfig is kept. These examples do not include one.
  config:
    secretName: staging-kubeconfig
    secretNamespace: loft
    key: config
---
apiVersion: management.loft.sh/v1
kind: ClusterAccess
metadata:
  name: search-on-staging
spec:
  displayName: Search on staging
  clusters: [staging]
  localClusterAccessTemplate:
    spec:
      teams: [search]
      spaceConstraintsRef: baseline
      # The sum over all the team's spaces in the cluster.
      quota:
        hard:
          spaces: "6"
          requests.cpu: "8"
          requests.memory: 32Gi
---
# What every space gets, whatever its owner asks for.
apiVersion: management.loft.sh/v1
kind: SpaceConstraint
metadata:
  name: baseline
spec:
  displayName: Baseline
  clusters: ["*"]
  localSpaceConstraintTemplate:
    spec:
      sync: true
      spaceTemplate:
        metadata:
          labels:
            pod-security.kubernetes.io/enforce: baseline
        objects: |
          apiVersion: v1
          kind: ResourceQuota
          metadata:
            name: no-public-services
          spec:
            hard:
              services.loadbalancers: "0"
              services.nodeports: "0"
