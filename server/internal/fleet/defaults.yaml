apiVersion: management.loft.sh/v1
kind: ClusterAccess
metadata:
  name: loft-admins
spec:
  displayName: Global Admins
  description: Makes each administrator an administrator of every cluster.
  clusters: ["*"]
  localClusterAccessTemplate:
    spec:
      priority: 1000000
      users:
        - team: loft-admins
      clusterRoles:
        - name: loft-cluster-admin
