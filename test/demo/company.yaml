apiVersion: management.loft.sh/v1
kind: User
metadata: {name: ana}
spec: {username: ana, displayName: Ana}
---
apiVersion: management.loft.sh/v1
kind: User
metadata: {name: ben}
spec: {username: ben, displayName: Ben}
---
apiVersion: management.loft.sh/v1
kind: Team
metadata: {name: checkout}
spec: {displayName: Checkout, users: [ana]}
---
apiVersion: management.loft.sh/v1
kind: Team
metadata: {name: support}
spec: {displayName: Support, users: [ben]}
---
# Spaces may belong to either team, or to any of their members.
apiVersion: management.loft.sh/v1
kind: ClusterAccess
metadata: {name: developers}
spec:
  clusters: [dev]
  localClusterAccessTemplate:
    spec:
      teams: [checkout, support]
      users: [{team: checkout}, {team: support}]
      spaceConstraintsRef: isolated
      quota: {hard: {pods: "10", spaces: "3"}}
