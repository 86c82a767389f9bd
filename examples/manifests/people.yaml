# Who there is. The files of this folder apply in any order:
#
#   kubectl apply -f examples/manifests/
apiVersion: management.loft.sh/v1
kind: User
metadata:
  name: mira
spec:
  displayName: Mira
  username: mira
  email: mira@example.com
  subject: mira
  clusterRoles:
    - name: template-editor
---
apiVersion: management.loft.sh/v1
kind: User
metadata:
  name: tomas
spec:
  displayName: Tomas
  username: tomas
  email: tomas@example.com
  subject: tomas
  groups: [search-engineers]
---
apiVersion: management.loft.sh/v1
kind: Team
metadata:
  name: search
  labels:
    department: discovery
spec:
  displayName: Search
  description: Indexing and ranking.
  owner:
    user: mira
  # Members are named one by one, or by a group that they are in.
  users: [mira]
  groups: [search-engineers]
  access:
    - verbs: [get]
      teams: [search]
---
# `management: true` makes this a role in Garret's own API, not in a cluster.
apiVersion: management.loft.sh/v1
kind: ClusterRoleTemplate
metadata:
  name: template-editor
spec:
  displayName: Template editor
  management: true
  localClusterRoleTemplate:
    spec:
      clusterRoleTemplate:
        rules:
          - apiGroups: [management.loft.sh]
            resources: [spacetemplates, virtualclustertemplates]
            verbs: [get, list, watch, create, update, patch]
