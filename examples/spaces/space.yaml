# A space for the team "search". Apply it with a context for the cluster,
# as `garret kubeconfig` writes them. Without `spec` it is the caller's own.
apiVersion: cluster.loft.sh/v1
kind: Space
metadata:
  name: search-preview
  labels:
    stage: preview
spec:
  team: search
---
# Sharing is a RoleBinding to the group of a user or a team.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: admins-may-look
  namespace: search-preview
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: loft-cluster-space-viewer
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: loft:team:loft-admins
